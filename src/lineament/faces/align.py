"""Cut a face out of a photo in the pose that an encoder expects."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.media.photos import Photo
from lineament.models.cards import AlignmentName

CROP_SIDE, THUMBNAIL_SIDE = 112, 56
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


def warp(photo: Photo, matrix: Floats, width: int, height: int | None = None) -> Pixels:
    """A picture, by default square, whose pixel `matrix` x p shows the photo's point p. Black beyond the edge."""
    to_photo, height = invert(matrix), height or width
    corners = transform(np.array([(0, 0), (width, 0), (0, height), (width, height)], dtype=np.float64), to_photo)
    (x1, y1), (x2, y2) = corners.min(axis=0), corners.max(axis=0)
    scale = scale_of(matrix)
    pixels, (left, top, step_x, step_y) = photo.region((x1, y1, x2, y2), scale)

    # Bilinear sampling skips pixels when it shrinks, so sample twice as finely and average.
    fineness = 2 if scale * step_x < 0.8 else 1
    to_photo[:, :2] /= fineness
    to_photo[:, 2] -= to_photo[:, :2].sum(axis=1) * (fineness - 1) / 2
    to_photo[:, 2] -= (left + (step_x - 1) / 2, top + (step_y - 1) / 2)
    to_pixels = to_photo / np.array([[step_x], [step_y]])
    size = (width * fineness, height * fineness)
    warped = cv2.warpAffine(pixels, to_pixels, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    if fineness > 1:
        warped = cv2.resize(warped, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(warped, dtype=np.uint8)


def fit_afrn(landmarks: Floats) -> Floats:
    """The AFRN paper's rule for 140 px: eyes level at y = 42, mouth at y = 91, and their mean x at 70."""
    points = landmarks[[0, 1, 3, 4]] @ np.array([1, 1j])
    turn = np.exp(-1j * np.angle(points[1] - points[0]))
    eyes, mouth = (points * turn).reshape(2, 2).mean(axis=1)
    # In a profile the eyes may coincide, and then say nothing of which way is down.
    scale = 49 / max((mouth - eyes).imag, abs(mouth - eyes) / 2, 1e-6)
    factor, shift = scale * turn, complex(70 - scale * (eyes + mouth).real / 2, 42 - scale * eyes.imag)
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


@dataclass(frozen=True)
class Alignment:
    side: int
    fit: Callable[[Floats], Floats]  # from five landmarks to the matrix that `warp` takes

    def cut(self, photo: Photo, landmarks: Floats) -> Pixels:
        matrix = self.fit(landmarks)
        photo.decode_for(scale_of(matrix))
        return warp(photo, matrix, self.side)

    def as_five_point(self, crop: Pixels) -> Pixels:
        """One of this alignment's crops in the pose that faces are measured in; exactly so for an average face."""
        return crop if self is FIVE_POINT else FIVE_POINT.cut(Photo(crop), transform(TEMPLATE, self.fit(TEMPLATE)))


FIVE_POINT = Alignment(CROP_SIDE, lambda landmarks: fit_similarity(landmarks, TEMPLATE))
ALIGNMENTS: dict[AlignmentName, Alignment] = {
    "five-point-112": FIVE_POINT,
    "five-point-140": Alignment(140, lambda landmarks: fit_similarity(landmarks, (TEMPLATE + 0.5) * 1.25 - 0.5)),
    "afrn-140": Alignment(140, fit_afrn),
}


def true_size(landmarks: Floats) -> float:
    """The side of a face's five-point crop, in the photo's own pixels."""
    return CROP_SIDE / scale_of(FIVE_POINT.fit(landmarks))


def mirrored(crop: Pixels) -> Pixels:
    return np.asarray(cv2.flip(crop, 1), np.uint8)


def thumbnail(crop: Pixels) -> Pixels:
    return np.asarray(cv2.resize(crop, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA), np.uint8)
