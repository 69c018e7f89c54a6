"""What prints, copiers, screens and editors do to a five-point crop. Lengths are in its pixels."""

import math
import string

import cv2
import numpy as np
from PIL import Image

from lineament.arrays import Floats, Pixels
from lineament.degradations.damage import resampled, toned
from lineament.degradations.degrade import blurred, noisy, to_bytes


def faded(
    crop: Pixels, random: np.random.Generator, *, tint: Floats, grey: bool, contrast: float, softness: float
) -> Pixels:
    """A family print: soft, flat, discoloured and grainy."""
    soft = blurred(toned(crop, sepia=0) if grey else crop, random, sigma=softness)
    flat = (soft - soft.mean()) * contrast + soft.mean() + random.uniform(-15, 50) * (1.2 - contrast)
    grain = cv2.GaussianBlur(random.standard_normal(crop.shape[:2], np.float32), (0, 0), 0.6)
    return to_bytes((flat + random.uniform(2, 12) * grain[..., np.newaxis]) * tint)


def scratched(crop: Pixels, random: np.random.Generator, *, count: int, shade: int, width: int) -> Pixels:
    worn = crop.copy()
    for start, end in random.integers(-20, len(crop) + 20, (count, 2, 2)).tolist():
        cv2.line(worn, start, end, (shade,) * 3, width, cv2.LINE_AA)
    return worn


def speckled(crop: Pixels, random: np.random.Generator, *, share: float, size: float) -> Pixels:
    """Dust, mould or dead pixels."""
    cells = round(len(crop) / size)
    luck = cv2.resize(random.random((cells, cells)), crop.shape[:2], interpolation=cv2.INTER_NEAREST)[..., np.newaxis]
    return to_bytes(np.where(luck < share, 255 * (luck < share / 2), crop))


def photocopied(crop: Pixels, random: np.random.Generator, *, hardness: float) -> Pixels:
    grey = noisy(toned(crop, sepia=0), random, sigma=3).mean(axis=2, keepdims=True).repeat(3, axis=2)
    return to_bytes(127.5 + hardness * (grey - np.quantile(grey[36:100, 24:88], random.uniform(0.2, 0.5))))


def dithered(crop: Pixels, random: np.random.Generator, *, side: int) -> Pixels:
    """Black and white only, by error diffusion, as from a fax."""
    return np.asarray(Image.fromarray(crop).resize((side, side)).convert("1").convert("RGB"))


def posterised(crop: Pixels, random: np.random.Generator, *, levels: int, palette: bool) -> Pixels:
    if palette:
        return np.asarray(Image.fromarray(crop).quantize(2 * levels, Image.Quantize.FASTOCTREE).convert("RGB"))
    return to_bytes(np.floor(crop / 256 * levels) * 255 / (levels - 1))


def mosaic(crop: Pixels, random: np.random.Generator, *, blocks: int) -> Pixels:
    return resampled(resampled(crop, blocks, Image.Resampling.BOX), len(crop), Image.Resampling.NEAREST)


def interlaced(crop: Pixels, random: np.random.Generator, *, side: int, lag: float) -> Pixels:
    """A moving face in a video frame: every other line is late."""
    frame = resampled(crop, side, Image.Resampling.BOX).copy()
    frame[::2] = np.roll(frame[::2], max(1, round(lag * side / len(crop))), axis=1)
    return frame


def striped(
    crop: Pixels,
    random: np.random.Generator,
    *,
    pitch: float,
    angles: Floats,
    depth: float,
    fringe: float = 0,
    edge: float = 1,
) -> Pixels:
    """Scan lines, moiré, paper or blinds. A `fringe` of about 2 colours the stripes, and a high `edge` hardens them."""
    y, x = np.indices(crop.shape[:2], np.float32)[..., np.newaxis]
    shaded = crop.astype(np.float32)
    for angle in angles.tolist():
        phase = (x * math.cos(angle) + y * math.sin(angle)) * 2 * math.pi / pitch + random.uniform(0, 2 * math.pi)
        wave = np.cos(phase + fringe * np.arange(3, dtype=np.float32))
        shaded *= 1 - depth * (0.5 + 0.5 * np.clip(edge * (wave - 1) + min(edge, 2.5), -1, 1))
    return to_bytes(shaded * (1 + depth / 4))


def lettered(
    crop: Pixels, random: np.random.Generator, *, seed: int, size: float, opacity: float, shade: int
) -> Pixels:
    """A stamp or an agency's watermark. One `seed` always gives the same words."""
    words, ink = np.random.default_rng(seed), np.zeros(crop.shape[:2], np.uint8)
    spacing, (left, top) = round(size * words.uniform(28, 70)), random.integers(-6, 7, 2).tolist()
    for baseline in range(int(words.integers(20, 60)), len(crop), spacing):
        text = "".join(words.choice(list(string.ascii_uppercase), 16))
        cv2.putText(
            ink, text, (left, baseline + top), cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 1 + round(size), cv2.LINE_AA
        )
    turned = cv2.warpAffine(ink, cv2.getRotationMatrix2D((56, 56), words.choice([0, 30]), 1), crop.shape[:2])
    return to_bytes(crop + opacity * turned[..., np.newaxis] / 255 * (float(shade) - crop))


def glaring(crop: Pixels, random: np.random.Generator, *, centre: Floats, radius: float) -> Pixels:
    """A flash's reflection in a glossy print or a pane."""
    offsets = np.indices(crop.shape[:2]).T - centre - random.normal(0, 4, 2)
    return to_bytes(crop + 260 * np.exp(-np.square(offsets / radius).sum(axis=2, keepdims=True)))


def doubled(crop: Pixels, random: np.random.Generator, *, shift: Floats, colours_apart: bool) -> Pixels:
    """A second image beside the first: a jolt, or inks out of register."""
    matrix = np.column_stack([np.eye(2), shift / 2])
    one, other = (
        cv2.warpAffine(crop, matrix * (1, 1, sign), crop.shape[:2], borderMode=cv2.BORDER_REPLICATE) for sign in (1, -1)
    )
    return to_bytes(np.dstack([one[..., 0], crop[..., 1], other[..., 2]]) if colours_apart else one / 2 + other / 2)


def sharpened(crop: Pixels, random: np.random.Generator, *, radius: float, amount: float) -> Pixels:
    return to_bytes(crop + amount * (crop.astype(np.float32) - blurred(crop, random, sigma=radius)))


def smoothed(crop: Pixels, random: np.random.Generator, *, reach: int) -> Pixels:
    """Waxy, as after strong noise reduction or a beauty filter."""
    return to_bytes(cv2.medianBlur(crop, 2 * reach + 1))


def distorted(crop: Pixels, random: np.random.Generator, *, field: Floats, stretch: float) -> Pixels:
    """Through a wide lens or uneven glass, or in the wrong shape. `field` is a coarse grid of shifts."""
    centre = (len(crop) - 1) / 2
    places = (np.indices(crop.shape[:2]).T - centre) * (stretch, 1 / stretch) + centre
    places = places + cv2.resize(field, crop.shape[:2], interpolation=cv2.INTER_CUBIC)
    x, y = places.astype(np.float32).transpose(2, 0, 1)
    return to_bytes(cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
