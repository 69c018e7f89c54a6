"""What the other faces of a picture say of one: nobody is in it twice, and some people go together."""

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.shortlists.searching import among_keys

_MOST_COMPANIONS = 6
_USUAL, _DOUBT = 2, 20  # how many times likelier someone is beside a companion, and the faces that this counts as


class Company:
    """The people who are confirmed beside each face. A face is in each scene that `scenes` pairs its row with."""

    def __init__(self, scenes: Integers, owners: Integers, people: int, related: Integers) -> None:
        self._people, self._faces = people, len(owners)
        self._rows, self._scenes = scenes[np.bincount(scenes[:, 1])[scenes[:, 1]] > 1].T
        named = owners[self._rows] >= 0
        self._present = np.unique(self._scenes[named] * people + owners[self._rows[named]])
        where, who = np.divmod(self._present, people)
        ranks = np.arange(len(where)) - np.searchsorted(where, where)
        casts = np.full((int(scenes[:, 1].max()) + 1, min(int(ranks.max(initial=-1)) + 1, _MOST_COMPANIONS)), -1)
        casts[where[ranks < _MOST_COMPANIONS], ranks[ranks < _MOST_COMPANIONS]] = who[ranks < _MOST_COMPANIONS]
        self.companions = np.full((len(owners), casts.shape[1]), -1)
        self.companions[self._rows] = casts[self._scenes]
        casts = casts[(casts >= 0).sum(axis=1) > 1]
        together = (casts[:, :, np.newaxis] * people + casts[:, np.newaxis])[
            (casts[:, :, np.newaxis] >= 0) & (casts[:, np.newaxis] >= 0)
        ]
        self._familiar = np.union1d(together, related @ (people, 1))

    def is_present(self, rows: Integers, people: Integers) -> Flags:
        """Whether each of a face's people is confirmed as another face of its picture. `rows` rise."""
        places, keys = self._keys(rows, people)
        found = np.zeros(people.shape, bool)
        np.logical_or.at(found, places, among_keys(keys, self._present))
        return found

    def knows(self, rows: Integers, people: Integers) -> Flags:
        """Whether each of a face's people goes with each of its companions, who are the last axis."""
        companions = self.companions[rows, np.newaxis]
        return among_keys(people[..., np.newaxis] * self._people + companions, self._familiar) & (companions >= 0)

    def ratios(self, rows: Integers, people: Integers, chances: Floats) -> Floats:
        """How much likelier someone is beside those whom they go with, as this collection's own faces bear it out."""
        ratios = np.ones(people.shape)
        if len(self._familiar) and len(some := np.flatnonzero((self.companions[rows] >= 0).any(axis=1))):
            knows, chances = self.knows(rows[some], people[some]).any(axis=2), chances[some]
            by_chance = np.clip(np.average(knows, weights=1 - chances + 1e-6), 0.02, 0.98)
            expected = _USUAL * by_chance / (1 + (_USUAL - 1) * by_chance)
            seen = max(((chances * knows).sum() + _DOUBT * expected) / (chances.sum() + _DOUBT), by_chance)
            ratios[some] = np.where(knows, seen / by_chance, (1 - seen) / (1 - by_chance))
        return ratios

    def rivalry(self, rows: Integers, people: Integers, chances: Floats) -> Floats:
        """What each one's odds are divided by, since other faces of the picture claim the same person."""
        places, keys = self._keys(rows, people)
        claims, numbers = (
            chances[places] / np.maximum(1 - chances[places], 1e-9),
            np.unique(keys, return_inverse=True)[1],
        )
        others = np.bincount(numbers.ravel(), claims.ravel())[numbers.reshape(keys.shape)] - claims
        found = np.ones(people.shape)
        np.maximum.at(found, places, 1 + others)
        return found

    def _keys(self, rows: Integers, people: Integers) -> tuple[Integers, Integers]:
        shared = among_keys(self._rows, rows)
        places = np.searchsorted(rows, self._rows[shared])
        return places, self._scenes[shared, np.newaxis] * self._people + people[places]
