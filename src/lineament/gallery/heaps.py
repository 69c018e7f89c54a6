"""Sort the unnamed faces into heaps that one answer can settle, the largest first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.gallery.said import Taught
from lineament.gallery.shortlisting import Shortlists
from lineament.shortlists.gathering import follow_hints, gather, summed
from lineament.shortlists.ranking import LIKELY, SURE
from lineament.shortlists.searching import NONE, rows_of
from lineament.storage.queries.questions import Unsettled

MOST_FACES = 40  # in one question, so that each can be looked at
_POOR, _GOOD = 0.4, 0.6  # qualities. To join a person, a poor face must be likely theirs, and a good one sure
_OF_A_PERSON = 2**40  # added to their id in a key. Any other heap's key is minus the id of its first face


@dataclass(frozen=True)
class Heap:
    key: int
    person_id: int | None
    face_ids: list[int]  # the surest first
    doubtful: set[int]


class Heaps:
    """Every heap, as things stood when it was made. One of more than `MOST_FACES` comes in parts."""

    def __init__(self, ids: Integers, labels: Integers, people: Integers, merits: Floats, doubtful: Flags) -> None:
        """Each face has its heap's label and person, or 0, and a merit that orders it there."""
        _, firsts, labels, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
        # In a tie a person comes first, since yes is quicker than typing.
        order = np.lexsort((-merits, doubtful, firsts[labels], people == 0, -sizes[labels]))
        self._ids, self._people, self._doubtful = ids[order], people[order], doubtful[order]
        self._edges = np.flatnonzero(np.diff(labels[order], prepend=-1, append=-1))
        self._keys = np.where(people, _OF_A_PERSON + people, -ids[firsts[labels]])[order]

    def but(self, skipped: set[int]) -> Iterator[Heap]:
        """Yield the heaps whose keys are not skipped, nor name one of their faces."""
        for start, end in zip(self._edges[:-1], self._edges[1:], strict=True):
            key, person_id = int(self._keys[start]), int(self._people[start]) or None
            if key in skipped or (not person_id and not skipped.isdisjoint((-self._ids[start:end]).tolist())):
                continue
            for first in range(start, end, MOST_FACES):
                ids = self._ids[part := slice(first, min(first + MOST_FACES, end))]
                yield Heap(key, person_id, ids.tolist(), {*ids[self._doubtful[part]].tolist()})


def stored_heaps(faces: Unsettled) -> Heaps:
    """The groups as they were last made, and the faces alone."""
    return Heaps(faces.ids, _seeds(faces), faces.suggested, np.zeros(len(faces.ids)), np.zeros(len(faces.ids), bool))


def live_heaps(faces: Unsettled, taught: Taught, shortlists: Shortlists | None) -> Heaps:
    """For each person, the faces that are now likely theirs; and the rest, gathered by likeness."""
    faces = faces.only(rows_of(taught.ids, faces.ids) != NONE)
    rows, (firsts, chances) = rows_of(taught.ids, faces.ids), _firsts(faces.ids, shortlists)
    needed = np.interp(taught.spread.faces.quality[rows], (_POOR, _GOOD), (LIKELY, SURE))
    joins = ((chances >= needed) | ((chances > 0) & (faces.hinted_people == firsts))) & ~faces.is_pinned
    people = np.where(joins, firsts, faces.suggested)
    labels, rest = -people, people == 0
    merits = np.where(faces.is_pinned, 1, chances * (firsts == people))
    doubtful = ~rest & (merits < LIKELY)
    if rest.any():
        labels[rest], merits[rest] = _gathered(faces.only(rest), rows[rest], taught)
    return Heaps(faces.ids, labels, people, merits, doubtful)


def _gathered(faces: Unsettled, rows: Integers, taught: Taught) -> tuple[Integers, Floats]:
    """Each face's heap, and how like it the face is. A group that a correction holds stays as it is."""
    embeddings, is_held = taught.spread.embeddings[rows], np.isin(faces.hints, faces.groups[faces.is_pinned])
    seeds = follow_hints(embeddings, _seeds(faces), np.where(faces.is_pinned | is_held, 0, faces.hints))
    labels = gather(taught.spread, rows, seeds, taught.scenes, faces.is_pinned)
    return labels, np.vecdot(embeddings, summed(embeddings, labels)[labels])


def _seeds(faces: Unsettled) -> Integers:
    """A number for each stored group, and for each face that is alone. None is 0."""
    return np.where(faces.groups, faces.groups, -faces.ids)


def _firsts(ids: Integers, shortlists: Shortlists | None) -> tuple[Integers, Floats]:
    """Each face's likeliest person, and their probability; or zeros."""
    if not shortlists:
        return np.zeros_like(ids), np.zeros(len(ids))
    ranking, places = shortlists.ranking, shortlists.places(ids)
    return shortlists.person_ids[ranking.people[places, 0]], ranking.probabilities[places, 0] * (places != NONE)
