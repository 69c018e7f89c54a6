"""Every protocol by name, with the layout that it expects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lineament.datasets.agedb import read_agedb
from lineament.datasets.ijb import read_ijb, read_ijb_a
from lineament.datasets.layout import LayoutError
from lineament.datasets.packs import read_pack
from lineament.datasets.pair_lists import read_cfp, read_cross, read_flat, read_lfw
from lineament.datasets.people_folder import read_people_folder
from lineament.datasets.records import Benchmark
from lineament.datasets.ytf import read_ytf
from lineament.errors import LineamentError

_CFP = "Protocol/Pair_list_F.txt, Protocol/Split/ and Data/Images/001/frontal/01.jpg"
_IJB = "protocol/{0}_1N_probe_mixed.csv and img/, or meta/{0}_face_tid_mid.txt and loose_crop/"

PROTOCOLS: dict[str, tuple[Callable[[Path], Benchmark], str]] = {
    "lfw": (read_lfw, "pairs.txt and lfw/Name/Name_0001.jpg"),
    "calfw": (partial(read_cross, name="CALFW"), "pairs_CALFW.txt and images/Name_0001.jpg"),
    "cplfw": (partial(read_cross, name="CPLFW"), "pairs_CPLFW.txt and images/Name_1.jpg"),
    "cfp-ff": (partial(read_cfp, protocol="FF"), _CFP),
    "cfp-fp": (partial(read_cfp, protocol="FP"), _CFP),
    "agedb-30": (
        read_agedb,
        "04_FINAL_protocol_30_years.mat and 03_Protocol_Images/, or agedb_30_pair.txt and its photos, or agedb_30.bin",
    ),
    "ytf": (read_ytf, "splits.txt and frame_images_DB/Name/0/0.1.jpg"),
    "ijb-a": (read_ijb_a, "IJB-A_11_sets/split1/ or IJB-A_1N_sets/split1/, with img/ and frame/"),
    "ijb-b": (partial(read_ijb, prefix="ijbb"), _IJB.format("ijbb")),
    "ijb-c": (partial(read_ijb, prefix="ijbc"), _IJB.format("ijbc")),
    "bin": (read_pack, "an InsightFace pack, such as lfw.bin"),
    "pairs": (read_flat, "a list of `path1 path2 label` lines, with the photos beside it"),
    "folder": (read_people_folder, "a subfolder a person, such as Ada/1.jpg"),
}


def read_benchmark(protocol: str, root: Path, *, max_frames: int | None = None) -> Benchmark:
    if protocol not in PROTOCOLS:
        raise LineamentError(f"{protocol}: unknown protocol; choose from {', '.join(PROTOCOLS)}, captions")
    if max_frames and protocol != "ytf":
        raise LineamentError("a limit on frames applies only to ytf")
    read, layout = PROTOCOLS[protocol]
    try:
        if not root.exists():
            raise LayoutError("no such file or folder")
        return read_ytf(root, max_frames) if max_frames else read(root)
    except LayoutError as error:
        raise LineamentError(f"{root}: {error}; {protocol} expects {layout}") from None
