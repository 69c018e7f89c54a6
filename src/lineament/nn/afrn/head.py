"""AFRN's head: pool the blocks, project, and pass through the MLP."""

import torch
from torch import Tensor, nn

from lineament.nn.afrn.pooling import AveragePooling, Pooled, normalised_linear
from lineament.nn.head import Head, Parts, through


class AfrnHead(Head):
    """AFRN's pooling and MLP. `pooled` is the pooled vector's length: L, or D for model A, which has no projection.

    The vector is multiplied by `gain`. Untrained pairs give one that varies less than the batch norm's epsilon.
    """

    def __init__(self, pooling: nn.Module, pooled: int, width: int, dimensions: int, gain: float = 1) -> None:
        super().__init__()
        self.dimensions = dimensions
        self.pooling, self.gain = pooling, gain
        projection = [] if isinstance(pooling, AveragePooling) else [normalised_linear(pooled, width)]  # equation 5
        self.layers = nn.Sequential(
            *projection,
            nn.Linear(width if projection else pooled, width),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, dimensions),
            nn.BatchNorm1d(dimensions),
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.with_attention(features)[0]

    def with_attention(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        shares, attention = self._pool(features)
        return self.layers(self.gain * shares.sum(dim=1)), attention

    def parts(self, features: Tensor) -> Parts:
        shares, attention = self._pool(features)
        return through(self.layers, Parts(self.gain * shares, torch.zeros_like(shares[:, 0]), attention))

    def _pool(self, features: Tensor) -> Pooled:
        pooled: Pooled = self.pooling(features.flatten(2).mT)
        return pooled
