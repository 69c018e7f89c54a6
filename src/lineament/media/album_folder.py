"""An album's folder: refuse any other, write only what has changed, and keep it usable at every moment.

New files gather in a hidden draft. They then move in, those that nothing links to yet first; and what is no longer
wanted goes last. A picture's name says what it shows, and the manifest has a digest of what each page shows.
"""

import base64
import hashlib
import json
import os
import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from lineament.errors import LineamentError, reason
from lineament.media.output_files import DRAFT_PREFIX, replacing, scratch_file, sweep_drafts

MANIFEST, FORMAT_VERSION = "lineament-album.json", 1
_OUR_FILE = re.compile(
    r"(index|people|years|together)\.html|album\.(css|js)|(people|years|together|photos/\d+)/(\d[-\da-z]*|undated[-\d]*)\.html"
    r"|pictures/\d+/[-\da-z]+-[\da-f]{12}(-s|-\d+)?\.jpg"
)
_OUR_FOLDER = re.compile(r"people|years|together|(photos|pictures)(/\d+)?")
_LITTER = re.compile(r"(?i)\.ds_store|\._.*|thumbs\.db|desktop\.ini")  # that a file manager leaves wherever it looks
_DIGEST_TYPE = np.dtype("<u8")


def digest_of(inputs: object) -> bytes:
    return hashlib.blake2b(json.dumps(inputs).encode(), digest_size=_DIGEST_TYPE.itemsize).digest()


class AlbumFolder:
    """One writing of an album. Only `add` may be called from other threads."""

    def __init__(self, path: Path, draft: Path, manifest: dict[str, object] | None) -> None:
        self._path, self._root, self._draft = path, os.path.join(path, ""), os.path.join(draft, "")
        self.existed, manifest = manifest is not None, manifest or {}
        try:
            self._earlier = array("Q", np.frombuffer(base64.b64decode(manifest.get("pages", "")), _DIGEST_TYPE))  # type: ignore[arg-type]
            self.earlier_sizes = {name: (int(x), int(y)) for name, (x, y) in manifest.get("sizes", {}).items()}  # type: ignore[attr-defined]
        except (ValueError, TypeError, AttributeError):  # it is all written again
            self._earlier, self.earlier_sizes = array("Q"), {}
        self.sizes = dict[str, tuple[int, int]]()  # of the pages and frames, which the gallery does not know
        self._wanted, self._kept, self._changed = array("q"), array("Q"), array("Q")
        self.written = self.deleted = 0

    def has(self, name: str) -> bool:
        return self.existed and os.access(self._root + name, os.F_OK)

    def want(self, name: str) -> None:
        """Say that a file belongs to the album."""
        self._wanted.append(hash(name))

    def add(self, name: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(path := self._draft + name), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)

    def page(self, name: str, inputs: object, render: Callable[[], str]) -> None:
        """Add a page, unless the album has one that was made from the same `inputs`."""
        self.want(name)
        digest = int.from_bytes(digest_of([name, inputs]))
        at = bisect_left(self._earlier, digest)
        if at < len(self._earlier) and self._earlier[at] == digest and self.has(name):
            self._kept.append(digest)
        else:
            self._changed.append(digest)
            self.add(name, render().encode(errors="backslashreplace"))

    def finish(self) -> None:
        """Put the draft in place, and delete the rest."""
        self._write_manifest(self._kept)  # so that after a kill, no changed page passes for its earlier self
        for is_last in (False, True):
            for folder, names in _walk(self._draft):
                os.makedirs(self._root + folder, exist_ok=True)
                for name in names:
                    if is_last or not (name == "index.html" or self.has(name)):
                        os.replace(self._draft + name, self._root + name)
                        self.written += 1
        wanted = np.sort(np.frombuffer(self._wanted, np.int64))
        for folder, names in _walk(self._root):
            hashes = np.array([*map(hash, names)], np.int64)
            for at in np.flatnonzero(wanted[np.searchsorted(wanted[:-1], hashes)] != hashes):
                if _OUR_FILE.fullmatch(names[at]):
                    os.unlink(self._root + names[at])
                    self.deleted += 1
            with suppress(OSError):  # unless it is empty
                os.rmdir(self._root + folder)
        self._write_manifest(self._kept + self._changed)

    def _write_manifest(self, digests: "array[int]") -> None:
        pages = base64.b64encode(np.sort(np.array(digests, _DIGEST_TYPE)).tobytes()).decode()
        with replacing(self._path / MANIFEST) as file:
            file.write(json.dumps({"lineament_album": FORMAT_VERSION, "sizes": self.sizes, "pages": pages}).encode())


@contextmanager
def album_folder(path: Path) -> Iterator[AlbumFolder]:
    """Open a new or empty folder, or an earlier album. Nothing in it changes until `finish`."""
    is_new = not os.path.lexists(path)
    try:
        manifest = None if is_new else _checked(path)
        path.mkdir(parents=True, exist_ok=True)
        sweep_drafts(path)
        with scratch_file(path) as draft:
            if len([*path.glob(f"{DRAFT_PREFIX}*.part")]) > 1:
                raise LineamentError(f"{path}: another program is writing this album; wait until it ends")
            draft.mkdir()
            yield AlbumFolder(path, draft, manifest)
    except OSError as error:
        raise LineamentError(f"{path}: cannot write: {reason(error)}") from error
    finally:
        if is_new:
            with suppress(OSError):  # unless the album is in it
                path.rmdir()


def _checked(path: Path) -> dict[str, object] | None:
    """An earlier album's manifest, or None for an empty folder. Any other is refused."""
    manifest = None
    with suppress(FileNotFoundError, IsADirectoryError, ValueError):
        found = json.loads((path / MANIFEST).read_bytes())
        manifest = found if isinstance(found, dict) and isinstance(found.get("lineament_album"), int) else None
    if manifest and manifest["lineament_album"] > FORMAT_VERSION:
        raise LineamentError(f"{path}: a later release wrote this album; upgrade Lineament", code="newer_format")
    for folder, names in _walk(os.path.join(path, "")):
        strange = [name for name in names if not (manifest and (name == MANIFEST or _OUR_FILE.fullmatch(name)))]
        if strange or (folder and not manifest):
            raise LineamentError(
                f"{path}: holds {min(strange, default=folder).rstrip('/')}, which is no part of an album, "
                "so it was left alone",
                code="already_exists",
                advice="give a new or empty folder",
            )
    return manifest


def _walk(root: str, folder: str = "") -> Iterator[tuple[str, list[str]]]:
    """Yield an album's folders, the deepest first, each with all else in it. A link's name ends in a slash."""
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
