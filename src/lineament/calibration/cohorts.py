"""Thresholds that follow which strangers a face resembles.

Faces that share a condition, such as infancy, sunglasses or one kind of shake, gather in their own part of the
embedding space: a cohort. A face's scores against one cohort have a known centre and spread. A pair's are those of each
face against the other's cohort, averaged, and a threshold lies a fixed number of spreads above the centre.
Two faces may also share what no cohort has, such as one scanner's flaws, so the centre rises where both are at risk.
"""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, dot_products
from lineament.calibration.mixture import GaussianMixture, Placement, softmax
from lineament.calibration.record import Cohorts
from lineament.calibration.risks import RISKS, Appearance, risks_of
from lineament.calibration.thresholds import Product, along, each_with_each, row_by_row, tail, z_score


class CohortThresholds:
    """Thresholds by cohort. A face's terms are its cohort shares, its means and spreads against each, and its risk."""

    def __init__(self, strangers: Cohorts) -> None:
        self._strangers, self._mixture = strangers, GaussianMixture(strangers.kinds)
        self._count, self._z_scores = len(strangers.kinds.weights), np.array(strangers.deviates)
        self._shifts = np.append(strangers.shifts, [strangers.risks.get(name, 0) for name in RISKS])
        self._table = np.pad(np.kron([[0, 0.5], [0.5, 0]], np.eye(self._count)), (0, 1))
        self._table[-1, -1] = 1
        self._normal_z_scores = np.array([z_score(rate) for rate in strangers.rates])
        self._log_least_observed = np.log(strangers.least_observed, dtype=np.float32)[:, np.newaxis]

    def place(self, scored: Floats) -> Placement:
        return self._mixture.place(scored, self._logits(scored))

    def risks(self, placed: Placement, faces: Appearance) -> Floats:
        """What each shift multiplies: a face's shares of the cohorts, and then its `RISKS`."""
        damaged = placed.shares[:, self._strangers.undamaged :].sum(axis=1)
        return np.hstack([placed.shares, risks_of(faces, placed.distance, damaged)])

    def terms(self, scored: Floats, faces: Appearance) -> tuple[Floats, Flags]:
        placed = self.place(scored)
        shifts = self.risks(placed, faces) @ self._shifts
        risk = np.sqrt(np.maximum(shifts, 0) * row_by_row(placed.shares, placed.spreads))[:, np.newaxis]
        terms = np.hstack([placed.shares, placed.centres, placed.spreads, risk], dtype=np.float32)
        return terms, placed.distance <= self._strangers.farthest

    def pairs(self, a: Floats, b: Floats, product: Product = each_with_each) -> "_Pairs":
        (shares_a, *of_a), (shares_b, *of_b) = self._parts(a), self._parts(b)
        centre, spread = ((product(x, shares_b) + product(shares_a, y)) / 2 for x, y in zip(of_a, of_b, strict=True))
        least = product(
            *(np.exp(shares @ self._log_least_observed / 2, dtype=float) for shares in (shares_a, shares_b))
        )
        return _Pairs(self, centre + product(a[:, -1:], b[:, -1:]), spread, least)

    def least(self, a: Floats, scored: Floats, rate: float) -> Floats:
        """The threshold if the other face had no risk, and scored with no more than each cohort's least spread."""
        kinds, (shares, centres, spreads), z = self._strangers.kinds, self._parts(a), self.spreads_for(rate)
        ours = row_by_row(centres + z * spreads, softmax(self._logits(scored)))
        return (ours + row_by_row(shares, dot_products(scored, kinds.means) + z * kinds.floors)) / 2

    def bilinear(self, terms: Floats, rate: float, raised: Floats) -> tuple[Floats, Floats]:
        shares, centres, spreads = self._parts(terms)
        levels = centres + self.spreads_for(rate) * spreads + raised[:, np.newaxis]
        return np.hstack([shares, levels, terms[:, -1:]], dtype=np.float32), self._table

    def spreads_for(self, rate: float) -> float:
        return float(along(z_score(rate), self._normal_z_scores, self._z_scores))

    def rate_at(self, spreads: Floats) -> Floats:
        return tail(along(spreads, self._z_scores, self._normal_z_scores))

    def _logits(self, scored: Floats) -> Floats:
        sorting = self._strangers.sorting
        return (dot_products(scored, sorting[:, :-1]) + sorting[:, -1]).astype(np.float32)

    def _parts(self, terms: Floats) -> tuple[Floats, Floats, Floats]:
        count = self._count
        return terms[:, :count], terms[:, count : 2 * count], terms[:, 2 * count : -1]


@dataclass(frozen=True, eq=False)
class _Pairs:
    cohorts: CohortThresholds
    centre: Floats
    spread: Floats
    least_observed: Floats

    def threshold(self, rate: float) -> Floats:
        return self.centre + self.cohorts.spreads_for(rate) * self.spread

    def rate(self, scores: Floats) -> Floats:
        return self.cohorts.rate_at((scores - self.centre) / self.spread)
