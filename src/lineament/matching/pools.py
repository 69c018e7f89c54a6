"""Notice a face of someone else among those that were given as one person's."""

from collections.abc import Callable

import numpy as np

from lineament.arrays import Flags
from lineament.calibration.decisions import Decisions, Judge
from lineament.calibration.profiles import Profiles

FMR = 1e-4  # for a warning, where the caller states no rate
_LEANS_APART = 0.5  # a likelihood ratio; it is 1 for a face that is too poor to tell


def seem_apart(found: Decisions) -> Flags:
    """The pairs that are likelier two people's. That is enough to ask about, and less than `different` needs."""
    return ~found.match & (found.likelihood_ratio < _LEANS_APART)


def odd_ones(
    judge: Judge, faces: Profiles, fmr: float = FMR, apart: Callable[[Decisions], Flags] = seem_apart
) -> list[tuple[int, int]]:
    """The faces that are `apart` from the rest, each with the likest of the rest that it is apart from.

    Faces that a chain of matches links, as through a life, stand or fall together. The most numerous are the rest, or
    else the first given. Others join them, unless they are apart in half their pairs.
    """
    found, rest, odd = judge.decide(faces, faces, fmr, len(faces)), list[int](), []
    is_apart = apart(found)
    for linked in sorted(_linked(found.match, faces.usable), key=len, reverse=True):
        if rest and is_apart[np.ix_(linked, rest)].mean() >= 0.5:
            odd += [(row, max(rest, key=lambda one: (is_apart[row, one], found.likeness[row, one]))) for row in linked]
        else:
            rest += linked
    return sorted(odd)


def unlike(judge: Judge, new: Profiles, theirs: Profiles) -> list[tuple[int, int]]:
    """The new faces that match none of one person's and seem apart from half, each with the likest of theirs."""
    found = judge.decide(new, theirs, FMR, len(theirs))
    usable = np.flatnonzero(theirs.usable)
    if not len(usable):
        return []
    is_odd = ~found.match.any(axis=1) & (seem_apart(found)[:, usable].mean(axis=1) >= 0.5)
    return [(row, int(usable[found.likeness[row, usable].argmax()])) for row in np.flatnonzero(is_odd).tolist()]


def _linked(match: Flags, usable: Flags) -> list[list[int]]:
    """The sets of usable faces that matches link, by their first."""
    sets, left = [], usable.copy()
    while left.any():
        members, newest = [], [int(left.argmax())]
        while newest:
            members += newest
            left[newest] = False
            newest = np.flatnonzero(match[newest].any(axis=0) & left).tolist()
        sets.append(sorted(members))
    return sets
