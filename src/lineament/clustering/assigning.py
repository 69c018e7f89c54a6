"""Work out which face has which of the names that are listed for each photo.

Each group of faces scores each name as a log of odds against having none of them. The plainest pairs are settled first.
That frees names and faces in their photos, and shows what those people look like, which settles more. A pair that is
not well ahead of every other reading stays open, so two people who are always together are not guessed at.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed, Profiles
from lineament.calibration.templates import pooled
from lineament.clustering.linkage import ALONE

How = Literal["recurrence", "position", "elimination", "likeness"]
NOBODY = -1

_MARGIN = math.log(5)
_STAGES = (14, 7, _MARGIN)  # the least score of each pass
_REPLACED = 0.025  # how often a face's name is replaced by another
_EXPLAINED = 2  # for each further listing that would otherwise be of someone hidden
_FIRST_OMISSIONS, _OMISSION, _LATER_OMISSION = 2, -0.5, -1.9  # someone who is seldom listed may be nobody who is
_IN_ORDER, _IN_BOX = 4, 20
_LEAST_NEWCOMERS = 0.05
_STANDING, _LEAST_STANDING = 6, -4  # for each e-fold of prominence, where there are more faces than names
_TEMPLATE = 8  # faces
_TRUST = 0.7  # in a likeness, since a collection's people are more alike than the calibration's


@dataclass(frozen=True)
class NameList:
    """The names that are listed for a photo, as numbers."""

    names: list[int]  # NOBODY holds the place of someone who is not named
    in_order: list[int] = field(default_factory=list)  # its faces from the left, if the first names follow them
    ordered: int = 0  # how many names do
    boxed: Mapping[int, int] = field(default_factory=dict)  # a face's name, where a table gives its box


class Finding(NamedTuple):
    name: int
    how: How
    photos: int  # that list the name, and where a face has it


def assign(
    faces: Observed,
    judge: Judge,
    photos: Integers,
    labels: Integers,
    known: Mapping[int, int],
    name_lists: Mapping[int, NameList],
    is_barred: Callable[[int, int], bool],
) -> dict[int, Finding]:
    """Give names to faces, by row. `labels` are their groups, and `known` the names that groups already have."""
    solver = _Solver(faces, judge, photos.tolist(), name_lists, is_barred)
    members = defaultdict(list)
    for row, label in enumerate(labels.tolist()):
        members[-1 - row if label == ALONE else label].append(row)
    for label, rows in members.items():
        solver.add(rows, known.get(label))
    solver.solve()
    return solver.findings()


def order_of_faces(boxes: Floats) -> list[int]:
    """Order faces from the left. The list is empty if they stand in several rows."""
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, np.median(boxes[:, 2:] - boxes[:, :2], axis=0)
    order = np.argsort(centres[:, 0])
    stacked = (np.diff(centres[order, 0]) < sizes[0] / 2).any()
    return [] if stacked or (len(order) > 5 and np.ptp(centres[:, 1]) > 1.5 * sizes[1]) else list(order.tolist())


@dataclass(eq=False)
class _Group:
    rows: list[int]
    photos: set[int]  # those that have a name_list
    name: int | None = None
    how: How = "recurrence"
    scores: dict[int, float] | None = None
    likeness: dict[int, tuple[int, float]] = field(default_factory=dict)  # to a name, when it had so many faces
    template: Profiles | None = None


class _Solver:
    def __init__(
        self,
        faces: Observed,
        judge: Judge,
        photos: list[int],
        name_lists: Mapping[int, NameList],
        is_barred: Callable[[int, int], bool],
    ) -> None:
        self._faces, self._judge, self._photos, self._name_lists, self._is_barred = (
            faces,
            judge,
            photos,
            name_lists,
            is_barred,
        )
        self._group_of: dict[int, _Group] = {}
        self._groups: list[_Group] = []
        self._in_photo, self._listing = defaultdict[int, list[_Group]](list), defaultdict[int, list[int]](list)
        self._taken, self._shown = defaultdict[int, set[int]](set), defaultdict[int, list[int]](list)
        self._templates: dict[int, Profiles] = {}
        self._places: dict[int, dict[int, int]] = {}
        for photo, name_list in name_lists.items():
            for name in set(name_list.names) - {NOBODY}:
                self._listing[name].append(photo)
        # Where one row has both a hidden person and an unlisted face, elimination gives the one's name to the other.
        counts = Counter(photos)
        surplus = np.array([counts[photo] - len(name_list.names) for photo, name_list in name_lists.items()])
        self._listed = -math.log(
            _REPLACED + 0.3 * (surplus > 0).sum() * (surplus < 0).sum() / (len(name_lists) + 5) ** 2
        )
        # A face unlike those that have a name is as unlike everyone else's. So it speaks against the name only as far
        # as it may be of someone who appears nowhere else.
        once = sum(len(photos) == 1 for photos in self._listing.values()) + surplus[surplus > 0].sum()
        self._excuse = -math.log(
            min(_LEAST_NEWCOMERS + (once + 10) / (sum(counts[photo] for photo in name_lists) + 10), 1)
        )
        self._standing: dict[int, float] = {}

    def add(self, rows: list[int], name: int | None) -> None:
        group = _Group(rows, {self._photos[row] for row in rows} & self._name_lists.keys())
        self._groups.append(group)
        self._group_of |= dict.fromkeys(rows, group)
        for photo in group.photos:
            self._in_photo[photo].append(group)
        if name is not None:
            self._settle(group, name)

    def solve(self) -> None:
        for least in _STAGES:
            progress = True
            while progress:
                progress, unsettled = False, [group for group in self._groups if group.name is None and group.photos]
                for group in sorted(unsettled, key=lambda group: -max(self._scores(group).values(), default=0)):
                    if (name := self._plain_choice(group, least)) is not None:
                        group.how, progress = self._how(group, name), True
                        self._settle(group, name)

    def findings(self) -> dict[int, Finding]:
        support = Counter(
            name for photo, names in self._taken.items() for name in names & {*self._name_lists[photo].names}
        )
        found = {}
        for row, group in self._group_of.items():
            if (name := group.name) is not None and support[name] and not self._is_barred(row, name):
                name_list = self._name_lists.get(self._photos[row])
                found[row] = Finding(
                    name, group.how if name_list and name in name_list.names else "likeness", support[name]
                )
        return found

    def _plain_choice(self, group: _Group, least: float) -> int | None:
        scores = self._scores(group)
        name = max(scores, key=scores.__getitem__, default=NOBODY)
        if name == NOBODY or scores[name] < least or (lead := scores[name] - _best(scores, name)) < _MARGIN:
            return None
        for rival in self._rivals(group, name):
            theirs = self._scores(rival)
            if name in theirs and lead - max(theirs[name] - _best(theirs, name), 0) < _MARGIN:
                return None
        return name

    def _rivals(self, group: _Group, name: int) -> Iterator[_Group]:
        """The groups that cannot have the name as well."""
        yield from {other for photo in group.photos for other in self._open(photo) if other is not group}
        if not self._shown[name] and len(self._listing[name]) <= 3:  # more rows than that outvote a mistake
            for other in {one for photo in {*self._listing[name]} - group.photos for one in self._open(photo)}:
                if self._log_ratios(other, self._template(group))[0] + self._excuse < -_MARGIN:
                    yield other

    def _open(self, photo: int) -> Iterator[_Group]:
        return (group for group in self._in_photo[photo] if group.name is None)

    def _scores(self, group: _Group) -> dict[int, float]:
        if group.scores is None:
            taken = {name for photo in group.photos for name in self._taken[photo]} | {NOBODY}
            listed = Counter(name for photo in group.photos for name in set(self._name_lists[photo].names) - taken)
            names = [name for name in listed if not all(self._is_barred(row, name) for row in group.rows)]
            self._compare(group, names)
            standing = max(map(self._standing_of, group.rows))
            group.scores = {name: self._score(name, listed[name], len(group.photos)) for name in names}
            for name, bonus in self._positions(group):
                if name in group.scores:
                    group.scores[name] += bonus
            for name in names:
                likeness = group.likeness.get(name, (0, 0))[1]
                group.scores[name] += standing + max(likeness, min(likeness + self._excuse, 0))
        return group.scores

    def _standing_of(self, row: int) -> float:
        """How likely a face is to be among those listed. The small and the unclear are the likeliest left out."""
        if row not in self._standing and (name_list := self._name_lists.get(photo := self._photos[row])):
            rows = [one for group in self._in_photo[photo] for one in group.rows if self._photos[one] == photo]
            self._standing |= dict.fromkeys(rows, 0)
            if len(rows) > len(name_list.names):
                faces = self._judge.profile(self._faces[np.array(rows)])
                prominence = np.log(np.maximum(faces.measures[:, 0], 1)) + np.log(np.maximum(faces.quality, 0.1)) / 2
                behind = np.minimum(prominence - np.sort(prominence)[-len(name_list.names)], 0)
                self._standing |= zip(rows, np.maximum(_STANDING * behind, _LEAST_STANDING).tolist(), strict=True)
        return self._standing.get(row, 0)

    def _score(self, name: int, listed: int, photos: int) -> float:
        each_further = _EXPLAINED + math.log(len(self._name_lists) / len(self._listing[name]))
        first = min(photos - listed, _FIRST_OMISSIONS * listed)
        return (
            self._listed + (listed - 1) * each_further + first * _OMISSION + (photos - listed - first) * _LATER_OMISSION
        )

    def _positions(self, group: _Group) -> Iterator[tuple[int, float]]:
        for row in group.rows:
            if name_list := self._name_lists.get(photo := self._photos[row]):
                if photo not in self._places:
                    self._places[photo] = self._line_up(name_list)
                if row in name_list.boxed:
                    yield name_list.boxed[row], _IN_BOX
                elif row in self._places[photo]:
                    place = self._places[photo][row]
                    yield from (
                        [(name, -_IN_ORDER) for name in {*name_list.names}] if place == NOBODY else [(place, _IN_ORDER)]
                    )

    def _line_up(self, name_list: NameList) -> dict[int, int]:
        """Name faces by position: those between two named faces take the names between, if they are as many."""
        names, rows = name_list.names[: name_list.ordered], name_list.in_order
        places = {name: place for place, name in enumerate(names)}
        settled = [(at, places[name]) for at, row in enumerate(rows) if (name := self._group_of[row].name) in places]
        if any(first[1] >= second[1] for first, second in pairwise(settled)):
            return {}
        found: dict[int, int] = {}
        for (face, name), (next_face, next_name) in pairwise([(-1, -1), *settled, (len(rows), len(names))]):
            between, free = rows[face + 1 : next_face], names[name + 1 : next_name]
            unnamed = [row for row in between if self._group_of[row].name is None]
            found |= next(
                (dict(zip(some, free, strict=True)) for some in (between, unnamed) if len(some) == len(free)), {}
            )
        return found

    def _compare(self, group: _Group, names: Sequence[int]) -> None:
        if stale := [name for name in names if group.likeness.get(name, (0, 0))[0] != len(self._shown[name])]:
            for name in {*stale} - self._templates.keys():
                self._templates[name] = self._pooled(self._shown[name])
            ratios = self._log_ratios(group, Profiles.joined([self._templates[name] for name in stale]))
            group.likeness |= {name: (len(self._shown[name]), ratio) for name, ratio in zip(stale, ratios, strict=True)}

    def _log_ratios(self, group: _Group, others: Profiles) -> list[float]:
        ratios = np.log(self._judge.decide(self._template(group), others, 1e-4).likelihood_ratio[0])
        return list(np.minimum(ratios, _TRUST * ratios).tolist())

    def _template(self, group: _Group) -> Profiles:
        if group.template is None:
            group.template = self._pooled(group.rows[:_TEMPLATE])
        return group.template

    def _pooled(self, rows: list[int]) -> Profiles:
        return pooled(self._judge.profile(self._faces[np.array(rows)]))

    def _how(self, group: _Group, name: int) -> How:
        if sum(name in self._name_lists[photo].names for photo in group.photos) > 1:
            return "recurrence"
        if any(placed == name and bonus > 0 for placed, bonus in self._positions(group)):
            return "position"
        return "recurrence" if group.likeness.get(name, (0, 0))[1] > 2 * _MARGIN else "elimination"

    def _settle(self, group: _Group, name: int) -> None:
        group.name, group.template, touched = name, None, set(group.photos)
        for photo in group.photos:
            self._taken[photo].add(name)
            self._places.pop(photo, None)
        if room := _TEMPLATE - len(self._shown[name]):
            self._shown[name] += group.rows[:room]
            self._templates.pop(name, None)
            touched.update(self._listing[name])
        for other in (other for photo in touched for other in self._in_photo[photo]):
            other.scores = None


def _best(scores: dict[int, float], but: int) -> float:
    """The highest score of any name `but` this one, or 0, which is the score of having no name."""
    return max([0, *(score for name, score in scores.items() if name != but)])
