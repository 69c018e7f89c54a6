"""Each of many vectors' nearest others, approximately, at a cost that does not grow with their number."""

import numpy as np

from lineament.arrays import Floats, Integers

_CELL, _PROBED = 400, 40  # vectors in a cell, and the cells that each seeker looks in
_KEPT = 4
_ROUNDS, _SAMPLE_A_CELL = 4, 40  # of k-means
_AT_ONCE, _SEEKERS_AT_ONCE = 4096, 2**18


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
