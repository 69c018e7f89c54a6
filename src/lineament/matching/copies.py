"""Tell two copies of one picture from two photos of one person. Copies always match, and so prove nothing."""

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels

SURELY_COPIES = 0.96  # the score, where there are no pixels to go by
_MAYBE_COPIES = 0.7
_LEAST_CORRELATION = 0.88
_SIDE, _SLACK = 56, 3


def are_copies(score: float, first: Pixels, second: Pixels) -> bool:
    """Either may have been resized, toned, compressed or mirrored."""
    if not _MAYBE_COPIES < score < SURELY_COPIES:
        return score >= SURELY_COPIES
    return correlation(first, second) > _LEAST_CORRELATION


def correlation(first: Pixels, second: Pixels) -> float:
    whole, inner = _outlines(first), _outlines(second)[_SLACK:-_SLACK, _SLACK:-_SLACK]
    return max(float(cv2.matchTemplate(whole, each, cv2.TM_CCOEFF_NORMED).max()) for each in (inner, inner[:, ::-1]))


def _outlines(crop: Pixels) -> Floats:
    """Neither the light, which retouching changes, nor the finest detail, which copying loses."""
    grey = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    fine, coarse = (np.asarray(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma)) for sigma in (1, 3))
    return np.asarray(fine - coarse)
