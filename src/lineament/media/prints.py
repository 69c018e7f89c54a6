"""Tell whether a part of a picture is still the same pixels, from 144 bits that do not say who is shown."""

import cv2
import numpy as np

from lineament.media.boxes import scaled
from lineament.media.photos import Photo
from lineament.results import Box

_SIDE, _CELLS = 48, 12
_LEAST_AGREEMENT = 0.9  # among 160 LFW portraits, copies agreed in 94% of bits or more, and other photos in under 89%


def print_of(photo: Photo, shares: Box) -> bytes:
    """A perceptual hash of a box, which outlasts resizing and toning. `shares` are of the photo's width and height."""
    x1, y1, x2, y2 = box = scaled(shares, photo.width, photo.height)
    scale = 2 * _SIDE / max(x2 - x1, y2 - y1, 1)
    photo.decode_for(scale)
    pixels, (left, top, across, down) = photo.region(box, scale)
    step_x, step_y = (x2 - x1) / _SIDE / across, (y2 - y1) / _SIDE / down
    origin = (x1 - left) / across + (step_x - 1) / 2, (y1 - top) / down + (step_y - 1) / 2
    grey = cv2.warpAffine(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32),
        np.array([[step_x, 0, origin[0]], [0, step_y, origin[1]]]),
        (_SIDE, _SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    outlines = cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3)
    return np.packbits(cv2.resize(outlines, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA) > 0).tobytes()


def still_shows(photo: Photo, shares: Box, earlier: bytes) -> bool:
    differing = int.from_bytes(print_of(photo, shares)) ^ int.from_bytes(earlier)
    return 1 - differing.bit_count() / _CELLS**2 >= _LEAST_AGREEMENT
