"""What users, catalogues and trees have said of a collection."""

from dataclasses import dataclass, field

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.shortlists.ages import Dates

PASSED_OVER = -2


def _no_pairs() -> Integers:
    return np.zeros((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Facts:
    """People are numbered from 0, and faces by their rows."""

    people: int
    owners: Integers  # by face: who it is confirmed as; or -1 if it is asked about, or else `PASSED_OVER`
    scenes: Integers = field(default_factory=_no_pairs)  # pairs of a face and a scene that it is in
    dates: Dates | None = None
    related: Integers = field(default_factory=_no_pairs)  # pairs of people, both ways round
    refused: Integers = field(default_factory=_no_pairs)  # pairs of a face and a person, like the next
    listed: Integers = field(default_factory=_no_pairs)  # for its picture, and confirmed nowhere in it; by rising face
    shares: Floats = field(default_factory=lambda: np.zeros(0))  # of each of those: its chance by the list alone

    @property
    def asked(self) -> Flags:
        return np.asarray(self.owners == -1)
