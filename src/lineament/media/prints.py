"""Tell whether a part of a picture is still the same pixels, from 144 bits that do not say who is shown."""

import cv2
import numpy as np

from lineament.media.boxes import scaled
from lineament.media.photos import Photo
from lineament.results import Box

_SIDE, _CELLS = 48, 12
_LEAST_AGREEMENT = 0.9  # among 160 LFW portraits, copies agreed in 94% of bits or more, and other photos in under 89%
_LEAST_AFTER_SEARCH = 0.93  # 99% of cropped CelebA portraits passed, and 1,185 pairs of strangers stayed under 0.89
_STEPS = 0.04, 0.04, 0.02, 0.02, 0.01, 0.01  # shares of the box's side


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
    return _agreement(photo, shares, earlier) >= _LEAST_AGREEMENT


def shows_near(photo: Photo, shares: Box, earlier: bytes) -> bool:
    """Whether the pixels are in a box close to this one, as a detector draws it a little otherwise after a crop."""
    box, best = np.array(shares), _agreement(photo, shares, earlier)
    moves = np.vstack([np.eye(4), [1, 0, 1, 0], [0, 1, 0, 1]]) * np.tile(box[2:] - box[:2], 2)
    for step in _STEPS:
        tried = [(_agreement(photo, tuple(other), earlier), other) for other in box + step * np.vstack([moves, -moves])]
        best, box = max([(best, box), *tried], key=lambda pair: pair[0])
    return best >= _LEAST_AFTER_SEARCH


def _agreement(photo: Photo, shares: Box, earlier: bytes) -> float:
    return 1 - (int.from_bytes(print_of(photo, shares)) ^ int.from_bytes(earlier)).bit_count() / _CELLS**2
