"""Thresholds by the two faces' qualities alone, as calibrations of version 1 have them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Flags, Floats
from lineament.calibration.record import ThresholdTable
from lineament.calibration.risks import Appearance
from lineament.calibration.thresholds import Product, along, each_with_each, tail, z_score

_LARGEST_COSINE = 1 - 1e-7


class QualityTable:
    """Thresholds by quality. A face's terms are how much it counts towards each of the table's qualities."""

    def __init__(self, table: ThresholdTable) -> None:
        self._qualities = np.array(table.qualities)
        self.z_scores = np.array([z_score(rate) for rate in table.rates])
        self.levels = np.arctanh(table.thresholds).transpose(2, 0, 1)  # against z_scores, these are nearly straight
        self.log_least_observed = np.log(table.least_observed)

    def terms(self, scored: Floats, faces: Appearance) -> tuple[Floats, Flags]:
        shares = [np.interp(faces.base_quality, self._qualities, row) for row in np.eye(len(self._qualities))]
        return np.column_stack(shares), np.ones(len(scored), bool)

    def pairs(self, a: Floats, b: Floats, product: Product = each_with_each) -> "_Pairs":
        return _Pairs(self, a, b, product)

    def least(self, a: Floats, scored: Floats, rate: float) -> Floats:
        return np.full(len(a), -np.inf)

    def bilinear(self, terms: Floats, rate: float, raised: Floats) -> tuple[Floats, Floats]:
        """Factor the thresholds, to within about a thousandth."""
        table = np.pad(np.tanh(self.levels_at(rate)), (0, 1))
        table[-1, :-1] = table[:-1, -1] = 0.5
        return np.column_stack([terms, raised]), table

    def levels_at(self, rate: float) -> Floats:
        return along(z_score(rate), self.z_scores, self.levels)


@dataclass(frozen=True, eq=False)
class _Pairs:
    table: QualityTable
    a: Floats
    b: Floats
    product: Product

    @cached_property
    def centre(self) -> Floats:
        return self.threshold(0.5)

    @cached_property
    def spread(self) -> Floats:
        return (self.threshold(1e-2) - self.centre) / z_score(1e-2)

    @cached_property
    def least_observed(self) -> Floats:
        return np.exp(self._between(self.table.log_least_observed))

    def threshold(self, rate: float) -> Floats:
        return np.tanh(self._between(self.table.levels_at(rate)))

    def rate(self, scores: Floats) -> Floats:
        level, z_scores = (
            np.arctanh(np.clip(scores, -_LARGEST_COSINE, _LARGEST_COSINE, dtype=float)),
            self.table.z_scores,
        )
        levels = np.array([self._between(each) for each in self.table.levels])
        right = (levels[1:-1] < level).sum(axis=0) + 1
        low, high = (np.take_along_axis(levels, each[np.newaxis], 0)[0] for each in (right - 1, right))
        return tail(z_scores[right] + (z_scores[right] - z_scores[right - 1]) * (level - high) / (high - low))

    def _between(self, table: Floats) -> Floats:
        return self.product(self.a @ table, self.b)
