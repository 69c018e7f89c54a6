"""Make a good aligned crop poor in a repeatable way, for evaluation, calibration and training."""

import hashlib
import io
import math
import re
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image

from lineament.arrays import Floats, Pixels
from lineament.errors import LineamentError

# The result is an aligned crop again, but not always of the same size.
Degradation = Callable[[Pixels, np.random.Generator], Pixels]

PRESETS = "small-N (N px, 8 to 112), blur-N (sigma, 0.1 to 20), noise-N (sigma, 1 to 100), cgfr"


def preset(name: str) -> Degradation:
    if name == "cgfr":
        return cgfr
    if match := re.fullmatch(r"(small|blur|noise)-(\d{1,3}(?:\.\d+)?)", name, re.ASCII):
        kind, amount = match[1], float(match[2])
        if kind == "small" and 8 <= amount <= 112:
            return partial(small, side=round(amount))
        if kind == "blur" and 0.1 <= amount <= 20:
            return partial(blurred, sigma=amount)
        if kind == "noise" and 1 <= amount <= 100:
            return partial(noisy, sigma=amount)
    raise LineamentError(f"{name}: unknown degradation; the presets are {PRESETS}")


def generator_for(content: bytes, seed: int) -> np.random.Generator:
    """Random numbers that depend on the photo and the seed alone, not on the order of the work."""
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(content).digest()[:16])])


def between(random: np.random.Generator, low: float, high: float) -> float:
    """A strength, as likely to lie in one octave as in another."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def small(crop: Pixels, random: np.random.Generator, *, side: int) -> Pixels:
    """A distant face: misplaced as its landmarks would be, shrunk by area, noise of sigma 4, JPEG of quality 75."""
    moved = misplaced(crop, random, slip=min(0.5 / side, 0.03))  # half a pixel of the small face
    shrunk = to_bytes(cv2.resize(moved, (side, side), interpolation=cv2.INTER_AREA))
    return compressed(noisy(shrunk, random, sigma=4), quality=75)


def misplaced(crop: Pixels, random: np.random.Generator, *, slip: float) -> Pixels:
    """Turn, scale and shift a crop, each by about `slip`: a share of its side."""
    centre = (len(crop) - 1) / 2
    matrix = cv2.getRotationMatrix2D((centre, centre), np.degrees(random.normal(0, slip)), 1 + random.normal(0, slip))
    matrix[:, 2] = matrix[:, 2] + random.normal(0, slip * len(crop) / 2, 2)
    return to_bytes(cv2.warpAffine(crop, matrix, crop.shape[1::-1], borderMode=cv2.BORDER_REPLICATE))


def blurred(crop: Pixels, random: np.random.Generator, *, sigma: float) -> Pixels:
    """Out of focus: a Gaussian blur."""
    return to_bytes(cv2.GaussianBlur(crop, (0, 0), sigma))


def noisy(crop: Pixels, random: np.random.Generator, *, sigma: float) -> Pixels:
    """Gaussian noise in each channel, in grey levels."""
    return to_bytes(crop + sigma * random.standard_normal(crop.shape, dtype=np.float32))


def compressed(crop: Pixels, *, quality: int, codec: str = "JPEG") -> Pixels:
    file = io.BytesIO()
    Image.fromarray(crop).save(file, codec, quality=quality)
    return np.asarray(Image.open(file))


def cgfr(crop: Pixels, random: np.random.Generator) -> Pixels:
    """The steps of Hasan and Nasrabadi (2023), with the values of their code and sub-sampling in place of its blur."""
    side = 152
    image = to_bytes(cv2.resize(crop, (side, side)))
    if random.random() < 0.5:
        image = np.ascontiguousarray(image[:, ::-1])
    turn = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), random.uniform(-40, 40), 1)
    image = to_bytes(cv2.warpAffine(image, turn, (side, side), borderValue=(255, 255, 255)))
    tiny = int(random.integers(14, 57))
    image = to_bytes(cv2.resize(cv2.resize(image, (tiny, tiny), interpolation=cv2.INTER_AREA), (side, side)))

    hsv = cv2.cvtColor(to_bytes(image * random.uniform(0.6, 1.4)).astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + 360 * random.uniform(-0.3, 0.3)) % 360
    image = noisy(to_bytes(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)), random, sigma=255 * 0.005**0.5)
    return to_bytes(cv2.resize(image, crop.shape[1::-1], interpolation=cv2.INTER_AREA))


def to_bytes(values: Floats | cv2.typing.MatLike) -> Pixels:
    if values.dtype != np.uint8:
        values = np.rint(np.clip(values, 0, 255))
    return np.asarray(values, dtype=np.uint8)
