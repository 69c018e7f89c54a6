"""Five ways from a face's N blocks (B x N x D) to one vector. Each gives the blocks' shares of it, B x N x L."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

_NEAR_ONE = 0.3  # of a usual first weight


class Pooled(NamedTuple):
    shares: Tensor
    attention: Tensor | None = None


def normalised_linear(inputs: int, outputs: int, *, bias: bool = True) -> nn.Linear:
    """Weight-normalised with one gain for the whole matrix, as in bilinear attention networks (Kim et al. 2018)."""
    layer = nn.Linear(inputs, outputs, bias=bias)
    weight_norm(layer, dim=None)  # type: ignore[arg-type]  # documented, but missing from the annotation
    return layer


@torch.no_grad()
def start_as_identity(layer: nn.Linear) -> None:
    """Make a layer pass its inputs on. Where it has fewer outputs, each is the sum of several."""
    outputs, inputs = torch.arange(layer.out_features), torch.arange(layer.in_features)
    shorter = min(layer.in_features, layer.out_features)
    layer.weight = (outputs[:, None] % shorter == inputs % shorter).float()
    layer.bias.zero_()


@torch.no_grad()
def start_near_one(layer: nn.Linear) -> None:
    layer.weight = layer.weight * _NEAR_ONE
    layer.bias.fill_(1)


class Pooling(nn.Module):
    """A pooling may have `gates`, N x L: a learned factor for each block, which tells it where the block lies."""

    def __init__(self) -> None:
        super().__init__()
        self.gates: nn.Parameter | None = None

    def add_gates(self, blocks: int, rank: int) -> None:
        self.gates = nn.Parameter(torch.ones(blocks, rank))

    def gated(self, values: Tensor) -> Tensor:
        return values if self.gates is None else values * self.gates


class AveragePooling(Pooling):
    """Model A: global appearance only."""

    def forward(self, blocks: Tensor) -> Pooled:
        return Pooled(self.gated(blocks) / blocks.shape[1])


class PairPooling(Pooling):
    """Model C with the `top_pairs` heaviest pairs, or model B with all of them.

    The paper selects among all pairs at once. `by_block`, each block keeps an equal part of them, and the kept weights
    sum to one.
    """

    def __init__(
        self,
        channels: int,
        attention_rank: int,
        rank: int,
        top_pairs: int | None,
        positions: int | None = None,
        *,
        by_block: bool = False,
    ) -> None:
        super().__init__()
        self.top_pairs, self._by_block = top_pairs, by_block
        self.attend_left, self.attend_right = (normalised_linear(channels, attention_rank) for _ in "UV")
        self.pair_logit = normalised_linear(attention_rank, 1, bias=False)  # p; the softmax would cancel a bias
        self.value_left, self.value_right = (normalised_linear(channels, rank) for _ in "UV")
        self.positions = nn.Parameter(torch.randn(positions, channels)) if positions else None

    def start_as_mean(self) -> None:
        """Make X the blocks themselves and Y nearly one. Under even attention, that is model A."""
        start_as_identity(self.value_left)
        start_near_one(self.value_right)

    def attention(self, blocks: Tensor) -> Tensor:
        """B x N x N: one distribution over all ordered pairs, with dropped pairs zeroed."""
        left, right = self._project(self.attend_left, blocks), self._project(self.attend_right, blocks)
        # In half precision, ties would decide which pairs are kept.
        with torch.autocast(blocks.device.type, enabled=False):
            logits = (left.float() * self.pair_logit.weight.float()) @ right.float().mT  # equation 1
            if self._by_block and self.top_pairs is not None:
                return attention_by_block(logits, max(self.top_pairs // blocks.shape[1], 1))
            weights = logits.flatten(1).softmax(dim=1)  # equation 2
            if self.top_pairs is not None:
                kept, indices = weights.topk(self.top_pairs, sorted=False)  # equation 6
                weights = torch.zeros_like(weights).scatter(1, indices, kept)
        return weights.view_as(logits)

    def forward(self, blocks: Tensor) -> Pooled:
        attention = self.attention(blocks)
        left, right = self.gated(self._project(self.value_left, blocks)), self._project(self.value_right, blocks)
        shares = left * (attention @ right)  # summed over blocks: equations 3, 4 and 7
        if not self.training:  # the same sum, with half of each pair credited to each of its blocks
            shares = (shares + right * (attention.mT @ left)) / 2
        return Pooled(shares, attention)

    def _project(self, linear: nn.Linear, blocks: Tensor) -> Tensor:
        projected: Tensor = linear(blocks)
        if self.positions is not None:  # projected apart, so that frozen blocks need no gradient
            projected += self.positions @ linear.weight.T
        return projected.relu_()


class UnitaryPooling(Pooling):
    """One distribution over the blocks, steered by their mean (after Kim et al. 2016)."""

    def __init__(self, channels: int, attention_rank: int, rank: int) -> None:
        super().__init__()
        self.attend_block, self.attend_query = (normalised_linear(channels, attention_rank) for _ in "UV")
        self.block_logit = normalised_linear(attention_rank, 1, bias=False)
        self.value_block, self.value_query = (normalised_linear(channels, rank) for _ in "UV")

    def start_as_mean(self) -> None:
        start_as_identity(self.value_block)
        start_near_one(self.value_query)

    def query(self, blocks: Tensor) -> Tensor:
        return blocks.mean(dim=1, keepdim=True)

    def forward(self, blocks: Tensor) -> Pooled:
        query = self.query(blocks)  # B x 1 x D
        logits = self.block_logit(self.attend_block(blocks).relu() * self.attend_query(query).relu())
        weights = logits.float().softmax(dim=1)  # B x N x 1
        if self.gates is not None:  # they act on each block's own values, as in the other poolings
            return Pooled(weights * self.gated(self.value_block(blocks).relu()) * self.value_query(query).relu())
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


def attention_by_block(logits: Tensor, partners: int) -> Tensor:
    """Keep the `partners` largest logits of each row of B x N x N, and take one softmax over all that are kept."""
    kept, indices = logits.topk(partners, sorted=False)
    return torch.zeros_like(logits).scatter(2, indices, kept.flatten(1).softmax(dim=1).view_as(kept))


def attention_entropy(attention: Tensor, kept: int) -> Tensor:
    """The entropy of the attention: 0 when one pair has all the weight, and 1 when the `kept` pairs have the same."""
    weights = attention.detach().flatten(1)
    entropy: Tensor = torch.special.entr(weights / weights.sum(dim=1, keepdim=True)).sum(dim=1).mean()
    return entropy / math.log(max(kept, 2))
