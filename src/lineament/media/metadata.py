"""Read what a photo's file says of itself, without decoding its pixels."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from PIL import ExifTags, Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from lineament.errors import PhotoError
from lineament.media.documents import pdf_date
from lineament.media.files import reading
from lineament.media.keywords import first_date
from lineament.media.kinds import kind_of
from lineament.media.packets import jpeg_xl_boxes, scan_for_xmp, xmp_of
from lineament.media.raw import raw_orientation
from lineament.media.stills import opened, orientation_of
from lineament.media.video import open_video
from lineament.media.xmp import Packet

_IPTC = {"dc:title": 5, "dc:subject": 25, "dc:creator": 80, "dc:rights": 116, "dc:description": 120}
_EXIF = {"dc:description": 270, "dc:creator": 315, "dc:rights": 33432, "xmp:Rating": 18246}
_DATE_CREATED, _DIGITAL_CREATION_DATE = 55, 62  # IPTC's
_DAMAGE = SyntaxError, ValueError, OSError, KeyError, TypeError


class Metadata(NamedTuple):
    xmp: bytes
    orientation: int  # EXIF's, from the pixels as they are stored to the upright photo
    dates: list[str]  # all that it has, the best first
    captions: dict[str, list[str]]  # IPTC's and EXIF's, under their names in XMP

    @property
    def date(self) -> str | None:
        return next(iter(self.dates), None)

    def packet(self, source: str) -> Packet:
        return Packet(source, self.xmp.rstrip(b"\0 \n") or None)


def read_metadata(path: str) -> Metadata:
    if (kind := kind_of(path)) in ("still", "tiff"):
        return _of_picture(path)
    found = Metadata(b"", 1, [], {})
    if kind == "rare":
        return _of_rare(path)
    if kind == "raw":
        with suppress(PhotoError):  # most are TIFFs as far as their metadata goes
            found = _of_picture(path)
        return found._replace(orientation=raw_orientation(path))
    with suppress(PhotoError):  # whoever reads its pictures says why it cannot be opened
        if kind == "video":
            with open_video(path) as video:
                return found._replace(dates=_dates(video.dates))
        return found._replace(dates=_dates([pdf_date(path)]))
    return found


def _of_picture(path: str) -> Metadata:
    with opened(path) as image, reading(path):
        # HEIC's reader has turned the picture already, and keeps the tag aside.
        orientation = image.info.get("original_orientation") or orientation_of(image)
        iptc = dict[int, list[str]]()
        with suppress(*_DAMAGE):  # damaged metadata spoils no picture
            iptc = _iptc(image)
        return _joined(path, xmp_of(image, path), orientation, image, iptc)


def _of_rare(path: str) -> Metadata:
    holder, boxes = Image.Image(), dict[bytes, bytes]()
    with suppress(*_DAMAGE, RuntimeError):
        boxes = jpeg_xl_boxes(path)
    if exif := boxes.get(b"Exif"):
        holder.info["exif"] = exif[4 + int.from_bytes(exif[:4]) :]
    return _joined(path, boxes.get(b"xml ") or scan_for_xmp(path), orientation_of(holder), holder, {})


def _joined(path: str, xmp: bytes, orientation: object, image: Image.Image, iptc: dict[int, list[str]]) -> Metadata:
    found = Metadata(xmp, next((number for number in range(1, 9) if number == orientation), 1), [], {})
    exif = dict[int, Any]()
    with suppress(*_DAMAGE):
        exif |= image.getexif()
        exif |= image.getexif().get_ifd(ExifTags.IFD.Exif)
    return found._replace(dates=_dates(_dated(found, path, iptc, exif)), captions=_captions(iptc, exif))


def _dated(found: Metadata, path: str, iptc: dict[int, list[str]], exif: dict[int, Any]) -> Iterator[object]:
    """The Metadata Working Group's order: when the picture was made, and only then when it became a file."""
    packet = None
    with suppress(PhotoError):
        packet = found.packet(path) if b"Date" in found.xmp else None
    yield packet and packet.text("photoshop:DateCreated")
    yield from iptc.get(_DATE_CREATED, ())
    yield packet and packet.text("exif:DateTimeOriginal")
    yield exif.get(ExifTags.Base.DateTimeOriginal)
    yield exif.get(ExifTags.Base.DateTimeDigitized)
    yield from iptc.get(_DIGITAL_CREATION_DATE, ())
    yield packet and packet.text("xmp:CreateDate")


def _dates(texts: Iterable[object]) -> list[str]:
    return [*dict.fromkeys(filter(None, (first_date([text]) for text in texts)))]


def _iptc(image: ImageFile) -> dict[int, list[str]]:
    records = (IptcImagePlugin.getiptcinfo(image) or {}).items()
    return {
        tag: [_text(one) for one in (values if isinstance(values, list) else [values]) if one]
        for (record, tag), values in records
        if record == 2 and values
    }


def _captions(iptc: dict[int, list[str]], exif: dict[int, Any]) -> dict[str, list[str]]:
    # Pillow gives EXIF's bytes as Latin-1.
    texts = {name: _text(str(exif.get(tag) or "").encode("latin-1", "replace")) for name, tag in _EXIF.items()}
    return {name: [text] for name, text in texts.items() if text} | {
        name: iptc[tag] for name, tag in _IPTC.items() if iptc.get(tag)
    }


def _text(value: bytes) -> str:
    """Decode as the Metadata Working Group advises, since writers seldom state the encoding."""
    try:
        return value.decode().strip("\0 ")
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace").strip("\0 ")
