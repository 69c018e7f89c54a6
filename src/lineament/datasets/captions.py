"""MM-CelebA-HQ's captions (Xia et al. 2021), and the CelebA attributes (Liu et al. 2015) that they were made from."""

from pathlib import Path

from lineament.datasets.layout import LayoutError, find_file, read_lines
from lineament.datasets.training_sets import Labelled
from lineament.errors import LineamentError
from lineament.media.tables import read_text

CONSTANT_CAPTION = "This is a person."  # for the control that has no words to go on
_ATTRIBUTE_FILE = "list_attr_celeba.txt"
_ATTRIBUTES = 40


def read_captions(photo: Labelled) -> list[str]:
    """Read a photo's captions. Those of image/7.jpg are the lines of text/7.txt."""
    picture = Path(photo.path)
    path = picture.parents[1] / "text" / f"{picture.stem}.txt"
    if not path.is_file():
        raise LayoutError(f"{path}: missing; each photo in {picture.parent.name}/ needs its captions, one a line")
    if captions := [line.strip() for line in read_text(path).splitlines() if line.strip()]:
        return captions
    raise LineamentError(f"{path}: holds no caption")


def read_attributes(root: Path, photos: list[Labelled]) -> list[frozenset[str]]:
    """The names of the attributes that each photo has."""
    if (path := find_file(root, _ATTRIBUTE_FILE)) is None:
        raise LayoutError(f"{root}: found no {_ATTRIBUTE_FILE}")
    names: list[str] = []
    held = {}
    for line in read_lines(path, fields=(_ATTRIBUTES, _ATTRIBUTES + 1)):
        if not names:  # a count comes first
            names = line.fields[-_ATTRIBUTES:] if "Male" in line.fields else []
        elif len(line.fields) != _ATTRIBUTES + 1 or not {"1", "-1"} >= set(line.fields[1:]):
            raise line.malformed(f"a file and {_ATTRIBUTES} values of 1 or -1")
        else:
            held[line.fields[0]] = frozenset(n for n, value in zip(names, line.fields[1:], strict=True) if value == "1")
    if missing := [photo.original for photo in photos if photo.original not in held]:
        raise LineamentError(f"{path}: has no line for {missing[0]} under the attributes' names")
    return [held[photo.original] for photo in photos]
