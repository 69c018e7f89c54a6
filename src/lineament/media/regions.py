"""Where a photo's face regions are kept, and where they lie once the photo is upright."""

import hashlib
import html
import io
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lineament.errors import PhotoError, reason
from lineament.media.boxes import pair_boxes
from lineament.media.keywords import add_missing, holds
from lineament.media.kinds import NAMED_AS
from lineament.media.metadata import Metadata
from lineament.media.output_files import replacing
from lineament.media.xmp import MAX_BYTES, Packet, Region, place_of
from lineament.results import Box

IN_PHOTO, BY_STEM, BY_NAME = range(3)  # a.jpg, a.xmp and a.jpg.xmp; a later source overrules an earlier
_SIDEWAYS = (5, 6, 7, 8)
_OPPOSITE = {6: 8, 8: 6}  # every other orientation undoes itself


def sidecars_of(photo: str) -> dict[int, str]:
    """The photo's sidecars that exist."""
    stems = {BY_STEM: os.path.splitext(photo)[0], BY_NAME: photo}
    paths = ((source, stem + ending) for source, stem in stems.items() for ending in (".XMP", ".xmp"))
    return {source: path for source, path in paths if os.path.lexists(path)}


def read_sidecar(path: str) -> Packet:
    try:
        if not os.path.isfile(path):
            raise PhotoError(path, "not a regular file")
        with Path(path).open("rb") as file:
            return Packet(path, file.read(MAX_BYTES + 1))
    except OSError as error:
        raise PhotoError(path, reason(error)) from error


def sharing_stem(photo: str) -> list[str]:
    """The other photos that a.xmp could be about."""
    stem = os.path.splitext(photo)[0]
    stills = (ending for ending, kind in NAMED_AS.items() if kind not in ("pdf", "video"))
    others = (stem + ending for each in stills for ending in (each, each.upper()))
    return [other for other in others if os.path.isfile(other) and not os.path.samefile(other, photo)]


def new_sidecar(path: str, metadata: Metadata) -> Packet:
    """Start a sidecar with all that the photo says, because digiKam and immich read it in place of that."""
    try:
        packet = metadata.packet(path)
    except PhotoError:
        packet = Packet(path)
    add_missing(packet, metadata.captions)
    return packet


def save_sidecar(path: str, packet: Packet) -> None:
    with replacing(Path(path).resolve()) as file:
        file.write(packet.to_bytes())
        file.flush()
        os.fsync(file.fileno())
        if os.path.exists(path):
            shutil.copymode(path, file.name)


def file_holds(path: str, names: Iterable[str]) -> bool:
    """Whether or not it is well formed."""
    try:
        with open(path, "rb") if os.path.isfile(path) else io.BytesIO() as file:
            return holds(html.unescape(file.read(MAX_BYTES).replace(b"\0", b"").decode(errors="replace")), names)
    except OSError:
        return False


@dataclass(frozen=True)
class Frame:
    """The picture that a packet's regions are shares of, by its EXIF orientation and the upright photo's size."""

    orientation: int
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation in _SIDEWAYS else (self.width, self.height)

    def to_photo(self, box: Box) -> Box:
        x1, y1, x2, y2 = _turned(box, self.orientation)
        return x1 * self.width, y1 * self.height, x2 * self.width, y2 * self.height

    def from_photo(self, box: Box) -> Box:
        shares = box[0] / self.width, box[1] / self.height, box[2] / self.width, box[3] / self.height
        return _turned(shares, _OPPOSITE.get(self.orientation, self.orientation))


class Placed(NamedTuple):
    boxes: dict[Region, Box]  # in the upright photo
    frame: Frame
    microsoft_frame: Frame
    fits: bool  # the packet states no other shape than the photo's


def place_regions(packet: Packet, stored: Frame, faces: Sequence[Box]) -> Placed:
    """Place regions in the upright photo. The standard means the stored pixels, but some programs do not.

    The frame that puts more regions on faces is taken; then the one whose shape the packet states. Lightroom states
    the upright shape and uses the stored frame, and Microsoft's regions are usually upright.
    """
    upright = Frame(1, stored.width, stored.height)

    def fits(frame: Frame) -> bool:
        stated, (width, height) = packet.size, frame.size
        return not stated or abs(stated[0] * height - stated[1] * width) <= 0.02 * stated[0] * height

    def on_faces(frame: Frame, microsoft: bool) -> int:
        return len(pair_boxes([frame.to_photo(one.box) for one in packet.regions if one.microsoft == microsoft], faces))

    has_regions = any(not region.microsoft for region in packet.regions)
    by_shape = has_regions and not packet.by_lightroom
    frame = max([stored, upright], key=lambda frame: (on_faces(frame, False), by_shape and fits(frame)))
    other = max([upright, stored], key=lambda frame: on_faces(frame, True))
    boxes = {region: (other if region.microsoft else frame).to_photo(region.box) for region in packet.regions}
    return Placed(boxes, frame, other, fits(stored) or fits(upright))


def digest_of(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=8).digest()


def region_key(name_digest: bytes, shares: Box) -> bytes:
    """A key for a region, which stays the same wherever its sidecar goes."""
    inside = max(shares[0], 0), max(shares[1], 0), min(shares[2], 1), min(shares[3], 1)
    return digest_of(f"{name_digest.hex()} {place_of(inside)}")


def edition_key(edition: str, name: str | None) -> bytes:
    """A key for a name in one edition of a sidecar, or without a name, for the edition itself."""
    return digest_of(f"edition {edition} {name or ''}")


def keys_of(key: bytes, name: str, edition: str | None) -> list[bytes]:
    """All that the gallery remembers of a region that it has read or written."""
    return [key, edition_key(edition, name), edition_key(edition, None)] if edition else [key]


def _turned(box: Box, orientation: int) -> Box:
    x1, y1, x2, y2 = box
    if orientation in _SIDEWAYS:
        x1, y1, x2, y2 = y1, x1, y2, x2
    if orientation in (2, 3, 6, 7):
        x1, x2 = 1 - x2, 1 - x1
    if orientation in (3, 4, 7, 8):
        y1, y2 = 1 - y2, 1 - y1
    return x1, y1, x2, y2
