"""Tell what kind of file something is by its first bytes, and open it safely."""

import io
import os
import stat
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, Literal

import numpy as np
from PIL import TiffImagePlugin

from lineament.errors import PhotoError, reason, require_extra

Kind = Literal["still", "tiff", "raw", "pdf", "video"]
File = str | os.PathLike[str] | bytes

STILLS = ".jpg .jpeg .png .webp .heic .heif .avif .tif .tiff .gif .bmp .jp2 .j2k .jpx .pgm .ppm .pbm .pnm"
RAWS = ".dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .srf .raf .orf .rw2 .pef .srw .3fr .iiq .erf .kdc .dcr .mrw .mos"
SEQUENCES = ".pdf .mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .vob .mts .m2ts .wmv .flv .ogv .3gp .mxf .dv"
_STILL_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1", b"avif", b"avis", b"M4A ", b"M4B ")
_RAW_MARKS = (b"FUJIFILMCCD-RAW", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"\0MRM", b"II\x1a\0\0\0HEAPCCDR")
# FFmpeg's names. None of these is a playlist, so none opens another file.
_CONTAINERS = {
    b"\x1a\x45\xdf\xa3": "matroska",
    b"\0\0\1\xba": "mpeg",
    b"\x30\x26\xb2\x75": "asf",
    b"FLV\1": "flv",
    b"OggS": "ogg",
    b"\x06\x0e\x2b\x34": "mxf",
    b"\x1f\x07\0\x3f": "dv",
    b"\x1f\x07\0\xbf": "dv",
}
_HEAD = 1024
_SUBFILE_TYPE, _SUB_IFDS, _DNG_VERSION = 254, 330, 50706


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


def kind_of(source: File) -> Kind:
    with open_file(source) as file:
        try:
            head = file.read(_HEAD)
        except OSError as error:
            raise PhotoError(name_of(source), reason(error), code="photo_unreadable") from error
        if head.startswith(b"\xff\xd8"):
            return "still"
        if head.startswith(_RAW_MARKS) or head[4:12] == b"ftypcrx ":
            return "raw"
        if head.startswith(tuple(TiffImagePlugin.PREFIXES)):
            is_named_raw = name_of(source).lower().endswith(tuple(RAWS.split()))
            return "raw" if is_named_raw or head[8:10] == b"CR" or _starts_with_preview(file, head) else "tiff"
    return (
        "pdf"
        if head.lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")
        else "video"
        if container_of(head)
        else "still"
    )


def container_of(head: bytes) -> str | None:
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide") and head[8:12] not in _STILL_BRANDS:
        return "mov"
    if head[:4] == b"RIFF" and head[8:12] == b"AVI ":
        return "avi"
    if b"GGGGG" in (head[:940:188], head[4:960:192]):  # the packets of a transport stream
        return "mpegts"
    return _CONTAINERS.get(head[:4])


def media_library(module: str, source: object, what: str) -> Any:
    """Import one of the libraries of the media extra, to read `source`."""
    require_extra("media", module, what, partial(PhotoError, name_of(source)))
    return import_module(module)


def is_other_media(path: str) -> bool:
    """Whether a file is named as a document, a raw file or a video."""
    return path.lower().endswith((".tif", ".tiff", *RAWS.split(), *SEQUENCES.split()))


def _starts_with_preview(file: io.BytesIO | io.BufferedReader, head: bytes) -> bool:
    """Whether a TIFF's first picture is only a preview, as in most raw files."""
    with suppress(SyntaxError, ValueError, OSError, OverflowError):
        tags = TiffImagePlugin.ImageFileDirectory_v2(head[: 16 if head[2] == 43 else 8])
        file.seek(tags.next)
        tags.load(file)
        return _DNG_VERSION in tags or (tags.get(_SUBFILE_TYPE) == 1 and _SUB_IFDS in tags)
    return False
