"""An album's folder: refuse any other, write only what has changed, and keep it usable at every moment.

New files gather in a hidden draft. They then move in, those that nothing links to yet first; and what is no longer
wanted goes last. A picture's name says what it shows. The manifest has a digest of each file's name, and of what each
page shows.
"""

import base64
import hashlib
import json
import os
import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lineament.errors import LineamentError, reason
from lineament.media.output_files import DRAFT_PREFIX, replacing, scratch_file, sweep_drafts

MANIFEST, FORMAT_VERSION = "lineament-album.json", 1
_OUR_FOLDER = re.compile(r"people|years|together|(photos|pictures)(/\d+)?")
_LITTER = re.compile(r"(?i)\.ds_store|\._.*|thumbs\.db|desktop\.ini")  # that a file manager leaves wherever it looks
_DIGEST_TYPE = np.dtype("<u8")
_as_json = json.JSONEncoder(check_circular=False).encode


class _Earlier(NamedTuple):
    """An album that is in the folder. Its digests rise."""

    files: Sequence[int]  # that are there now
    pages: Sequence[int]
    sizes: dict[str, tuple[int, int]]


def digest_of(inputs: object) -> int:
    return _digest(_as_json(inputs))


class AlbumFolder:
    """One writing of an album. Only `add` may be called from other threads."""

    def __init__(self, path: Path, draft: Path, earlier: _Earlier | None) -> None:
        self._path, self._root, self._draft = path, os.path.join(path, ""), os.path.join(draft, "")
        self.existed, self._earlier = earlier is not None, earlier or _Earlier((), (), {})
        self.earlier_sizes = self._earlier.sizes
        self.sizes = dict[str, tuple[int, int]]()  # of the pages and frames, which the gallery does not know
        self._wanted, self._kept, self._changed = array("Q"), array("Q"), array("Q")
        self.written = self.deleted = 0

    def has(self, name: str) -> bool:
        return _holds(self._earlier.files, _digest(name))

    def want(self, name: str) -> None:
        """Say that a file belongs to the album."""
        self._wanted.append(_digest(name))

    def add(self, name: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(path := self._draft + name), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)

    def page(self, name: str, inputs: object, render: Callable[[], str]) -> None:
        """Add a page, unless the album has one that was made from the same `inputs`."""
        self.want(name)
        if _holds(self._earlier.pages, digest := digest_of([name, inputs])) and self.has(name):
            self._kept.append(digest)
        else:
            self._changed.append(digest)
            self.add(name, render().encode(errors="backslashreplace"))

    def finish(self) -> None:
        """Put the draft in place, and delete the rest."""
        # After a kill, every file is then known to be ours, and no changed page passes for its earlier self.
        self._write_manifest(self._wanted + array("Q", self._earlier.files), self._kept)
        for is_last in (False, True):
            for folder, names in _walk(self._draft):
                os.makedirs(self._root + folder, exist_ok=True)
                for name in names:
                    if is_last or not (name == "index.html" or self.has(name)):
                        os.replace(self._draft + name, self._root + name)
                        self.written += 1
        unwanted = _rising(np.setdiff1d(np.array(self._earlier.files, _DIGEST_TYPE), self._wanted, assume_unique=True))
        for folder, names in _walk(self._root) if unwanted else ():
            for name in (one for one in names if _holds(unwanted, _digest(one))):
                os.unlink(self._root + name)
                self.deleted += 1
            with suppress(OSError):  # unless it is empty
                os.rmdir(self._root + folder)
        self._write_manifest(self._wanted, self._kept + self._changed)

    def _write_manifest(self, files: Sequence[int], pages: Sequence[int]) -> None:
        sizes = dict(sorted(self.sizes.items()))
        record = {"lineament_album": FORMAT_VERSION, "sizes": sizes, "files": _packed(files), "pages": _packed(pages)}
        with replacing(self._path / MANIFEST) as file:
            file.write(json.dumps(record).encode())


@contextmanager
def album_folder(path: Path) -> Iterator[AlbumFolder]:
    """Open a new or empty folder, or an earlier album. Nothing in it changes until `finish`."""
    is_new = not os.path.lexists(path)
    try:
        earlier = None if is_new else _earlier_album(path)
        path.mkdir(parents=True, exist_ok=True)
        sweep_drafts(path)
        with scratch_file(path) as draft:
            if len([*path.glob(f"{DRAFT_PREFIX}*.part")]) > 1:
                raise LineamentError(f"{path}: another program is writing this album; wait until it ends")
            draft.mkdir()
            yield AlbumFolder(path, draft, earlier)
    except OSError as error:
        raise LineamentError(f"{path}: cannot write: {reason(error)}") from error
    finally:
        if is_new:
            with suppress(OSError):  # unless the album is in it
                path.rmdir()


def _earlier_album(path: Path) -> _Earlier | None:
    """The album in a folder, or None for an empty one. Any other is refused."""
    stated, present = _read_manifest(path), array("Q")
    for folder, names in _walk(os.path.join(path, "")):
        digests = {name: _digest(name) for name in names if not (stated and name == MANIFEST)}
        strange = [name for name, digest in digests.items() if not (stated and _holds(stated.files, digest))]
        if strange or (folder and not stated):
            raise LineamentError(
                f"{path}: holds {min(strange, default=folder).rstrip('/')}, which is no part of an album, "
                "so it was left alone",
                code="already_exists",
                advice="give a new or empty folder",
            )
        present.extend(digests.values())
    return stated and stated._replace(files=_rising(present))


def _read_manifest(path: Path) -> _Earlier | None:
    try:
        record = json.loads((path / MANIFEST).read_bytes())
        if record["lineament_album"] > FORMAT_VERSION:
            raise LineamentError(f"{path}: a later release wrote this album; upgrade Lineament", code="newer_format")
        files, pages = (
            _rising(np.frombuffer(base64.b64decode(record[one]), _DIGEST_TYPE)) for one in ("files", "pages")
        )
        return _Earlier(files, pages, {name: (int(x), int(y)) for name, (x, y) in dict(record["sizes"]).items()})
    except (FileNotFoundError, IsADirectoryError, ValueError, TypeError, KeyError):
        return None


def _walk(root: str, folder: str = "") -> Iterator[tuple[str, list[str]]]:
    """Yield an album's folders, the deepest first, each with all else in it. What is no plain file ends in a slash."""
    with os.scandir(root + folder) as found:
        entries = [one for one in found if not (one.name.startswith(DRAFT_PREFIX) or _LITTER.fullmatch(one.name))]
    names = []
    for entry in entries:
        name = folder + entry.name
        if entry.is_file(follow_symlinks=False):
            names.append(name)
        elif entry.is_dir(follow_symlinks=False) and _OUR_FOLDER.fullmatch(name):
            yield from _walk(root, f"{name}/")
        else:
            names.append(f"{name}/")
    yield folder, names


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=8).digest())


def _rising(digests: Iterable[int]) -> Sequence[int]:
    """Digests as a sorted array, which takes a tenth of a set's memory."""
    return array("Q", np.sort(np.array(digests, np.uint64)).tobytes())


def _holds(rising: Sequence[int], digest: int) -> bool:
    return (at := bisect_left(rising, digest)) < len(rising) and rising[at] == digest


def _packed(digests: Sequence[int]) -> str:
    return base64.b64encode(np.sort(np.array(digests, _DIGEST_TYPE)).tobytes()).decode()
