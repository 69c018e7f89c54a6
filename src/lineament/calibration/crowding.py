"""Learn from a collection's own strangers, who may be more alike than any that the calibration knew."""

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.thresholds import Pairs

NEIGHBOURS = 12
_LEAST_NEIGHBOURS = 3
_GAIN = 1.2  # a crowd's highest scores rise by more than its middling ones
_MOST = 0.35
_MOST_ACCOUNTS, _ACCOUNT_RATE, _ACCOUNT_GAP = 8, 1e-3, 1.5  # the gap is in spreads
_TRIES_AN_OCTAVE = 16  # numbers of tries are rounded to these, so that few thresholds are worked out


def crowding(nearest: Floats, among: float | Floats, pairs: Pairs) -> Floats:
    """How much to raise each face's thresholds.

    `nearest` has a row a face: its highest likenesses, falling, with one face each of several people. The first is
    taken for its own person, and the rest for strangers, out of `among`. The k-th of those should lie at the threshold
    for a rate of k in `among`. The median over k ignores a few who are no strangers.
    """
    nearest, among = nearest[:, : 1 + NEIGHBOURS], np.broadcast_to(among, len(nearest))
    if (others := nearest.shape[1] - 1) < _LEAST_NEIGHBOURS:
        return np.zeros(len(nearest))
    expected, steps = np.empty((len(nearest), others)), np.rint(np.log2(np.maximum(among, others)) * _TRIES_AN_OCTAVE)
    for step in np.unique(steps):
        rows, tries = steps == step, 2 ** (step / _TRIES_AN_OCTAVE) + 0.4
        expected[rows] = np.column_stack([pairs.threshold((rank + 0.7) / tries) for rank in range(others)])[rows]
    raised, own = np.zeros(len(nearest)), _accounts(nearest, pairs)
    for count in np.unique(own[own <= nearest.shape[1] - _LEAST_NEIGHBOURS]):
        rows = own == count
        excess = np.median(nearest[rows, count:] - expected[rows, : 1 + others - count], axis=1)
        raised[rows] = _GAIN * (excess - pairs.spread[rows] * (0.15 + among[rows] ** -0.5))
    return np.asarray(np.clip(raised, 0, _MOST))


def _accounts(nearest: Floats, pairs: Pairs) -> Integers:
    """How many of the first are one person under several names: those stand apart, where a crowd thins out evenly."""
    leading = nearest[:, :_MOST_ACCOUNTS]
    following = np.column_stack([nearest, pairs.centre])[:, 1 : 1 + leading.shape[1]]
    apart = _ACCOUNT_GAP * pairs.spread < (leading - following).T
    last = apart & (pairs.threshold(_ACCOUNT_RATE) <= leading.T)
    return np.asarray(np.max(last.T * np.arange(1, len(last) + 1), axis=1, initial=1))
