"""The kinds of poor photo that a calibration is fitted across.

A kind draws a setting, such as one camera's shake or one scanner's tint, and gives the degradation that it does to
every face. Faces that share a setting are the ones most easily confused.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from PIL import Image

from lineament.arrays import Pixels
from lineament.degradations import covers, damage, degrade, non_faces, reproduction
from lineament.degradations.degrade import Degradation, between, to_bytes

Kind = Callable[[Generator], Degradation]


def _direction(setting: Generator) -> float:
    """Draw an angle, with level and upright as the commonest."""
    return float(setting.choice([0, 0, math.pi / 2, *setting.uniform(0, math.pi, 3)]))


def _small(setting: Generator) -> Degradation:
    side, enlarged = round(between(setting, 10, 56)), setting.random() < 0.5
    kernel = setting.choice([Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS])

    def small(crop: Pixels, random: Generator) -> Pixels:
        tiny = degrade.small(crop, random, side=side)
        # If it was enlarged before we see it, only its pixels tell how small it was.
        return damage.resampled(tiny, len(crop), kernel) if enlarged else tiny

    return small


def _snapshot(setting: Generator) -> Degradation:
    """An everyday photo, where the data sets have mostly studio portraits."""
    side, quality, sigma = round(between(setting, 48, 112)), int(setting.integers(35, 95)), between(setting, 0.5, 6)

    def snapshot(crop: Pixels, random: Generator) -> Pixels:
        shrunk = damage.resampled(crop, min(side, len(crop)), Image.Resampling.BICUBIC)
        return degrade.compressed(degrade.noisy(shrunk, random, sigma=sigma), quality=quality)

    return snapshot


def _blurred(setting: Generator) -> Degradation:
    if setting.random() < 0.6:
        return partial(degrade.blurred, sigma=between(setting, 1, 8))
    radius = between(setting, 2.5, 10)
    return lambda crop, random: damage.defocused(crop, radius=radius)


def _print(setting: Generator) -> Degradation:
    grey = setting.random() < 0.6
    tint = np.array([1.12, 0.97, 0.75]) ** (setting.uniform(0, 1.2) * (setting.random() < 0.6))
    return partial(
        reproduction.faded,
        tint=tint if grey else tint**0.5 * np.exp(setting.normal(0, 0.08, 3)),
        grey=grey,
        contrast=between(setting, 0.4, 1.2),
        softness=between(setting, 0.4, 2.2),
    )


def _dim(setting: Generator) -> Degradation:
    exposure, sigma = between(setting, 0.06, 0.5), between(setting, 1, 8)
    return lambda crop, random: degrade.noisy(to_bytes(crop * np.float32(exposure)), random, sigma=sigma)


def _bright(setting: Generator) -> Degradation:
    gain, haze = between(setting, 1.3, 3.5), setting.uniform(0, 0.8) * (setting.random() < 0.5)
    return lambda crop, random: to_bytes(crop * np.float32(gain * (1 - haze)) + 215 * haze)


def _lit_unevenly(setting: Generator) -> Degradation:
    way, edge = np.exp(1j * (_direction(setting) + math.pi * setting.integers(2))), between(setting, 2, 30)
    shadow, colour = setting.uniform(0.05, 0.4), np.exp(setting.normal(0, 0.5, 3) * (setting.random() < 0.5))

    def lit(crop: Pixels, random: Generator) -> Pixels:
        across = ((np.indices(crop.shape[:2]).T @ (1, 1j) - (56 + 64j)) * way).real + random.normal(0, 4)
        return to_bytes(crop * (shadow + 0.55 * (1 + np.tanh(across / edge)))[..., np.newaxis] * colour)

    return lit


def _recoloured(setting: Generator) -> Degradation:
    """Stage light, infrared, a negative, or channels in the wrong order."""
    mixing = np.eye(3)[setting.permutation(3)] if setting.random() < 0.5 else setting.dirichlet([0.4] * 3, 3).T
    mixing, above = mixing * setting.uniform(0.2, 1.3, 3), setting.choice([-1, -1, 140, 255, 255])
    return lambda crop, random: to_bytes(np.where(crop > above, 255 - crop, crop) @ mixing)


def _blocky(setting: Generator) -> Degradation:
    side, quality = round(between(setting, 36, 112)), round(between(setting, 2, 20))
    codec = "JPEG" if setting.random() < 0.8 else "WEBP"
    return lambda crop, random: degrade.compressed(
        damage.resampled(crop, side, Image.Resampling.BOX), quality=quality, codec=codec
    )


def _covered_by(cover: Callable[[Pixels, Generator], covers.Cover]) -> Kind:
    def kind(setting: Generator) -> Degradation:
        seed = int(setting.integers(2**32)) if setting.random() < 0.7 else None  # the same thing on every face
        return lambda crop, random: cover(crop, random if seed is None else np.random.default_rng(seed)).over(crop)

    return kind


def _barred(crop: Pixels, random: Generator) -> covers.Cover:
    """A band over the eyes, the brow or the mouth."""
    top, bottom = ((42, 62), (0, 46), (76, 112), (60, 112))[random.integers(4)] + random.integers(-4, 5, 2)
    rows = (np.arange(112) >= top) & (np.arange(112) < bottom)
    colour = (0, 0, 128, 255, random.uniform(0, 255, 3))[random.integers(5)]
    return covers.Cover(
        np.full((112, 112, 3), colour, np.float32), np.tile(rows[:, np.newaxis], 112).astype(np.float32)
    )


COVERS: dict[str, Kind] = {
    "sunglasses": _covered_by(covers.sunglasses),
    "mask": _covered_by(covers.mask),
    "hand": _covered_by(covers.hand),
    "patch": _covered_by(covers.patch),
    "band": _covered_by(_barred),
}
KINDS: dict[str, Kind] = COVERS | {
    "snapshot": _snapshot,
    "small": _small,
    "blurred": _blurred,
    "shaken": lambda s: partial(damage.shaken, length=between(s, 7, 30), angle=_direction(s)),
    "doubled": lambda s: partial(reproduction.doubled, shift=s.normal(0, 7, 2), colours_apart=s.random() < 0.4),
    "noisy": lambda s: partial(degrade.noisy, sigma=between(s, 8, 100)),
    "print": _print,
    "halftone": lambda s: partial(damage.halftone, pitch=s.uniform(2.5, 7)),
    "photocopy": lambda s: partial(reproduction.photocopied, hardness=between(s, 2, 40)),
    "dithered": lambda s: partial(reproduction.dithered, side=round(between(s, 48, 160))),
    "scratched": lambda s: partial(
        reproduction.scratched,
        count=round(between(s, 4, 30)),
        shade=int(s.choice([20, 235])),
        width=int(s.integers(1, 4)),
    ),
    "speckled": lambda s: partial(reproduction.speckled, share=between(s, 0.02, 0.25), size=between(s, 1, 6)),
    "lettered": lambda s: partial(
        reproduction.lettered,
        seed=int(s.integers(2**32)),
        size=between(s, 0.35, 1.1),
        opacity=s.uniform(0.4, 1),
        shade=int(s.choice([0, 255, 255])),
    ),
    "dim": _dim,
    "bright": _bright,
    "uneven light": _lit_unevenly,
    "glare": lambda s: partial(reproduction.glaring, centre=s.uniform(25, 90, 2), radius=between(s, 14, 45)),
    "recoloured": _recoloured,
    "screen": lambda s: partial(
        reproduction.striped,
        pitch=between(s, 2, 10),
        angles=np.array([math.pi / 2 - _direction(s), s.uniform(0, math.pi)][: s.integers(1, 3)]),
        depth=s.uniform(0.2, 0.7),
        fringe=2.0 * s.integers(2),
    ),
    "fence": lambda s: partial(
        reproduction.striped,
        pitch=between(s, 8, 30),
        angles=_direction(s) + np.array([math.pi / 2, 0][: s.integers(1, 3)]),
        depth=s.uniform(0.5, 0.95),
        edge=between(s, 2, 12),
    ),
    "interlaced": lambda s: partial(reproduction.interlaced, side=round(between(s, 28, 112)), lag=between(s, 3, 14)),
    "mosaic": lambda s: partial(reproduction.mosaic, blocks=round(between(s, 9, 40))),
    "blocky": _blocky,
    "posterised": lambda s: partial(reproduction.posterised, levels=int(s.integers(2, 6)), palette=s.random() < 0.4),
    "sharpened": lambda s: partial(reproduction.sharpened, radius=between(s, 1, 5), amount=between(s, 2, 10)),
    "smoothed": lambda s: partial(reproduction.smoothed, reach=int(s.integers(2, 7))),
    "distorted": lambda s: partial(
        reproduction.distorted,
        field=s.normal(0, between(s, 1, 5), (*[s.integers(3, 12)] * 2, 2)),
        stretch=math.exp(s.normal(0, 0.12)),
    ),
}
EVERYDAY = ("snapshot", "print", "small", "blurred", "noisy", "dim", "shaken", "sunglasses", "mask")


def _in_one_style(picture: Callable[..., Pixels]) -> Kind:
    return lambda setting: partial(picture, style=int(setting.integers(2**32)))


# These put something else in the face's place.
NOT_FACES: dict[str, Kind] = {
    "no face: noise": _in_one_style(non_faces.noise),
    "no face: texture": _in_one_style(non_faces.texture),
    "no face: drawing": _in_one_style(non_faces.drawing),
}


def draw_setting(kind: str, setting: Generator) -> Degradation:
    """Damage of one kind. The photo may also be an everyday one or a print, and its landmarks a little off."""
    first = (KINDS | NOT_FACES)[kind](setting)
    second = (_snapshot, _snapshot, _print, None, None, None, None)[setting.integers(7)]
    then, slip = second and second(setting), setting.uniform(0, 0.025)

    def degradation(crop: Pixels, random: Generator) -> Pixels:
        poor = degrade.misplaced(first(crop, random), random, slip=slip) if slip > 0.012 else first(crop, random)
        return then(poor, random) if then else poor

    return degradation
