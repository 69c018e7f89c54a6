"""Find the XMP and EXIF that Pillow does not give: a JPEG's extension, and what lies in other kinds of file."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from PIL.ImageFile import ImageFile

from lineament.errors import PhotoError
from lineament.media.files import media_library, open_file
from lineament.media.xmp import MAX_BYTES, Packet

_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"  # then a digest of 32 bytes, a length and an offset
_MOST_BOXES = 1000


def xmp_of(image: ImageFile, path: str) -> bytes:
    found = image.info.get("xmp") or b""
    xmp: bytes = found.encode() if isinstance(found, str) else found
    if image.format in ("JPEG", "MPO"):
        return _extended(xmp, getattr(image, "applist", []), path)
    return xmp or (scan_for_xmp(path) if image.format in ("GIF", "JPEG2000", "PSD") else b"")


def _extended(xmp: bytes, segments: list[tuple[str, bytes]], path: str) -> bytes:
    """Join a packet with the parts that did not fit in its 64 kB."""
    parts = [data[len(_EXTENSION) :] for _, data in segments if data.startswith(_EXTENSION)]
    if extension := b"".join(part[40:] for part in sorted(parts) if part[:32] in xmp):
        with suppress(PhotoError):
            packet = Packet(path, xmp.rstrip(b"\0 \n"))
            for pointer in packet.root.xpath("*/*[local-name() = 'HasExtendedXMP']"):
                pointer.getparent().remove(pointer)
            packet.root.extend(Packet(path, extension).root)
            return packet.to_bytes()
    return xmp


def scan_for_xmp(path: str) -> bytes:
    """Look for a packet by its wrapper, as XMP's specification provides for any kind of file."""
    with open_file(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(b"<x:xmpmeta")
        end = content.find(b"</x:xmpmeta>", start, start + MAX_BYTES) if start >= 0 else -1
        return content[start : end + len(b"</x:xmpmeta>")] if end >= 0 else b""


def jpeg_xl_boxes(path: str) -> dict[bytes, bytes]:
    """A JPEG XL file's `Exif` and `xml `."""
    found = {}
    with open_file(path) as file:
        for kind, content in _boxes(file):
            if kind == b"brob":  # compressed
                library = media_library("imagecodecs", path, "a JPEG XL file")
                kind, content = content[:4], bytes(library.brotli_decode(content[4:], out=bytearray(MAX_BYTES)))
            found[kind] = content
    return found


def _boxes(file: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    for _ in range(_MOST_BOXES):
        start, head = file.tell(), file.read(8)
        if (size := int.from_bytes(head[:4])) < 8:
            return
        if head[4:] in (b"Exif", b"xml ", b"brob") and size < MAX_BYTES:
            yield head[4:], file.read(size - 8)
        file.seek(start + size)
