"""What a collection's faces teach with no names: its mean, and the chains of likeness from a baby to the adult.

Names spread along a graph of nearest faces (Zhou et al. 2004). That is linear, and so is a score. So the embeddings are
spread in place of the names, once, and a new name costs no pass over the graph.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.profiles import Profiles, Rows
from lineament.clustering.neighbours import k_nearest
from lineament.clustering.stopping import stop_if_asked
from lineament.shortlists.searching import NONE

NEIGHBOURS = 10
# These were chosen on `family`, and on CelebA's validation people.
_SHARPNESS, _STRANGER = 11, 0.3  # a link's weight is exp(sharpness * cosine), and it fades at a stranger's cosine
_HOPS, _GAIN = 5, 1.2
_FEW_PEOPLE = 20  # the mean of so many is half their own faces, and half what they share
_SPARE = 4  # for the face itself, and others of its picture
_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Looks(Rows):
    """What shortlists need of faces' profiles. The wide parts are at half precision, to halve a collection's memory."""

    raw: Floats
    scored: Floats
    terms: Floats
    quality: Floats
    ageing: Floats
    usable: Flags

    @classmethod
    def of(cls, faces: Profiles) -> "Looks":
        raw, scored, terms = (each.astype(np.float16) for each in (faces.raw, faces.scored, faces.terms))
        return cls(raw, scored, terms, faces.base_quality.astype(np.float32), faces.ageing, faces.usable)

    @classmethod
    def gathered(cls, count: int, parts: Iterable[tuple[Integers, "Looks"]]) -> "Looks":
        """Put each part at its rows as it comes, since joining them at the end takes twice the memory."""
        whole: dict[str, Any] = {}
        for rows, part in parts:
            for name, values in vars(part).items():
                if name not in whole:
                    whole[name] = np.empty((count, *values.shape[1:]), values.dtype)
                whole[name][rows] = values
        return cls(**whole)


@dataclass(frozen=True, eq=False)
class Spread:
    faces: Looks
    neighbours: Integers  # rows, or NONE
    embeddings: Floats
    drawn: Floats  # how far its neighbours have moved each, as one less the cosine


def spread_faces(faces: Looks, scenes: Integers, known: Integers | None = None, sought: Flags | None = None) -> Spread:
    """Spread a collection. The neighbours that are `known` are kept, but for the faces that are `sought`."""
    centred = _centred(faces)
    neighbours = np.full((len(faces), NEIGHBOURS), NONE) if known is None else known.copy()
    if len(seekers := np.flatnonzero(faces.usable if sought is None else faces.usable & sought)):
        usable = np.flatnonzero(faces.usable)
        found = k_nearest(centred[usable], np.searchsorted(usable, seekers), NEIGHBOURS + _SPARE)
        # Faces of one picture are different people, whom its light and grain make alike.
        found = np.where((found >= 0) & (scenes[usable[found]] != scenes[seekers, np.newaxis]), usable[found], NONE)
        first = np.argsort(found == NONE, axis=1, kind="stable")[:, :NEIGHBOURS]
        neighbours[seekers] = np.take_along_axis(found, first, 1)
    neighbours[~(faces.usable[neighbours] & faces.usable[:, np.newaxis])] = NONE
    spread = diffused(centred, neighbours)
    return Spread(faces, neighbours, spread, 1 - np.vecdot(centred, spread))


def unit(rows: Floats) -> Floats:
    """Scale rows to a length of 1, in place."""
    rows /= np.sqrt(np.vecdot(rows, rows) + 1e-12)[:, np.newaxis]
    return rows


def _centred(faces: Looks) -> Floats:
    """Take out the collection's own mean, as it moves with apparent age."""
    scored, ageing = faces.scored.astype(np.float32), faces.ageing - 3
    if (count := int(faces.usable.sum())) < 2:
        return scored
    terms = np.column_stack([np.ones_like(ageing), ageing, ageing**2])
    own = terms * faces.usable[:, np.newaxis]
    means = np.linalg.solve(own.T @ own + _FEW_PEOPLE * np.eye(3, dtype=np.float32), own.T @ scored)
    # Where people are few, their number is about that of the directions in which the faces lie.
    sample = scored[np.flatnonzero(faces.usable)[:: count // 20_000 + 1]]
    people = 1 / float(np.square(sample.T @ sample / len(sample)).sum())
    scored -= terms @ (means * people**2 / (people**2 + _FEW_PEOPLE**2))
    return unit(scored)


def diffused(centred: Floats, links: Integers) -> Floats:
    """Add to each face its neighbours, then theirs, each weighted by the likeness along the way."""
    blocks = [slice(start, start + _AT_ONCE) for start in range(0, len(centred), _AT_ONCE)]
    cosines = np.concatenate([np.vecdot(centred[links[rows]], centred[rows, np.newaxis]) for rows in blocks])
    weights = np.exp(_SHARPNESS * (cosines - _STRANGER)) * (links != NONE)
    inward = np.bincount(links.ravel() % len(links), weights.ravel(), len(links))
    degrees = (weights.sum(axis=1) + inward) / 2 + NEIGHBOURS
    weights = (_GAIN * weights / np.sqrt(degrees[:, np.newaxis] * degrees[links])).astype(np.float32)[:, np.newaxis]
    spread = centred
    for _ in range(_HOPS):
        stop_if_asked()
        spread, earlier = centred.copy(), spread
        for rows in blocks:
            spread[rows] += (weights[rows] @ earlier[links[rows]])[:, 0]
    return unit(spread)
