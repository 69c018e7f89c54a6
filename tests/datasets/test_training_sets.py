"""The layouts that training reads."""

import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COLLINS, HOPPER, encoded, head, saved

from lineament import LineamentError
from lineament.datasets.recordio import read_image
from lineament.datasets.splitting import write_splits
from lineament.datasets.training_sets import read_training_set
from lineament.jobs.job import Job
from lineament.training.methods import load_recipe
from lineament.training.splits import prepare

MAGIC = struct.pack("<I", 0xCED7230A)


def framed(labels, image):
    """As MXNet writes: the payload is cut wherever the magic number lies on a four-byte boundary."""
    header = struct.pack("<IfQQ", 0, labels, 0, 0) if isinstance(labels, int) else struct.pack("<IfQQ", 2, 0, 0, 0)
    payload, parts = header + (b"" if isinstance(labels, int) else struct.pack("<2f", *labels)) + image, [b""]
    for start in range(0, len(payload), 4):
        if payload[start : start + 4] == MAGIC:
            parts.append(b"")
        else:
            parts[-1] += payload[start : start + 4]
    flags = [0] if len(parts) == 1 else [1, *[2] * (len(parts) - 2), 3]
    frames = (MAGIC + struct.pack("<I", flag << 29 | len(part)) + part for flag, part in zip(flags, parts, strict=True))
    return b"".join(frames) + bytes(-len(payload) % 4)


def write_pack(folder, images):
    """InsightFace's order: a record that says where the images end, the images, then a record a person."""
    records = [framed((len(images) + 1, len(images) + 2), b""), *(framed(*image) for image in images)]
    records.append(framed((1, len(images) + 1), b""))
    (folder / "train.rec").write_bytes(b"".join(records))
    (folder / "train.idx").write_text("".join(f"{n}\t{sum(map(len, records[:n]))}\n" for n in range(len(records))))


def listed(layout, root):
    return [(photo.person, Path(photo.path).name, photo.split) for photo in read_training_set(layout, root).photos]


contents = st.lists(st.just(MAGIC) | st.binary(min_size=1, max_size=8), min_size=1).map(b"".join)


@given(st.lists(st.tuples(st.integers(0, 99_999), contents), min_size=1, max_size=5))
def test_a_pack_gives_back_its_images_and_their_people(tmp_path_factory, images):
    write_pack(folder := tmp_path_factory.mktemp("pack"), images)
    found = read_training_set("recordio", folder).photos
    assert [(int(photo.person), read_image(photo.path, photo.offset)) for photo in found] == images


def test_a_truncated_pack_gives_the_faces_that_it_still_holds(tmp_path, recognizer):
    crops = [recognizer.faces(photo)[0].crop for photo in (HOPPER, COLLINS)]
    faces = [saved(crop, tmp_path / "crop.png").read_bytes() for crop in crops]
    write_pack(tmp_path, [(7, faces[0]), ((7, 1), faces[0]), (9, faces[1]), (9, faces[1]), (9, encoded(head(HOPPER)))])
    (tmp_path / "train.rec").write_bytes((tmp_path / "train.rec").read_bytes()[:-999])
    assert "truncated record" in str(*read_training_set("recordio", tmp_path).unreadable)
    settings = [f"data.root={tmp_path}", "data.layout=recordio", "batch.people=2", "data.validation_share=0"]
    train = prepare(load_recipe("own-photos", settings), Job()).train
    assert train.people.tolist() == [0, 0, 1, 1]
    assert (train.store.read(train.ids)[3].pixels == crops[1]).all()


def test_vggface2s_test_people_validate(tmp_path):
    for name in ("train/n000002/0001_01.jpg", "test/n000001/0002_01.jpg"):
        saved(head(HOPPER), tmp_path / name)
    assert listed("vggface2", tmp_path) == [
        ("n000002", "0001_01.jpg", "train"),
        ("n000001", "0002_01.jpg", "validation"),
    ]
    with pytest.raises(LineamentError, match="expects train/n000002"):
        read_training_set("vggface2", tmp_path / "test")


def test_celeba_is_split_by_its_partition_and_celeba_hq_by_person(tmp_path):
    for name in ("img_align_celeba/000001.jpg", "img_align_celeba/000002.jpg", "image/0.jpg", "image/1.jpg"):
        saved(head(HOPPER), tmp_path / name)
    (tmp_path / "identity_CelebA.txt").write_text("000001.jpg 28\n000002.jpg 29\n")
    (tmp_path / "list_eval_partition.txt").write_text("000001.jpg 0\n000002.jpg 1\n")
    assert listed("celeba", tmp_path) == [("28", "000001.jpg", "train"), ("29", "000002.jpg", "validation")]

    mapping = "idx orig_idx orig_file\n0 1 000002.jpg\n1 0 000001.jpg\n"
    (tmp_path / "CelebA-HQ-to-CelebA-mapping.txt").write_text(mapping)
    (tmp_path / "splits.csv").write_text("person,split\n29,test\n")
    assert listed("celeba", tmp_path) == [("29", "0.jpg", "test")]  # a person of no split is left out


def test_the_public_sets_are_split_by_person_and_celebas_test_people_are_left_out(tmp_path):
    identities = {"000001": 7, "162770": 20, "000003": 7, "162771": 31, "182637": 40, "182638": 55}
    for folder in ("data/mm-celeba-hq", "small", "utk"):
        (tmp_path / folder).mkdir(parents=True)
    lines = "".join(f"{name}.jpg {person}\n" for name, person in identities.items())
    (tmp_path / "data/mm-celeba-hq/identity_CelebA.txt").write_text(lines)
    for name in identities:
        (tmp_path / f"small/{name}.jpg").write_bytes(b"")
    for number in range(500):
        (tmp_path / f"utk/{number % 90}_0_0_{number}.jpg.chip.jpg").write_bytes(b"")

    data = tmp_path / "data"
    assert write_splits(data, tmp_path / "small", tmp_path / "utk") == 4
    listed = (data / "mm-celeba-hq/splits.csv").read_text().split()
    assert listed == ["person,split", "20,validation", "31,test", "40,test", "7,train"]
    copied = sorted(path.relative_to(data / "celeba-64").as_posix() for path in data.glob("celeba-64/*/*/*"))
    assert copied == [
        "test/31/162771.jpg",
        "test/40/182637.jpg",
        "train/7/000001.jpg",
        "train/7/000003.jpg",
        "validation/20/162770.jpg",
    ]
    sizes = [len(list(data.glob(f"utkface/{split}/*[0-9].jpg"))) for split in ("train", "validation", "test")]
    assert (sum(sizes), sizes) == (500, pytest.approx([300, 100, 100], abs=25))
