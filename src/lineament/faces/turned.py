"""Find the landmarks of a face in profile.

The detector guesses at the hidden eye and mouth corner, and sees only a third of a profile's tilt, so one view gives a
crop that is scaled and tilted at random. Here several views are pooled at each of a few tilts, and the encoder chooses.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from lineament.arrays import Floats
from lineament.faces.detection import Detection, Detector
from lineament.faces.measure import measure_turn
from lineament.faces.views import CLOSE_UP_FACE, Views
from lineament.media.photos import Photo

IN_PROFILE = 30  # degrees of turn
_LEAST_SIZE = 32  # pixels
# These were chosen on turned faces of CelebA's training and validation people, tilted at random.
_VIEWS = ((64, False), (72, True), (84, False), (96, True))  # the face's size, and whether it is mirrored
_STEP, _MOST_STEPS, _STEP_COST = 12, 3, 0.02  # degrees; the cost is in the logarithm of a norm


def levelled(face: Detection, photo: Photo, detector: Detector, norm_at: Callable[[Floats], float]) -> Detection:
    """Level a profile's landmarks. `norm_at` gives their embedding's length, which is longest for a well-cut face."""
    if face.size < _LEAST_SIZE or measure_turn(face.landmarks) < IN_PROFILE:
        return face
    photo.decode_for(CLOSE_UP_FACE / face.size)
    views = Views(detector, photo)

    @cache
    def tried(steps: int) -> tuple[float, Floats]:
        seen = (views.close_up(face, face.tilt + steps * _STEP, mirror=mirror, size=size) for size, mirror in _VIEWS)
        landmarks = np.mean([view.landmarks for view in seen if view] or [face.landmarks], axis=0)
        return math.log(max(norm_at(landmarks), 1e-9)) - _STEP_COST * steps**2, landmarks

    best = max((0, -1, 1), key=lambda steps: tried(steps)[0])
    while 0 < abs(best) < _MOST_STEPS and tried(further := best + best // abs(best))[0] > tried(best)[0]:
        best = further
    return replace(face, landmarks=tried(best)[1])
