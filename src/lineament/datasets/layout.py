"""Find a benchmark's lists and photos under the folder that a user gave, and read lists line by line."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lineament.errors import LineamentError
from lineament.tables import read_text

_SEPARATOR = re.compile(r"\s*[,;\t]\s*")
_MOST_SUBFOLDERS = 50  # a folder with more holds people, not parts of the layout


class LayoutError(LineamentError):
    """What was looked for is not there. The caller adds the layout that it expected."""


@dataclass(frozen=True)
class Line:
    origin: str
    fields: list[str]

    def malformed(self, expected: str) -> LineamentError:
        return LineamentError(f"{self.origin}: expected {expected}, got {' '.join(self.fields)[:100]!r}")

    def whole(self, position: int, expected: str) -> int:
        if not is_whole(self.fields[position]):
            raise self.malformed(expected)
        return int(self.fields[position])

    def numbers(self, positions: slice, expected: str) -> tuple[float, ...]:
        try:
            values = tuple(map(float, self.fields[positions]))
        except ValueError:
            raise self.malformed(expected) from None
        if not all(map(math.isfinite, values)):
            raise self.malformed(expected)
        return values


def is_whole(text: str) -> bool:
    return re.fullmatch(r"[+-]?[0-9]{1,15}", text) is not None


def read_lines(path: Path, *, fields: Sequence[int] = (), expected: str = "") -> list[Line]:
    """The lines that say something, each with one of the given numbers of `fields`, if any are given."""
    lines = []
    for number, text in enumerate(read_text(path).split("\n"), start=1):
        # Spaces separate in most lists, but a name may hold one where tabs or commas do, and the reverse.
        splits = [
            [cell.strip('"') for cell in cells if cell] for cells in (_SEPARATOR.split(text.strip()), text.split())
        ]
        if splits[0] and not splits[0][0].startswith("#"):
            fitting = [cells for cells in splits if len(cells) in fields]
            lines.append(Line(f"{path}, line {number}", fitting[0] if fitting else max(splits, key=len)))
    if not lines:
        raise LineamentError(f"{path}: the list is empty")
    for line in lines[1:] if expected else ():  # the first may be a header, so the caller judges it
        if len(line.fields) not in fields:
            raise line.malformed(expected)
    return lines


def read_rows(path: Path, fields: Sequence[int], expected: str) -> list[Line]:
    """Lines of the right length, without a header: a first line that holds no digit."""
    lines = read_lines(path, fields=fields, expected=expected)
    if not any(letter.isdigit() for letter in "".join(lines[0].fields)):
        del lines[0]
    if not lines:
        raise LineamentError(f"{path}: the list is empty")
    if len(lines[0].fields) not in fields:
        raise lines[0].malformed(expected)
    return lines


def nearby_folders(root: Path) -> Iterator[Path]:
    """`root`, the folders up to two levels down, and its parent."""
    base = root if root.is_dir() else root.parent
    level = [base]
    for _ in range(3):
        yield from level
        level = [child for folder in level for child in _subfolders(folder)]
    yield Path(os.path.normpath(base / ".."))


def find_file(root: Path, *names: str) -> Path | None:
    """The first of `names` near `root`, in any letter case."""
    for folder in nearby_folders(root):
        present = {name.lower(): name for name in _names(folder)}
        for name in names:
            if name.lower() in present:
                return folder / present[name.lower()]
    return None


def require_list(root: Path, *names: str) -> Path:
    """A benchmark's list. The user may name the file itself."""
    found = root if root.is_file() else find_file(root, *names)
    if found is None:
        raise LayoutError(f"found no {names[0]}")
    return found


def find_photo_folder(root: Path, listed: Iterable[str], preferred: Sequence[str] = ()) -> Path:
    """The folder near `root` that holds most of a spread of the listed paths. Among equals, a `preferred` one."""
    names = list(listed)
    spread = names[:: max(1, len(names) // 20)]
    folders = sorted(nearby_folders(root), key=lambda folder: folder.name not in preferred)
    held = [sum(os.path.exists(folder / name) for name in spread) for folder in folders]
    if not any(held):
        raise LayoutError(f"found none of the listed photos, such as {names[0]}")
    return folders[held.index(max(held))]


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            found = sorted(Path(entry) for entry in entries if not entry.name.startswith(".") and entry.is_dir())
    except OSError:
        return []
    return found if len(found) <= _MOST_SUBFOLDERS else []
