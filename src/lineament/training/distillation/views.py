"""Each training face twice: clean for the teacher, and perhaps covered or degraded for the student."""

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from lineament.arrays import Floats, Pixels
from lineament.degradations.covers import any_cover
from lineament.degradations.damage import poor_photo, toned
from lineament.degradations.degrade import between, misplaced, to_bytes
from lineament.training.batches import Batch, Draw
from lineament.training.distillation.recipe import Views
from lineament.training.splits import Faces

_GRID = (7, 7)
_CHIN, _CHEEKS = np.s_[108:, 40:72], np.s_[66:84, 32:80]


class ViewPairs(Dataset[Batch]):
    """A draw's crops for the student, their clean originals, and how much of each of their blocks is covered."""

    def __init__(self, faces: Faces, views: Views, mirror: bool) -> None:
        self._faces, self._views, self._mirror = faces, views, mirror

    def __getitem__(self, draw: Draw) -> Batch:
        rows, variates = draw
        crops = [crop.pixels for crop in self._faces.store.read(self._faces.ids[rows])]
        randoms = [np.random.default_rng(int(variate * 2**53)) for variate in variates]
        whole = [crop for crop in crops if crop[_CHIN].mean() > 40]
        crops = [
            _completed(crop, whole[random.integers(len(whole))])
            if whole and crop[_CHIN].mean() < 10 and random.random() < 0.85
            else crop
            for crop, random in zip(crops, randoms, strict=True)
        ]
        views = [self._views_of(crops[row], crops[row - 1], random) for row, random in enumerate(randoms)]
        return tuple(torch.from_numpy(np.stack(part)) for part in zip(*views, strict=True))

    def _views_of(self, crop: Pixels, other: Pixels, random: np.random.Generator) -> tuple[Pixels, Pixels, Floats]:
        if random.random() < self._views.morphed:
            crop = morphed(crop, other, random)
        if self._mirror and random.random() < 0.5:
            crop = np.asarray(cv2.flip(crop, 1), np.uint8)
        seen = clean = _retaken(crop, random)
        covered = np.zeros(_GRID, np.float32)
        if is_covered := random.random() < self._views.covered:
            cover = any_cover(clean, random)
            seen, covered[:] = cover.over(clean), cv2.resize(cover.opacity, _GRID, interpolation=cv2.INTER_AREA)
        # Little is left of a face that is both.
        if random.random() < self._views.degraded / (3 if is_covered else 1):
            seen = poor_photo(seen, random)
        return seen, clean, covered.ravel()


def _completed(crop: Pixels, donor: Pixels) -> Pixels:
    """Fill a crop's missing chin from another's, so that a black edge does not become the rule."""
    outside = cv2.morphologyEx(
        (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) < 8).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))
    )
    share = cv2.blur(cv2.dilate(outside, np.ones((9, 9))).astype(np.float32), (6, 6))
    tone = (np.array(cv2.mean(crop[_CHEEKS])) + 1) / (np.array(cv2.mean(donor[_CHEEKS])) + 1)
    return to_bytes(cv2.blendLinear(cv2.transform(donor, np.diag(tone[:3].clip(0.5, 2))), crop, share, 1 - share))


def morphed(crop: Pixels, other: Pixels, random: np.random.Generator) -> Pixels:
    """Blend two faces into someone new for the teacher to embed, since real people are soon learnt by heart."""

    def field(*shape: int) -> Floats:
        values = random.standard_normal(shape, np.float32)
        return np.asarray(cv2.resize(values, crop.shape[:2], interpolation=cv2.INTER_CUBIC))

    share = (0.7 + 0.8 * field(3, 3)).clip(0, 1)
    places = np.indices(crop.shape[:2], np.float32)[::-1] + np.stack([1.8 * field(5, 5) for _ in "xy"])
    blend = cv2.blendLinear(crop, other, share, 1 - share)
    return to_bytes(cv2.remap(blend, places[0], places[1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def _retaken(crop: Pixels, random: np.random.Generator) -> Pixels:
    """Change a crop's light and alignment a little, as another photo that is just as good would."""
    if random.random() < 0.5:
        crop = misplaced(crop, random, slip=0.02)
    if random.random() < 0.06:
        crop = toned(crop, sepia=random.uniform(-0.3, 1))
    levels = np.linspace(0, 1, 256)[:, np.newaxis, np.newaxis] ** between(random, 0.75, 1.35)
    curves = random.uniform(-8, 16) + 255 * levels * random.uniform(0.75, 1.1) * np.exp(random.normal(0, 0.04, 3))
    return to_bytes(cv2.LUT(crop, to_bytes(curves)))


class PoorCopies(Dataset[Batch]):
    """A draw's poor crops, SFace's embeddings of the clean ones, and their people."""

    def __init__(self, faces: Faces, targets: Floats, mirror: bool) -> None:
        self._faces, self._targets, self._mirror = faces, targets, mirror

    def __getitem__(self, draw: Draw) -> Batch:
        rows, variates = draw
        poor = []
        for crop, variate in zip(self._faces.crops(rows), variates, strict=True):
            pixels = np.ascontiguousarray(crop.pixels[:, ::-1]) if self._mirror and variate < 0.5 else crop.pixels
            poor.append(poor_photo(pixels, np.random.default_rng(int(variate * 2**53))))
        return tuple(map(torch.from_numpy, (np.stack(poor), self._targets[rows], self._faces.people[rows])))
