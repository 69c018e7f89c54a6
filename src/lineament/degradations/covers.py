"""Things in front of a face, drawn on a five-point crop: masks, sunglasses, hands and patches."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.degradations.degrade import between, to_bytes
from lineament.faces.align import CROP_SIDE, TEMPLATE

_CLOTHS = ((150, 195, 225), (235, 235, 235), (25, 25, 30), (130, 190, 180))
_CHEEKS = np.s_[62:78, 36:76]


class Cover(NamedTuple):
    paint: Floats  # 112 x 112 x 3
    opacity: Floats  # 112 x 112

    def over(self, crop: Pixels) -> Pixels:
        paint, opacity = (np.asarray(cv2.resize(part, crop.shape[1::-1])) for part in self)
        return to_bytes(crop + opacity[..., np.newaxis] * (paint - crop))


def mask(crop: Pixels, random: np.random.Generator) -> Cover:
    """Draw a mask from the bridge of the nose to below the chin."""
    top, half = random.uniform(56, 70), random.uniform(36, 48)
    right = np.array([(0, top), (14, top + 3), (half, top + 9), (half - 3, 94), (half * 0.55, 111), (0, 118)])
    outline = np.vstack([right, right[::-1] * (-1, 1)]) + random.normal(0, 1.2, (12, 2))
    outline[:, 0] += random.normal(56, 2)
    colour = _CLOTHS[random.integers(len(_CLOTHS))] if random.random() < 0.7 else random.uniform(0, 255, 3)
    pleats = 1 + random.uniform(0, 0.08) * np.sin(np.arange(CROP_SIDE, dtype=np.float32) * random.uniform(0.4, 0.9))
    return Cover(_surface(colour, random) * pleats[:, np.newaxis, np.newaxis], _filled(outline))


def sunglasses(crop: Pixels, random: np.random.Generator) -> Cover:
    eyes = TEMPLATE[:2] + random.normal((0, 1.5), 1, (2, 2))
    radii, squareness = (random.uniform(13, 18), random.uniform(8, 14)), random.uniform(0.5, 1)
    bar = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (random.uniform(18, 44), random.uniform(0.8, 2.2))
    opacity = _filled(*(_oval(eye, radii, squareness) for eye in eyes), eyes.mean(axis=0) - (0, 4) + bar)
    tint = between(random, 6, 70) * np.exp(random.normal(0, 0.2, 3))
    return Cover(_surface(tint, random), opacity * np.float32(min(random.uniform(0.8, 1.2), 1)))


def hand(crop: Pixels, random: np.random.Generator) -> Cover:
    """A palm and fingers of the face's own colour, reaching in from any side."""
    way, tips = np.exp(1j * random.uniform(0, 2 * np.pi)), random.uniform(-10, 22)
    fingers = [_oval((tips + 24 + random.uniform(0, 6), across), (24, 4.2), 0.6) for across in (-14, -5, 5, 14)]
    parts = [part @ (1, 1j) * way + (56 + 70j) for part in (*fingers, _oval((tips + 58, 0), (30, 20), 0.7))]
    skin = cv2.resize(crop, (CROP_SIDE, CROP_SIDE))[_CHEEKS].mean(axis=(0, 1)) * random.uniform(0.75, 1.1)
    return Cover(_surface(skin, random), _filled(*(np.column_stack([part.real, part.imag]) for part in parts)))


def patch(crop: Pixels, random: np.random.Generator, *, share: float | None = None) -> Cover:
    """A rectangle over a `share` of the crop: a label, a censor's bar, a tear, or the photo's edge."""
    area = (share or random.uniform(0.06, 0.35)) * CROP_SIDE**2
    width = np.clip(np.sqrt(area * between(random, 0.2, 5)), area / CROP_SIDE, CROP_SIDE)
    size = np.array([width, area / width])
    corner = random.uniform(-0.1, 1.1, 2).clip(0, 1) * (CROP_SIDE - size)
    colour = (0, 128, 255, random.uniform(0, 255, 3), random.uniform(0, 255, 3))[random.integers(5)]
    paint = _surface(colour, random) if random.random() < 0.5 else np.full((CROP_SIDE, CROP_SIDE, 3), colour)
    if random.random() < 0.25:
        cells = round(between(random, 6, CROP_SIDE))
        paint = np.asarray(cv2.resize(random.uniform(0, 255, (cells, cells, 3)), (CROP_SIDE, CROP_SIDE)))
    return Cover(paint.astype(np.float32), _filled(corner + size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])))


def any_cover(crop: Pixels, random: np.random.Generator) -> Cover:
    kinds: tuple[Callable[[Pixels, np.random.Generator], Cover], ...] = (mask, sunglasses, hand, patch, patch, patch)
    return kinds[random.integers(len(kinds))](crop, random)


def _oval(centre: Floats | tuple[float, float], radii: tuple[float, float], squareness: float) -> Floats:
    """An ellipse at a `squareness` of 1, and nearer a rectangle below that."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(np.sign(circle) * np.abs(circle) ** squareness * radii + centre)


def _filled(*outlines: Floats) -> Floats:
    canvas = np.zeros((CROP_SIDE, CROP_SIDE), np.uint8)
    for outline in outlines:
        cv2.fillPoly(canvas, [np.rint(outline * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    return canvas / np.float32(255)


def _surface(colour: Floats | tuple[int, ...] | int, random: np.random.Generator) -> Floats:
    """A colour in uneven light."""
    cells = random.integers(2, 9)
    light = cv2.resize(random.standard_normal((cells, cells), np.float32), (CROP_SIDE, CROP_SIDE))[..., np.newaxis]
    return np.asarray((np.ones(3) * colour).astype(np.float32) * (1 + 0.1 * light) + 4 * light)
