"""Split the public sets that our models are trained on: python -m lineament.datasets.splitting --help"""

import shutil
import sys
import zlib
from pathlib import Path
from typing import Annotated

import typer

from lineament.datasets.layout import LayoutError, read_rows, require_list
from lineament.datasets.training_sets import Split
from lineament.errors import LineamentError, reason
from lineament.media.output_files import replacing

# CelebA's partitions are ranges of file numbers, and nobody is in two. Its test partition is left out.
_LAST_TRAINING_FILE, _LAST_VALIDATION_FILE = 162_770, 182_637
_UTKFACE_FIFTHS: dict[int, Split] = {0: "test", 1: "validation"}


def celeba_splits(identities: Path) -> dict[str, tuple[str, Split]]:
    """Each file's person and split. CelebA's validation people are our test people; a tenth of the rest validate."""
    found: dict[str, tuple[str, Split]] = {}
    expected = "`file person`, both numbered"
    for line in read_rows(identities, (2,), expected):
        name, person = line.fields[0], line.whole(1, expected)
        if not (number := Path(name).stem).isdecimal():
            raise line.malformed(expected)
        if int(number) <= _LAST_TRAINING_FILE:
            found[number] = str(person), "validation" if person % 10 == 0 else "train"
        elif int(number) <= _LAST_VALIDATION_FILE:
            found[number] = str(person), "test"
    return found


def utkface_split(name: str) -> Split:
    """Choose a split by a checksum of the file's published name, since the set has no identities."""
    return _UTKFACE_FIFTHS.get(zlib.crc32(name.encode()) % 5, "train")


def write_splits(data: Path, small: Path | None = None, utkface: Path | None = None) -> int:
    """The number of CelebA's people that were listed. The two folders of photos are copied, and left as they are."""
    root = data / "mm-celeba-hq"
    try:
        files = celeba_splits(require_list(root, "identity_CelebA.txt"))
    except LayoutError as error:
        raise LineamentError(f"{root}: {error}") from None
    people = sorted(set(files.values()))
    with replacing(root / "splits.csv") as table:
        table.write("".join(f"{person},{split}\n" for person, split in [("person", "split"), *people]).encode())
    for photo in _photos(small):
        if photo.stem in files:
            person, split = files[photo.stem]
            _copy(photo, data / "celeba-64" / split / person / photo.name)
    for photo in _photos(utkface):
        _copy(photo, data / "utkface" / utkface_split(photo.name) / photo.name.replace(".jpg.chip", ""))
    return len(people)


def _photos(folder: Path | None) -> list[Path]:
    found = sorted(folder.rglob("*.jpg")) if folder else []
    if folder and not found:
        raise LineamentError(f"{folder}: not a folder with .jpg photos in it")
    return found


def _copy(photo: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo, target)
    except OSError as error:
        raise LineamentError(f"{target}: cannot write: {reason(error)}") from error


def _main(
    data: Annotated[Path, typer.Argument(help="Holds mm-celeba-hq/, with CelebA's identity_CelebA.txt in it.")],
    small: Annotated[Path | None, typer.Option(help="Crops of 64 px, under CelebA's file names.")] = None,
    utkface: Annotated[Path | None, typer.Option(help="UTKFace's crop_part1.")] = None,
) -> None:
    """Write mm-celeba-hq/splits.csv, and copy the other two sets into DATA by split."""
    try:
        typer.echo(f"Listed {write_splits(data, small, utkface):,} people in {data / 'mm-celeba-hq/splits.csv'}")
    except LineamentError as error:
        typer.echo(f"lineament: {error}", err=True)
        sys.exit(2)


if __name__ == "__main__":
    typer.run(_main)
