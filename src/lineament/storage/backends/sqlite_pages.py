"""Zero the unused bytes of a large SQLite file in place, where VACUUM would keep every writer waiting.

`secure_delete` zeroes a deleted row, but not the copies that moving it between pages left behind. By
https://sqlite.org/fileformat.html those lie in the gap of a b-tree page, or on a free page. SQLite reads neither, so a
kill at any moment leaves the gallery whole.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import FileIO

_FILE_HEADER = 100  # bytes, before the first page's own header
_INTERIOR = (2, 5)  # kinds of page
# Closing any descriptor of a file drops all of the process's POSIX locks on it, SQLite's too. So these stay open.
_never_closed: dict[tuple[int, int, int], int] = {}


class Pages:
    def __init__(self, file: FileIO, size: int) -> None:
        self._file, self._size = file, size

    def of_trees(self, roots: Iterable[int]) -> list[int]:
        """The numbers of these b-trees' pages, in order. All leaves are equally deep, so only one of them is read."""
        found = []
        for level in ([root] for root in roots):
            found += level
            while self.read(level[0])[_header_at(level[0])] in _INTERIOR:
                level = [child for number in level for child in self._children(number)]
                found += level
        return sorted(found)

    def read(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)

    def zero_unused(self, roots: Iterable[int]) -> None:
        """Zero each gap and free page. The caller holds the exclusive lock."""
        for number in self.of_trees(roots):
            page, at = self.read(number), _header_at(number)
            cells, content = struct.unpack_from(">HH", page, at + 3)
            self._zero(number, page, at + (12 if page[at] in _INTERIOR else 8) + 2 * cells, content or 2**16)
        (trunk,) = struct.unpack_from(">I", self.read(1), 32)
        while trunk:
            page = self.read(trunk)
            following, count = struct.unpack_from(">II", page)
            self._zero(trunk, page, 8 + 4 * count, self._size)
            for leaf in struct.unpack_from(f">{count}I", page, 8):
                self._zero(leaf, self.read(leaf), 0, self._size)
            trunk = following
        os.fsync(self._file)

    def _children(self, number: int) -> list[int]:
        page, at = self.read(number), _header_at(number)
        (cells,) = struct.unpack_from(">H", page, at + 3)
        starts = (*struct.unpack_from(f">{cells}H", page, at + 12), at + 8)
        return [struct.unpack_from(">I", page, start)[0] for start in starts]

    def _zero(self, number: int, page: bytes, start: int, end: int) -> None:
        if page[start:end] != (zeros := bytes(len(page[start:end]))):
            self._file.seek((number - 1) * self._size + start)
            self._file.write(zeros)


@contextmanager
def pages_of(path: str, size: int) -> Iterator[Pages]:
    """A file's pages, for one thread at a time."""
    if os.name == "nt":
        with FileIO(path, "r+") as file:
            yield Pages(file, size)
        return
    status = os.stat(path)
    if (key := (os.getpid(), status.st_dev, status.st_ino)) not in _never_closed:
        _never_closed[key] = os.open(path, os.O_RDWR)
    with FileIO(_never_closed[key], "r+", closefd=False) as file:
        yield Pages(file, size)


def _header_at(number: int) -> int:
    return _FILE_HEADER * (number == 1)
