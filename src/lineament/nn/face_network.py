"""A backbone and a head."""

from typing import Self

from torch import Tensor, nn

from lineament.nn.head import Head


class FaceNetwork(nn.Module):
    """A backbone and a head. The first `frozen_stages` keep their weights and their batch statistics."""

    def __init__(self, backbone: nn.Sequential, head: Head, frozen_stages: int = 0) -> None:
        super().__init__()
        self.backbone, self.head, self.frozen_stages = backbone, head, frozen_stages
        self.frozen.requires_grad_(False).eval()

    @property
    def frozen(self) -> nn.Sequential:
        return nn.Sequential(*list(self.backbone)[: self.frozen_stages])

    @property
    def tuned(self) -> nn.Sequential:
        return nn.Sequential(*list(self.backbone)[self.frozen_stages :])

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.frozen.eval()
        return self

    def forward(self, inputs: Tensor) -> Tensor:
        """Takes crops, or what the frozen stages make of them. See `frozen_features`."""
        embedding: Tensor = self.head(self.tuned(self.frozen_features(inputs)))
        return embedding

    def frozen_features(self, inputs: Tensor) -> Tensor:
        """Crops (uint8, B x H x W x 3) go through the frozen stages. Floats (B x D x H x W) have been already."""
        if inputs.is_floating_point():
            return inputs.float()
        features: Tensor = self.frozen(inputs.permute(0, 3, 1, 2).float())
        return features
