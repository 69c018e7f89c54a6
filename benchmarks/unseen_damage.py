"""Kinds of poor face to report on: some that `sface-lowres` was trained on, and some that it never saw."""

import cv2
import numpy as np
from PIL import Image

from lineament.degradations import damage, degrade


def mosaic(crop, random):
    return damage.resampled(damage.resampled(crop, 20, Image.Resampling.BOX), len(crop), Image.Resampling.NEAREST)


def webp(crop, random):
    return degrade.compressed(damage.resampled(crop, 36, Image.Resampling.BOX), quality=20, codec="WEBP")


def fax(crop, random):
    """Black and white only, by error diffusion."""
    return np.asarray(Image.fromarray(crop).resize((72, 72)).convert("1").convert("RGB"))


def few_colours(crop, random):
    return np.asarray(Image.fromarray(crop).resize((36, 36)).quantize(8).convert("RGB"))


def interlaced(crop, random):
    """A moving face in a video frame: every other line is late."""
    frame = damage.resampled(crop, 32, Image.Resampling.BOX).copy()
    frame[::2] = np.roll(frame[::2], 2, axis=1)
    return frame


def scratched(crop, random):
    worn = crop.copy()
    for start, end in random.integers(0, len(crop), (8, 2, 2)).tolist():
        cv2.line(worn, start, end, (235, 235, 225), 1, cv2.LINE_AA)
    return damage.resampled(worn, 48, Image.Resampling.BOX)


TRAINED_ON = {
    "Blur, sigma 4": degrade.preset("blur-4"),
    "Motion blur, 20 px long": lambda crop, random: damage.shaken(crop, random, length=20),
    "Noise, sigma 40": degrade.preset("noise-40"),
    "Halftone, 5 px apart": lambda crop, random: damage.halftone(crop, random, pitch=5),
    "Sepia, 28 px": lambda crop, random: degrade.small(damage.toned(crop, sepia=1), random, side=28),
    "Dim, 40 px": lambda crop, random: degrade.small(damage.badly_lit(crop, random, exposure=0.3), random, side=40),
}
KEPT_OUT = {
    "Mosaic of 20 blocks": mosaic,
    "WebP of quality 20, 36 px": webp,
    "Black and white dither, 72 px": fax,
    "Eight colours, 36 px": few_colours,
    "Interlaced, 32 px": interlaced,
    "Scratched, 48 px": scratched,
}
