"""Fit the likelihood ratio, to pairs of one person's photos and as many of strangers."""

from collections.abc import Sequence

import numpy as np

from lineament.arrays import Flags, Floats
from lineament.calibration.evidence import evidence_terms
from lineament.calibration.fitting.estimators import logistic
from lineament.calibration.fitting.samples import Samples
from lineament.calibration.fitting.tails import LEAST_EVENTS
from lineament.calibration.profiles import Profiler
from lineament.calibration.record import Evidence
from lineament.calibration.thresholds import row_by_row

_MOST_MATES, _STRANGERS_A_MATE = 15_000, 4  # in a fold
_MISLABELLED = 0.1  # a score under which two good photos of unknown ages are taken to be filed wrongly
_LEAST_AGED = 1000  # photos


def fit_ageing(faces: Samples) -> Floats | None:
    """Fit a ridge regression of log(age + 3), which runs about evenly with the change in a face."""
    aged = faces[~np.isnan(faces.ages) & np.isin(faces.kinds, ("as it is", "print", "snapshot"))]
    if len(aged) < _LEAST_AGED:
        return None
    design = np.column_stack([aged.embeddings, np.ones(len(aged))])
    return np.asarray(np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ np.log(aged.ages + 3)))


def paired_terms(faces: Samples, chosen: Flags, profiler: Profiler) -> tuple[Floats, Floats]:
    """The terms of pairs of mates, and of strangers.

    A chosen face meets another photo as it is, and one from its own group. Photos of known ages each meet all the rest.
    """
    random, originals = np.random.default_rng(0), np.flatnonzero(faces.original)
    by_person = originals[np.argsort(faces.people[originals], kind="stable")]
    rows = np.flatnonzero(chosen)
    starts, ends = (np.searchsorted(faces.people[by_person], faces.people[rows], side) for side in ("left", "right"))
    mates = by_person[np.minimum(starts + (random.random(len(rows)) * (ends - starts)).astype(int), len(originals) - 1)]
    in_groups = rows[np.lexsort((faces.people[rows], faces.groups[rows]))]
    aged = rows[faces.original[rows] & ~np.isnan(faces.ages[rows])]
    early, late = aged[np.argwhere(faces.people[aged, np.newaxis] == faces.people[aged]).T]
    a, b = np.concatenate([mates, in_groups[:-1], early]), np.concatenate([rows, in_groups[1:], late])

    first_version = np.zeros(faces.photos.max() + 1, int)
    first_version[faces.photos[originals]] = originals
    as_they_are = row_by_row(*(faces.embeddings[first_version[faces.photos[side]]] for side in (a, b)))
    believed = (as_they_are > _MISLABELLED) | ~np.isnan(faces.ages[a])
    kept = np.flatnonzero((faces.people[a] == faces.people[b]) & (faces.photos[a] != faces.photos[b]) & believed)
    a, b = np.array([a, b])[:, random.permutation(kept)[:_MOST_MATES]]

    # The stranger is of the mate's group, so that the two kinds of pair are alike in all else.
    first, last = (np.searchsorted(faces.groups[in_groups], faces.groups[b], side) for side in ("left", "right"))
    others = in_groups[(first + random.random((_STRANGERS_A_MATE, len(b))) * (last - first)).astype(int)].ravel()
    profiles, a, b = profiler(faces, faces.scored), np.tile(a, 1 + _STRANGERS_A_MATE), np.append(b, others)
    left, right, same = profiles[a], profiles[b], faces.people[a] == faces.people[b]
    pairs = profiler.thresholds.pairs(left.terms, right.terms, row_by_row)
    terms = np.column_stack(evidence_terms(left, right, pairs, row_by_row(left.scored, right.scored), row_by_row))
    usable, is_mate = left.usable & right.usable, np.arange(len(a)) < len(a) - len(others)
    return terms[usable & is_mate], terms[usable & ~same]


def fit_evidence(paired: Sequence[tuple[Floats, Floats]], ageing: Floats | None) -> Evidence | None:
    """Fit the log likelihood ratio, as a logistic regression of mates against as many strangers."""
    mates, strangers = map(np.concatenate, zip(*paired, strict=True))
    if min(len(mates), len(strangers)) < 10 * LEAST_EVENTS:
        return None
    is_mate = np.arange(len(mates) + len(strangers)) < len(mates)
    weights = logistic(
        np.vstack([mates, strangers], dtype=float),
        1.0 * is_mate,
        np.where(is_mate, 1, len(mates) / len(strangers)),
        0.05,
    )
    # The least is where ten mates were seen: their share, over that of the strangers who lie as low.
    lowest = np.sort(mates @ weights)[LEAST_EVENTS - 1]
    least = LEAST_EVENTS / len(mates) / max((strangers @ weights <= lowest).mean(), 1e-9)
    return Evidence(weights=weights.round(4).tolist(), least=float(f"{np.clip(least, 0.01, 0.99):.2g}"), ageing=ageing)
