"""Average linkage on margins over a threshold, in memory that grows only linearly.

A pair's margin is bilinear in the two faces, so the mean margin of two groups is a product of their means.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lineament.arrays import Floats, Integers

ALONE = -1
_SAME_PHOTO_PENALTY = 0.4
_SAME_PICTURE = 0.99  # copies tie, and would otherwise join one a round
_FEW, _NEARLY, _LEAD = 3, 0.15, 0.02  # faces; how far under the threshold; how far ahead of the next group
_SCORES_AT_ONCE = 2**24


@dataclass
class _Group:
    rows: list[int]
    photos: set[int]
    anchor: int  # 0 for none
    cannot_link: set[int] = field(default_factory=set)

    def penalty(self, other: "_Group") -> float:
        if (self.anchor and other.anchor) or self.anchor in other.cannot_link or other.anchor in self.cannot_link:
            return np.inf
        return _SAME_PHOTO_PENALTY * len(self.photos & other.photos) / min(len(self.rows), len(other.rows))


def link(
    means: Floats,
    weights: Floats,
    table: Floats,
    scenes: Sequence[range],
    anchors: Integers,
    cannot_link: Mapping[int, set[int]] | None = None,
    near: dict[int, int] | None = None,
) -> Integers:
    """Each face's group, from 0 for the largest, or `ALONE`. It overwrites `means` and `weights`.

    A row of `means` is an embedding and then its terms, and `table` makes a threshold of two rows' terms. Faces with
    the same anchor (0 is none) stay together, apart from other anchors and from the rows barred from it. `near` is
    filled with the rows that joined no large group, each with a row of one that it nearly joined.
    """
    groups: dict[int, _Group] = {}
    firsts: dict[int, int] = {}
    for row, (anchor, seen_in) in enumerate(zip(anchors.tolist(), scenes, strict=True)):
        group = groups.setdefault(firsts.setdefault(anchor, row) if anchor else row, _Group([], set(), anchor))
        group.rows.append(row)
        group.photos.update(seen_in)
        if cannot_link and not anchor:
            group.cannot_link |= cannot_link.get(row, set())

    for first in firsts.values():
        rows = groups[first].rows
        if total := weights[rows].sum():
            means[first], weights[first] = weights[rows] @ means[rows] / total, total
    (linkage := _Linkage(groups, means, weights, table)).join_nearest()
    if near is not None:
        near.update(linkage.near_misses())

    labels = np.full(len(means), ALONE)
    kept = [group.rows for group in groups.values() if len(group.rows) > 1 or group.anchor]
    for label, rows in enumerate(sorted(kept, key=lambda rows: (-len(rows), min(rows)))):
        labels[rows] = label
    return labels


@dataclass(frozen=True, eq=False)
class _Linkage:
    """A group is known by one of its rows. There, `means` has its mean embedding, then its mean terms."""

    groups: dict[int, _Group]
    means: Floats
    weights: Floats
    table: Floats

    def join_nearest(self) -> None:
        """In rounds, join every two groups that are each other's nearest (Sumengen et al. 2021).

        A mean margin is never above both of its parts, so a group with no partner now will never have one.
        """
        stale = active = np.array([first for first in self.groups if self.weights[first]], np.int64)
        nearest, margins = np.full(len(self.means), ALONE), np.zeros(len(self.means), np.float32)
        while len(active) > 1:
            for first, other, margin in self._partners(stale, active):
                nearest[first], margins[first] = other, margin
            active = active[nearest[active] != ALONE]
            changed, gone = set[int](), set[int]()
            for first in active[np.argsort(-margins[active], kind="stable")].tolist():
                other = int(nearest[first])
                if first in changed or other in gone:
                    continue
                # The best pair of a round always joins, so that rounding cannot stall the search.
                if (other not in changed and (nearest[other] == first or not changed)) or self._are_copies(
                    first, other
                ):
                    self._merge(first, other)
                    changed |= {first, other}
                    gone.add(first)
            touched = np.array(list(changed), np.int64)
            active = np.setdiff1d(np.union1d(active, touched), np.array(list(gone), np.int64))
            stale = active[np.isin(active, touched) | np.isin(nearest[active], touched)]

    def near_misses(self) -> Iterator[tuple[int, int]]:
        """Each row of a small group that has one larger group plainly nearest, with a row of that one."""
        sizes = {
            first: len(group.rows) + _FEW * bool(group.anchor)
            for first, group in self.groups.items()
            if self.weights[first]
        }
        for size in range(1, _FEW + 1):
            seekers = np.array([first for first, its in sizes.items() if its == size], np.int64)
            among = np.array([first for first, its in sizes.items() if its > size], np.int64)
            for first, margins in self._margins(seekers, among) if len(among) else ():
                best, other = margins.max(), int(among[margins.argmax()])
                is_plain = best > -_NEARLY and (margins > best - _LEAD).sum() == 1
                if is_plain and not self.groups[first].penalty(self.groups[other]):
                    yield from ((row, other) for row in self.groups[first].rows)

    def _margins(self, seekers: Integers, among: Integers) -> Iterator[tuple[int, Floats]]:
        right, step = self.means[among], max(1, _SCORES_AT_ONCE // len(among))
        for start in range(0, len(seekers), step):
            some = seekers[start : start + step]
            left = self.means[some]
            left[:, -len(self.table) :] = -left[:, -len(self.table) :] @ self.table
            yield from zip(some.tolist(), left @ right.T, strict=True)

    def _partners(self, seekers: Integers, among: Integers) -> Iterator[tuple[int, int, float]]:
        """Each seeker with its best partner and their margin, or with `ALONE` if no margin is positive."""
        for first, margins in self._margins(seekers, among):
            best, highest = ALONE, 0.0
            while (margin := float(margins[column := margins.argmax()])) > highest:
                other = int(among[column])
                penalty = np.inf if other == first else self.groups[first].penalty(self.groups[other])
                if margin - penalty > highest:
                    best, highest = other, margin - penalty
                margins[column] = -np.inf
            yield first, best, highest

    def _are_copies(self, first: int, other: int) -> bool:
        one, two = self.means[[first, other], : -len(self.table)]
        return one @ two > _SAME_PICTURE and not self.groups[first].penalty(self.groups[other])

    def _merge(self, first: int, into: int) -> None:
        weights = self.weights[[first, into]]
        self.means[into], self.weights[into] = weights @ self.means[[first, into]] / weights.sum(), weights.sum()
        small, large = sorted((self.groups.pop(first), self.groups[into]), key=lambda group: len(group.rows))
        large.rows += small.rows
        large.photos |= small.photos
        large.cannot_link |= small.cannot_link
        large.anchor = large.anchor or small.anchor
        self.groups[into] = large
