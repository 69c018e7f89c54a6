"""Enrolled faces in memory, and their exact scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.profiles import Observed
from lineament.calibration.scorer import Scorer
from lineament.results import Candidate


@dataclass(frozen=True, eq=False)
class Index:
    """A gallery's named faces, a row each, by person. It never changes, so a search that holds one is undisturbed."""

    face_ids: Integers
    owners: Integers  # rising
    embeddings: Floats
    observe: Callable[[Integers, Floats], Observed]  # from ids and embeddings; a search needs only its leaders'
    names: dict[int, str]
    external_ids: dict[int, str] = field(default_factory=dict)
    outdated: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # people whose rows do not count
    scales: dict[int, tuple[Scorer, Floats]] = field(default_factory=dict)  # by the id of a scorer

    @cached_property
    def starts(self) -> Integers:
        """Each person's first row, then the number of rows."""
        return np.append(np.flatnonzero(np.diff(self.owners, prepend=-1)), len(self.owners))

    @cached_property
    def person_ids(self) -> Integers:
        return self.owners[self.starts[:-1]]

    def rows_of(self, person_ids: Integers) -> Integers:
        firsts, ends = (np.searchsorted(self.owners, person_ids, side) for side in ("left", "right"))
        return spanned(firsts, ends)

    def without(self, outdated: Integers) -> Self:
        made = replace(self, outdated=outdated)
        vars(made).update(starts=self.starts, person_ids=self.person_ids)
        return made

    def size(self) -> tuple[int, int]:
        """The numbers of people and of faces."""
        gone = self.owners[self.rows_of(self.outdated)]
        return len(self.person_ids) - len(np.unique(gone)), len(self.owners) - len(gone)

    def observed(self, rows: Integers | slice = slice(None)) -> Observed:
        return self.observe(self.face_ids[rows], self.embeddings[rows])

    def likeness(self, scorer: Scorer | None, probes: Floats) -> Callable[[slice], Floats]:
        """What gives the table of some rows by the probes."""
        if not scorer:
            return lambda rows: self.embeddings[rows] @ np.ascontiguousarray(probes.T, np.float32)
        if id(scorer) not in self.scales:
            self.scales[id(scorer)] = scorer, scorer.scales(self.embeddings)[:, np.newaxis]
        (queries, offsets), scales = scorer.queries(probes), self.scales[id(scorer)][1]
        across = np.ascontiguousarray(queries.T)

        if len(probes) > len(across):  # then it is less work to scale the embeddings than their scores
            wider = np.vstack([across, -offsets])
            return lambda rows: _scaled(self.embeddings[rows], scales[rows]) @ wider

        def table(rows: slice) -> Floats:
            scores = self.embeddings[rows] @ across
            scores -= offsets
            scores *= scales[rows]
            return scores

        return table

    def best_of_each(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.starts[:-1])

    def best_row(self, position: int, scores: Floats) -> int:
        start, end = self.starts[position : position + 2]
        return int(start + scores[start:end].argmax())

    def candidate(self, position: int, scores: Floats) -> Candidate:
        """The person at a `position` in `person_ids`, with the best of their faces' `scores`."""
        row = self.best_row(position, scores)
        return self.named(int(self.person_ids[position]), float(scores[row]), int(self.face_ids[row]))

    def named(
        self, person_id: int, score: float, face_id: int, match: bool | None = None, combined: float | None = None
    ) -> Candidate:
        name, external_id = self.names[person_id], self.external_ids.get(person_id)
        return Candidate(
            person=name,
            person_id=person_id,
            score=min(score, 1.0),
            face_id=face_id,
            match=match,
            combined=combined,
            external_id=external_id,
        )


def _scaled(embeddings: Floats, scales: Floats) -> Floats:
    """Each embedding and a one, times its scale."""
    scaled = np.empty((len(embeddings), embeddings.shape[1] + 1), np.float32)
    np.multiply(embeddings, scales, out=scaled[:, :-1])
    scaled[:, -1:] = scales
    return scaled


def spanned(starts: Integers, ends: Integers) -> Integers:
    return np.asarray(np.repeat(ends - np.cumsum(ends - starts), ends - starts) + np.arange((ends - starts).sum()))


def leaders(scores: Floats, top: int) -> list[int]:
    """The positions of the `top` highest, best first."""
    chosen = np.sort(np.argpartition(-scores, min(top, len(scores)) - 1)[:top])
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())
