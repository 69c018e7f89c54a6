"""The first step of every backbone."""

from torch import Tensor, nn


class Rescale(nn.Module):
    def __init__(self, mean: float, scale: float) -> None:
        super().__init__()
        self.mean, self.scale = mean, scale

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.scale
