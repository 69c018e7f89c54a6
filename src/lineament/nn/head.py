"""What every head does: turn a map of local features into an embedding, and say which block gave which part of it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn


class Parts(NamedTuple):
    """An embedding in parts: it is `regions` summed over the blocks, plus `bias`."""

    regions: Tensor  # B x N x dimensions
    bias: Tensor  # B x dimensions
    attention: Tensor | None = None  # B x N x N, zero for the pairs that were dropped


class Head(nn.Module, ABC):
    dimensions: int

    @abstractmethod
    def forward(self, features: Tensor) -> Tensor:
        """B x D x H x W -> B x dimensions."""

    @abstractmethod
    def parts(self, features: Tensor) -> Parts:
        """Split the embedding of a head in eval mode. Blocks are counted row by row."""


def through(layers: nn.Sequential, parts: Parts) -> Parts:
    """Carry the parts through linear, batch norm and ReLU layers, holding each ReLU's gate where the whole sets it."""
    regions, bias = parts.regions, parts.bias
    for layer in layers:
        if isinstance(layer, nn.Linear):
            regions, bias = regions @ layer.weight.T, layer(bias)
        elif isinstance(layer, nn.BatchNorm1d):
            regions, bias = regions * slope(layer), layer(bias)
        elif isinstance(layer, nn.ReLU):
            gate = regions.sum(dim=1) + bias > 0
            regions, bias = regions * gate[:, None], bias * gate
        else:
            raise TypeError(f"cannot split an embedding through {layer}")
    return Parts(regions, bias, parts.attention)


def slope(norm: nn.BatchNorm1d | nn.BatchNorm2d) -> Tensor:
    """What a batch norm in eval mode multiplies each channel by."""
    assert norm.running_var is not None
    inverse_deviation = (norm.running_var + norm.eps).rsqrt()
    return inverse_deviation * norm.weight if norm.affine else inverse_deviation
