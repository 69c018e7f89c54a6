"""Pack the parts of a photo that may hold a face into one small picture, so that the rest need not be searched."""

from typing import NamedTuple

import cv2
import numpy as np

from lineament.arrays import Floats, Integers, Pixels
from lineament.faces.align import warp
from lineament.faces.detection import Detection
from lineament.media.photos import Photo

_CELL = 8  # pixels of the mosaic
# The box of a faint trace is a guess, so its part reaches this far from its centre: in boxes, and at least in pixels.
_REACH, _LEAST_REACH = 1.0, 28


class Mosaic(NamedTuple):
    pixels: Pixels
    scale: float
    slots: Integers  # each part's left, top, width and height in the mosaic
    corners: Integers  # and its left and top in the photo, at the mosaic's scale

    def in_photo(self, face: Detection) -> Detection | None:
        """A face of the mosaic in the photo's coordinates, unless it lies on no part."""
        within = face.centre - self.slots[:, :2]
        if not (is_on := ((within >= 0) & (within < self.slots[:, 2:])).all(axis=1)).any():
            return None
        shift = (self.corners - self.slots[:, :2])[is_on.argmax()] + (1 - self.scale) / 2
        return face.moved(np.column_stack([np.eye(2), shift]) / self.scale)


def mosaic_of(photo: Photo, traces: Floats, scale: float, sides: list[int]) -> Mosaic | None:
    """Pack what is around the boxes `traces` into a square, of the first of `sides` that holds it, if any does."""
    parts = _parts(traces * scale, round(photo.width * scale), round(photo.height * scale))
    for side in sides:
        if (places := _shelved(parts[:, 2:].tolist(), side)) is not None:
            pixels, slots = np.zeros((side, side, 3), np.uint8), np.hstack([places, parts[:, 2:]])
            for (left, top, width, height), corner in zip(slots.tolist(), parts[:, :2], strict=True):
                matrix = np.column_stack([scale * np.eye(2), (scale - 1) / 2 - corner])
                pixels[top : top + height, left : left + width] = warp(photo, matrix, width, height)
            return Mosaic(pixels, scale, slots, parts[:, :2])
    return None


def _parts(traces: Floats, width: int, height: int) -> Integers:
    """The left, top, width and height of each cluster of traces with its surroundings, tallest first."""
    centres, sizes = (traces[:, :2] + traces[:, 2:]) / 2, (traces[:, 2:] - traces[:, :2]).max(axis=1, keepdims=True)
    reach, cells = np.maximum(_REACH * sizes, _LEAST_REACH), -(-np.array([width, height]) // _CELL)
    boxes = np.rint(np.hstack([centres - reach, centres + reach]) / _CELL).clip(0, np.tile(cells, 2)).astype(int)
    marked = np.zeros(cells[::-1], np.uint8)
    for left, top, right, bottom in boxes.tolist():
        marked[top:bottom, left:right] = 1
    parts = np.array(cv2.connectedComponentsWithStats(marked, connectivity=4)[2][1:, :4], int) * _CELL
    return np.asarray(parts[np.argsort(-parts[:, 3], kind="stable")])


def _shelved(sizes: list[list[int]], side: int) -> Integers | None:
    """The corners of rectangles, tallest first, laid in rows in a square. None if they do not fit."""
    corners, left, top, bottom = [], 0, 0, 0
    for width, height in sizes:
        if left + width > side:
            left, top = 0, bottom
        if width > side or (bottom := max(bottom, top + height)) > side:
            return None
        corners.append((left, top))
        left += width
    return np.array(corners, int).reshape(-1, 2)
