"""An aligned face, with where it came from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lineament.arrays import Pixels
from lineament.degradations.degrade import Degradation
from lineament.errors import PhotoError
from lineament.faces.align import CROP_SIDE, FIVE_POINT, TEMPLATE, Alignment, true_size
from lineament.faces.detection import Detection
from lineament.media.photos import Photo
from lineament.results import Box


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: Pixels
    size: float  # its side in the photo's own pixels
    detection: Detection

    @property
    def box(self) -> Box:
        x1, y1, x2, y2 = self.detection.xyxy.round(1).tolist()
        return x1, y1, x2, y2

    @classmethod
    def of(cls, photo: Photo, detection: Detection, alignment: Alignment) -> Self:
        return cls(alignment.cut(photo, detection.landmarks), true_size(detection.landmarks), detection)

    @classmethod
    def whole(cls, photo: Photo, alignment: Alignment) -> Self:
        """A photo that already is a five-point crop."""
        if abs(photo.width - photo.height) > max(1, 0.02 * photo.width):
            raise PhotoError(photo.name, f"an aligned crop must be square, and this is {photo.width} x {photo.height}")
        box = np.array([0, 0, photo.width, photo.height], dtype=np.float64)
        detection = Detection(box, TEMPLATE * box[2:] / CROP_SIDE, 1.0)
        if alignment is FIVE_POINT:
            return cls(photo.resized(CROP_SIDE, CROP_SIDE), float(photo.width), detection)
        return cls(alignment.cut(photo, detection.landmarks), float(photo.width), detection)

    def degraded(self, degradation: Degradation, random: np.random.Generator) -> Self:
        poor = degradation(self.pixels, random)
        return replace(self, pixels=Photo(poor).resized(*self.pixels.shape[:2]), size=min(self.size, len(poor)))
