"""Open a file for a decoder safely, within the limits, and turn what goes wrong into one line."""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from lineament.errors import PhotoError, reason, require_extra

File = str | os.PathLike[str] | bytes

MAX_PIXELS = 16384 * 12288  # the frame of a "200 megapixel" sensor
MAX_SIDE = 65535
MEDIA_LIBRARIES = "av", "imagecodecs", "pypdfium2", "rawpy"
_TOO_LARGE = f"over the limit of 200 megapixels, or {MAX_SIDE} pixels a side"


def name_of(source: object) -> str:
    """What messages call a photo: its path as given, or its kind."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(name := getattr(source, "name", None), str):  # of an open file
        return name
    return "<array>" if isinstance(source, np.ndarray) else f"<{type(source).__name__}>"


def open_file(source: File) -> io.BytesIO | io.BufferedReader:
    name = name_of(source)
    if isinstance(source, bytes):
        if not source:
            raise PhotoError(name, "the file is empty", code="not_a_photo")
        return io.BytesIO(source)
    try:
        status = os.stat(source)
        if not stat.S_ISREG(status.st_mode):  # opening a named pipe would wait for ever
            raise PhotoError(name, "is a folder, not a photo" if stat.S_ISDIR(status.st_mode) else "not a regular file")
        if status.st_size == 0:
            raise PhotoError(name, "the file is empty", code="not_a_photo")
        return open(source, "rb")
    except (OSError, ValueError) as error:
        raise PhotoError(name, reason(error), code="photo_unreadable") from error


def file_sha256(source: str | os.PathLike[str] | bytes) -> bytes:
    """A fingerprint of a photo's file, without decoding it."""
    with open_file(source) as file:
        return hashlib.file_digest(file, "sha256").digest()


def stamp_of(path: str) -> str:
    """A stamp that changes when the file does, even by a program that puts its date back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        raise PhotoError(path, reason(error), code="photo_unreadable") from error
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def check_in_place(path: str, stamp: str | None, sha256: bytes) -> str:
    """Return a file's path, or raise if it is gone or has changed. It is read only if its `stamp` is another."""
    with suppress(PhotoError):
        if (now := stamp_of(path)) == stamp or _sha256_at(path, now) == sha256:
            return path
    raise PhotoError(path, "missing, or changed since it was recorded; scan it again")


@lru_cache(maxsize=16)
def _sha256_at(path: str, _stamp: str) -> bytes:
    """So that a long film or document is read once, and not for each of its pictures."""
    return file_sha256(path)


def media_library(module: str, source: object, what: str) -> Any:
    """Import one of the libraries of the media extra, to read `source`."""
    require_extra("media", module, what, partial(PhotoError, name_of(source)))
    return import_module(module)


def without_media() -> str:
    """What to add to a message that some file is no picture, where the libraries that might read it are missing."""
    if all(map(find_spec, MEDIA_LIBRARIES)):
        return ""
    return '; video, raw files and rarer kinds need `pip install ".[media]"`'


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise PhotoError(name, f"{width} x {height} pixels is {_TOO_LARGE}", code="photo_too_large")
    if width * height == 0:
        raise PhotoError(name, "the image has no pixels")


def too_large(name: str) -> PhotoError:
    return PhotoError(name, f"the image is too large: {_TOO_LARGE}", code="photo_too_large")


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except UnidentifiedImageError:
        cause = f"not a readable JPEG or other picture, PDF or video, or else truncated{without_media()}"
        raise PhotoError(name, cause, code="not_a_photo") from None
    except Image.DecompressionBombError:
        raise too_large(name) from None
    except Exception as error:  # decoders report damage with a dozen exception types
        raise PhotoError(name, f"damaged or truncated image ({reason(error)})", code="photo_damaged") from error
