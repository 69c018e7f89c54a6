"""Search indexes for the people most like each probe, and reach the faces that were found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from typing import Any, NamedTuple

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.profiles import Observed
from lineament.calibration.scorer import Scorer
from lineament.results import Candidate
from lineament.storage.index.exact import Index, spanned

_SCORES_AT_ONCE = 2**19  # so that they stay in the cache
_FIRST_PEOPLE = 40  # for each of the top: these set the first cutoff
_HITS_HELD = 100  # for each probe, before the cutoff is raised


class Hits(NamedTuple):
    """Faces that probes have found. Once `trimmed`, each is a person's best, by probe and then best first."""

    probes: Integers
    people: Integers
    rows: Integers  # of the searched indexes, as if those were one
    scores: Floats  # likenesses

    def at(self, which: Integers | Flags) -> "Hits":
        return Hits(self.probes[which], self.people[which], self.rows[which], self.scores[which])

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
    holding: Sequence[Index]  # those that were searched
    people: int
    faces: int

    def candidates(self, probes: Floats, top: int, passing: Flags | None = None) -> list[tuple[Candidate, ...]]:
        """List each probe's candidates. Each has the cosine of their best face, which need not be the likest.

        Given which hits are `passing`, each also says so, with its likeness.
        """
        hits, found = self.hits.at(listed := self.hits.ranks() < top), list[list[Candidate]]([] for _ in probes)
        likenesses = hits.scores.clip(max=1).tolist()
        verdicts = repeat(()) if passing is None else zip(passing[listed].tolist(), likenesses, strict=True)
        layers, (starts, ends) = [*_end_to_end(self.holding)], self.spans(hits.rows)
        columns = hits.probes, hits.people, np.searchsorted([before for before, _ in layers], starts, "right") - 1
        rows = zip(*(column.tolist() for column in (*columns, starts, ends)), verdicts, strict=False)
        for probe, person, layer, start, end, verdict in rows:
            before, index = layers[layer]
            scores = index.embeddings[start - before : end - before] @ probes[probe]
            face_id = index.face_ids.item(start - before + (best := int(scores.argmax())))
            found[probe].append(index.named(person, scores.item(best), face_id, *verdict))
        return list(map(tuple, found))

    def embeddings(self, rows: Integers) -> Floats:
        return np.asarray(self._gathered(rows, lambda index, own, _: index.embeddings[own]))

    def observed(self, rows: Integers) -> Observed:
        face_ids = self._gathered(rows, lambda index, own, _: index.face_ids[own])
        return self.holding[0].observe(face_ids, self.embeddings(rows))

    def spans(self, rows: Integers) -> tuple[Integers, Integers]:
        """The first row of the person in each of `rows`, and the row after their last."""

        def of_own(index: Index, own: Integers, before: int) -> Integers:
            return before + index.starts[np.add.outer(np.searchsorted(index.starts, own, "right"), (-1, 0))]

        starts, ends = self._gathered(rows, of_own).T
        return starts, ends

    def same_people(self, rows: Integers) -> tuple[Integers, Integers]:
        """All the faces of the people in `rows`, as pairs of a position in `rows` and a row."""
        starts, ends = self.spans(rows)
        return np.repeat(np.arange(len(rows)), ends - starts), spanned(starts, ends)

    def _gathered(self, rows: Integers, take: Callable[[Index, Integers, int], Any]) -> Any:
        """What `take` gives for each row, from its index, its row there and the number of rows before that index."""
        parts, places = [], []
        for before, index in _end_to_end(self.holding):
            places.append(np.flatnonzero((rows >= before) & (rows < before + len(index.owners))))
            parts.append(take(index, rows[places[-1]] - before, before))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)[np.argsort(np.concatenate(places))]


def rank_people(layers: Sequence[Index], probes: Floats, top: int, scorer: Scorer | None = None) -> Hits:
    """Find the `top` people most like each probe, each scored by their best face, in one pass.

    A face is kept only if it beats the last of the best people so far, which few do.
    """
    nothing = np.zeros(0, np.int64)
    found, cutoffs = (
        [Hits(nothing, nothing, nothing, np.zeros(0, np.float32))],
        np.full(len(probes), -np.inf, np.float32),
    )
    for before, index in _end_to_end(layers if len(probes) else ()):
        outdated, held = index.rows_of(index.outdated), 0
        for start, scores in _scored(index, probes, top, scorer):
            scores[outdated[slice(*np.searchsorted(outdated, [start, start + len(scores)]))] - start] = -np.inf
            if not start and len(edges := index.starts[: np.searchsorted(index.starts, len(scores))]) > top:
                bests = np.maximum.reduceat(scores, edges)
                cutoffs = np.maximum(cutoffs, np.nextafter(np.partition(bests, -top, axis=0)[-top], -np.inf))
            rows, columns = np.divmod(places := np.flatnonzero(scores > cutoffs), len(probes))
            found.append(Hits(columns, index.owners[start + rows], before + start + rows, scores.ravel()[places]))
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


def _end_to_end(layers: Sequence[Index]) -> Iterator[tuple[int, Index]]:
    """Each index, with the number of rows in those before it."""
    return zip(accumulate((len(index.owners) for index in layers), initial=0), layers, strict=False)


def _joined(parts: list[Hits]) -> Hits:
    return Hits(*map(np.concatenate, zip(*parts, strict=True)))
