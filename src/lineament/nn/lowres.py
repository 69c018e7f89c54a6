"""SFace with a trunk that is tuned for poor faces. Its head stays as it is, and so does its embedding space."""

from torch import Tensor, nn

from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.pooling import PairPooling
from lineament.nn.backbones import sface
from lineament.nn.backbones.folded import in_parts
from lineament.nn.head import Head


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
        features = in_parts(self.trunk, crops)
        embeddings: Tensor = self.head(features)
        return embeddings + self.pairs(features) if self.pairs else embeddings


def _silent_pair_head(dimensions: int) -> AfrnHead:
    """Model C at the sizes of `afrn`. It adds nothing until it is trained."""
    head = AfrnHead(PairPooling(sface.CHANNELS, 64, 512, top_pairs=162, positions=49), 512, 512, dimensions)
    nn.init.zeros_(head.layers[-1].get_parameter("weight"))
    return head
