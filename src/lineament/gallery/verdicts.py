"""Judge what a search of the gallery found. Only a face that could change a verdict is read and profiled."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lineament.arrays import Flags, Integers
from lineament.calibration.crowding import NEIGHBOURS, crowding
from lineament.calibration.decisions import Judge, best_of_each
from lineament.calibration.profiles import Profiles
from lineament.calibration.thresholds import rate_for_each, row_by_row
from lineament.results import Reason
from lineament.storage.index.ranking import Ranking

_WORTH_SAYING = 0.03
_PAIRS_AT_ONCE = 8192


class Leader(NamedTuple):
    """What there is to say of a probe's first candidate."""

    named: bool = False
    margin: float = 0.0  # over the threshold
    extrapolated: bool = False
    crowded: bool = False
    reasons: tuple[Reason, ...] = ()  # of their enrolled face


def judge_hits(
    probes: Profiles,
    ranking: Ranking,
    judge: Judge,
    top: int,
    fpir: float,
    profile: Callable[[Integers], Profiles] | None = None,
) -> tuple[Flags, list[Leader]]:
    """Whether each hit passes, of the `top`, and what there is to say of each probe's first.

    Every enrolled face counts as one more chance of a false match. Nobody passes behind a first candidate who fails.
    The ranking's rows are read and profiled, unless `profile` has them.
    """
    if not len(ranking.hits.probes):
        return np.zeros(0, bool), [Leader()] * len(probes)
    verdicts = _Verdicts(probes, ranking, judge, fpir, profile or (lambda rows: judge.profile(ranking.observed(rows))))
    verdicts.judge_leaders()
    verdicts.try_other_faces()
    verdicts.judge_followers(top)
    return verdicts.passing, verdicts.leaders


class _Verdicts:
    """The verdicts so far. A pair is a hit's place among the hits, and the row of one of that person's faces."""

    def __init__(
        self, probes: Profiles, ranking: Ranking, judge: Judge, fpir: float, profile: Callable[[Integers], Profiles]
    ) -> None:
        self._probes, self._ranking, self._judge, self._profile = probes, ranking, judge, profile
        self._hits, self._ranks, self._each = ranking.hits, ranking.hits.ranks(), rate_for_each(fpir, ranking.faces)
        self._raised = np.zeros(len(probes), np.float32)
        self._usable = np.zeros(len(probes), bool)  # of each probe and its leader's face
        self.passing = np.zeros(len(self._ranks), bool)
        self.leaders = [Leader()] * len(probes)

    def judge_leaders(self) -> None:
        """Judge each probe's likest face, against a threshold that is raised by the crowd behind it."""
        hits, ranking, ranks = self._hits, self._ranking, self._ranks
        near = ranks <= NEIGHBOURS
        nearest = np.full((len(self._probes), ranks[near].max() + 1), -1, np.float32)
        nearest[hits.probes[near], ranks[near]] = hits.scores[near].clip(max=1)
        first = np.flatnonzero(ranks == 0)
        for places, a, b in self._pairs(first, hits.rows[first]):
            starts, ends = ranking.spans(hits.rows[places])
            # A person's best face is more than one try, and less than as many as they have faces.
            among = np.sqrt(np.maximum((ranking.people - 1.0) * (ranking.faces - (ends - starts)), 1))
            usual = self._judge.thresholds.pairs(a.terms, b.terms, row_by_row)
            self._raised[hits.probes[places]] = crowding(nearest[hits.probes[places]], among, usual)
            self._settle(places, a, b)

    def try_other_faces(self) -> None:
        """A leader whose likest face fails may pass by another, or have one that is usable."""
        failed = np.flatnonzero((self._ranks == 0) & ~self.passing)
        owners, rows = self._ranking.same_people(self._hits.rows[failed])
        is_likest = rows == self._hits.rows[places := failed[owners]]
        wanted = ~is_likest
        must_pass = wanted & self._usable[self._hits.probes[places]]
        wanted[must_pass] = self._could_pass(places[must_pass], rows[must_pass])
        wanted |= is_likest & np.isin(places, places[wanted])
        for pairs in self._pairs(places[wanted], rows[wanted]):
            self._settle(*pairs)

    def judge_followers(self, top: int) -> None:
        hits, ranks = self._hits, self._ranks
        behind = np.flatnonzero((ranks > 0) & (ranks < top) & self.passing[np.arange(len(ranks)) - ranks])
        behind = behind[self._could_pass(behind, hits.rows[behind])]
        for places, a, b in self._pairs(behind, hits.rows[behind]):
            raised = self._raised[hits.probes[places]]
            self.passing[places] = self._judge.score_pairs(a, b, self._each, raised, row_by_row).match

    def _settle(self, places: Integers, a: Profiles, b: Profiles) -> None:
        """Give each of these leaders the verdict on the best of their pairs."""
        found = self._judge.score_pairs(a, b, self._each, self._raised[self._hits.probes[places]], row_by_row)
        places = places[best := best_of_each(found, places)]
        rows = self._hits.probes[places]
        self.passing[places], self._usable[rows] = found.match[best], found.usable[best]
        margins, extrapolated = (found.score - found.threshold)[best], self._each < found.pairs.least_observed[best]
        columns = rows, found.match[best], margins, extrapolated, self._raised[rows] >= _WORTH_SAYING
        for row, *facts, (_, reasons) in zip(*(one.tolist() for one in columns), b[best].appraised(), strict=True):
            self.leaders[row] = Leader._make([*facts, reasons])

    def _could_pass(self, places: Integers, rows: Integers) -> Flags:
        """Whether each pair reaches the least threshold that its embeddings allow. Few strangers do."""
        could = np.zeros(len(places), bool)
        for some in _blocks(places):
            probes = self._hits.probes[places[some]]
            theirs = self._judge.calibration.scored(self._ranking.embeddings(rows[some]))
            least = self._judge.thresholds.least(self._probes.terms[probes], theirs, self._each) + self._raised[probes]
            could[some] = row_by_row(self._probes.scored[probes], theirs) >= least
        return could

    def _pairs(self, places: Integers, rows: Integers) -> Iterator[tuple[Integers, Profiles, Profiles]]:
        """Yield blocks of pairs: their places, their probes and their faces."""
        if len(places):
            distinct, positions = np.unique(rows, return_inverse=True)
            theirs = self._profile(distinct)
            for some in _blocks(places):
                yield places[some], self._probes[self._hits.probes[places[some]]], theirs[positions[some]]


def _blocks(places: Integers) -> list[slice]:
    """Split rising places into runs that fit in memory, and keep equal ones together."""
    edges = [*np.unique(np.searchsorted(places, places[::_PAIRS_AT_ONCE])).tolist(), len(places)]
    return [slice(*pair) for pair in pairwise(edges)]
