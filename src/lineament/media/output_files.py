"""Where Lineament writes, and how: a file appears whole or not at all."""

import os
import secrets
import sys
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


def cache_folder() -> Path:
    return user_cache_path("lineament", appauthor=False)


@contextmanager
def drafted(path: Path, *, make_folder: bool = False, ending: str = ".draft") -> Iterator[Path]:
    """The name for a file that takes the place of `path` once it is complete."""
    draft = path.parent / f".lineament-{secrets.token_hex(6)}{ending}"
    try:
        if path.exists() and not path.is_file():
            raise LineamentError(f"{path}: cannot write: not a regular file")
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        os.replace(draft, path)
    except OSError as error:
        raise LineamentError(f"{path}: cannot write: {reason(error)}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing(path: Path, *, make_folder: bool = False) -> Iterator[BinaryIO]:
    """A stream to such a file. Opening it shows early that `path` can be made."""
    _sweep_once(path.parent)
    with (
        ExitStack() as lock,
        drafted(path, make_folder=make_folder, ending=".part") as draft,
        draft.open("xb") as stream,
    ):
        if sys.platform != "win32":  # there, a file that is open cannot be deleted
            lock.callback(os.close, held := os.dup(stream.fileno()))
            with suppress(OSError):  # some network shares have no locks
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield stream


def sweep_drafts(folder: Path) -> None:
    """Delete what a killed `replacing` left, since it may hold names. One that is being written is locked."""
    with suppress(OSError):
        for draft in folder.glob(".lineament-*.part"):
            with suppress(OSError):
                if sys.platform != "win32" and draft.is_file():
                    with draft.open("rb") as stream:
                        fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                draft.unlink()


_sweep_once = lru_cache(sweep_drafts)


def save_picture(picture: "Image", path: Path) -> None:
    with replacing(path) as file:
        picture.save(file, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG")
