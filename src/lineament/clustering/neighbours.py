"""Each of many vectors' nearest others, approximately, at a cost that does not grow with their number."""

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.clustering.stopping import stop_if_asked

_CELL, _PROBED = 400, 40  # vectors in a cell, and the cells that each seeker looks in
_KEPT = 4
_ROUNDS, _SAMPLE_A_CELL = 4, 40  # of k-means
_AT_ONCE, _SEEKERS_AT_ONCE = 4096, 2**18
_EXACT_PAIRS, _CELLS_FOR_K = 25_000**2, 16
_SCORES_AT_ONCE, _FOLD = 2**22, 16


def k_nearest(vectors: Floats, seekers: Integers, count: int) -> Integers:
    """The `count` nearest rows to each of some rows, the nearest first, and then -1. Among many it is approximate."""
    if len(vectors) * len(seekers) <= _EXACT_PAIRS:
        found, step = np.full((len(seekers), count), -1), _SCORES_AT_ONCE // len(vectors) + 1
        for start in range(0, len(seekers), step):
            stop_if_asked()
            best = highest(vectors @ vectors[seekers[start : start + step]].T, count)
            found[start : start + step, : best.shape[1]] = best
        return found
    return Cells(vectors, vectors.shape[1]).k_nearest(seekers, count)


def highest(scores: Floats, count: int) -> Integers:
    """The rows of each column's highest scores, falling.

    They lie in the `count` folds with the highest maxima, and taking maxima is many times quicker than a partition.
    """
    rows = np.broadcast_to(np.arange(len(scores)), scores.T.shape)
    if (folds := len(scores) // _FOLD) > 2 * count:
        best = highest(scores[: folds * _FOLD].reshape(_FOLD, folds, -1).max(axis=0), count)
        rows = np.hstack([*(best + folds * layer for layer in range(_FOLD)), rows[:, folds * _FOLD :]])
    kept = -np.take_along_axis(scores.T, rows, 1)
    if kept.shape[1] > count:
        order = np.argpartition(kept, count)[:, :count]
        rows, kept = np.take_along_axis(rows, order, 1), np.take_along_axis(kept, order, 1)
    return np.take_along_axis(rows, np.argsort(kept), 1)


class Cells:
    """A partition of the rows of `means`, by their first `size` columns."""

    def __init__(self, means: Floats, size: int) -> None:
        self._vectors, chance = means[:, :size], np.random.default_rng(0)
        cells = max(len(means) // _CELL, 1)
        sample = self._vectors[np.sort(chance.permutation(len(means))[: _SAMPLE_A_CELL * cells])]
        self._centres = sample[chance.permutation(len(sample))[:cells]]
        for _ in range(_ROUNDS):
            np.add.at(
                sums := self._centres.copy(), self._nearest_cells(sample, np.arange(len(sample)), 1)[:, 0], sample
            )
            self._centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)

    def nearest(self, seekers: Integers, among: Integers, costs: Floats) -> Integers:
        """Find each seeker's best row in each of a few cells, less its cost; or else the seeker. `among` rises."""
        cells = [among[members] for members in self._by_cell(self._nearest_cells(self._vectors, among, 1)[:, 0])]
        parts = np.array_split(seekers, len(seekers) // _SEEKERS_AT_ONCE + 1)
        return np.concatenate([self._best_in(cells, some, costs) for some in parts])

    def k_nearest(self, seekers: Integers, count: int) -> Integers:
        """Each seeker's nearest rows in a few cells, the nearest first, and then -1."""
        members = self._by_cell(self._nearest_cells(self._vectors, np.arange(len(self._vectors)), 1)[:, 0])
        probed = self._nearest_cells(self._vectors, seekers, min(_CELLS_FOR_K, len(self._centres)))
        scores, found = np.full((len(seekers), count), -np.inf, np.float32), np.full((len(seekers), count), -1)
        for rows, asked in zip(members, self._by_cell(probed.ravel()), strict=True):
            stop_if_asked()
            for start in range(0, len(asked) if len(rows) else 0, _AT_ONCE):
                askers = asked[start : start + _AT_ONCE] // probed.shape[1]
                table = self._vectors[seekers[askers]] @ self._vectors[rows].T
                gain = table.max(axis=1) > scores[askers].min(axis=1)
                askers = askers[gain]
                table = np.hstack([scores[askers], table[gain]])
                best = np.argpartition(table, -count)[:, -count:]
                held = np.take_along_axis(found[askers], best.clip(max=count - 1), 1)
                found[askers] = np.where(best < count, held, rows[(best - count).clip(0)])
                scores[askers] = np.take_along_axis(table, best, 1)
        return np.take_along_axis(found, np.argsort(-scores), 1)

    def _best_in(self, cells: list[Integers], seekers: Integers, costs: Floats) -> Integers:
        probed = self._nearest_cells(self._vectors, seekers, min(_PROBED, len(self._centres)))
        scores, found = np.full(probed.size, -np.inf, np.float16), np.repeat(seekers.astype(np.int32), probed.shape[1])
        for rows, asked in zip(cells, self._by_cell(probed.ravel()), strict=True):
            inside, own = self._vectors[rows].T, costs[rows]
            for start in range(0, len(asked) if len(rows) else 0, _AT_ONCE):
                askers = seekers[(some := asked[start : start + _AT_ONCE]) // probed.shape[1]]
                table = self._vectors[askers] @ inside
                table -= own
                places = np.searchsorted(rows, askers).clip(max=len(rows) - 1)
                table[np.flatnonzero(rows[places] == askers), places[rows[places] == askers]] = -np.inf
                best = table.argmax(axis=1)
                scores[some], found[some] = table[np.arange(len(best)), best], rows[best]
        kept = np.empty((len(seekers), min(_KEPT, probed.shape[1])), np.int64)
        for part in (slice(start, start + _AT_ONCE) for start in range(0, len(seekers), _AT_ONCE)):
            order = np.argsort(-scores.reshape(probed.shape)[part].astype(np.float32))
            kept[part] = np.take_along_axis(found.reshape(probed.shape)[part], order[:, :_KEPT], 1)
        return kept

    def _nearest_cells(self, vectors: Floats, rows: Integers, count: int) -> Integers:
        cells = np.empty((len(rows), count), np.uint16)
        for part in (slice(start, start + _AT_ONCE // 4) for start in range(0, len(rows), _AT_ONCE // 4)):
            scores = vectors[rows[part]] @ self._centres.T
            cells[part] = (
                scores.argmax(axis=1, keepdims=True) if count == 1 else np.argpartition(scores, -count)[:, -count:]
            )
        return cells

    def _by_cell(self, cells: Integers) -> list[Integers]:
        """The positions of each cell's entries, rising."""
        order = np.argsort(cells, kind="stable").astype(np.int32)
        return list(np.split(order, np.cumsum(np.bincount(cells, minlength=len(self._centres)))[:-1]))
