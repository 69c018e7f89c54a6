"""Find a benchmark's lists and photos under the folder that a user gave, and read lists line by line."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lineament.errors import LineamentError
from lineament.media.tables import read_text

_SEPARATOR = re.compile(r"\s*[,;\t]\s*")
_PUNCTUATION = re.compile(r'[,;\t"]')
_WHOLE = re.compile(r"[+-]?[0-9]{1,15}")
_MOST_SUBFOLDERS = 50  # a folder with more holds people, not parts of the layout


class LayoutError(LineamentError):
    """What was looked for is not there. The caller adds the layout that it expected."""


@dataclass(slots=True)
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
    return _WHOLE.fullmatch(text) is not None


def read_lines(path: Path, *, fields: Sequence[int] = (), expected: str = "") -> list[Line]:
    """The lines that say something. With `expected`, all but the first, which may be a header, must fit `fields`."""
    lines = list(_stream_lines(path, fields))
    if not lines:
        raise LineamentError(f"{path}: the list is empty")
    for line in lines[1:] if expected else ():
        if len(line.fields) not in fields:
            raise line.malformed(expected)
    return lines


def read_rows(path: Path, fields: Sequence[int], expected: str) -> list[Line]:
    return list(stream_rows(path, fields, expected))


def stream_rows(path: Path, fields: Sequence[int], expected: str) -> Iterator[Line]:
    """Lines of the right length, without a header: a first line that holds no digit."""
    empty = True
    for position, line in enumerate(_stream_lines(path, fields)):
        if position or any(letter.isdigit() for letter in "".join(line.fields)):
            if len(line.fields) not in fields:
                raise line.malformed(expected)
            empty = False
            yield line
    if empty:
        raise LineamentError(f"{path}: the list is empty")


def _stream_lines(path: Path, fields: Sequence[int]) -> Iterator[Line]:
    prefix = f"{path}, line "
    for number, text in enumerate(read_text(path).split("\n"), start=1):
        cells = text.split()
        if _PUNCTUATION.search(text) or 1 in fields:
            # Spaces separate in most lists, but a name may hold one where tabs or commas do, and the reverse.
            ways = (_SEPARATOR.split(text.strip()), cells)
            splits = [[cell.strip('"') for cell in split if cell.strip(",;")] for split in ways]
            cells = splits[0] and next((split for split in splits if len(split) in fields), max(splits, key=len))
        if cells and not cells[0].startswith("#"):
            yield Line(f"{prefix}{number}", cells)


def nearby_folders(root: Path, depth: int = 2) -> Iterator[Path]:
    """Yield `root`, the folders up to `depth` levels down, and its parent."""
    base = root if root.is_dir() else root.parent
    level = [base]
    yield base
    for _ in range(depth):
        level = [child for folder in level for child in _subfolders(folder)]
        yield from level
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


def find_photo_folder(root: Path, listed: Iterable[str], preferred: Sequence[str] = (), depth: int = 2) -> Path:
    """The folder near `root` that holds most of a spread of the listed paths. Among equals, a `preferred` one."""
    names = list(listed)
    spread = names[:: max(1, len(names) // 20)]
    folders = sorted(nearby_folders(root, depth), key=lambda folder: folder.name not in preferred)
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
