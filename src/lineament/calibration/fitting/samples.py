"""The faces that a calibration is fitted to: photos as they are, and groups of copies that are damaged alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.profiles import Observed
from lineament.degradations.kinds import KINDS, NOT_FACES

AS_IT_IS = "as it is"
FAMILIES = 2  # the population that holds relatives, whose pairs so say nothing of a rate among strangers
COPIES_A_PHOTO, _MOST_COPIES = 4, 80_000
_COMMONER = {"print": 4, "shaken": 3, "small": 3, "snapshot": 2, "sunglasses": 2, "mask": 2, "blurred": 2}
# Many small groups show the mixture many settings. Large ones hold enough pairs to measure a rate.
_GROUP, _LARGE_GROUP = 24, 150
_COPIES_A_NON_FACE, _NON_FACE_GROUP = 12, 4


@dataclass(frozen=True, eq=False)
class Photos:
    """Who is in each photo. Those who are held out are damaged in large groups, and the rest in small ones."""

    people: Integers
    held_out: Flags
    populations: Integers  # the faces of one group are of one population, such as one band of ages
    ages: Floats  # in years, or NaN

    @classmethod
    def of(cls, names: Iterable[object]) -> Self:
        people = np.unique(list(map(str, names)), return_inverse=True)[1]
        return cls(people, people % 3 == 0, np.zeros_like(people), np.full(len(people), np.nan))


@dataclass(frozen=True, eq=False)
class Group:
    number: int
    kind: str
    rows: Integers  # of the photos

    @property
    def is_damaged(self) -> bool:
        return self.kind != AS_IT_IS


def plan_groups(photos: Photos, copies: int) -> list[Group]:
    """Plan what to embed: every photo as it is, then about so many `copies`, with each kind of damage in turn."""
    random, copies = np.random.default_rng(0), min(copies, _MOST_COPIES)
    parts = 2 * photos.populations + photos.held_out
    planned = [
        (AS_IT_IS, rows)
        for part in (np.flatnonzero(parts == number) for number in np.unique(parts))
        for rows in np.array_split(part, -(-len(part) // _LARGE_GROUP))
    ]
    turns = [kind for kind in KINDS for _ in range(_COMMONER.get(kind, 1))]
    for held_out, size, share in ((False, _GROUP, 0.7), (True, _LARGE_GROUP, 0.3)):
        part = np.flatnonzero(photos.held_out == held_out)
        size = min(size, len(part), max(2, int(share * copies / len(turns))))
        for turn in range(round(share * copies / size) if size else 0):
            rows = part[photos.populations[part] == photos.populations[random.choice(part)]]
            # Neighbours by person, so that a group holds mates as well as strangers.
            by_person = rows[np.lexsort((random.random(len(rows)), photos.people[rows]))]
            starts = random.permutation(len(rows) // 2)[: max(1, size // 2)] * 2
            planned.append((turns[turn % len(turns)], by_person[np.add.outer(starts, (0, 1)).ravel()]))
    shown = np.flatnonzero(~photos.held_out)
    for turn in range(copies // _COPIES_A_NON_FACE // _NON_FACE_GROUP if len(shown) else 0):
        planned.append(([*NOT_FACES][turn % len(NOT_FACES)], random.choice(shown, _NON_FACE_GROUP)))
    return [Group(number, kind, rows) for number, (kind, rows) in enumerate(planned) if len(rows)]


@dataclass(frozen=True, eq=False)
class Samples(Observed):
    scored: Floats  # the embeddings, unless a model scores something else
    photos: Integers
    people: Integers
    held_out: Flags
    populations: Integers
    ages: Floats
    kinds: NDArray[np.str_]
    groups: Integers  # faces that are alike in population and in damage

    @classmethod
    def gathered(cls, photos: Photos, embedded: Iterable[tuple[Group, tuple[Floats, Floats, Floats]]]) -> Self:
        groups, parts = zip(*embedded, strict=True)
        embeddings, measures, cues = map(np.concatenate, zip(*parts, strict=True))
        rows, sizes = np.concatenate([group.rows for group in groups]), [len(group.rows) for group in groups]
        kinds, numbers = (np.repeat([getattr(group, name) for group in groups], sizes) for name in ("kind", "number"))
        alike = np.where(kinds == AS_IT_IS, -1 - photos.populations[rows], numbers)
        facts = (each[rows] for each in vars(photos).values())
        return cls(embeddings, measures, cues, embeddings, rows, *facts, kinds, alike)  # type: ignore[call-arg]

    @classmethod
    def as_they_are(cls, photos: Photos, faces: Observed) -> Self:
        """Make samples from one undamaged face of each photo."""
        everyone = Group(0, AS_IT_IS, np.arange(len(faces)))
        return cls.gathered(photos, [(everyone, (faces.embeddings, faces.measures, faces.cues))])

    @property
    def original(self) -> Flags:
        return np.asarray(self.kinds == AS_IT_IS)
