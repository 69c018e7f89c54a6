"""Turn scores into verdicts that keep to an error rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from lineament.arrays import Flags, Floats
from lineament.matching.evidence import AGAINST, evidence_terms
from lineament.matching.profiles import Observed, Profiler, Profiles
from lineament.matching.thresholds import Pairs, rate_for_any, rate_for_each, row_by_row
from lineament.models.calibration import Calibration, borrowed_evidence
from lineament.results import Face

_TOO_POOR_TO_DIFFER = 0.4  # a clarity
# A template is the mean of its faces made longer. That lengthens the spread of strangers' scores too, but by less.
_SPREAD_GROWTH = 0.5


@dataclass(frozen=True, eq=False)
class Decisions:
    """A table for each, with a row for each face of one side and a column for each of the other."""

    score: Floats
    threshold: Floats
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
        self.thresholds, self._evidence = self.profile.thresholds, calibration.evidence or borrowed_evidence()
        self._known: WeakKeyDictionary[Face, Profiles] = WeakKeyDictionary()

    def remember(self, faces: Sequence[Face], profiles: Profiles) -> None:
        """So that comparing them need not work their profiles out again."""
        self._known.update({face: profiles[row : row + 1] for row, face in enumerate(faces)})

    def profiles_of(self, faces: Sequence[Face]) -> Profiles:
        if new := [face for face in faces if face not in self._known]:
            self.remember(new, self.profile(Observed.of(new)))
        return self._known[faces[0]] if len(faces) == 1 else Profiles.joined([self._known[face] for face in faces])

    def pairs(self, a: Profiles, b: Profiles) -> Pairs:
        return self.thresholds.pairs(a.terms, b.terms)

    def decide(self, a: Profiles, b: Profiles, rate: float, comparisons: int = 1, raised: float = 0) -> Decisions:
        """`rate` is shared among `comparisons`, each of which is one more chance of a false match.

        `raised` is how much higher these strangers score than the calibration's.
        """
        pairs, each, lengths = self.pairs(a, b), rate_for_each(rate, comparisons), a.lengths[:, np.newaxis] * b.lengths
        scores, centre, growth = np.minimum(a.scored @ b.scored.T, 1), pairs.centre / lengths, lengths**-_SPREAD_GROWTH
        thresholds = _threshold(pairs, each, lengths) + np.float32(raised)
        as_single = pairs.centre + (scores - np.float32(raised) - centre) / growth
        usable = a.usable[:, np.newaxis] & b.usable
        match = usable & (scores >= thresholds)

        # No figure claims more than was observed, unless a lower rate was asked for.
        estimate, floor = pairs.rate(as_single), np.minimum(pairs.least_observed, each)
        terms = evidence_terms(a, b, pairs, as_single)
        odds = np.exp(np.minimum(np.tensordot(self._evidence.weights, terms, 1), 50))
        # However often one person's photos score this high, it is no more often than always.
        most = 1 / np.maximum(estimate, pairs.least_observed if self.calibration.measured else each)
        ratios = np.where(usable, np.minimum(np.maximum(odds, self._evidence.least), most), 1)
        clear_a, clear_b = ((side.clarity >= _TOO_POOR_TO_DIFFER) & ~side.shaken for side in (a, b))
        return Decisions(
            score=scores,
            threshold=thresholds,
            usable=usable,
            match=match,
            different=~match & (ratios <= AGAINST) & clear_a[:, np.newaxis] & clear_b,
            rate_at_score=np.where(usable, rate_for_any(np.maximum(estimate, floor), comparisons), 1),
            likelihood_ratio=ratios,
            extrapolated=each < pairs.least_observed,
            rate_is_bound=usable & (estimate < pairs.least_observed),
            ratio_is_bound=usable & ((odds < self._evidence.least) | (odds * pairs.least_observed > 1)),
        )

    def weigh_rows(
        self, a: Profiles, b: Profiles, rate: float, comparisons: int, raised: Floats
    ) -> tuple[Floats, Floats, Flags, Flags]:
        """The score, threshold, usable and extrapolated of `decide`, for each row with the same row of the other."""
        pairs, each = self.thresholds.pairs(a.terms, b.terms, row_by_row), rate_for_each(rate, comparisons)
        thresholds = _threshold(pairs, each, a.lengths * b.lengths) + raised.astype(np.float32)
        return (
            np.minimum(row_by_row(a.scored, b.scored), 1),
            thresholds,
            a.usable & b.usable,
            each < pairs.least_observed,
        )


def _threshold(pairs: Pairs, rate: float, lengths: Floats) -> Floats:
    return np.asarray(pairs.centre / lengths + (pairs.threshold(rate) - pairs.centre) * lengths**-_SPREAD_GROWTH)


def best_column(decisions: Decisions) -> int:
    """In the first row: the best that passes, or else the best."""
    return int(np.lexsort((decisions.score[0], decisions.usable[0], decisions.match[0]))[-1])
