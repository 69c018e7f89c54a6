"""Enrolled faces in memory, and exact search among them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.profiles import Observed
from lineament.calibration.scorer import Scorer
from lineament.results import Candidate

_SCORES_AT_ONCE = 2**19  # so that they stay in the cache
_FIRST_PEOPLE = 40  # for each of the top: these set the first cutoff
_HITS_HELD = 100  # for each probe, before the cutoff is raised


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
        return np.asarray(np.repeat(ends - np.cumsum(ends - firsts), ends - firsts) + np.arange((ends - firsts).sum()))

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
    scores: Floats  # likenesses

    def at(self, which: Integers | Flags) -> "Hits":
        return Hits(self.probes[which], self.people[which], self.face_ids[which], self.scores[which])

    def ranks(self) -> Integers:
        return np.arange(len(self.probes)) - np.searchsorted(self.probes, self.probes)

    def trimmed(self, top: int) -> "Hits":
        """Keep each probe's `top` people, by their best face. In a tie, the earlier enrolled comes first."""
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


@dataclass(frozen=True, eq=False)
class Ranking:
    """What a search found, and among how many."""

    hits: Hits
    holding: Sequence[Index]  # between them, all the faces of those who may be listed
    people: int
    faces: int

    def candidates(self, probes: Floats, top: int) -> list[tuple[Candidate, ...]]:
        """List each probe's candidates. Each has the cosine of their best face, which need not be the likest."""
        hits, found = self.hits.at(self.hits.ranks() < top), list[list[Candidate]]([] for _ in probes)
        for probe, person, (index, rows) in zip(
            hits.probes.tolist(), hits.people.tolist(), self._places(hits.people), strict=True
        ):
            best = int((scores := index.embeddings[rows] @ probes[probe]).argmax())
            found[probe].append(index.named(person, float(scores[best]), int(index.face_ids[rows.start + best])))
        return list(map(tuple, found))

    def faces_of(self, hits: Hits, *, whole: bool) -> tuple[Integers, Integers, Observed]:
        """Gather each hit's face, or if `whole` all its person's: as pairs of a hit and a row, and then the rows."""
        ids, embeddings, seen, rows_of_hits = [], [], dict[tuple[int, int], range](), []
        places = zip(
            hits.people.tolist(), (hits.face_ids * (not whole)).tolist(), self._places(hits.people), strict=True
        )
        for person, face_id, (index, rows) in places:
            if (person, face_id) not in seen:
                if face_id:
                    rows = slice(at := rows.start + int(index.face_ids[rows].searchsorted(face_id)), at + 1)
                first = next(reversed(seen.values()), range(0)).stop
                seen[person, face_id] = range(first, first + rows.stop - rows.start)
                ids.append(index.face_ids[rows])
                embeddings.append(index.embeddings[rows])
            rows_of_hits.append(seen[person, face_id])
        owners = np.repeat(np.arange(len(rows_of_hits)), list(map(len, rows_of_hits)))
        observed = self.holding[0].observe(np.concatenate(ids), np.concatenate(embeddings))
        return owners, np.concatenate([np.arange(each.start, each.stop) for each in rows_of_hits]), observed

    def _places(self, people: Integers) -> list[tuple[Index, slice]]:
        """Each person's index and rows. Where several indexes have their faces, the last is right."""
        places: dict[int, tuple[Index, slice]] = {}
        for index in self.holding:
            starts, ends = (np.searchsorted(index.owners, people, side).tolist() for side in ("left", "right"))
            places |= {
                one: (index, slice(*rows))
                for one, *rows in zip(people.tolist(), starts, ends, strict=True)
                if rows[0] < rows[1]
            }
        return [places[person] for person in people.tolist()]


def rank_people(layers: Sequence[Index], probes: Floats, top: int, scorer: Scorer | None = None) -> Hits:
    """Find the `top` people most like each probe, each scored by their best face, in one pass.

    A face is kept only if it beats the last of the best people so far, which few do.
    """
    nothing = np.zeros(0, np.int64)
    found, cutoffs = (
        [Hits(nothing, nothing, nothing, np.zeros(0, np.float32))],
        np.full(len(probes), -np.inf, np.float32),
    )
    for index in layers if len(probes) else ():
        outdated, held = index.rows_of(index.outdated), 0
        for start, scores in _scored(index, probes, top, scorer):
            scores[outdated[slice(*np.searchsorted(outdated, [start, start + len(scores)]))] - start] = -np.inf
            if not start and len(edges := index.starts[: np.searchsorted(index.starts, len(scores))]) > top:
                bests = np.maximum.reduceat(scores, edges)
                cutoffs = np.maximum(cutoffs, np.nextafter(np.partition(bests, -top, axis=0)[-top], -np.inf))
            rows, columns = np.divmod(places := np.flatnonzero(scores > cutoffs), len(probes))
            found.append(
                Hits(columns, index.owners[start + rows], index.face_ids[start + rows], scores.ravel()[places])
            )
            if (held := held + len(places)) > (_HITS_HELD + 2 * top) * len(probes):
                found, held = [hits := _joined(found).trimmed(top)], 0
                last = hits.at(hits.ranks() == top - 1)
                cutoffs[last.probes] = last.scores
    return _joined(found).trimmed(top)


def _scored(index: Index, probes: Floats, top: int, scorer: Scorer | None) -> Iterator[tuple[int, Floats]]:
    """Yield the scores in blocks of face x probe."""
    start, step, table = 0, max(_SCORES_AT_ONCE // len(probes), 256), index.likeness(scorer, probes)
    end = min(int(index.starts[min(_FIRST_PEOPLE * top, len(index.starts) - 1)]), 8 * step)
    while start < len(index.face_ids):
        yield start, table(slice(start, end))
        start, end = end, end + min(step, 4 * end)


def _joined(parts: list[Hits]) -> Hits:
    return Hits(*map(np.concatenate, zip(*parts, strict=True)))


def leaders(scores: Floats, top: int) -> list[int]:
    """The positions of the `top` highest, best first."""
    chosen = np.sort(np.argpartition(-scores, min(top, len(scores)) - 1)[:top])
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())
