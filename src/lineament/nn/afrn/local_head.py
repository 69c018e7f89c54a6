"""A pair head that knows where each block lies, and that can start as a trained linear head."""

import torch
from torch import Tensor, nn

from lineament.nn.afrn.pooling import attention_by_block
from lineament.nn.head import Head, Parts, slope
from lineament.nn.linear_head import LinearHead


class LocalPairHead(Head):
    """AFRN's attended products of pairs, with a projection P for each block in place of the one P and the MLP.

    Each block keeps its `partners` heaviest pairs, so none is lost by chance. The second factor, Y, starts at one and
    the attention even, so the head starts linear, and pairs learn only what a linear head misses.
    """

    def __init__(
        self, channels: int, blocks: int, attention_rank: int, rank: int, partners: int, dimensions: int
    ) -> None:
        super().__init__()
        self.dimensions, self.partners = dimensions, partners
        self.norm = nn.BatchNorm2d(channels, affine=False)
        self.attend_left, self.attend_right = (nn.Linear(channels, attention_rank) for _ in "UV")
        self.attend_places = nn.Parameter(torch.randn(2, blocks, attention_rank) / 2)
        self.pair_logit = nn.Parameter(torch.randn(attention_rank) / 100)  # p
        self.value_left = nn.Linear(channels, rank, bias=False)
        self.value_right = nn.Parameter(torch.zeros(rank, rank))
        self.projections = nn.Parameter(torch.randn(blocks, rank, dimensions) / (blocks * rank) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(dimensions))

    @torch.no_grad()
    def imitate(self, linear: LinearHead) -> None:
        """Take the weights of this rank that are nearest to those of a linear head in eval mode."""
        assert self.norm.running_mean is not None
        assert self.norm.running_var is not None
        self.norm.load_state_dict(linear.norm.state_dict(), strict=False)
        blocks, rank, _ = self.projections.shape
        scales = slope(linear.final_norm)[:, None, None] * (slope(linear.norm) / slope(self.norm))[:, None]
        whole = linear.linear.weight.view(self.dimensions, -1, blocks) * scales  # dimensions x D x N
        wide = whole.permute(1, 2, 0).flatten(1).double()
        # Its first left singular vectors. A whole SVD takes several times as long.
        left = torch.linalg.eigh(wide @ wide.T).eigenvectors[:, -rank:].flip(1).T
        self.value_left.weight.copy_(left)
        self.projections.copy_((left @ wide).view(rank, blocks, -1).transpose(0, 1))
        self.bias.copy_(linear(self.norm.running_mean[None, :, None, None].expand(1, -1, blocks, 1))[0])

    def forward(self, features: Tensor) -> Tensor:
        return self.with_attention(features)[0]

    def with_attention(self, features: Tensor) -> tuple[Tensor, Tensor]:
        shares, attention = self._pool(features)
        return shares.flatten(1) @ self.projections.flatten(0, 1) + self.bias, attention

    def parts(self, features: Tensor) -> Parts:
        """Split the embedding. A pair is credited to its first block, which the second only scales."""
        shares, attention = self._pool(features)
        regions = (shares.transpose(0, 1) @ self.projections).transpose(0, 1)
        return Parts(regions, self.bias.expand(len(regions), -1), attention)

    def _pool(self, features: Tensor) -> tuple[Tensor, Tensor]:
        blocks = self.norm(features).flatten(2).mT  # B x N x D
        attention, left = self._attention(blocks), self.value_left(blocks)
        right = (1 + left @ self.value_right).relu()
        return left * (blocks.shape[1] * attention @ right), attention  # equation 7, before its sum over blocks

    def _attention(self, blocks: Tensor) -> Tensor:
        """B x N x N: one distribution over the kept pairs."""
        # Added whole, since an export would fold its halves into constants that no run can start from.
        both = torch.stack([self.attend_left(blocks), self.attend_right(blocks)], dim=1) + self.attend_places
        left, right = both.relu().unbind(1)
        with torch.autocast(blocks.device.type, enabled=False):  # in half precision, ties would decide what is kept
            logits = (left.float() * self.pair_logit) @ right.float().mT  # equation 1
            return attention_by_block(logits, self.partners)
