"""Five ways from a face's N blocks (B x N x D) to one vector. Each gives the blocks' shares of it, B x N x L."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm


class Pooled(NamedTuple):
    shares: Tensor
    attention: Tensor | None = None


def normalised_linear(inputs: int, outputs: int, *, bias: bool = True) -> nn.Linear:
    """Weight-normalised with one gain for the whole matrix, as in bilinear attention networks (Kim et al. 2018)."""
    layer = nn.Linear(inputs, outputs, bias=bias)
    weight_norm(layer, dim=None)  # type: ignore[arg-type]  # documented, but missing from the annotation
    return layer


class AveragePooling(nn.Module):
    """Model A: global appearance only."""

    def forward(self, blocks: Tensor) -> Pooled:
        return Pooled(blocks / blocks.shape[1])


class PairPooling(nn.Module):
    """Model C with the `top_pairs` heaviest pairs, or model B with all of them."""

    def __init__(
        self, channels: int, attention_rank: int, rank: int, top_pairs: int | None, positions: int | None = None
    ) -> None:
        super().__init__()
        self.top_pairs = top_pairs
        self.attend_left, self.attend_right = (normalised_linear(channels, attention_rank) for _ in "UV")
        self.pair_logit = normalised_linear(attention_rank, 1, bias=False)  # p; the softmax would cancel a bias
        self.value_left, self.value_right = (normalised_linear(channels, rank) for _ in "UV")
        self.positions = nn.Parameter(torch.randn(positions, channels)) if positions else None

    def attention(self, blocks: Tensor) -> Tensor:
        """B x N x N: one distribution over all ordered pairs, with dropped pairs zeroed and the rest as they were."""
        left, right = self._project(self.attend_left, blocks), self._project(self.attend_right, blocks)
        # In half precision, ties would decide which pairs are kept.
        with torch.autocast(blocks.device.type, enabled=False):
            logits = (left.float() * self.pair_logit.weight.float()) @ right.float().mT  # equation 1
            weights = logits.flatten(1).softmax(dim=1)  # equation 2
            if self.top_pairs is not None:
                kept, indices = weights.topk(self.top_pairs, sorted=False)  # equation 6
                weights = torch.zeros_like(weights).scatter(1, indices, kept)
        return weights.view_as(logits)

    def forward(self, blocks: Tensor) -> Pooled:
        attention = self.attention(blocks)
        left, right = self._project(self.value_left, blocks), self._project(self.value_right, blocks)
        shares = left * (attention @ right)  # summed over blocks: equations 3, 4 and 7
        if not self.training:  # the same sum, with half of each pair credited to each of its blocks
            shares = (shares + right * (attention.mT @ left)) / 2
        return Pooled(shares, attention)

    def _project(self, linear: nn.Linear, blocks: Tensor) -> Tensor:
        projected: Tensor = linear(blocks)
        if self.positions is not None:  # projected apart, so that frozen blocks need no gradient
            projected += self.positions @ linear.weight.T
        return projected.relu_()


class UnitaryPooling(nn.Module):
    """One distribution over the blocks, steered by their mean (after Kim et al. 2016)."""

    def __init__(self, channels: int, attention_rank: int, rank: int) -> None:
        super().__init__()
        self.attend_block, self.attend_query = (normalised_linear(channels, attention_rank) for _ in "UV")
        self.block_logit = normalised_linear(attention_rank, 1, bias=False)
        self.value_block, self.value_query = (normalised_linear(channels, rank) for _ in "UV")

    def query(self, blocks: Tensor) -> Tensor:
        return blocks.mean(dim=1, keepdim=True)

    def forward(self, blocks: Tensor) -> Pooled:
        query = self.query(blocks)  # B x 1 x D
        logits = self.block_logit(self.attend_block(blocks).relu() * self.attend_query(query).relu())
        weights = logits.float().softmax(dim=1)  # B x N x 1
        glimpse = self.value_block((weights * blocks).sum(dim=1, keepdim=True))
        # The weights sum to one, so projecting each block splits the glimpse. Training needs only the whole.
        split = glimpse if self.training else weights * self.value_block(blocks)
        return Pooled(split * (glimpse > 0) * self.value_query(query).relu())


class CoAttentionPooling(UnitaryPooling):
    """The same, steered by a query that has attended to the blocks itself (after Yu et al. 2017)."""

    def __init__(self, channels: int, attention_rank: int, rank: int, query_rank: int = 512) -> None:
        super().__init__(channels, attention_rank, rank)
        self.query_logit = nn.Sequential(
            normalised_linear(channels, query_rank), nn.ReLU(), normalised_linear(query_rank, 1, bias=False)
        )

    def query(self, blocks: Tensor) -> Tensor:
        weights: Tensor = self.query_logit(blocks).float().softmax(dim=1)
        return (weights * blocks).sum(dim=1, keepdim=True)


def attention_entropy(attention: Tensor, kept: int) -> Tensor:
    """The entropy of the attention: 0 when one pair has all the weight, and 1 when the `kept` pairs have the same."""
    weights = attention.detach().flatten(1)
    entropy: Tensor = torch.special.entr(weights / weights.sum(dim=1, keepdim=True)).sum(dim=1).mean()
    return entropy / math.log(max(kept, 2))
