"""Between a false match rate and a score, for pairs of faces."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Protocol

import numpy as np

from lineament.arrays import Flags, Floats
from lineament.calibration.risks import Appearance
from lineament.errors import LineamentError

LEAST_RATE, GREATEST_RATE = 1e-9, 0.5
_Z_SCORES = np.linspace(-8, 8, 1601)
_LOG_TAILS = np.log([math.erfc(each / math.sqrt(2)) / 2 for each in _Z_SCORES])

Product = Callable[[Floats, Floats], Floats]


def check_rate(name: str, rate: float) -> None:
    if 0 < rate < LEAST_RATE:
        raise LineamentError(
            f"{name} {rate:g} is far beyond what any calibration supports; the least is {LEAST_RATE:g}"
        )
    if not LEAST_RATE <= rate <= GREATEST_RATE:
        raise LineamentError(f"{name} must be a fraction from {LEAST_RATE:g} to {GREATEST_RATE:g}, not {rate:g}")


def rate_for_each(rate: float, comparisons: int) -> float:
    """The false match rate that one comparison may have, so that `comparisons` of them together give `rate`."""
    return -math.expm1(math.log1p(-rate) / comparisons)


def rate_for_any(rate: Floats, comparisons: int) -> Floats:
    """The chance that at least one of `comparisons` is a false match."""
    return rate if comparisons == 1 else -np.expm1(np.log1p(-np.minimum(rate, 1 - 1e-15)) * comparisons)


def z_score(rate: float) -> float:
    """How many standard deviations out a normal distribution has this much left in its tail."""
    return -NormalDist().inv_cdf(rate)


def tail(z_scores: Floats) -> Floats:
    """The reverse of `z_score`."""
    return np.exp(np.interp(z_scores, _Z_SCORES, _LOG_TAILS))


def along(x: Floats | float, xs: Floats, ys: Floats) -> Floats:
    """Linear interpolation, which carries on past both ends."""
    right = np.searchsorted(xs[1:-1], x) + 1
    return np.asarray(ys[right] + (ys[right] - ys[right - 1]) / (xs[right] - xs[right - 1]) * (x - xs[right]))


def each_with_each(a: Floats, b: Floats) -> Floats:
    return a @ b.T


def row_by_row(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))


class Pairs(Protocol):
    """How strangers who resemble each pair of faces score."""

    @property
    def centre(self) -> Floats: ...

    @property
    def spread(self) -> Floats: ...

    @property
    def least_observed(self) -> Floats: ...

    def threshold(self, rate: float) -> Floats: ...

    def rate(self, scores: Floats) -> Floats: ...


class Thresholds(Protocol):
    """Gives a pair's threshold, as a nearly linear function of each face's terms."""

    def terms(self, scored: Floats, faces: Appearance) -> tuple[Floats, Flags]:
        """A row a face, and whether each is like any in the calibration."""

    def pairs(self, a: Floats, b: Floats, product: Product = each_with_each) -> Pairs: ...

    def least(self, a: Floats, scored: Floats, rate: float) -> Floats:
        """A floor under each row's threshold, from one face's terms and the other's embedding alone."""

    def bilinear(self, terms: Floats, rate: float, raised: Floats) -> tuple[Floats, Floats]:
        """Factor every pair's threshold as S T S', plus the mean of the two faces' `raised`. Gives S and T."""
