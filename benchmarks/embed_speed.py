"""`lineament embed` against OpenCV's loop and InsightFace's, and `scan` against it, as whole processes that take turns.

usage: python benchmarks/embed_speed.py LFW_PHOTOS [PART...]

The parts `small`, `portrait`, `scene`, `large` and `crowd` are sets of photos, and `scan` is timed on those. `memory`
gives the peak. `insightface` runs only if it is named: it needs what beside_insightface.py does, with its MODELS in
LINEAMENT_MODELS. ROUNDS in the environment sets how many turns each takes.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import onnx
from measuring import Cost, run_python
from PIL import Image
from sizes import sized
from skimage import data

from lineament.models.cards import SFACE, YUNET
from lineament.models.files import FOLDER_VARIABLE, obtain

ROUNDS = int(os.environ.get("ROUNDS", sized(3, 1)))
SMALL, LARGE, CROWDS, MANY = sized((2000, 60, 10, 13_000), (2, 1, 1, 10))  # photos
WIDTH, HEIGHT = sized((4000, 3000), (1000, 750))


def linked(folder: Path, photos: list[Path]) -> Path:
    folder.mkdir()
    for photo in photos:
        (folder / photo.name).symlink_to(photo.resolve())
    return folder


def composed(
    photos: list[Path], count: int, columns: int, rows: int, side: int, folder: Path, *, busy: bool = False
) -> Path:
    """12 MP JPEGs of portraits on a grid, with grain. The ground is plain, or if `busy` a photo of a table."""
    folder.mkdir()
    side = side * WIDTH // 4000
    grain = np.random.default_rng(0).normal(0, 3, (HEIGHT, WIDTH, 1)).astype(np.float32)
    portraits, plain = cycle(photos), Image.new("RGB", (WIDTH, HEIGHT), (120, 125, 115))
    ground = Image.fromarray(data.coffee()).resize(plain.size, Image.Resampling.BICUBIC) if busy else plain
    for number in range(count):
        page = ground.copy()
        for row, column in np.ndindex(rows, columns):
            corner = (int((column + 0.5) * WIDTH / columns - side / 2), int((row + 0.5) * HEIGHT / rows - side / 2))
            page.paste(Image.open(next(portraits)).resize((side, side), Image.Resampling.BICUBIC), corner)
        pixels = (np.asarray(page) + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number:02}.jpg", quality=90)
    return folder


def embedding(folder: Path, *flags: str) -> tuple[object, ...]:
    return "-m", "lineament", "embed", folder, "-o", folder.with_name("ours.npz"), *flags


def race(title: str, peer: Callable[[], Cost], ours: Callable[[], Cost]) -> None:
    """Print our throughput over the peer's."""
    rounds = [(peer().seconds, ours().seconds) for _ in range(ROUNDS)]
    ratios = sorted(theirs / our for theirs, our in rounds)
    theirs, our = map(statistics.median, zip(*rounds, strict=True))
    spread = f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
    print(f"{title}: {statistics.median(ratios):.2f}x {spread}; {our:.1f} s against {theirs:.1f}", flush=True)


def against_loop(title: str, script: str, models: list[Path], folder: Path, *flags: str) -> None:
    peer = Path(__file__).with_name(script), *models, folder, folder.with_name("peer.npy")
    race(title, partial(run_python, *peer), partial(run_python, *embedding(folder, *flags)))
    print(f"  {len(np.load(folder.with_name('ours.npz'))['paths']):,} faces against {len(np.load(peer[-1])):,}")


def against_opencv(title: str, folder: Path) -> None:
    detector, encoder = obtain([YUNET.file, SFACE.file])
    # OpenCV 5 cannot run the file while it lists its stale weight names as inputs.
    model = onnx.load(encoder)
    inputs = [item for item in model.graph.input if item.name == SFACE.input_name]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    onnx.save(model, mended := folder.with_name("encoder.onnx"))
    against_loop(f"{title}, against OpenCV {cv2.__version__}", "opencv_loop.py", [detector, mended], folder)


def scan_against_embed(title: str, folder: Path) -> None:
    def scan() -> Cost:
        with tempfile.TemporaryDirectory() as empty:
            return run_python("-m", "lineament", "scan", Path(empty, "gallery.db"), folder)

    race(f"{title}, scan against embed", partial(run_python, *embedding(folder)), scan)


def main(lfw: Path, parts: list[str]) -> None:
    photos = sorted(lfw.glob("*/*.jpg"))
    with tempfile.TemporaryDirectory() as name:
        work, portrait = Path(name), partial(composed, photos[::30], LARGE, 1, 1, 1600)
        sets = {
            "small": (f"{SMALL:,} photos of 250 px", partial(linked, photos=photos[::6][:SMALL])),
            "portrait": (f"{LARGE} of 12 MP, one portrait each", portrait),
            "scene": (f"{LARGE} of 12 MP, one portrait on a busy ground", partial(portrait, busy=True)),
            "large": (f"{LARGE} of 12 MP, six portraits each", partial(composed, photos[::30], LARGE, 3, 2, 1000)),
            "crowd": (f"{CROWDS} of 12 MP, 48 faces of 60 px each", partial(composed, photos[::20], CROWDS, 8, 6, 160)),
        }
        for part, (title, lay_out) in sets.items():
            if part in parts:
                against_opencv(title, folder := lay_out(work / part))
                if "scan" in parts:
                    scan_against_embed(title, folder)
        if "insightface" in parts:
            folder = linked(work / "insightface", some := photos[::12][: SMALL // 2])
            title, models = f"{len(some):,} photos of 250 px, against InsightFace", Path(os.environ[FOLDER_VARIABLE])
            against_loop(title, "insightface_loop.py", [models], folder, "--model", "buffalo-s")
        if "memory" in parts:
            few, many = (
                run_python(*embedding(linked(work / str(len(some)), some)))
                for some in (photos[:MANY:10], photos[:MANY])
            )
            growth = many.megabytes / few.megabytes - 1
            print(f"Peak memory: {many.megabytes:.0f} MB for {MANY:,} photos, {growth:+.1%} on a tenth as many")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or ["small", "portrait", "scene", "large", "crowd", "scan", "memory"])
