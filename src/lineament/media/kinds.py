"""Tell what kind of file something is, by asking each decoder in turn."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import IO, Literal

from PIL import ExifTags, Image

from lineament.errors import PhotoError, reason
from lineament.media.containers import open_container, picture_stream
from lineament.media.files import File, name_of, open_file, stamp_of
from lineament.media.rare_stills import JPEG_XL
from lineament.media.raw import raw_size
from lineament.media.stills import open_still, usual_format
from lineament.media.tiffs import Tiff

Kind = Literal["still", "tiff", "raw", "rare", "pdf", "video"]

# What a name promises. It counts only where no decoder knows the content, so that damage is reported as such.
_NAMES: dict[Kind, str] = {
    "still": ".jpg .jpeg .png .webp .heic .heif .avif .gif .bmp .jp2 .j2k .jpx .jxl .psd .psb .pgm .ppm .pbm .pnm",
    "tiff": ".tif .tiff",
    "raw": ".dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .srf .raf .orf .rw2 .pef .srw .3fr .iiq .erf .kdc .dcr .mrw .mos",
    "pdf": ".pdf",
    "video": ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .vob .mts .m2ts .wmv .flv .ogv .3gp .mxf .dv",
}
NAMED_AS = {ending: kind for kind, endings in _NAMES.items() for ending in endings.split()}
_HEAD = 1024  # within which a PDF starts
_NOT_IN_TEXT = re.compile(rb"[\0-\x08\x0e-\x19]")


def named_as(path: str) -> Kind | None:
    return NAMED_AS.get(path[path.rfind(".") :].lower())


def is_other_media(path: str) -> bool:
    """Whether a file is a document, a raw file or a video, or is named as one."""
    with suppress(PhotoError):
        return (named_as(path) or kind_of(path)) not in ("still", "rare")
    return False


def kind_of(source: File) -> Kind:
    """What a file is. One that no decoder knows is left to the decoder that its name promises, to say why."""
    promised = named_as(name := name_of(source))
    known = recognise(source, glance=False) if isinstance(source, bytes) else _recognised(name, stamp_of(name))
    return known or (promised if promised in ("raw", "video", "pdf") else "still")


@lru_cache(maxsize=256)
def _recognised(path: File, _stamp: str) -> Kind | None:
    """So that a file's header is parsed once, though its picture, its pages and its metadata each ask what it is."""
    return recognise(path, glance=False)


def recognise(source: File, *, glance: bool) -> Kind | None:
    with open_file(source) as file:
        try:
            head = file.read(_HEAD)
            file.seek(0)
        except OSError as error:
            raise PhotoError(name_of(source), reason(error), code="photo_unreadable") from error
        if (usual := usual_format(head[:16])) == "TIFF":
            return "raw" if _is_raw_tiff(source, file) else "tiff"
        if usual:  # FFmpeg reads more kinds of JPEG, such as those of 12 bits
            return "rare" if usual == "JPEG" and not _pillow_opens(file) and _by_ffmpeg(source, glance) else "still"
        if head.startswith(JPEG_XL):
            return "rare"
        if re.search(rb"%PDF-\d", head):
            return "pdf"
        if _pillow_opens(file):
            return "still"
    if raw_size(source):
        return "raw"
    # Some of FFmpeg's formats have no signature, and a text can pass for one. Y4M alone starts as text.
    return _by_ffmpeg(source, glance) if _NOT_IN_TEXT.search(head) or head.startswith(b"YUV4MPEG") else None


def _pillow_opens(file: IO[bytes]) -> bool:
    try:
        open_still(file)
    except Exception as error:  # a format with no signature fails in any way on another file
        return isinstance(error, Image.DecompressionBombError)
    return True


def _is_raw_tiff(source: File, file: IO[bytes]) -> bool:
    """Most raw files are TIFFs whose first picture is a preview. LibRaw also takes some plain scans for mosaics."""
    try:
        first = Tiff(file)
    except Exception:  # damage is reported by whichever decoder is given it
        return named_as(name_of(source)) == "raw" or bool(raw_size(source))
    tags = first.tag_v2
    is_preview = not first.is_full_picture and ExifTags.Base.SubIFDs in tags
    if is_preview or ExifTags.Base.DNGVersion in tags or named_as(name_of(source)) == "raw":
        return True  # so that, without LibRaw, no thumbnail is taken for the photo
    if ExifTags.Base.Make not in tags:
        return False
    is_mosaic = tags.get(ExifTags.Base.PhotometricInterpretation, 0) > 255
    size = raw_size(source)
    return size is not None and (is_mosaic or sorted(size) != sorted(first.size))


def _by_ffmpeg(source: File, glance: bool) -> Kind | None:
    with suppress(PhotoError), open_container(source, glance=glance) as container:
        # FFmpeg has by now decoded a frame, if there is one, to learn its size and format.
        if (stream := picture_stream(container)) and stream.width and stream.format:
            return "rare" if container.format.name.endswith("_pipe") else "video"
    return None
