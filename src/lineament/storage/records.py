"""Rows as plain values. They can be pickled, and need no database."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO, NamedTuple, Self

import cv2
import numpy as np

from lineament.arrays import Pixels
from lineament.errors import PhotoError
from lineament.media.boxes import pair_boxes, scaled, spot_of
from lineament.media.files import check_in_place
from lineament.models.cards import AlignmentName, EncoderCard
from lineament.results import Box, Face

EMBEDDING_TYPE, CUE_TYPE = np.dtype("<f4"), np.dtype("<f2")
# One filter, and no search for repeats, which a photo has few of.
_QUICK_PNG = [
    cv2.IMWRITE_PNG_FILTER,
    cv2.IMWRITE_PNG_FILTER_PAETH,
    cv2.IMWRITE_PNG_STRATEGY,
    cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY,
]


class HeldFace(NamedTuple):
    id: int
    name: str | None
    box: Box
    page: int | None
    start: float | None

    @property
    def spot(self) -> Box:
        return spot_of(self.box, self.page, self.start)


class Within(NamedTuple):
    """Where a face is in its file."""

    page: int | None = None
    print: int | None = None
    start: float | None = None
    end: float | None = None


class Shelved:
    """Bytes that wait in a temporary file, so that the crops of a long document take no memory. It pickles as them."""

    def __init__(self, shelf: IO[bytes], content: bytes) -> None:
        self._shelf, self._start, self._length = shelf, shelf.seek(0, os.SEEK_END), shelf.write(content)

    def __bytes__(self) -> bytes:
        self._shelf.seek(self._start)
        return self._shelf.read(self._length)

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


@dataclass(frozen=True, eq=False)
class FaceRow:
    """A face that is ready to store. Make it with no lock held, since encoding its crop takes time."""

    face: Face
    model: str
    alignment: AlignmentName
    png: bytes | Shelved | None

    @classmethod
    def of(cls, face: Face, card: EncoderCard, *, crop: bool) -> Self:
        return cls(face, face.model or card.name, card.alignment, png_of(face.crop) if crop else None)

    def shelved(self, shelf: IO[bytes]) -> Self:
        light = replace(self.face, crop=np.zeros((1, 1, 3), np.uint8))
        return replace(self, face=light, png=Shelved(shelf, bytes(self.png)) if self.png else None)

    @property
    def spot(self) -> Box:
        return spot_of(self.face.box, self.face.page, self.face.start)


@dataclass(frozen=True)
class PhotoRow:
    id: int
    path: bytes  # absolute
    sha256: bytes
    width: int
    height: int
    stamp: str | None  # None until all its faces have been looked for
    sidecars: str | None  # their stamps, when their names were last read
    missing: bool
    has_root: bool
    unread: str | None

    def is_in_place(self) -> bool:
        try:
            return bool(self.check_in_place())
        except PhotoError:
            return False

    def sidecars_seen(self) -> set[int]:
        """The kinds of sidecar that lay beside it when it was last scanned."""
        return {int(word) for word in (self.sidecars or "").split()[1::4] if word.isdigit()}

    def check_in_place(self) -> str:
        """Return the photo's path, or raise if its file is gone or has changed."""
        return check_in_place(os.fsdecode(self.path), None if self.missing else self.stamp, self.sha256)


class Inset(NamedTuple):
    """Where a face was in a document or a video."""

    page: int | None
    moment: float | None
    box: Box  # in that page or frame
    size: tuple[int, int] | None = None  # of that picture, once its print is taken


class Mark(NamedTuple):
    """Where an erased face was."""

    shares: Box  # of the photo's width and height
    print: bytes | None  # of the pixels there; empty until the file is reached, and None where only the place is known
    inset: Inset | None = None


class Erased(NamedTuple):
    marks: list[Mark]  # that are known to be of this picture
    nobody_left: bool = False  # this very file was scanned, and all its faces were erased
    at_path: tuple[Mark, ...] = ()  # of what lay at its path before, which may be another picture

    @property
    def lacks_prints(self) -> bool:
        return any(mark.print == b"" for mark in self.marks)

    def boxes(self, width: int, height: int) -> list[Box]:
        return [scaled(mark.shares, width, height) for mark in self.marks]

    def among(self, boxes: Sequence[Box], width: int, height: int) -> set[int]:
        """The positions of the boxes that are around an erased face."""
        return set(pair_boxes(boxes, self.boxes(width, height)))


def png_of(crop: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(crop, cv2.COLOR_RGB2BGR), _QUICK_PNG)[1].tobytes()
