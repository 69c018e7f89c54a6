"""Find numbers in a sorted array."""

import numpy as np

from lineament.arrays import Flags, Integers

NONE = -1


def rows_of(rising: Integers, keys: Integers) -> Integers:
    """Where each key is, or NONE."""
    if not len(rising):
        return np.full(keys.shape, NONE)
    rows = np.searchsorted(rising, keys).clip(max=len(rising) - 1)
    return np.where(rising[rows] == keys, rows, NONE)


def among_keys(keys: Integers, rising: Integers) -> Flags:
    return np.asarray(rows_of(rising, keys) != NONE)
