"""Which of a mixture's components a face is of, and how well it fits there."""

from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, dot_products
from lineament.calibration.record import Mixture

# Likelihoods in so many dimensions are overconfident. Tempered, a result does not jump between two like faces.
_TEMPERATURE = 4


class Placement(NamedTuple):
    """Where faces lie in a mixture, with a row a face and a column a Gaussian."""

    shares: Floats
    centres: Floats  # the mean of the row's product with a member of each component
    spreads: Floats  # and its standard deviation
    distances: Floats  # squared Mahalanobis, a dimension

    @property
    def distance(self) -> Floats:
        return np.asarray((self.shares * np.log(self.distances + 1e-3)).sum(axis=1))


class GaussianMixture:
    """Gaussians, each with a few principal axes and one variance for the rest (Tipping and Bishop 1999)."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture, (_, rank, self._width) = mixture, mixture.axes.shape
        self._axes = mixture.axes.reshape(-1, self._width)
        self._mean_parts = np.einsum("krd,kd->kr", mixture.axes, mixture.means)
        self._floors = np.square(mixture.floors)
        variances = np.square(mixture.axes).sum(axis=2) + self._floors[:, np.newaxis]
        self._inverses, self._mean_squares = 1 / variances, np.square(mixture.means).sum(axis=1)
        log_volumes = np.log(variances).sum(axis=1) + (self._width - rank) * np.log(self._floors)
        self._constants = np.log(mixture.weights) - log_volumes / 2

    def place(self, rows: Floats, logits: Floats | None = None) -> Placement:
        """Find each row's shares of the Gaussians, or take them from `logits`, and its statistics against each."""
        rows = rows.astype(np.float32, copy=False)
        centres, squares = dot_products(rows, self.mixture.means), np.square(rows).sum(axis=1, keepdims=True)
        parts = dot_products(rows, self._axes).reshape(len(rows), *self._mean_parts.shape)
        spreads = np.sqrt(np.einsum("nkr,nkr->nk", parts, parts) + self._floors * squares)
        parts -= self._mean_parts
        explained = np.einsum("nkr,nkr,kr->nk", parts, parts, self._inverses)
        distances = np.maximum(squares - 2 * centres + self._mean_squares - explained, 0) / self._floors
        logits = (self._constants - distances / 2) / _TEMPERATURE if logits is None else logits
        return Placement(softmax(logits), centres, spreads, distances / self._width)


def softmax(logits: Floats) -> Floats:
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40))  # tinier ones slow a CPU down
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
