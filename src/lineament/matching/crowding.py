"""Learn from a collection's own strangers, who may be more alike than any that the calibration knew."""

import numpy as np

from lineament.arrays import Floats
from lineament.matching.thresholds import Pairs

NEIGHBOURS = 12
_LEAST_NEIGHBOURS = 3
_GAIN = 1.2  # a crowd's highest scores rise by more than its middling ones
_MOST = 0.35
_ALIKE = 1e-3  # numbers of tries that differ by less than this share are taken as one


def crowding(nearest: Floats, among: float | Floats, pairs: Pairs) -> Floats:
    """How much to raise each face's thresholds.

    `nearest` has a row a face: its highest scores, falling, with one face each of other people, out of `among`. The
    k-th should lie at the threshold for a rate of k in `among`. The median over k ignores a few who are no strangers.
    """
    nearest = nearest[:, :NEIGHBOURS]
    if nearest.shape[1] < _LEAST_NEIGHBOURS:
        return np.zeros(len(nearest))
    among = np.broadcast_to(among, len(nearest))
    expected = np.empty(nearest.shape)
    for size in np.unique(among.round()) if np.ptp(among) > _ALIKE * among.min() else [None]:
        rows = slice(None) if size is None else among.round() == size
        tries = max(float(among[rows].mean()), nearest.shape[1]) + 0.4
        expected[rows] = np.column_stack([pairs.threshold((rank + 0.7) / tries) for rank in range(nearest.shape[1])])[
            rows
        ]
    excess = np.median(nearest - expected, axis=1)
    chance = pairs.spread * (0.15 + among**-0.5)
    return np.asarray(np.clip(_GAIN * (excess - chance), 0, _MOST))
