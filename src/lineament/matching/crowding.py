"""Learn from a collection's own strangers, who may be more alike than any that the calibration knew."""

import numpy as np

from lineament.arrays import Floats
from lineament.matching.thresholds import Pairs

NEIGHBOURS = 12
_LEAST_NEIGHBOURS = 3
_GAIN = 1.2  # a crowd's highest scores rise by more than its middling ones
_MOST = 0.35


def crowding(nearest: Floats, among: float, pairs: Pairs) -> Floats:
    """How much to raise each face's thresholds.

    `nearest` has a row a face: its highest scores, falling, with one face each of other people, out of `among`. The
    k-th should lie at the threshold for a rate of k in `among`. The median over k ignores a few who are no strangers.
    """
    nearest = nearest[:, :NEIGHBOURS]
    if nearest.shape[1] < _LEAST_NEIGHBOURS:
        return np.zeros(len(nearest))
    expected = [
        pairs.threshold((rank + 0.7) / (max(among, nearest.shape[1]) + 0.4)) for rank in range(nearest.shape[1])
    ]
    excess = np.median(nearest - np.column_stack(expected), axis=1)
    chance = pairs.spread * (0.15 + among**-0.5)
    return np.asarray(np.clip(_GAIN * (excess - chance), 0, _MOST))
