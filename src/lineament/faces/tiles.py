"""Cut a large picture into the parts that a detector must see."""

from collections.abc import Iterator

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels

_TILE, _OVERLAP = 1280, 256
# Grey levels between the lightest and darkest of 18 x 18 pixels. Neither detector saw a dimmed face with under 7.
_PLAIN, _WINDOW = 5, np.ones((9, 9), np.uint8)
_GRID = 32  # the detector's coarsest stride, so that a trimmed tile has the same cells
_STEP = 256  # of a trimmed tile's sides, since the detector has to prepare for each new shape


def tiles_of(picture: Pixels) -> Iterator[tuple[Floats, Pixels]]:
    """Overlapping parts with their top-left corners, so that the detector's memory does not grow with the photo.

    Margins too plain to hold a face are left out, such as a clear sky or a scanner's lid.
    """
    height, width = picture.shape[:2]
    for top in range(0, max(1, height - _OVERLAP), _TILE - _OVERLAP):
        for left in range(0, max(1, width - _OVERLAP), _TILE - _OVERLAP):
            tile = picture[top : top + _TILE, left : left + _TILE]
            if kept := _without_margins(tile):
                yield np.array([left + kept[1].start, top + kept[0].start], np.float64), tile[kept]


def _without_margins(tile: Pixels) -> tuple[slice, slice] | None:
    """The rows and columns to keep. None if it is all plain."""
    height, width = tile.shape[:2]
    if min(height, width) <= _STEP:
        return slice(0, height), slice(0, width)
    grey = cv2.resize(cv2.cvtColor(tile, cv2.COLOR_RGB2GRAY), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    is_busy = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _WINDOW) > _PLAIN
    left, top, across, down = (2 * each for each in cv2.boundingRect(is_busy.view(np.uint8)))
    return (_around(top, down, height), _around(left, across, width)) if across else None


def _around(start: int, length: int, whole: int) -> slice:
    first = max(start - start % _GRID - _GRID, 0)
    needed = start + length + _GRID - first
    size = needed + -needed % _STEP
    first = max(min(first, whole + -whole % _GRID - size), 0)
    return slice(first, first + size)
