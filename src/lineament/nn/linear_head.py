"""The head of SFace, ArcFace and AdaFace: batch norm, flatten, linear, batch norm."""

import torch
from torch import Tensor, nn

from lineament.nn.head import Head, Parts, slope, through


class LinearHead(Head):
    def __init__(
        self, channels: int, blocks: int, dimensions: int, *, epsilon: float = 1e-5, final_scale: bool = True
    ) -> None:
        super().__init__()
        self.dimensions = dimensions
        self.norm = nn.BatchNorm2d(channels, epsilon)
        self.linear = nn.Linear(channels * blocks, dimensions)
        self.final_norm = nn.BatchNorm1d(dimensions, epsilon, affine=final_scale)

    def forward(self, features: Tensor) -> Tensor:
        embedding: Tensor = self.final_norm(self.linear(self.norm(features).flatten(1)))
        return embedding

    def parts(self, features: Tensor) -> Parts:
        scaled = features.flatten(2) * slope(self.norm)[:, None]  # B x D x N
        regions = torch.einsum("bdn,edn->bne", scaled, self.linear.weight.view(-1, *scaled.shape[1:]))
        bias = self.linear(self.norm(features * 0).flatten(1))
        return through(nn.Sequential(self.final_norm), Parts(regions, bias))
