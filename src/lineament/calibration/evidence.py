"""The likelihood ratio: how many times more often one person's photos give a result than two people's."""

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.profiles import Profiles
from lineament.calibration.record import Evidence
from lineament.calibration.thresholds import Pairs, Product, each_with_each

AGAINST = 0.12  # the highest ratio that supports "different"
# Version 1 stored no weights. These were fitted to sface, and apply to any score that is counted in spreads.
OF_VERSION_1 = Evidence(weights=(0.97, -0.409, -7.831, 0.788, 0.765, 1.208, -0.18, 1.484, -1.27, 1.933), least=0.01)


def evidence_terms(
    a: Profiles, b: Profiles, pairs: Pairs, likeness: Floats, product: Product = each_with_each
) -> list[Floats]:
    """What each weight multiplies in the ratio's logarithm.

    For two Gaussians of one spread that lie d apart, that is d z - d^2 / 2. Here d grows with the faces' quality. The
    other terms allow for one person's scores being the more spread out, and lower between unlike photos, under a
    cover or shake, and years apart: a child and the same adult score much as strangers do.
    """
    z = np.maximum((likeness - pairs.centre) / pairs.spread, -1.5)
    rows = np.s_[:, np.newaxis] if product is each_with_each else np.s_[:]
    first, second = a.base_quality.astype(np.float32)[rows], b.base_quality.astype(np.float32)
    d, gap = np.sqrt(first * second) * (1 - pairs.centre) / pairs.spread / 10, np.abs(first - second)
    years, high = np.abs(a.ageing[rows] - b.ageing), np.maximum(z - 1, 0)
    hidden = d * (a.covered[rows] | b.covered), d * (a.shaken[rows] | b.shaken)
    plain = [np.ones_like(z), d, d * d, gap, z, d * z, gap * z, high, d * high, np.maximum(z - 3, 0)]
    return [*plain, *hidden, years, years * z, years * high, d * years]
