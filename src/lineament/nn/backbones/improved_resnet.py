"""IR-18, IR-50 and IR-101, the "improved residual" networks of ArcFace and AdaFace. 112 px give 7 x 7 blocks."""

from typing import Literal

from torch import Tensor, nn

from lineament.nn.backbones.rescale import Rescale
from lineament.nn.linear_head import LinearHead

Family = Literal["adaface", "arcface"]

CHANNELS = 512
UNITS = {18: (2, 2, 2, 2), 50: (3, 4, 14, 3), 101: (3, 13, 30, 3)}
_WIDTHS = (64, 128, 256, 512)


class Unit(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, family: Family) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, width, 3, 1, 1, bias=False),
            nn.BatchNorm2d(width),
            nn.PReLU(width),
            nn.Conv2d(width, width, 3, stride, 1, bias=False),
            nn.BatchNorm2d(width),
        )
        self.shortcut: nn.Module = nn.Identity()
        # The families differ in one place: where the width stays, AdaFace subsamples and ArcFace still projects.
        if inputs != width or (stride > 1 and family == "arcface"):
            self.shortcut = nn.Sequential(nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width))
        elif stride > 1:
            self.shortcut = nn.MaxPool2d(1, stride)

    def forward(self, features: Tensor) -> Tensor:
        total: Tensor = self.branch(features) + self.shortcut(features)
        return total


def improved_resnet(family: Family, depth: int) -> nn.Sequential:
    stem = nn.Sequential(Rescale(127.5, 127.5), nn.Conv2d(3, 64, 3, 1, 1, bias=False), nn.BatchNorm2d(64), nn.PReLU(64))
    stages, inputs = nn.Sequential(stem), 64
    for width, units in zip(_WIDTHS, UNITS[depth], strict=True):
        later = (Unit(width, width, 1, family) for _ in range(units - 1))
        stages.append(nn.Sequential(Unit(inputs, width, 2, family), *later))
        inputs = width
    return stages


def improved_resnet_head(family: Family) -> LinearHead:
    return LinearHead(CHANNELS, blocks=49, dimensions=512, final_scale=family == "arcface")
