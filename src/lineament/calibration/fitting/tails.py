"""Fit the cohorts, and then how far strangers' scores reach on people and damage that the cohorts have not seen."""

from dataclasses import dataclass, replace

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.cohorts import CohortThresholds
from lineament.calibration.fitting.estimators import LEAST_MEMBERS, discriminants, gaussians, k_means, means_by
from lineament.calibration.fitting.samples import Samples
from lineament.calibration.profiles import Profiles, Rows
from lineament.calibration.record import Cohorts
from lineament.calibration.risks import RISKS
from lineament.calibration.thresholds import z_score
from lineament.errors import LineamentError

RATES = (0.5, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-7, 1e-9)
LEAST_EVENTS = 10  # false matches that must be seen for a rate to count as observed
TOO_FEW = "too few usable faces to fit thresholds; add people, or photos of each"
_NORMAL = np.array([z_score(rate) for rate in RATES])
_FACES_A_COHORT, _MOST_DAMAGED_COHORTS, _MOST_PLAIN_COHORTS, _RANK = 280, 64, 56, 20
_CUES_WEIGHT = 0.03  # beside the embeddings, in telling which groups are of one cohort
_LARGEST_GROUP, _AMPLE_GROUP = 1500, 150  # faces; a larger group counts for no more a face
# Data sets list some people twice. This many spreads out, clean pairs are far commoner than strangers' tail leads to.
_SAME_PERSON = 4.8
_ROUNDS = 30  # of Newton's method
_FITTED_RATE, _SMOOTHING = 1e-3, 0.15  # the lowest that enough pairs of each cohort reach; in spreads
_LEAST_SHOWN = 1e-4  # further out, a data set shows mostly the people whom it lists twice
_COHORT_RIDGE, _RISK_RIDGE, _MOST_EXCESS = 40, 2, 40  # chosen by leaving out people and kinds of damage


@dataclass(frozen=True, eq=False)
class Trial(Rows):
    """Pairs of usable strangers who are alike in population and in damage."""

    first: Integers
    second: Integers
    z_scores: Floats
    weights: Floats

    def by_face(self, values: Floats, faces: int) -> Floats:
        """Sum the pairs' values by face, giving each face half of a pair's."""
        return np.asarray(np.bincount(self.first, values, faces) + np.bincount(self.second, values, faces)) / 2


def sort_into_cohorts(faces: Samples, scored: Floats) -> Integers:
    """Cluster faces into cohorts. Damaged ones go by their group's mean, as identity would outweigh the damage."""
    labels, plain = np.full(len(faces), -1), faces.original
    if len(np.unique(faces.people)) < 4 * LEAST_MEMBERS:  # a fold could not have the same cohorts
        return labels
    labels[plain] = k_means(scored[plain], int(np.clip(plain.sum() // _FACES_A_COHORT, 1, _MOST_PLAIN_COHORTS)))
    if not plain.all():
        cues = _CUES_WEIGHT * faces.cues[~plain] / np.maximum(faces.cues[~plain].std(axis=0), 0.02)
        means, groups, _ = means_by(np.hstack([scored[~plain], cues]), faces.groups[~plain])
        count = int(np.clip(len(groups) // _FACES_A_COHORT, 1, _MOST_DAMAGED_COHORTS))
        labels[~plain] = _MOST_PLAIN_COHORTS + k_means(means, count)[groups]
    return labels


def unshifted(scored: Floats, members: dict[int, Flags]) -> Cohorts:
    """Fit cohorts with a normal tail, to which any face is familiar."""
    return Cohorts(
        kinds=gaussians(scored, [*members.values()], _RANK),
        farthest=1e9,
        sorting=discriminants(scored, [*members.values()]),
        undamaged=sum(0 <= label < _MOST_PLAIN_COHORTS for label in members),
        shifts=np.zeros(len(members)),
        risks={},
        rates=RATES,
        deviates=_NORMAL.tolist(),
        least_observed=(1.0,) * len(members),
    )


def run_trial(cohorts: CohortThresholds, profiles: Profiles, faces: Samples, chosen: Flags | bool = True) -> Trial:
    parts, twice = [], np.zeros(0, np.int64)
    for group in np.unique(faces.groups[np.broadcast_to(chosen, len(faces))]):  # the photos as they are come first
        members = np.flatnonzero(chosen & (faces.groups == group))
        for rows in np.array_split(members, -(-len(members) // _LARGEST_GROUP)):
            pairs, people = cohorts.pairs(profiles.terms[rows], profiles.terms[rows]), faces.people[rows]
            z_scores = (profiles.scored[rows] @ profiles.scored[rows].T - pairs.centre) / pairs.spread
            keys = np.minimum.outer(people, people) * 2**31 + np.maximum.outer(people, people)
            apart = np.triu(people[:, np.newaxis] != people, 1)
            if group < 0 and apart.any():
                low, middle, high = np.quantile(z_scores[apart], (0.16, 0.5, 0.84))
                twice = np.union1d(twice, keys[apart & (z_scores > middle + _SAME_PERSON * max((high - low) / 2, 1))])
            first, second = np.nonzero(apart & ~np.isin(keys, twice))
            weights = np.full(len(first), min(1, _AMPLE_GROUP / len(rows)), np.float32)
            parts.append(Trial(rows[first], rows[second], z_scores[first, second], weights))
    if not parts:
        raise LineamentError(TOO_FEW)
    return Trial.joined(parts)


def fit_shifts(trial: Trial, risks: Floats, groups: Integers) -> Floats:
    """Fit how far each risk raises a pair's threshold, by quantile regression (Koenker and Bassett 1978).

    Among photos as they are, a risk that less than doubles the rate is left to the tail, so that most have no shift.
    A group's pull stops at `_MOST_EXCESS` times the rate, or damage that no risk shows would raise every threshold.
    """
    plain, groups = groups < 0, np.unique(groups, return_inverse=True)[1]
    rate = min(0.1, max(_FITTED_RATE, 30 * LEAST_EVENTS / len(trial)))
    doubled, usual = _quantile(trial[plain[trial.first]], [rate / 2, rate])
    top, totals = trial[trial.z_scores > usual - 1], trial.by_face(trial.weights, len(risks))  # the rest never pass
    beyond, shifts = top.z_scores - np.where(plain[top.first], doubled, usual), np.zeros(risks.shape[1])
    penalty = np.diag([_COHORT_RIDGE] * (len(shifts) - len(RISKS)) + [_RISK_RIDGE] * len(RISKS))
    most = _MOST_EXCESS * rate * np.bincount(groups, totals) + 1
    for _ in range(_ROUNDS):
        own = np.maximum(risks @ shifts, 0)
        passing = (1 + np.tanh((beyond - np.sqrt(own[top.first] * own[top.second])) / _SMOOTHING / 2)) / 2
        slopes = top.by_face(top.weights * passing * (1 - passing) / _SMOOTHING, len(risks))
        passed = top.by_face(top.weights * passing, len(risks))
        pull = (most / np.maximum(np.bincount(groups, passed), most))[groups]
        slopes, excess = pull * slopes, pull * (passed - rate * totals)
        rows = risks * ((own > 0) | ~plain)[:, np.newaxis]
        step = np.linalg.solve((rows.T * slopes) @ rows + penalty, excess @ rows - penalty @ shifts)
        shifts += step / max(1, abs(step).max())
    return shifts


def _quantile(trial: Trial, rates: float | list[float]) -> Floats:
    weights = trial.weights.astype(float)
    return np.asarray(np.quantile(trial.z_scores, 1 - np.array(rates), weights=weights, method="inverted_cdf"))


def fit_tail(trial: Trial) -> list[float]:
    """Measure the z-score for each rate. Small populations weigh more than their share of the pairs.

    Past the rates that the pairs can show, it goes on as steeply as it ends, and never less so than a normal one.
    """
    observed = [rate for rate in RATES if rate >= max(LEAST_EVENTS / len(trial), _LEAST_SHOWN) or rate == RATES[0]]
    seen = _quantile(replace(trial, weights=np.sqrt(trial.weights)), observed)
    last, first = len(seen) - 1, max(0, len(seen) - 3)
    slope = max(1, (seen[last] - seen[first]) / (_NORMAL[last] - _NORMAL[first])) if last else 1
    rising = np.maximum.accumulate(seen) + 2e-3 * np.arange(len(seen))
    return list(np.append(rising, rising[-1] + slope * (_NORMAL[last + 1 :] - _NORMAL[last])).round(3).tolist())


def least_observed(pairs_by_cohort: Floats, pairs: float) -> tuple[float, ...]:
    """Each cohort's lowest rate that was observed: between that of its own pairs, and that of all the pairs."""
    rates = LEAST_EVENTS / np.sqrt(np.clip(pairs_by_cohort, 1, pairs) * pairs)
    return tuple(float(f"{min(rate, 1):.2g}") for rate in rates)
