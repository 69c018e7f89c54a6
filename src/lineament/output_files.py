"""Where Lineament writes, and how: a file appears whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from lineament.errors import LineamentError, reason

if TYPE_CHECKING:
    from PIL.Image import Image


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "lineament"


@contextmanager
def drafted(path: Path, *, make_folder: bool = False) -> Iterator[Path]:
    """The name for a file that takes the place of `path` once it is complete."""
    draft = path.parent / f".lineament-{secrets.token_hex(6)}.part"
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
    with drafted(path, make_folder=make_folder) as draft, draft.open("xb") as stream:
        yield stream


def save_picture(picture: "Image", path: Path) -> None:
    with replacing(path) as file:
        picture.save(file, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG")
