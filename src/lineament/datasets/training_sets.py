"""Labelled photos to train on: a folder of people, VGGFace2, CelebA, or an InsightFace pack."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from lineament.datasets.layout import LayoutError, find_file, find_photo_folder, read_rows, require_list
from lineament.datasets.recordio import list_images
from lineament.errors import LineamentError, PhotoError
from lineament.media.folders import list_people, list_photos

Layout = Literal["folder", "vggface2", "celeba", "recordio"]
Split = Literal["train", "validation", "test"]

_CELEBA_SPLITS: dict[str, Split] = {
    "0": "train",
    "1": "validation",
    "2": "test",
    "train": "train",
    "validation": "validation",
    "test": "test",
}


class Labelled(NamedTuple):
    person: str
    path: str
    offset: int | None = None  # of its record, if `path` is a pack
    split: Split = "train"
    original: str = ""  # its name in CelebA's lists


@dataclass
class TrainingSet:
    photos: list[Labelled] = field(default_factory=list)
    unreadable: list[PhotoError] = field(default_factory=list)


def read_training_set(layout: Layout, root: Path) -> TrainingSet:
    read, expected = _LAYOUTS[layout]
    try:
        if not root.exists():
            raise LayoutError("no such file or folder")
        return read(root)
    except LayoutError as error:
        raise LineamentError(f"{root}: {error}; {layout} expects {expected}") from None


def read_unlabelled(folder: Path) -> TrainingSet:
    """Read a folder in which each photo stands for a person of its own."""
    listing = list_photos([str(folder)], stills=True)
    if not (folder.is_dir() and listing.photos):
        raise LineamentError(f"{folder}: not a folder with photos in it")
    # Named by the path within the folder, so that their order does not change if the data is moved.
    photos = [Labelled(str(Path(photo).relative_to(folder.parent.parent)), photo) for photo in listing.photos]
    return TrainingSet(photos, listing.passed_over)


def _read_folder(root: Path, split: Split = "train") -> TrainingSet:
    labelled, listing = list_people(str(root))
    return TrainingSet([Labelled(person, photo, split=split) for person, photo in labelled], listing.passed_over)


def _read_vggface2(root: Path) -> TrainingSet:
    """Read VGGFace2. The people of its test folder are unseen, so they serve for validation."""
    if not (root / "train").is_dir():
        raise LayoutError("found no folder named train")
    found = _read_folder(root / "train")
    if (root / "test").is_dir():
        found.photos += _read_folder(root / "test", "validation").photos
    return found


def _read_celeba(root: Path) -> TrainingSet:
    people = _mapping(require_list(root, "identity_CelebA.txt"), "`file person`")
    files = {original: original for original in people}
    if hq := find_file(root, "CelebA-HQ-to-CelebA-mapping.txt"):
        rows = read_rows(hq, (3,), "`idx orig_idx orig_file`")
        files = {f"{line.fields[0]}.jpg": line.fields[2] for line in rows if line.fields[2] in people}
    splits: dict[str, str] = {}
    if by_person := find_file(root, "splits.csv"):
        listed = _mapping(by_person, "`person,split`")
        splits = {original: listed.get(person, "") for original, person in people.items()}
    elif by_file := find_file(root, "list_eval_partition.txt"):
        splits = _mapping(by_file, "`file partition`")
    chosen = {
        file: split for file, original in files.items() if (split := _CELEBA_SPLITS.get(splits.get(original, "0")))
    }
    if not chosen:
        raise LayoutError("its lists have no photo in common")
    folder = find_photo_folder(root, chosen, preferred=("image", "img_align_celeba"))
    return TrainingSet(
        [Labelled(people[files[file]], str(folder / file), None, split, files[file]) for file, split in chosen.items()]
    )


def _mapping(path: Path, expected: str) -> dict[str, str]:
    return {line.fields[0]: line.fields[1] for line in read_rows(path, (2,), expected)}


def _read_pack(root: Path) -> TrainingSet:
    pack, found = require_list(root, "train.rec"), TrainingSet()
    for offset, person in list_images(pack):
        if isinstance(person, PhotoError):
            found.unreadable.append(person)
        else:
            found.photos.append(Labelled(str(person), str(pack), offset))
    return found


_LAYOUTS: dict[Layout, tuple[Callable[[Path], TrainingSet], str]] = {
    "folder": (_read_folder, "a subfolder a person, such as Ada/1.jpg"),
    "vggface2": (_read_vggface2, "train/n000002/0001_01.jpg"),
    "celeba": (
        _read_celeba,
        "identity_CelebA.txt with img_align_celeba/, or with CelebA-HQ-to-CelebA-mapping.txt and image/",
    ),
    "recordio": (_read_pack, "train.rec and train.idx"),
}
