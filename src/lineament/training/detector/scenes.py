"""Pages of portraits for a detector to learn from, each clean and damaged, with the landmarks seen at full size."""

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from lineament.arrays import Floats, Pixels
from lineament.degradations import damage, degrade
from lineament.degradations.degrade import between
from lineament.faces.align import transform, warp
from lineament.faces.detection import Detection
from lineament.media.photos import Photo
from lineament.training.batches import Batch, Draw
from lineament.training.splits import Faces

SIDE = 192
_MOST_ACROSS = 4
_NOWHERE = -10.0 * SIDE

_Portrait = tuple[Photo, Detection]


class Scenes(Dataset[Batch]):
    """A draw's clean pages, their damaged copies, and the landmarks of their upright faces."""

    def __init__(self, faces: Faces) -> None:
        self._faces = faces

    def __getitem__(self, draw: Draw) -> Batch:
        rows, variates = draw
        crops = self._faces.store.read(self._faces.ids[rows])
        portraits = [
            (Photo(self._faces.photos[row].path), crop.detection) for row, crop in zip(rows, crops, strict=True)
        ]
        scenes = [_scene(portraits, np.random.default_rng(int(variate * 2**53))) for variate in variates]
        return tuple(torch.from_numpy(np.stack(part)) for part in zip(*scenes, strict=True))


def _scene(portraits: list[_Portrait], random: np.random.Generator) -> tuple[Pixels, Pixels, Floats]:
    across = int(random.integers(1, _MOST_ACROSS + 1))
    page, side = np.zeros((SIDE, SIDE, 3), np.uint8), SIDE // across
    landmarks = np.full((_MOST_ACROSS**2, 5, 2), _NOWHERE, np.float32)
    for place, (row, column) in enumerate(np.ndindex(across, across)):
        tile, points = _tile(portraits[random.integers(len(portraits))], side, random)
        page[row * side : (row + 1) * side, column * side : (column + 1) * side] = tile
        if points is not None:
            landmarks[place] = points + np.array([column, row]) * side
    return page, _damaged(page, random) if random.random() < 0.6 else page, landmarks


def _tile(portrait: _Portrait, side: int, random: np.random.Generator) -> tuple[Pixels, Floats | None]:
    photo, face = portrait
    centre, size, degrees = face.centre, side * between(random, 0.2, 0.7), random.normal(0, 4)
    if turned := random.random() < 0.3:
        degrees = random.uniform(0, 360)
        if random.random() < 0.6:  # hair, cloth and whatever is behind them
            centre, size = random.choice([0.15, 0.85], 2) * (photo.width, photo.height), side * between(random, 1, 3)
    matrix = np.asarray(cv2.getRotationMatrix2D(centre.tolist(), degrees, size / face.size), np.float64)
    matrix[:, 2] += random.uniform(0.35, 0.65, 2) * side - centre
    tile = warp(photo, matrix, side)
    if random.random() < 0.7:
        tile = np.where(tile.any(axis=2, keepdims=True), tile, random.integers(0, 256, 3, np.uint8))
    return tile, None if turned else transform(face.landmarks, matrix)


def _damaged(page: Pixels, random: np.random.Generator) -> Pixels:
    if random.random() < 0.3:
        page = damage.badly_lit(page, random, exposure=between(random, 0.3, 1.4))
    if random.random() < 0.3:
        page = damage.toned(page, sepia=random.uniform(0, 1))
    if random.random() < 0.3:
        page = degrade.blurred(page, random, sigma=between(random, 0.5, 1.3))
    page = degrade.noisy(page, random, sigma=between(random, 1, 14))
    return degrade.compressed(page, quality=round(between(random, 25, 95)))
