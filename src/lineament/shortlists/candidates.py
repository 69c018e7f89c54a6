"""Find the few people who are worth weighing for each unnamed face.

This alone sets every face against every person. So after a change, only the faces and people that it touched are.
"""

from collections.abc import Iterator

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.clustering.neighbours import highest
from lineament.clustering.stopping import stop_if_asked
from lineament.shortlists.facts import Facts

CANDIDATES, _SCORES_AT_ONCE = 8, 2**22
_NUDGE = 0.15  # a cosine, by which a listing or the dates move someone


class Candidates:
    """`people` has a row for each face. Someone with no confirmed face has zeros in `pooled`."""

    def __init__(self, faces: Floats, pooled: Floats, facts: Facts, earlier: "Candidates | None" = None) -> None:
        self.faces, self._pooled, self._facts = faces, pooled, facts
        width, stale, everyone = min(CANDIDATES, len(pooled)), facts.asked, np.arange(len(pooled))
        self.people: Integers = np.zeros((len(faces), width), np.int64)
        self.merits: Floats = np.zeros((len(faces), width), np.float32)
        if earlier and earlier.faces is faces and earlier.people.shape == self.people.shape:
            changed, touched = self._changes_from(earlier)
            kept = stale & ~touched & ~np.isin(earlier.people, changed).any(axis=1)
            self.people[kept], self.merits[kept], stale = earlier.people[kept], earlier.merits[kept], stale & ~kept
            for rows, people, merits in self._best(kept, changed[changed < len(pooled)]):
                people, merits = np.hstack([self.people[rows], people]), np.hstack([self.merits[rows], merits])
                best = np.arange(len(rows))[:, np.newaxis], np.argsort(-merits)[:, :width]
                self.people[rows], self.merits[rows] = people[best], merits[best]
        for rows, people, merits in self._best(stale, everyone):
            self.people[rows], self.merits[rows] = people, merits

    def _best(self, wanted: Flags, people: Integers) -> Iterator[tuple[Integers, Integers, Floats]]:
        """Yield some of the wanted rows at a time, with their best among these rising people and those merits."""
        pooled, facts, step = self._pooled[people], self._facts, _SCORES_AT_ONCE // max(len(people), 64) + 1
        faceless, every_row = ~pooled.any(axis=1), np.flatnonzero(wanted)
        is_asked = wanted[facts.listed[:, 0]] & np.isin(facts.listed[:, 1], people)
        listed, shares = facts.listed[is_asked], facts.shares[is_asked]
        for start in range(0, len(every_row) if len(people) else 0, step):
            stop_if_asked()
            merits = pooled @ self.faces[rows := every_row[start : start + step]].T
            part = slice(*np.searchsorted(listed[:, 0], [rows[0], rows[-1] + 1]))
            on_lists = np.searchsorted(people, listed[part, 1]), np.searchsorted(rows, listed[part, 0])
            lifted = merits[on_lists] + _NUDGE + shares[part]
            merits[faceless] = -1
            if facts.dates:
                merits -= np.float32(_NUDGE) * facts.dates.forbidden(rows, people[:, np.newaxis])
            merits[on_lists] = lifted
            best = highest(merits, CANDIDATES)
            yield rows, people[best], np.take_along_axis(merits.T, best, 1)

    def _changes_from(self, earlier: "Candidates") -> tuple[Integers, Flags]:
        """The people, and the faces, of which anything differs that a merit rests on."""
        (faces, people, listed), (old_faces, old_people, old_listed) = self.grounds(), earlier.grounds()
        if faces.shape != old_faces.shape:
            return np.arange(0), np.ones(len(faces), bool)
        both, touched = min(len(people), len(old_people)), (faces != old_faces).any(axis=1)
        touched[[row for row, _, _ in listed ^ old_listed]] = True
        changed = np.flatnonzero((people[:both] != old_people[:both]).any(axis=1))
        return np.append(changed, np.arange(both, max(len(people), len(old_people)))), touched

    def grounds(self) -> tuple[Floats, Floats, set[tuple[int, int, float]]]:
        facts, dates = self._facts, self._facts.dates
        faces = np.column_stack([facts.asked, *((dates.taken, dates.of_file) if dates else ())])
        people = np.column_stack([self._pooled, *((dates.alive, dates.copied) if dates else ())])
        return faces, people, {*zip(*facts.listed.T.tolist(), facts.shares.tolist(), strict=True)}
