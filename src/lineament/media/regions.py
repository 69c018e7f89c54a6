"""Where a photo's face regions are kept, and where they lie once the photo is upright."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lineament.boxes import pair_boxes
from lineament.errors import PhotoError, reason
from lineament.media.xmp import MAX_BYTES, Packet
from lineament.results import Box

IN_PHOTO, BY_STEM, BY_NAME = range(3)  # a.jpg, a.xmp and a.jpg.xmp; a later source overrules an earlier
_SIDEWAYS = (5, 6, 7, 8)
_OPPOSITE = {6: 8, 8: 6}  # every other orientation undoes itself


def sidecars_of(photo: str) -> dict[int, str]:
    """Those that exist."""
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


def frame_of(packet: Packet, stored: Frame, faces: Sequence[Box]) -> Frame:
    """The standard says the pixels as they are stored, but some programs use the upright photo.

    The frame that puts more regions on faces is taken; then the one whose shape the packet states.
    """
    frames = [stored, Frame(1, stored.width, stored.height)]

    def fits(frame: Frame) -> bool:
        stated, (width, height) = packet.size, frame.size
        return not stated or abs(stated[0] * height - stated[1] * width) <= 0.02 * stated[0] * height

    def on_faces(frame: Frame) -> int:
        return len(pair_boxes([frame.to_photo(region.box) for region in packet.regions], faces))

    if packet.regions and not any(map(fits, frames)):
        raise PhotoError(packet.source, "its face regions are for a picture of another shape")
    return max(frames, key=lambda frame: (on_faces(frame), fits(frame)))


def _turned(box: Box, orientation: int) -> Box:
    x1, y1, x2, y2 = box
    if orientation in _SIDEWAYS:
        x1, y1, x2, y2 = y1, x1, y2, x2
    if orientation in (2, 3, 6, 7):
        x1, x2 = 1 - x2, 1 - x1
    if orientation in (3, 4, 7, 8):
        y1, y2 = 1 - y2, 1 - y1
    return x1, y1, x2, y2
