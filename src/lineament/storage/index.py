"""The enrolled faces in memory, for exact search."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.matching.profiles import Observed
from lineament.results import Candidate

_SHELF = 512  # faces, roughly
_SCORES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Index:
    """Rows are faces, grouped by person."""

    face_ids: Integers
    embeddings: Floats
    observe: Callable[[Any], Observed]  # a slice or an array of rows; a search needs only its leaders'
    person_ids: Integers  # rising
    starts: Integers  # each person's first row, then the number of rows
    names: dict[int, str]
    external_ids: dict[int, str] = field(default_factory=dict)

    def rows_of(self, person_id: int) -> slice:
        position = np.searchsorted(self.person_ids, person_id)
        return slice(self.starts[position], self.starts[position + 1])

    def with_observed(self, person_ids: set[int]) -> Self:
        """A copy that has read these people's measures in one go, and can observe nobody else."""
        parts = [self.rows_of(person_id) for person_id in person_ids]
        if not parts:
            return self
        observed = self.observe(np.concatenate([np.arange(rows.start, rows.stop) for rows in parts]))
        places = pairwise(np.cumsum([0, *(rows.stop - rows.start for rows in parts)]))
        known = {rows.start: observed[start:end] for rows, (start, end) in zip(parts, places, strict=True)}
        return replace(self, observe=lambda rows: known[rows.start])

    def candidates(self, probes: Floats, top: int) -> list[tuple[Candidate, ...]]:
        """For each probe, the `top` people most like it, each scored by their best face.

        Nobody is on two shelves, so the best `top` people are on the `top` shelves with the highest peaks.
        """
        if not len(self.face_ids) or not len(probes):
            return [()] * len(probes)
        shelves, scores, found = self._shelves, np.empty(len(self.face_ids), np.float32), []
        for probe, peaks in zip(probes, self._peaks(probes, top), strict=True):
            people, bests = [], []
            for shelf in sorted(leaders(peaks, top)):
                starts = self.starts[shelves[shelf] : shelves[shelf + 1] + 1]
                rows = slice(starts[0], starts[-1])
                scores[rows] = self.embeddings[rows] @ probe
                people.append(np.arange(shelves[shelf], shelves[shelf + 1]))
                bests.append(np.maximum.reduceat(scores[rows], starts[:-1] - starts[0]))
            chosen = np.concatenate(people)[leaders(np.concatenate(bests), top)]
            found.append(tuple(self.candidate(person, scores) for person in chosen))
        return found

    @cached_property
    def _shelves(self) -> Integers:
        """Each shelf's first person, then the number of people."""
        firsts = np.searchsorted(self.starts, np.arange(0, len(self.face_ids), _SHELF))
        return np.unique(np.append(firsts, len(self.person_ids)))

    def _peaks(self, probes: Floats, top: int) -> Floats:
        """Each probe's best score on each shelf, in one pass over the gallery."""
        edges = self.starts[self._shelves]
        peaks = np.zeros((len(probes), len(edges) - 1), np.float32)
        step = max(1, _SCORES_AT_ONCE // (_SHELF * len(probes)))
        for first in range(0, peaks.shape[1], step) if peaks.shape[1] > top else ():
            some = edges[first : first + step + 1]
            scores = probes @ self.embeddings[some[0] : some[-1]].T
            peaks[:, first : first + step] = np.maximum.reduceat(scores, some[:-1] - some[0], axis=1)
        return peaks

    def best_of_each(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.starts[:-1])

    def best_row(self, position: int, scores: Floats) -> int:
        start, end = self.starts[position : position + 2]
        return int(start + scores[start:end].argmax())

    def candidate(self, position: int, scores: Floats) -> Candidate:
        """The person at a `position` in `person_ids`, with the best of their faces' `scores`."""
        person_id, row = int(self.person_ids[position]), self.best_row(position, scores)
        score, face_id = min(float(scores[row]), 1.0), int(self.face_ids[row])
        return Candidate(
            person=self.names[person_id],
            person_id=person_id,
            score=score,
            face_id=face_id,
            external_id=self.external_ids.get(person_id),
        )


def leaders(scores: Floats, top: int) -> list[int]:
    """The positions of the `top` highest, best first."""
    chosen = np.sort(np.argpartition(-scores, min(top, len(scores)) - 1)[:top])
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())
