"""Between a false match rate and a score, for two faces of given quality."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from lineament.arrays import Floats
from lineament.errors import LineamentError
from lineament.models.calibration import ThresholdTable

LEAST_RATE, GREATEST_RATE = 1e-9, 0.5
_LEAST_ESTIMATE = 1e-15
_LARGEST_COSINE = 1 - 1e-7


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


def rate_for_any(rate: float, comparisons: int) -> float:
    """The chance that at least one of `comparisons` is a false match."""
    return 1.0 if rate >= 1 else -math.expm1(math.log1p(-rate) * comparisons)


def deviate(rate: float) -> float:
    """How many standard deviations out a normal distribution has this much left in its tail."""
    return -NormalDist().inv_cdf(rate)


@dataclass(frozen=True, eq=False)
class Curve:
    """Strangers' scores for one pair of qualities. In deviates against atanh(score), it is close to a straight line."""

    deviates: Floats
    levels: Floats
    least_observed: float

    def threshold(self, rate: float) -> float:
        return math.tanh(_along(deviate(rate), self.deviates, self.levels))

    def rate(self, score: float) -> float:
        level = math.atanh(min(max(score, -_LARGEST_COSINE), _LARGEST_COSINE))
        return max(math.erfc(_along(level, self.levels, self.deviates) / math.sqrt(2)) / 2, _LEAST_ESTIMATE)


class Thresholds:
    def __init__(self, table: ThresholdTable) -> None:
        self._qualities = np.array(table.qualities)
        self._deviates = np.array([deviate(rate) for rate in table.rates])
        self._levels = np.arctanh(table.thresholds)
        self._log_least_observed = np.log(table.least_observed)

    def curve(self, quality_a: float, quality_b: float) -> Curve:
        a, b = self._shares(np.array([quality_a, quality_b]))
        return Curve(self._deviates, a @ (b @ self._levels), math.exp(a @ self._log_least_observed @ b))

    def matrix(self, qualities_a: Floats, qualities_b: Floats, rate: float) -> Floats:
        """The threshold of every pair of one face from each side."""
        levels = _along(deviate(rate), self._deviates, self._levels)
        return np.asarray(np.tanh(self._shares(qualities_a) @ levels @ self._shares(qualities_b).T))

    def bilinear(self, qualities: Floats, rate: float) -> tuple[Floats, Floats]:
        """S and T, where S T S' is within a thousandth or so of `matrix` for every pair of these faces."""
        return self._shares(qualities), self.matrix(self._qualities, self._qualities, rate)

    def _shares(self, qualities: Floats) -> Floats:
        """How much each face counts towards each of the table's qualities."""
        return np.column_stack([np.interp(qualities, self._qualities, row) for row in np.eye(len(self._qualities))])


def _along(x: float, xs: Floats, ys: Floats) -> Floats:
    """Linear interpolation along the last axis of `ys`, which carries on past both ends."""
    right = min(max(int(np.searchsorted(xs, x)), 1), len(xs) - 1)
    slope = (ys[..., right] - ys[..., right - 1]) / (xs[right] - xs[right - 1])
    return np.asarray(ys[..., right] + slope * (x - xs[right]))
