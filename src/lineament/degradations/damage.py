"""What lenses, presses and age do to a face, one step at a time and all together, for training `sface-lowres`."""

import math

import cv2
import numpy as np
from PIL import Image

from lineament.arrays import Pixels
from lineament.degradations.degrade import between, blurred, compressed, misplaced, noisy, to_bytes

_Kernel = Image.Resampling
_SHRINKING = (_Kernel.BOX,) * 4 + (_Kernel.BILINEAR, _Kernel.HAMMING, _Kernel.BICUBIC, _Kernel.LANCZOS, _Kernel.NEAREST)
_ENLARGING = (_Kernel.BILINEAR, _Kernel.BILINEAR, _Kernel.BICUBIC, _Kernel.BICUBIC, _Kernel.LANCZOS)
_SEPIA = np.array([1.12, 0.97, 0.75])


def poor_photo(crop: Pixels, random: np.random.Generator) -> Pixels:
    """Damage a crop at random, in the order of the world: light, lens or press, sensor, file, and the cut."""

    def sometimes(chance: float) -> bool:
        return random.random() < chance

    full = len(crop)
    side = round(between(random, 12, 44) if sometimes(0.72) else between(random, 44, full))
    crop = misplaced(crop, random, slip=min(0.5 / side, 0.03) * random.uniform(0.4, 1.6))
    if sometimes(0.15):
        crop = badly_lit(crop, random, exposure=between(random, 0.15, 1.5))
    if sometimes(0.15):
        crop = toned(crop, sepia=random.uniform(0, 1.3) * sometimes(0.5))

    # A large face nearly always gets one of these, since a good one is left to SFace.
    lens = random.integers(4) if sometimes(0.8 if side > 44 else 0.15) else None
    if lens == 0:
        crop = blurred(crop, random, sigma=between(random, 1.2, 5))
    elif lens == 1:
        crop = defocused(crop, radius=between(random, 2.5, 9))
    elif lens == 2:
        crop = shaken(crop, random, length=between(random, 6, 26))
    elif lens == 3:
        crop = halftone(crop, random, pitch=random.uniform(2.5, 6))

    crop = resampled(crop, side, random.choice(_SHRINKING))
    if sometimes(0.85):
        crop = noisy(
            crop, random, sigma=between(random, 1.5, 8) if sometimes(0.8) else between(random, 8, side / 3 + 8)
        )
    if sometimes(0.85):
        crop = compressed(crop, quality=round(random.uniform(60, 95) if sometimes(0.75) else between(random, 15, 60)))
    return resampled(crop, full, random.choice(_ENLARGING))


def resampled(crop: Pixels, side: int, kernel: int) -> Pixels:
    return np.asarray(Image.fromarray(crop).resize((side, side), int(kernel)))


def defocused(crop: Pixels, *, radius: float) -> Pixels:
    """Blur with a disc, as a round aperture does."""
    reach = math.ceil(radius)
    disc = np.clip(radius + 0.5 - np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]), 0, 1)
    return to_bytes(cv2.filter2D(crop, -1, disc / disc.sum()))


def shaken(crop: Pixels, random: np.random.Generator, *, length: float, angle: float | None = None) -> Pixels:
    """Motion blur: each point becomes a line of `length` pixels, at an `angle` or else in any direction."""
    reach = math.ceil(length / 2)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    turned = (x + 1j * y) * np.exp(1j * (random.uniform(0, math.pi) if angle is None else angle))
    line = np.clip(1 - abs(turned.imag), 0, 1) * np.clip(length / 2 + 0.5 - abs(turned.real), 0, 1)
    return to_bytes(cv2.filter2D(crop, -1, line / line.sum()))


def toned(crop: Pixels, *, sepia: float) -> Pixels:
    """Grey at a `sepia` of 0, and brown at 1."""
    return to_bytes(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[..., np.newaxis] * _SEPIA**sepia)


def halftone(crop: Pixels, random: np.random.Generator, *, pitch: float) -> Pixels:
    """A newspaper's black dots, `pitch` pixels apart, on a screen at about 45 degrees."""
    y, x = np.mgrid[: len(crop), : len(crop)] + random.uniform(0, pitch)
    phase = (x + 1j * y) * np.exp(1j * random.normal(math.pi / 4, 0.2)) * 2 * math.pi / pitch
    screen = 127.5 + 63.75 * (np.cos(phase.real) + np.cos(phase.imag))
    inked = 127.5 + (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) - screen) * random.uniform(1.5, 4)
    return to_bytes(np.repeat(inked[..., np.newaxis], 3, axis=2))


def badly_lit(crop: Pixels, random: np.random.Generator, *, exposure: float) -> Pixels:
    """Dim or washed out, lit from one side, with a colour cast and some haze."""
    y, x = np.mgrid[: len(crop), : len(crop)] / len(crop) - 0.5
    light = exposure * np.exp(random.normal(0, 0.5) * x + random.normal(0, 0.5) * y)
    curved = 255 * (crop / np.float32(255)) ** between(random, 0.7, 1.6)
    return to_bytes(curved * light[..., np.newaxis] * np.exp(random.normal(0, 0.1, 3)) + random.uniform(0, 30))
