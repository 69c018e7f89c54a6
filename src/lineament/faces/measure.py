"""What can be measured of a face without an encoder: sharpness, noise, contrast and pose."""

import math

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels

# Brows to chin in an aligned crop, so that hair and background do not count.
_INTERIOR = np.s_[36:100, 24:88]
_FREQUENCY = np.hypot(*np.mgrid[:64, :64]).ravel()  # half-cycles across the interior
_COARSE = np.flatnonzero((_FREQUENCY >= 3) & (_FREQUENCY < 9))
_FINE = np.flatnonzero((_FREQUENCY >= 13) & (_FREQUENCY < 26))  # what a crop of 24 px cannot hold
_FINEST = np.flatnonzero(_FREQUENCY >= 40)
_MIDDLE = len(_FINEST) // 2
_RAMP = np.linspace(-1, 1, 64) / np.linalg.norm(np.linspace(-1, 1, 64))
_SHARP_RATIO, _BLURRED_RATIO = 0.25, 0.02  # of fine to coarse amplitude
_MEDIAN_OF_SQUARED_NORMAL = 0.4549
_NOSE_DEPTH = 0.55  # how far the tip stands out, as a share of the distance from eyes to mouth


def measure_pixels(crop: Pixels) -> tuple[float, float, float]:
    """Blur from 0 to 1, then noise and contrast as standard deviations in grey levels.

    Blur is read from the crop's spectrum, so a small face that was enlarged still counts as blurred.
    """
    grey = cv2.cvtColor(crop[_INTERIOR], cv2.COLOR_RGB2GRAY).astype(np.float32)
    power = np.square(cv2.dct(grey).ravel())
    noise_power = float(np.partition(power[_FINEST], _MIDDLE)[_MIDDLE]) / _MEDIAN_OF_SQUARED_NORMAL
    fine = max(float(power[_FINE].mean()) - noise_power, 1e-6)
    coarse = max(float(power[_COARSE].mean()) - noise_power, 1.0)
    blur = math.log(_SHARP_RATIO / math.sqrt(fine / coarse)) / math.log(_SHARP_RATIO / _BLURRED_RATIO)
    # A slope of light across a bare wall is no contrast.
    slopes = float(grey.mean(axis=0) @ _RAMP) ** 2 + float(grey.mean(axis=1) @ _RAMP) ** 2
    contrast = math.sqrt(max(float(power[1:].sum()) / power.size - slopes / len(_RAMP), 0))
    return min(max(blur, 0.0), 1.0), math.sqrt(noise_power), contrast


def measure_turn(landmarks: Floats) -> float:
    """Roughly how far the head is turned to either side, in degrees: the nose leaves the face's midline."""
    points = landmarks @ np.array([1, 1j])
    eyes, mouth = (points[0] + points[1]) / 2, (points[3] + points[4]) / 2
    if eyes == mouth:
        return 90.0
    sideways = abs(((points[2] - eyes) / (mouth - eyes)).imag)
    return math.degrees(math.asin(min(sideways / _NOSE_DEPTH, 1)))
