"""The learned scorer: the cosine after an affine map that shrinks the ways in which one person's photos vary."""

from typing import Self

import numpy as np
from pydantic import model_validator

from lineament.arrays import Floats, dot_products
from lineament.calibration.packed import Packed, Record

_BLOCK = 8192  # embeddings


class Scorer(Record):
    """An affine map. `scorer(a) @ scorer(b)` is the likeness of two unit embeddings, on which thresholds are set."""

    mean: Packed
    transform: Packed

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.mean.ndim != 1 or self.transform.shape != 2 * self.mean.shape or not self.transform.any():
            raise ValueError("its transform does not fit its mean")
        return self

    def __call__(self, embeddings: Floats) -> Floats:
        """Map embeddings. Each keeps its length, which is under 1 for the mean of a track."""
        lengths = np.sqrt(np.vecdot(embeddings, embeddings))[:, np.newaxis]
        mapped = dot_products(embeddings - lengths * self.mean, self.transform.T)
        return np.asarray(mapped * (lengths / np.sqrt(np.vecdot(mapped, mapped) + 1e-12)[:, np.newaxis]), np.float32)

    def queries(self, probes: Floats) -> tuple[Floats, Floats]:
        """Q and c, such that an embedding's likeness with each probe is (Q e - c) times its scale.

        So an index searches by the scorer exactly, and holds only raw embeddings.
        """
        queries = self(probes) @ self.transform.T
        return queries, queries @ self.mean

    def scales(self, embeddings: Floats) -> Floats:
        shift, blocks = self.mean @ self.transform, np.split(embeddings, range(_BLOCK, len(embeddings), _BLOCK))
        squares = [np.vecdot(mapped := block @ self.transform - shift, mapped) for block in blocks]
        return np.asarray((np.concatenate(squares) + 1e-12) ** -0.5, np.float32)
