"""Intervals for an EER over all pairs of photos. Pairs share people, so it is people who are drawn again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.evaluation.metrics import Estimate, Roc

_DRAWS, _THRESHOLDS = 1000, 200


@dataclass(frozen=True, eq=False)
class Resampled:
    """A figure, and what it is in each draw. The same people give the same draws, so differences are paired."""

    value: float
    draws: Floats

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.value - other.value, self.draws - other.draws)

    @property
    def estimate(self) -> Estimate:
        low, high = np.quantile(self.draws, (0.025, 0.975)).tolist()
        return Estimate(self.value, min(low, self.value), max(high, self.value))


def resampled_eer(scores: Floats, genuine: Flags, impostor: Flags, people: Integers) -> Resampled:
    """Bootstrap the EER by person. `scores` are photo x photo, and the masks say which count."""
    roc, count = Roc(scores[genuine], scores[impostor]), int(people.max()) + 1
    thresholds = np.quantile(np.append(roc.genuine, roc.impostor[[0, -1]]), np.linspace(0, 1, _THRESHOLDS))
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _DRAWS)
    frr = _shares_below(scores, genuine, people, thresholds, weights)
    # Two strangers weigh the product of their weights, which is the mean of these to first order.
    far = 1 - _shares_below(scores, impostor, people, thresholds, 2 * weights - 1)
    gaps = np.maximum.accumulate(frr - far, axis=1)
    return Resampled(roc.eer().value, np.array([np.interp(0, *draw) for draw in zip(gaps, frr, strict=True)]))


def _shares_below(scores: Floats, counted: Flags, people: Integers, thresholds: Floats, weights: Integers) -> Floats:
    """Draw x threshold. A pair is credited to both of its people."""
    counts = np.zeros((weights.shape[1], len(thresholds) + 1))
    for person, row, kept in zip(people, scores, counted, strict=True):
        places = np.searchsorted(thresholds, row[kept])
        counts[person] += np.bincount(places, minlength=counts.shape[1])
        np.add.at(counts, (people[kept], places), 1)
    totals = weights @ counts.cumsum(axis=1)
    return np.asarray(totals / totals[:, -1:].clip(min=1))
