"""Where Lineament writes, and how: a file appears whole or not at all."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from platformdirs import user_cache_path

from lineament.errors import LineamentError, reason

if sys.platform != "win32":
    import fcntl
if TYPE_CHECKING:
    from PIL.Image import Image

DRAFT_PREFIX = ".lineament-"


def cache_folder() -> Path:
    return user_cache_path("lineament", appauthor=False)


@contextmanager
def replacing(path: Path, *, make_folder: bool = False) -> Iterator[BinaryIO]:
    """A stream to a file that takes the place of `path` once it is complete. It shows early that `path` can be made."""
    _sweep_once(path.parent)
    with _writing(path, make_folder=make_folder), ExitStack() as lock:
        with _locked_part(path.parent, lock) as stream:
            yield stream
        os.replace(stream.name, path)


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """The name for a file that takes the place of `path` once it is complete."""
    with _writing(path), scratch_file(path.parent) as draft:
        yield draft
        os.replace(draft, path)


@contextmanager
def scratch_file(folder: Path | None = None) -> Iterator[Path]:
    """The name for a file or a folder that lasts as long as the block. After a kill, `forget` deletes it."""
    with ExitStack() as stack:
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX)))
        stack.callback(sweep_drafts, folder)
        part = Path(stack.enter_context(_locked_part(folder, stack)).name)
        with suppress(OSError):  # with no cache, it is found only in the gallery's own folder
            (note := cache_folder() / "drafts" / part.stem).parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(os.fsencode(folder.absolute()))
            stack.callback(note.unlink, missing_ok=True)
        yield part.with_suffix(".draft")


def sweep_drafts(folder: Path) -> None:
    """Delete what killed writers left, since it may hold faces or names. A writer at work has its `.part` locked."""
    with suppress(OSError):
        for part in folder.glob(f"{DRAFT_PREFIX}*.part"):
            with suppress(OSError):
                if sys.platform != "win32" and part.is_file():
                    with part.open("rb") as stream:
                        fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                part.unlink()
        for draft in folder.glob(f"{DRAFT_PREFIX}*.draft*"):  # with its journal
            if not draft.with_suffix(".part").exists():
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)


def sweep_stray_drafts() -> None:
    """Sweep every folder in which this user's Lineament has left a scratch file."""
    for note in (cache_folder() / "drafts").glob(f"{DRAFT_PREFIX}*"):
        with suppress(OSError):
            sweep_drafts(folder := Path(os.fsdecode(note.read_bytes())))
            if folder.is_dir() and not any(folder.glob(f"{note.name}.*")):
                note.unlink()


@contextmanager
def _writing(path: Path, *, make_folder: bool = False) -> Iterator[None]:
    try:
        if path.exists() and not path.is_file():
            raise LineamentError(f"{path}: cannot write: not a regular file")
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise LineamentError(f"{path}: cannot write: {reason(error)}") from error


def _locked_part(folder: Path, stack: ExitStack) -> BinaryIO:
    """A new file, which stays locked until the `stack` unwinds, and is then deleted."""
    stream = (part := folder / f"{DRAFT_PREFIX}{secrets.token_hex(6)}.part").open("xb")
    stack.callback(part.unlink, missing_ok=True)
    if sys.platform != "win32":  # there, a file that is open cannot be deleted
        stack.callback(os.close, held := os.dup(stream.fileno()))
        with suppress(OSError):  # some network shares have no locks
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return stream


_sweep_once = lru_cache(sweep_drafts)


def save_picture(picture: "Image", path: Path) -> None:
    with replacing(path) as file:
        picture.save(file, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG")
