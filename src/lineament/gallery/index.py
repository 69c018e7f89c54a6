"""The enrolled faces in memory, for exact search."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.gallery.database import Database
from lineament.gallery.face_rows import EMBEDDING_TYPE, integers, read_embeddings, read_observed
from lineament.matching.profiles import Observed
from lineament.results import Candidate

_SHELF = 512  # faces, roughly
_SCORES_AT_ONCE = 2**21
_BETWEEN_NAMES = "\x1f"  # no name has a control character


@dataclass(frozen=True, eq=False)
class Index:
    """Rows are faces, grouped by person."""

    face_ids: Integers
    embeddings: Floats
    observe: Callable[[slice], Observed]  # some rows; a search needs only its leader's
    person_ids: Integers  # rising
    starts: Integers  # each person's first row, then the number of rows
    names: dict[int, str]

    @classmethod
    def load(
        cls, database: Database, connection: sqlite3.Connection, dimensions: int, person_id: int | None = None
    ) -> Self:
        """Everyone's faces, or one person's."""
        which, parameters = ("IS NOT NULL", []) if person_id is None else ("= ?", [person_id])
        query = f"SELECT group_concat(id), group_concat(person_id) FROM faces WHERE person_id {which}"
        face_ids, owners = map(integers, connection.execute(query, parameters).fetchone())
        order = np.argsort(owners, kind="stable")
        face_ids, owners = face_ids[order], owners[order]

        embeddings, rows_by_id = np.empty((len(face_ids), dimensions), EMBEDDING_TYPE), np.argsort(face_ids)
        rising = face_ids[rows_by_id]
        for ids, some in read_embeddings(connection, dimensions, f"person_id {which}", parameters):
            embeddings[rows_by_id[np.searchsorted(rising, ids)]] = some

        def observe(rows: slice) -> Observed:
            with database.reading() as later:
                return read_observed(later, face_ids[rows], embeddings[rows])

        query = f"SELECT group_concat(id), group_concat(name, ?) FROM people WHERE id {which}"
        named, names = connection.execute(query, [_BETWEEN_NAMES, *parameters]).fetchone()
        names = dict(zip(integers(named).tolist(), names.split(_BETWEEN_NAMES), strict=True)) if named else {}
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        return cls(face_ids, embeddings, observe, owners[starts], np.append(starts, len(owners)), names)

    def rows_of(self, person_id: int) -> slice:
        position = np.searchsorted(self.person_ids, person_id)
        return slice(self.starts[position], self.starts[position + 1])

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
        return Candidate(person=self.names[person_id], person_id=person_id, score=score, face_id=face_id)


def leaders(scores: Floats, top: int) -> list[int]:
    """The positions of the `top` highest, best first."""
    chosen = np.sort(np.argpartition(-scores, min(top, len(scores)) - 1)[:top])
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())
