"""Turn scores into verdicts that keep to an error rate."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.evidence import AGAINST, OF_VERSION_1, evidence_terms
from lineament.calibration.profiles import Observed, Profiler, Profiles
from lineament.calibration.record import Calibration
from lineament.calibration.thresholds import (
    Pairs,
    Product,
    Thresholds,
    each_with_each,
    rate_for_any,
    rate_for_each,
)
from lineament.results import Face

_TOO_POOR_TO_DIFFER = 0.4  # a base quality
# A template is the mean of its faces made longer. That lengthens the spread of strangers' scores too, but by less.
_SPREAD_GROWTH = 0.25  # on people apart from the test, pools and tracks give under two thirds of the stated rate


class PairScores(NamedTuple):
    score: Floats  # the plain cosine
    threshold: Floats  # the score that the pair would need: its own, less its likeness's margin
    likeness: Floats
    usable: Flags
    match: Flags
    pairs: Pairs
    as_single: Floats  # the likeness of two single faces that is as rare


@dataclass(frozen=True, eq=False)
class Decisions:
    """The verdicts on every pair of two sets of faces. Each field has a row a face of the first set."""

    score: Floats
    threshold: Floats
    likeness: Floats
    usable: Flags
    match: Flags
    different: Flags
    rate_at_score: Floats
    likelihood_ratio: Floats
    extrapolated: Flags  # the threshold is
    rate_is_bound: Flags
    ratio_is_bound: Flags


class Judge:
    def __init__(self, calibration: Calibration) -> None:
        self.calibration, self.profile = calibration, Profiler(calibration)
        self._evidence = calibration.evidence or OF_VERSION_1
        self._known: WeakKeyDictionary[Face, Profiles] = WeakKeyDictionary()

    @property
    def thresholds(self) -> Thresholds:
        return self.profile.thresholds

    def require_thresholds(self) -> None:
        """Refuse an uncalibrated model before any work is done."""
        _ = self.profile.thresholds

    def remember(self, faces: Sequence[Face], profiles: Profiles) -> None:
        """Keep these faces' profiles, so that comparing them need not work those out again."""
        self._known.update({face: profiles[row : row + 1] for row, face in enumerate(faces)})

    def profiles_of(self, faces: Sequence[Face]) -> Profiles:
        if new := [face for face in faces if face not in self._known]:
            self.remember(new, self.profile(Observed.of(new)))
        return self._known[faces[0]] if len(faces) == 1 else Profiles.joined([self._known[face] for face in faces])

    def score_pairs(
        self, a: Profiles, b: Profiles, each: float, raised: Floats | float = 0, product: Product = each_with_each
    ) -> PairScores:
        """Score pairs against the threshold for `each` one's rate. `raised` is added to it in a crowded gallery."""
        pairs = self.thresholds.pairs(a.terms, b.terms, product)
        score, likeness = np.minimum(product(a.raw, b.raw), 1), np.minimum(product(a.scored, b.scored), 1)
        lengths = product(a.lengths[:, np.newaxis], b.lengths[:, np.newaxis])
        as_single = pairs.centre + (likeness - np.float32(raised) - pairs.centre / lengths) * lengths**_SPREAD_GROWTH
        threshold = score + (pairs.threshold(each) - as_single) * lengths**-_SPREAD_GROWTH
        usable = (a.usable[:, np.newaxis] if product is each_with_each else a.usable) & b.usable
        return PairScores(score, threshold, likeness, usable, usable & (score >= threshold), pairs, as_single)

    def decide(self, a: Profiles, b: Profiles, rate: float, comparisons: int = 1, raised: float = 0) -> Decisions:
        """Judge every pair. `rate` is shared among `comparisons`, each of which is one more chance of a false match."""
        each = rate_for_each(rate, comparisons)
        score, threshold, likeness, usable, match, pairs, as_single = self.score_pairs(a, b, each, raised)

        # No figure claims more than was observed, unless a lower rate was asked for.
        estimate, floor = pairs.rate(as_single), np.minimum(pairs.least_observed, each)
        terms = evidence_terms(a, b, pairs, as_single)
        odds = np.exp(np.minimum(sum(map(operator.mul, self._evidence.weights, terms)), 50))
        # However often one person's photos score this high, it is no more often than always.
        most = 1 / np.maximum(estimate, pairs.least_observed)
        ratios = np.where(usable, np.minimum(np.maximum(odds, self._evidence.least), most), 1)
        clear_a, clear_b = ((side.base_quality >= _TOO_POOR_TO_DIFFER) & ~side.shaken for side in (a, b))
        return Decisions(
            score=score,
            threshold=threshold,
            likeness=likeness,
            usable=usable,
            match=match,
            different=~match & (ratios <= AGAINST) & clear_a[:, np.newaxis] & clear_b,
            rate_at_score=np.where(usable, rate_for_any(np.maximum(estimate, floor), comparisons), 1),
            likelihood_ratio=ratios,
            extrapolated=each < pairs.least_observed,
            rate_is_bound=usable & (estimate < pairs.least_observed),
            ratio_is_bound=usable & ((odds < self._evidence.least) | (odds * pairs.least_observed > 1)),
        )


def best_of_each(found: PairScores | Decisions, owners: Integers | None = None) -> Integers:
    """The pair that stands for each owner's faces: the likest that passes, or else the likest usable one.

    `owners` rise, and have a number for each pair. By default, all the pairs are one person's.
    """
    owners = np.zeros(found.match.size, np.int64) if owners is None else owners
    order = np.lexsort((found.likeness.ravel(), found.usable.ravel(), found.match.ravel(), owners))
    return np.asarray(order[np.diff(owners, append=-1) != 0])
