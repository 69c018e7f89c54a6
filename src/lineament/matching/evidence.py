"""The likelihood ratio: how many times more often one person's photos give a result than two people's."""

import numpy as np

from lineament.arrays import Floats
from lineament.matching.profiles import Profiles
from lineament.matching.thresholds import Pairs, Product, each_with_each

AGAINST = 0.12  # the highest ratio that supports "different"


def evidence_terms(
    a: Profiles, b: Profiles, pairs: Pairs, scores: Floats, product: Product = each_with_each
) -> list[Floats]:
    """What each weight multiplies in the ratio's logarithm.

    For two Gaussians of one spread that lie d apart, that is d z - d^2 / 2. Here d grows with the faces' quality, and
    the other terms allow for one person's scores being the more spread out, and lower between unlike photos.
    """
    z = np.maximum((scores - pairs.centre) / pairs.spread, -1.5)
    clear_a, clear_b = (
        (each.clarity * (1 - 0.15 * each.covered - 0.3 * each.shaken))[:, np.newaxis] for each in (a, b)
    )
    first, second = product(clear_a, np.ones_like(clear_b)), product(np.ones_like(clear_a), clear_b)
    d, gap = np.sqrt(first * second) * (1 - pairs.centre) / pairs.spread / 10, np.abs(first - second)
    high = np.maximum(z - 1, 0)
    return [np.ones_like(z), d, d * d, gap, z, d * z, gap * z, high, d * high, np.maximum(z - 3, 0)]
