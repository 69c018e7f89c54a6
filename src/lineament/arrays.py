"""Names for the kinds of array that pass between modules, and a product that suits work on many threads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # height x width x RGB
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_FEW_ROWS = 32


def dot_products(rows: Floats, others: Floats) -> Floats:
    """`rows @ others.T`, on the calling thread alone if the rows are few.

    For a photo's faces BLAS would wake its own threads, which then spin on the cores that the next photos need.
    """
    return np.asarray(np.einsum("nd,md->nm", rows, others) if len(rows) <= _FEW_ROWS else rows @ others.T)
