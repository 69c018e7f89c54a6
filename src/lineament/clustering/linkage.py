"""Average linkage on margins over a threshold, in memory that grows only linearly.

A pair's margin is bilinear in the two faces, so the mean margin of two groups is a product of their means.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.clustering.neighbours import Cells

ALONE = -1
_SAME_PHOTO_PENALTY = 0.4
_SAME_PICTURE = 0.99  # copies tie, and would otherwise join one a round
_FEW, _NEARLY, _LEAD = 3, 0.05, 0.02  # faces; how far under the threshold; how far ahead of the next group
_RELIEF, _ESTABLISHED = 0.5, 12  # off the lone penalty, for a mean of no length and of so many faces
EXACT_UNDER = 30_000  # groups
_ROUNDS, _PAIRS_AT_ONCE = 6, 8192
_SCORES_AT_ONCE = 2**24


@dataclass(slots=True)
class _Group:
    rows: list[int]
    photos: set[int]
    anchor: int  # 0 for none
    lone_penalty: float  # between two single faces
    length: float = 1  # of its mean
    cannot_link: frozenset[int] = frozenset()

    def penalty(self, other: "_Group") -> float:
        if (self.anchor and other.anchor) or self.anchor in other.cannot_link or other.anchor in self.cannot_link:
            return np.inf
        established = min(max(len(self.rows), len(other.rows)) / _ESTABLISHED, 1)
        lone = max(self.lone_penalty - _RELIEF * established * (2 - self.length - other.length), 0)
        return lone + _SAME_PHOTO_PENALTY * len(self.photos & other.photos) / min(len(self.rows), len(other.rows))

    def clashes(self, other: "_Group") -> bool:
        """Whether names, corrections or a shared photo say that they are two people."""
        return self.penalty(other) == np.inf or not self.photos.isdisjoint(other.photos)


def link(
    means: Floats,
    weights: Floats,
    table: Floats,
    scenes: Sequence[range],
    anchors: Integers,
    cannot_link: Mapping[int, set[int]] | None = None,
    near: dict[int, int] | None = None,
    lone_penalty: float = 0,
) -> Integers:
    """Each face's group, from 0 for the largest, or `ALONE`. It overwrites `means` and `weights`.

    A row of `means` is an embedding and then its terms, and `table` makes a threshold of two rows' terms. Faces with
    the same anchor (0 is none) stay together, apart from other anchors and from the rows barred from it. `near` is
    filled with the rows that joined no large group, each with a row of one that it nearly joined. Two single faces
    need a margin over `lone_penalty`. Groups need less, the shorter their means, as strangers' margins then vary less.
    """
    groups: dict[int, _Group] = {}
    firsts: dict[int, int] = {}
    for row, (anchor, seen_in) in enumerate(zip(anchors.tolist(), scenes, strict=True)):
        group = groups.setdefault(
            firsts.setdefault(anchor, row) if anchor else row, _Group([], set(), anchor, lone_penalty)
        )
        group.rows.append(row)
        group.photos.update(seen_in)
        if cannot_link and not anchor and row in cannot_link:
            group.cannot_link |= cannot_link[row]

    for first in firsts.values():
        rows = groups[first].rows
        if total := weights[rows].sum():
            means[first], weights[first] = weights[rows] @ means[rows] / total, total
            groups[first].length = float(np.linalg.norm(means[first, : -len(table)]))
    linkage = (_Linkage if len(groups) < EXACT_UNDER else _LargeLinkage)(groups, means, weights, table)
    linkage.join_nearest()
    if lone_penalty and type(linkage) is _Linkage:  # a face that could join no single one may now join a group
        linkage.join_nearest()
    if near is not None:
        near.update(linkage.near_misses())

    labels = np.full(len(means), ALONE)
    kept = [group.rows for group in groups.values() if len(group.rows) > 1 or group.anchor]
    for label, rows in enumerate(sorted(kept, key=lambda rows: (-len(rows), min(rows)))):
        labels[rows] = label
    return labels


@dataclass(frozen=True, eq=False)
class _Linkage:
    """Average linkage. A group is known by one of its rows, where `means` has its mean embedding and terms."""

    groups: dict[int, _Group]
    means: Floats
    weights: Floats
    table: Floats

    def join_nearest(self) -> None:
        """Join every two groups that are each other's nearest, in rounds (Sumengen et al. 2021).

        A mean margin is never above both of its parts, so a group with no partner now will never have one.
        """
        stale = active = np.array([first for first in self.groups if self.weights[first]], np.int64)
        nearest, margins = np.full(len(self.means), ALONE), np.zeros(len(self.means), np.float32)
        while len(active) > 1:
            for first, other, margin in self._partners(stale, active):
                nearest[first], margins[first] = other, margin
            active = active[nearest[active] != ALONE]
            changed, gone = set[int](), dict[int, int]()
            for first in active[np.argsort(-margins[active], kind="stable")].tolist():
                if first in changed:
                    continue
                other = int(nearest[first])
                while other in gone:  # copies all choose the same one, and follow it into its group
                    other = gone[other]
                # The best pair of a round always joins, so that rounding cannot stall the search.
                is_due = other not in changed and (nearest[other] == first or not changed)
                if is_due or self._are_copies(first, other):
                    self._merge(first, other)
                    changed |= {first, other}
                    gone[first] = other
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
            for first, other, best, second in self._two_best(seekers, among) if len(among) and len(seekers) else ():
                if best > -_NEARLY and best - second >= _LEAD and not self.groups[first].clashes(self.groups[other]):
                    yield from ((row, other) for row in self.groups[first].rows)

    def _two_best(self, seekers: Integers, among: Integers) -> Iterator[tuple[int, int, float, float]]:
        """Each seeker, its nearest, their margin, and the next nearest's."""
        for first, margins in self._margins(seekers, among):
            best, margins[column] = float(margins[column := margins.argmax()]), -np.inf
            yield first, int(among[column]), best, float(margins.max())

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
        return one @ two > _SAME_PICTURE and not self.groups[first].clashes(self.groups[other])

    def _merge(self, first: int, into: int) -> None:
        weights = self.weights[[first, into]]
        self.means[into], self.weights[into] = weights @ self.means[[first, into]] / weights.sum(), weights.sum()
        small, large = sorted((self.groups.pop(first), self.groups[into]), key=lambda group: len(group.rows))
        large.rows += small.rows
        large.length = float(np.linalg.norm(self.means[into, : -len(self.table)]))
        large.photos |= small.photos
        if small.cannot_link:
            large.cannot_link |= small.cannot_link
        large.anchor = large.anchor or small.anchor
        self.groups[into] = large


class _LargeLinkage(_Linkage):
    """The same, but only between groups that an approximate search finds near each other."""

    def join_nearest(self) -> None:
        """Join groups in rounds, since a group's mean finds what its single faces missed."""
        seekers = self._alive()
        for _ in range(_ROUNDS):
            others, margins = self._search(seekers, self._alive())
            edges = np.flatnonzero(margins > 0)
            edges = edges[np.argsort(-margins.ravel()[edges], kind="stable")]
            changed = self._join_along(
                seekers[edges // margins.shape[1]], others.ravel()[edges], margins.ravel()[edges]
            )
            if not len(seekers := np.array(sorted(changed & self.groups.keys()), np.int64)):
                return

    def _two_best(self, seekers: Integers, among: Integers) -> Iterator[tuple[int, int, float, float]]:
        others, margins = self._search(seekers, np.sort(among))
        ordered, best = np.sort(margins), others[np.arange(len(others)), margins.argmax(axis=1)]
        return zip(seekers.tolist(), best.tolist(), ordered[:, -1].tolist(), ordered[:, -2].tolist(), strict=True)

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.means, self.means.shape[1] - len(self.table))

    def _alive(self) -> Integers:
        firsts = np.sort(np.fromiter(self.groups, np.int64))
        return firsts[self.weights[firsts] > 0]

    def _search(self, seekers: Integers, among: Integers) -> tuple[Integers, Floats]:
        """A few others for each seeker, and its margin with each."""
        terms, costs = len(self.table), np.zeros(len(self.means), np.float32)
        for some in np.array_split(among, len(among) // _PAIRS_AT_ONCE + 1):
            costs[some] = np.vecdot(self.means[some, -terms:] @ self.table, self.means[some, -terms:]) / 2
        others = self._cells.nearest(seekers, among, costs)
        margins = np.empty(others.shape, np.float32)
        for part in (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(seekers), _PAIRS_AT_ONCE)):
            left = self.means[seekers[part]]
            left[:, -terms:] = -left[:, -terms:] @ self.table
            margins[part] = np.vecdot(left[:, np.newaxis], self.means[others[part]])
        margins[others == seekers[:, np.newaxis]] = -np.inf
        return others, margins

    def _join_along(self, firsts: Integers, others: Integers, margins: Floats) -> set[int]:
        """Join these pairs of groups, the best first. One whose margin falls as its groups grow waits its new turn."""
        terms, merged, changed = len(self.table), dict[int, int](), set[int]()
        waiting: list[tuple[float, int, int]] = []

        def consider(promised: float, first: int, other: int) -> None:
            while first in merged:
                first = merged[first]
            while other in merged:
                other = merged[other]
            if first == other:
                return
            margin = promised
            if first in changed or other in changed:
                one, two = self.means[first], self.means[other]
                margin = float(one[:-terms] @ two[:-terms] - one[-terms:] @ self.table @ two[-terms:])
            margin -= self.groups[first].penalty(self.groups[other])
            if margin >= promised - _LEAD and margin > 0:
                first, other = sorted((first, other), key=lambda each: len(self.groups[each].rows))
                self._merge(first, other)
                merged[first] = other
                changed.add(other)
            elif margin > 0:
                changed.add(first)  # so that its margin is worked out afresh, and its penalty counted once
                heapq.heappush(waiting, (-margin, first, other))

        for start in range(0, len(margins), _PAIRS_AT_ONCE):
            for margin, first, other in zip(
                *(each[start : start + _PAIRS_AT_ONCE].tolist() for each in (margins, firsts, others)), strict=True
            ):
                while waiting and -waiting[0][0] > margin:
                    consider(-waiting[0][0], *heapq.heappop(waiting)[1:])
                consider(margin, first, other)
        while waiting:
            consider(-waiting[0][0], *heapq.heappop(waiting)[1:])
        return changed
