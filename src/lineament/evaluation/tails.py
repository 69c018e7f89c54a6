"""Fit the kinds of stranger, and then how far their scores reach, on people whom the kinds have not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.errors import LineamentError
from lineament.evaluation.fitting import discriminants, gaussians, k_means, members_of
from lineament.evaluation.samples import Samples
from lineament.matching.profiles import Profiler
from lineament.matching.strangers import StrangerKinds, risks
from lineament.matching.thresholds import deviate
from lineament.models.calibration import RISKS, Strangers

RATES = (0.5, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-7, 1e-9)
LEAST_EVENTS = 10  # false matches that must be seen for a rate to count as observed
_NORMAL = np.array([deviate(rate) for rate in RATES])
_FACES_A_KIND, _MOST_DAMAGED_KINDS, _MOST_PLAIN_KINDS, _RANK = 280, 96, 16, 12
_CUES_WEIGHT = 0.03  # beside the embeddings, in telling which groups are of one kind
_FAMILIAR = 0.999  # the share of unseen people's faces whose embeddings count as familiar
_LARGEST_GROUP = 3000
# Data sets list some people twice. This many spreads out, clean pairs are far commoner than strangers' tail leads to.
_SAME_PERSON = 5.6
# No fit can show what an unknown kind of damage needs. These further weights were chosen by leaving kinds out.
_FOR_UNKNOWN_DAMAGE = (0, 3.5, 1.5, -0.32)
_FOR_SUNGLASSES = 0.6  # spreads; of the everyday kinds, their rate depends most on the very pair that is worn
_LEAST_POPULATION = 500  # faces
# The rates of single families, cameras and scanners scatter around the mean that is fitted, so leave room for them.
_MARGIN, _SHIFT_MARGIN = 1.01, 1.3


@dataclass(frozen=True, eq=False)
class Trial:
    """Pairs of usable strangers who are alike in population and in damage."""

    first: Integers
    second: Integers
    deviates: Floats

    def by_face(self, faces: int, values: Floats | None = None) -> Floats:
        """The sum of the values of each face's pairs, or their number."""
        return np.asarray(np.bincount(self.first, values, faces) + np.bincount(self.second, values, faces), float)


def fit_strangers(faces: Samples, profiler: Profiler) -> Strangers:
    """`profiler` tells quality and looks."""
    profiles, strangeness = profiler(faces), profiler.strangeness(faces)
    shown, held = faces[~faces.held_out], (faces.held_out | ~faces.original) & profiles.usable
    if len(shown) < 2 or (held & faces.original).sum() < 2:
        raise LineamentError("too few usable faces to fit thresholds; add people, or photos of each")
    members = members_of(_kinds_of(shown), shown.people)
    count = len(members)
    strangers = Strangers(
        kinds=gaussians(shown.scored, members, _RANK),
        farthest=0,
        sorting=discriminants(shown.scored, members),
        shifts=np.zeros(count + RISKS),
        rates=RATES,
        deviates=_NORMAL.tolist(),
        least_observed=(1.0,) * count,
    )
    checked, clarity, strangeness = faces[held], profiles.clarity[held], strangeness[held]
    placed = StrangerKinds(strangers).place(checked.scored)

    kinds = StrangerKinds(strangers)
    trial = run_trial(kinds, kinds.terms(checked.scored, clarity, strangeness)[0], checked)
    # The tail's shape is that of the largest population as it is. What others and damage add to it is a shift.
    numbers, sizes = np.unique(checked.groups[checked.original], return_counts=True)
    usual = (checked.groups == numbers[sizes.argmax()]) | (checked.original & (sizes.max() < _LEAST_POPULATION))
    plain = trial.deviates[usual[trial.first]]
    if len(plain) < LEAST_EVENTS:
        raise LineamentError("too few usable faces to fit thresholds; add people, or photos of each")
    changes = {
        "deviates": (_tail(plain) * _MARGIN).round(3).tolist(),
        "shifts": _shifts(trial, plain, risks(placed, clarity, strangeness), checked.kinds == "sunglasses"),
        "farthest": round(float(np.quantile(placed.distance[checked.held_out], _FAMILIAR)), 3),
        "least_observed": _least_observed(trial, placed.shares, checked),
    }
    return Strangers.model_validate(dict(strangers) | changes)


def _kinds_of(faces: Samples) -> Integers:
    """Damage moves an embedding less than who it is of does, so damaged faces are sorted by their groups' means."""
    labels, plain = np.zeros(len(faces), np.int64), faces.original
    labels[plain] = k_means(faces.scored[plain], int(np.clip(plain.sum() // _FACES_A_KIND, 1, _MOST_PLAIN_KINDS)))
    if not plain.all():
        damaged = faces[~plain]
        groups = np.unique(damaged.groups, return_inverse=True)[1]
        cues = _CUES_WEIGHT * damaged.cues / np.maximum(damaged.cues.std(axis=0), 0.02)
        rows = np.hstack([damaged.scored, cues])
        means = np.array([rows[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
        count = int(np.clip(len(damaged) // _FACES_A_KIND, 1, _MOST_DAMAGED_KINDS))
        labels[~plain] = _MOST_PLAIN_KINDS + k_means(means, count)[groups]
    return labels


def run_trial(kinds: StrangerKinds, terms: Floats, faces: Samples) -> Trial:
    parts, twice = [], np.zeros(0, np.int64)
    for rows in _groups(faces):
        pairs, people = kinds.pairs(terms[rows], terms[rows]), faces.people[rows]
        deviates = (faces.scored[rows] @ faces.scored[rows].T - pairs.centre) / pairs.spread
        keys = np.minimum.outer(people, people) * 2**31 + np.maximum.outer(people, people)
        apart = np.triu(people[:, np.newaxis] != people, 1)
        if faces.original[rows[0]]:
            twice = np.union1d(twice, keys[apart & (deviates > _SAME_PERSON)])
        first, second = np.nonzero(apart & ~np.isin(keys, twice))
        parts.append((rows[first], rows[second], deviates[first, second]))
    trial = Trial(*map(np.concatenate, zip(*parts, strict=True)))
    if len(trial.deviates) < 2 * LEAST_EVENTS:
        raise LineamentError("too few usable faces to fit thresholds; add people, or photos of each")
    return trial


def _groups(faces: Samples) -> Iterator[Integers]:
    """The photos as they are come first."""
    for group in np.unique(faces.groups):
        rows = np.flatnonzero(faces.groups == group)
        yield from np.array_split(rows, -(-len(rows) // _LARGEST_GROUP))


def _shifts(trial: Trial, plain: Floats, design: Floats, in_sunglasses: Flags) -> Floats:
    """Regress on its risks how much further out each face's scores reach than `plain` ones, by two moments."""
    pairs, totals, squares = (trial.by_face(len(design), trial.deviates**power) for power in (0, 1, 2))
    means = totals / np.maximum(pairs, 1)
    variances = (squares - pairs * means**2) / np.maximum(pairs - 1, 1)
    needs = means - plain.mean() + deviate(1e-4) * (variances / plain.var() - 1) / 2 + _FOR_SUNGLASSES * in_sunglasses
    weighted = design.T * np.minimum(pairs, 100) / 100
    ridge = np.diag(np.append(np.full(design.shape[1] - RISKS, 5.0), [1.0] * (RISKS - 1) + [1e-3]))
    shifts = _SHIFT_MARGIN * np.linalg.solve(weighted @ design + ridge, weighted @ needs)
    shifts[-RISKS:] += _FOR_UNKNOWN_DAMAGE
    return np.asarray(shifts)


def _tail(deviates: Floats) -> Floats:
    """Past the rates that the pairs can show, it goes on as steeply as it ends, and never less so than a normal one."""
    observed = [rate for rate in RATES if rate * len(deviates) >= LEAST_EVENTS or rate == RATES[0]]
    seen = np.quantile(deviates, 1 - np.array(observed))
    last, first = len(seen) - 1, max(0, len(seen) - 3)
    slope = max(1, (seen[last] - seen[first]) / (_NORMAL[last] - _NORMAL[first])) if last else 1
    rising = np.maximum.accumulate(seen) + 1e-2 * np.arange(len(seen))
    return np.append(rising, rising[-1] + slope * (_NORMAL[last + 1 :] - _NORMAL[last]))


def _least_observed(trial: Trial, shares: Floats, faces: Samples) -> tuple[float, ...]:
    """A kind's own pairs set its shift, and all the pairs set the shape of the tail. Its limit lies between the two."""
    pairs = trial.by_face(len(faces))
    photos = len(np.unique(faces.photos))
    everyone = min(len(trial.deviates), photos * (photos - 1) / 2)  # the copies of one pair are not new evidence
    rates = LEAST_EVENTS / np.sqrt(np.clip(pairs @ shares / 2, 1, everyone) * everyone)
    return tuple(float(f"{min(rate, 1):.2g}") for rate in rates)
