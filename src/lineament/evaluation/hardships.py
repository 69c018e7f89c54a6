"""Kinds of poor photo, each of a random strength, that a calibration is fitted across."""

import numpy as np
from PIL import Image

from lineament.arrays import Pixels
from lineament.faces import damage, degrade
from lineament.faces.degrade import between
from lineament.models.cards import EncoderCard, LowresCard, StandaloneCard


def _small(crop: Pixels, random: np.random.Generator) -> Pixels:
    tiny = degrade.small(crop, random, side=round(between(random, 10, 56)))
    if random.random() < 0.5:
        return tiny
    # Enlarged before we see it, so that only its pixels tell how small it was.
    kernel = random.choice([Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS])
    return np.asarray(Image.fromarray(tiny).resize(crop.shape[:2], int(kernel)))


def _blurred(crop: Pixels, random: np.random.Generator) -> Pixels:
    return degrade.blurred(crop, random, sigma=between(random, 1, 9))


def _noisy(crop: Pixels, random: np.random.Generator) -> Pixels:
    return degrade.noisy(crop, random, sigma=between(random, 8, 100))


def _worn(crop: Pixels, random: np.random.Generator) -> Pixels:
    """An old print or a cheap camera: soft or blocky, faded, perhaps grey, grainy and compressed."""
    image = Image.fromarray(degrade.blurred(crop, random, sigma=between(random, 0.5, 4)))
    if random.random() < 0.2:
        side = round(between(random, 12, 48))
        image = image.resize((side, side), Image.Resampling.BOX).resize(image.size, Image.Resampling.NEAREST)
    if random.random() < 0.4:
        image = image.convert("L").convert("RGB")
    contrast = between(random, 0.25, 1)
    faded = np.asarray(image) * contrast + random.uniform(0, 255 * (1 - contrast))
    grainy = degrade.noisy(faded.astype(np.uint8), random, sigma=between(random, 1, 16))
    return degrade.compressed(grainy, quality=round(between(random, 15, 95)))


def _shaken(crop: Pixels, random: np.random.Generator) -> Pixels:
    return damage.shaken(crop, random, length=between(random, 8, 28))


def _printed(crop: Pixels, random: np.random.Generator) -> Pixels:
    return damage.halftone(crop, random, pitch=random.uniform(3, 7))


HARDSHIPS: dict[str, degrade.Degradation] = {"small": _small, "blurred": _blurred, "noisy": _noisy, "worn": _worn}


def hardships_for(card: EncoderCard) -> dict[str, degrade.Degradation]:
    """A tuned trunk makes more kinds of face usable, and errs alike on those of one kind."""
    return (
        HARDSHIPS | {"shaken": _shaken, "printed": _printed}
        if isinstance(card, LowresCard | StandaloneCard)
        else HARDSHIPS
    )
