"""Cut a face out of a photo in the five-point pose that encoders expect."""

import math

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.photos import Photo

CROP_SIDE = 112
# Eyes, nose and mouth corners, image-left first. Here and in the detector, pixel centres lie on whole numbers.
TEMPLATE = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)


def fit_similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 rotation, scale and shift that best takes `source` points to `target`, by least squares."""
    # As complex numbers, a similarity is one multiplication and one addition.
    start, end = source[:, 0] + 1j * source[:, 1], target[:, 0] + 1j * target[:, 1]
    start_centre, end_centre = start.sum() / len(start), end.sum() / len(end)
    centred = start - start_centre
    factor = np.vdot(centred, end - end_centre) / np.vdot(centred, centred)
    shift = end_centre - factor * start_centre
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def transform(points: Floats, matrix: Floats) -> Floats:
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: Floats) -> Floats:
    return np.asarray(cv2.invertAffineTransform(matrix), dtype=np.float64)


def scale_of(matrix: Floats) -> float:
    return math.hypot(matrix[0, 0], matrix[1, 0])


def warp(photo: Photo, matrix: Floats, side: int) -> Pixels:
    """A square picture whose pixel `matrix` x p shows the photo's point p. Black beyond the photo's edge."""
    to_photo = invert(matrix)
    corners = transform(np.array([(0, 0), (side, 0), (0, side), (side, side)], dtype=np.float64), to_photo)
    (x1, y1), (x2, y2) = corners.min(axis=0), corners.max(axis=0)
    scale = scale_of(matrix)
    pixels, (left, top, step_x, step_y) = photo.region((x1, y1, x2, y2), scale)

    # Bilinear sampling skips pixels when it shrinks, so sample twice as finely and average.
    fineness = 2 if scale * step_x < 0.8 else 1
    to_photo[:, :2] /= fineness
    to_photo[:, 2] -= to_photo[:, :2].sum(axis=1) * (fineness - 1) / 2
    to_photo[:, 2] -= (left + (step_x - 1) / 2, top + (step_y - 1) / 2)
    to_pixels = to_photo / np.array([[step_x], [step_y]])
    size = (side * fineness, side * fineness)
    warped = cv2.warpAffine(pixels, to_pixels, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    if fineness > 1:
        warped = cv2.resize(warped, (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(warped, dtype=np.uint8)


def align(photo: Photo, landmarks: Floats) -> tuple[Pixels, float]:
    """The aligned crop, and its side in the photo's own pixels."""
    matrix = fit_similarity(landmarks, TEMPLATE)
    photo.decode_for(scale_of(matrix))
    return warp(photo, matrix, CROP_SIDE), CROP_SIDE / scale_of(matrix)
