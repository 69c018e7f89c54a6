"""What a detector is, and what it finds."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.align import transform
from lineament.media.boxes import overlaps
from lineament.media.photos import Photo
from lineament.models.cards import DetectorCard


@dataclass(frozen=True, eq=False)
class Detection:
    xyxy: Floats  # may reach beyond the photo
    landmarks: Floats  # 5 x 2
    confidence: float
    seen_at: float = 0  # its size in the picture that the detector was shown

    @property
    def centre(self) -> Floats:
        return (self.xyxy[:2] + self.xyxy[2:]) / 2

    @property
    def size(self) -> float:
        """The side of a square of the box's area."""
        x1, y1, x2, y2 = self.xyxy.tolist()
        return float(((x2 - x1) * (y2 - y1)) ** 0.5)

    @property
    def tilt(self) -> float:
        """Degrees clockwise from upright, by the line from mouth to eyes."""
        x, y = (self.landmarks[0] + self.landmarks[1] - self.landmarks[3] - self.landmarks[4]).tolist()
        return math.degrees(math.atan2(x, -y))

    def within(self, photo: Photo) -> "Detection":
        """Clip the box to the photo, so that only what is shown counts towards its size."""
        return replace(self, xyxy=self.xyxy.clip(0, [photo.width, photo.height] * 2))

    def moved(self, matrix: Floats) -> "Detection":
        """The same face after a change of scale, a shift and a turn. The box keeps its area and stays level."""
        points = transform(np.vstack([self.centre, self.landmarks]), matrix)
        halves = np.sqrt(matrix[:, :2] ** 2 @ (self.xyxy[2:] - self.xyxy[:2]) ** 2) / 2
        xyxy = np.concatenate([points[0] - halves, points[0] + halves])
        return Detection(xyxy, points[1:], self.confidence, self.seen_at or self.size)


class Survey(NamedTuple):
    faces: list[Detection]
    traces: Floats  # the boxes of every hint of a face, however faint. One that is not upright gives little more


class Detector(Protocol):
    @property
    def card(self) -> DetectorCard: ...

    def __call__(self, image: Pixels, least_confidence: float) -> list[Detection]:
        """The upright faces that one pass sees in `image`, most confident first. May be called from many threads."""

    def survey(self, image: Pixels) -> Survey:
        """The same pass, down to its card's `candidate` for the faces and to its `trace` for their traces."""


def boxes_of(faces: list[Detection]) -> Floats:
    return np.array([face.xyxy for face in faces]).reshape(-1, 4)


def pooled(first: Detection, second: Detection) -> Detection:
    return Detection(
        (first.xyxy + second.xyxy) / 2,
        (first.landmarks + second.landmarks) / 2,
        (first.confidence + second.confidence) / 2,
    )


def distinct(faces: list[Detection], known: list[Detection], *, ranked: bool = False) -> list[Detection]:
    """Drop the faces that mostly lie on a better one, or on one of `known`."""
    if not faces or len(faces) + len(known) == 1:
        return faces
    if not ranked:
        faces = sorted(faces, key=lambda face: -face.confidence)
    boxes = boxes_of([*known, *faces])
    kept = np.arange(len(boxes)) < len(known)
    for index in range(len(known), len(boxes)):
        kept[index] = not kept.any() or overlaps(boxes[index], boxes[kept])[1].max() < 0.6
    return [face for face, keep in zip(faces, kept[len(known) :], strict=True) if keep]
