"""SFace with a trunk that is tuned for poor faces. Its head stays as it is, and so does its embedding space."""

import torch
from torch import Tensor, nn

from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.pooling import PairPooling
from lineament.nn.backbones import sface
from lineament.nn.head import Head

_CPU_PART = 8  # faces; the features of more outgrow the cache


class LowresNetwork(nn.Module):
    def __init__(self, trunk: nn.Sequential, head: Head, *, pair_head: bool) -> None:
        super().__init__()
        self.trunk, self.head = trunk, head.requires_grad_(False).eval()
        self.pairs = _silent_pair_head(head.dimensions) if pair_head else None

    def train(self, mode: bool = True) -> "LowresNetwork":
        super().train(mode)
        self.head.eval()
        return self

    def forward(self, crops: Tensor) -> Tensor:
        """uint8, B x H x W x 3 -> B x dimensions."""
        parts = torch.split(crops.permute(0, 3, 1, 2).float(), _CPU_PART if crops.is_cpu else len(crops))
        features = torch.cat([self.trunk(part) for part in parts])
        embeddings: Tensor = self.head(features)
        return embeddings + self.pairs(features) if self.pairs else embeddings


def _silent_pair_head(dimensions: int) -> AfrnHead:
    """Model C at the sizes of `afrn`. It adds nothing until it is trained."""
    head = AfrnHead(PairPooling(sface.CHANNELS, 64, 512, top_pairs=162, positions=49), 512, 512, dimensions)
    nn.init.zeros_(head.layers[-1].get_parameter("weight"))
    return head
