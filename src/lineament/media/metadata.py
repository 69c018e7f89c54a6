"""Read what a photo's file says of itself, without decoding its pixels."""

from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags, IptcImagePlugin
from PIL.ImageFile import ImageFile

from lineament.errors import PhotoError
from lineament.media.keywords import first_date
from lineament.media.kinds import kind_of
from lineament.media.photos import opened, orientation_of, reading
from lineament.media.raw import raw_orientation
from lineament.media.xmp import Packet

_IPTC = {"dc:title": 5, "dc:subject": 25, "dc:creator": 80, "dc:rights": 116, "dc:description": 120}
_EXIF = {"dc:description": 270, "dc:creator": 315, "dc:rights": 33432, "xmp:Rating": 18246}


class Metadata(NamedTuple):
    xmp: bytes
    orientation: int  # EXIF's, from the pixels as they are stored to the upright photo
    date: str | None  # EXIF's
    captions: dict[str, list[str]]  # IPTC's and EXIF's, under their names in XMP

    def packet(self, source: str) -> Packet:
        return Packet(source, self.xmp.rstrip(b"\0 \n") or None)


def read_metadata(path: str) -> Metadata:
    if (kind := kind_of(path)) in ("still", "tiff"):
        return _of_picture(path)
    found = Metadata(b"", 1, None, {})
    if kind == "raw":
        with suppress(PhotoError):  # most are TIFFs as far as their metadata goes
            found = _of_picture(path)
        return found._replace(orientation=raw_orientation(path))
    return found


def _of_picture(path: str) -> Metadata:
    with opened(path) as image, reading(path):
        # HEIC's reader has turned the picture already, and keeps the tag aside.
        orientation = image.info.get("original_orientation") or orientation_of(image)
        xmp, date, captions = image.info.get("xmp") or b"", None, {}
        with suppress(SyntaxError, ValueError, OSError, KeyError, TypeError):  # damaged metadata spoils no picture
            date = first_date([image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)])
            captions = _captions(image)
    upright = next((number for number in range(1, 9) if number == orientation), 1)
    return Metadata(xmp.encode() if isinstance(xmp, str) else xmp, upright, date, captions)


def _captions(image: ImageFile) -> dict[str, list[str]]:
    exif, iptc, found = image.getexif(), IptcImagePlugin.getiptcinfo(image) or {}, {}
    for name, tag in _EXIF.items():
        if text := str(exif.get(tag) or "").encode("latin-1", "replace").decode(errors="replace").strip("\0 "):
            found[name] = [text]
    encoding = "utf-8" if iptc.get((1, 90)) == b"\x1b%G" else "cp1252"
    for name, tag in _IPTC.items():
        if values := iptc.get((2, tag)):
            found[name] = [
                one.decode(encoding, "replace") for one in (values if isinstance(values, list) else [values]) if one
            ]
    return found
