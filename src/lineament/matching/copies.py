"""Tell two copies of one picture from two photos of one person. Copies always match, and so prove nothing."""

from operator import itemgetter

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.calibration.templates import SURELY_COPIES

_MAYBE_COPIES = 0.7
_WORTH_FITTING, _LEAST_CORRELATION = 0.4, 0.95
_SIDE, _SLACK = 56, 4
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 1e-2)


def are_copies(score: float, first: Pixels, second: Pixels) -> bool:
    """Whether two crops are one picture, even if resized, toned, compressed or mirrored."""
    if not _MAYBE_COPIES < score < SURELY_COPIES:
        return score >= SURELY_COPIES
    whole, inner = _outlines(first), _outlines(second)[_SLACK:-_SLACK, _SLACK:-_SLACK]
    views = (np.ascontiguousarray(view) for view in (inner, inner[:, ::-1]))
    likeness, view = max(
        ((cv2.matchTemplate(whole, view, cv2.TM_CCOEFF_NORMED).max(), view) for view in views), key=itemgetter(0)
    )
    if likeness < _WORTH_FITTING:
        return False
    start = np.array([[1, 0, _SLACK], [0, 1, _SLACK]], np.float32)
    try:  # the landmarks of two copies differ a little, so their crops do
        return bool(cv2.findTransformECC(view, whole, start, cv2.MOTION_AFFINE, _STOP)[0] > _LEAST_CORRELATION)
    except cv2.error:  # the fit went astray
        return False


def _outlines(crop: Pixels) -> Floats:
    """Band-pass a crop: retouching changes the light, and copying loses the finest detail."""
    grey = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    fine, coarse = (np.asarray(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma)) for sigma in (1, 3))
    return np.asarray(fine - coarse)
