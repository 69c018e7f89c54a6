"""Enrolled faces in memory, and exact search among them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.matching.profiles import Observed
from lineament.results import Candidate

_SCORES_AT_ONCE = 2**19  # so that they stay in the cache
_FIRST_PEOPLE = 40  # for each of the top: these set the first bar
_HITS_HELD = 100  # for each probe, before the bar is raised


@dataclass(frozen=True, eq=False)
class Index:
    """Rows are faces, grouped by person. It is never changed, so a search that holds one is not disturbed."""

    face_ids: Integers
    owners: Integers  # rising
    embeddings: Floats
    observe: Callable[[Integers, Floats], Observed]  # from ids and embeddings; a search needs only its leaders'
    names: dict[int, str]
    external_ids: dict[int, str] = field(default_factory=dict)
    outdated: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # people whose rows do not count

    @cached_property
    def starts(self) -> Integers:
        """Each person's first row, then the number of rows."""
        return np.append(np.flatnonzero(np.diff(self.owners, prepend=-1)), len(self.owners))

    @cached_property
    def person_ids(self) -> Integers:
        return self.owners[self.starts[:-1]]

    def rows_of(self, person_ids: Integers) -> Integers:
        firsts, ends = (np.searchsorted(self.owners, person_ids, side) for side in ("left", "right"))
        return np.asarray(np.repeat(ends - np.cumsum(ends - firsts), ends - firsts) + np.arange((ends - firsts).sum()))

    def without(self, outdated: Integers) -> Self:
        made = type(self)(
            self.face_ids, self.owners, self.embeddings, self.observe, self.names, self.external_ids, outdated
        )
        vars(made).update(starts=self.starts, person_ids=self.person_ids)
        return made

    def size(self) -> tuple[int, int]:
        """People and faces."""
        gone = self.owners[self.rows_of(self.outdated)]
        return len(self.person_ids) - len(np.unique(gone)), len(self.owners) - len(gone)

    def observed(self, rows: Integers | slice = slice(None)) -> Observed:
        return self.observe(self.face_ids[rows], self.embeddings[rows])

    def best_of_each(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.starts[:-1])

    def best_row(self, position: int, scores: Floats) -> int:
        start, end = self.starts[position : position + 2]
        return int(start + scores[start:end].argmax())

    def candidate(self, position: int, scores: Floats) -> Candidate:
        """The person at a `position` in `person_ids`, with the best of their faces' `scores`."""
        row = self.best_row(position, scores)
        return self.named(int(self.person_ids[position]), float(scores[row]), int(self.face_ids[row]))

    def named(self, person_id: int, score: float, face_id: int) -> Candidate:
        name, external_id = self.names[person_id], self.external_ids.get(person_id)
        return Candidate(
            person=name, person_id=person_id, score=min(score, 1.0), face_id=face_id, external_id=external_id
        )


class Hits(NamedTuple):
    """Faces that probes have found. Once `trimmed`, each is a person's best, by probe and then best first."""

    probes: Integers
    people: Integers
    face_ids: Integers
    scores: Floats

    def at(self, which: Integers | Flags) -> "Hits":
        return Hits(self.probes[which], self.people[which], self.face_ids[which], self.scores[which])

    def ranks(self) -> Integers:
        return np.arange(len(self.probes)) - np.searchsorted(self.probes, self.probes)

    def trimmed(self, top: int) -> "Hits":
        """Of people with one score, the earlier enrolled comes first."""
        pairs = self.probes * (self.people.max(initial=0) + 1) + self.people
        order = np.argsort(pairs, kind="stable")
        starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        if not len(starts):
            return self
        scores = self.scores[order]
        is_best = scores == np.repeat(np.maximum.reduceat(scores, starts), np.diff(starts, append=len(order)))
        bests = np.flatnonzero(is_best)
        kept = self.at(order[bests[np.searchsorted(bests, starts)]])
        kept = kept.at(np.argsort(kept.probes * 4.0 - kept.scores, kind="stable"))
        return kept.at(kept.ranks() < top)

    def leaders(self) -> list[int]:
        return list(np.unique(self.people[self.ranks() == 0]).tolist())


@dataclass(frozen=True, eq=False)
class Ranking:
    """What a search found, and among how many."""

    hits: Hits
    naming: Sequence[Index]  # that know the names of those found; the last that does is right
    holding: Sequence[Index]  # that hold all the faces of each probe's first person
    people: int
    faces: int

    def candidates(self, probes: int, top: int) -> list[tuple[Candidate, ...]]:
        found: list[list[Candidate]] = [[] for _ in range(probes)]
        for probe, person, face, score in zip(
            *(part.tolist() for part in self.hits.at(self.hits.ranks() < top)), strict=True
        ):
            index = self.naming[-1] if person in self.naming[-1].names else self.naming[0]
            found[probe].append(index.named(person, score, face))
        return list(map(tuple, found))

    def of_leaders(self) -> tuple[Integers, Observed]:
        """The owner of each of their faces, rising, and those faces."""
        wanted = np.array(self.hits.leaders(), np.int64)
        parts = [(index, index.rows_of(np.setdiff1d(wanted, index.outdated))) for index in self.holding]
        owners, ids, embeddings = (
            np.concatenate([getattr(index, name)[rows] for index, rows in parts])
            for name in ("owners", "face_ids", "embeddings")
        )
        order = np.argsort(owners, kind="stable")
        return owners[order], self.holding[0].observe(ids[order], embeddings[order])


def rank_people(layers: Sequence[Index], probes: Floats, top: int) -> Hits:
    """For each probe, the `top` people most like it, each scored by their best face, in one pass.

    A face is kept only if it beats the last of the best people so far, which few do.
    """
    nothing = np.zeros(0, np.int64)
    found, bars = [Hits(nothing, nothing, nothing, np.zeros(0, np.float32))], np.full(len(probes), -np.inf, np.float32)
    for index in layers if len(probes) else ():
        outdated, held = index.rows_of(index.outdated), 0
        for start, scores in _scored(index, probes, top):
            scores[outdated[slice(*np.searchsorted(outdated, [start, start + len(scores)]))] - start] = -np.inf
            if not start and len(edges := index.starts[: np.searchsorted(index.starts, len(scores))]) > top:
                bests = np.maximum.reduceat(scores, edges)
                bars = np.maximum(bars, np.nextafter(np.partition(bests, -top, axis=0)[-top], -np.inf))
            rows, columns = np.divmod(places := np.flatnonzero(scores > bars), len(probes))
            found.append(
                Hits(columns, index.owners[start + rows], index.face_ids[start + rows], scores.ravel()[places])
            )
            if (held := held + len(places)) > (_HITS_HELD + 2 * top) * len(probes):
                found, held = [hits := _joined(found).trimmed(top)], 0
                last = hits.at(hits.ranks() == top - 1)
                bars[last.probes] = last.scores
    return _joined(found).trimmed(top)


def _scored(index: Index, probes: Floats, top: int) -> Iterator[tuple[int, Floats]]:
    """Blocks of face x probe."""
    start, step, across = 0, max(_SCORES_AT_ONCE // len(probes), 256), np.ascontiguousarray(probes.T, np.float32)
    end = min(int(index.starts[min(_FIRST_PEOPLE * top, len(index.starts) - 1)]), 8 * step)
    while start < len(index.face_ids):
        yield start, index.embeddings[start:end] @ across
        start, end = end, end + min(step, 4 * end)


def _joined(parts: list[Hits]) -> Hits:
    return Hits(*map(np.concatenate, zip(*parts, strict=True)))


def leaders(scores: Floats, top: int) -> list[int]:
    """The positions of the `top` highest, best first."""
    chosen = np.sort(np.argpartition(-scores, min(top, len(scores)) - 1)[:top])
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())
