"""The estimators that a calibration is made with."""

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.mixture import GaussianMixture
from lineament.calibration.record import Mixture

LEAST_MEMBERS, _MOST_FACES = 10, 4  # people in a cluster, and faces of each, so that no mean or axis is one person's
_ROUNDS, _BLOCK = 4, 2048


def logistic(design: Floats, targets: Floats, weights: Floats | None = None, ridge: float = 1e-3) -> Floats:
    """The weights of a logistic regression, by Newton's method. Targets may be shares."""
    found = np.zeros(design.shape[1])
    weights, penalty = np.ones(len(design)) if weights is None else weights, np.eye(len(found)) * ridge
    for _ in range(40):
        predicted = (1 + np.tanh(design @ found.astype(design.dtype) / 2)) / 2
        scaled = design * np.sqrt(weights * predicted * (1 - predicted), dtype=design.dtype)[:, np.newaxis]
        curvature = scaled.T @ scaled + penalty
        step = np.linalg.solve(
            curvature, design.T @ (weights * (targets - predicted)).astype(design.dtype) - penalty @ found
        )
        change = np.abs(design @ step.astype(design.dtype)).mean()
        found += step / max(change / 2, 1)
        if change < 1e-2:
            break
    return found


def means_by(rows: Floats, labels: Integers) -> tuple[Floats, Integers, Integers]:
    """Each label's mean row, each row's place among those, and each label's number of rows."""
    _, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    totals = np.zeros((len(counts), rows.shape[1]), np.float32)
    np.add.at(totals, places, rows)
    return totals / counts.astype(np.float32)[:, np.newaxis], places, counts


def k_means(rows: Floats, count: int) -> Integers:
    """Each row's cluster, from 0. It starts as k-means++ does (Arthur and Vassilvitskii 2007)."""
    random, squares = np.random.default_rng(0), np.square(rows).sum(axis=1)
    chosen, nearest = [int(random.integers(len(rows)))], np.full(len(rows), np.inf)
    while len(chosen) < count:
        nearest = np.minimum(nearest, np.maximum(squares - 2 * rows @ rows[chosen[-1]] + squares[chosen[-1]], 1e-12))
        chosen.append(int(random.choice(len(rows), p=nearest / nearest.sum())))
    centres = rows[chosen]
    for _ in range(4 * _ROUNDS):
        labels = (rows @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
        centres = np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])
    return np.unique(labels, return_inverse=True)[1]


def fit_mixture(rows: Floats, people: Integers, count: int, rank: int) -> Mixture:
    """Fit a Gaussian mixture by k-means, and then by hard expectation-maximisation."""
    labels = k_means(rows, count)
    for _ in range(_ROUNDS):
        placing = GaussianMixture(gaussians(rows, [*members_of(labels, people).values()], rank))
        blocks = np.split(rows, range(_BLOCK, len(rows), _BLOCK))
        labels = np.concatenate([placing.place(block).shares.argmax(axis=1) for block in blocks])
    return gaussians(rows, [*members_of(labels, people).values()], rank)


def members_of(labels: Integers, people: Integers) -> dict[int, Flags]:
    """Choose a few faces a person from each cluster that has enough people."""
    keys, counted = labels * (people.max() + 1) + people, np.zeros(len(labels), bool)
    order = np.argsort(keys, kind="stable")
    counted[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order]) < _MOST_FACES
    members = {label: (labels == label) & counted for label in np.unique(labels).tolist()}
    enough = {label: each for label, each in members.items() if len(np.unique(people[each])) >= LEAST_MEMBERS}
    return enough or {-1: counted}


def discriminants(rows: Floats, members: list[Flags]) -> Floats:
    """Fit Fisher's linear discriminants. A cohort's logit is its row of these, times a row and a one."""
    means = np.array([rows[each].mean(axis=0) for each in members])
    within = np.cov(np.concatenate([rows[each] - mean for each, mean in zip(members, means, strict=True)]).T)
    weights = np.linalg.solve(within + 0.1 * np.trace(within) / len(within) * np.eye(len(within)), means.T).T
    return np.column_stack([weights, np.log([each.sum() for each in members]) - (weights * means).sum(axis=1) / 2])


def gaussians(rows: Floats, members: list[Flags], rank: int) -> Mixture:
    means, axes, floors, rank = [], [], [], min(rank, rows.shape[1] - 1)
    for each in members:
        means.append(rows[each].mean(axis=0))
        variances, directions = np.linalg.eigh(np.cov(rows[each].T))
        # A sample's largest variances are too large, and its smallest too small, the more so the fewer its rows.
        trust = each.sum() / (each.sum() + rows.shape[1] / 2)
        variances = trust * variances + (1 - trust) * variances.mean()
        floor = max(float(variances[:-rank].mean()), 1e-6)
        axes.append((directions[:, -rank:] * np.sqrt(np.maximum(variances[-rank:] - floor, 0))).T)
        floors.append(floor**0.5)
    sizes = np.array([each.sum() for each in members])
    return Mixture(weights=sizes / sizes.sum(), means=np.array(means), axes=np.array(axes), floors=np.array(floors))
