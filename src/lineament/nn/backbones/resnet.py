"""AFRN's modified ResNet-101, and a small ResNet that a CPU can train from scratch."""

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from lineament.nn.backbones.rescale import Rescale

CHANNELS, SMALL_CHANNELS = 2048, 128
_STAGES = ((64, 3, 1), (128, 4, 2), (256, 23, 2), (512, 3, 2))  # width, units, stride


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(convolution.weight, mode="fan_out")
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    recompute = False  # keep only the input for the backward pass, and work the rest out again

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            *_convolution(inputs, width, 1),
            nn.ReLU(inplace=True),
            *_convolution(width, width, 3, stride),
            nn.ReLU(inplace=True),
            *_convolution(width, 4 * width, 1),
        )
        # Each unit starts as its shortcut (Goyal et al. 2017), so that a deep network learns from the first step.
        nn.init.zeros_(self.branch[-1].get_parameter("weight"))
        self.shortcut = nn.Identity() if inputs == 4 * width else _convolution(inputs, 4 * width, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        recomputed = self.recompute and self.training
        branch = checkpoint(self.branch, features, use_reentrant=False) if recomputed else self.branch(features)
        total: Tensor = branch + self.shortcut(features)
        return total.relu_()


class HalvingUnit(nn.Module):
    """The basic unit of He et al. (2016), with a stride of 2."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            *_convolution(inputs, width, 3, 2), nn.ReLU(inplace=True), *_convolution(width, width, 3)
        )
        self.shortcut = _convolution(inputs, width, 1, 2)

    def forward(self, features: Tensor) -> Tensor:
        total: Tensor = self.branch(features) + self.shortcut(features)
        return total.relu_()


def resnet101() -> nn.Sequential:
    """A 5 x 5 stem of stride 1, so that 140 px give 9 x 9 blocks."""
    stages = nn.Sequential(nn.Sequential(Rescale(0, 255), *_convolution(3, 64, 5), nn.ReLU(), nn.MaxPool2d(3, 2, 1)))
    inputs = 64
    for width, units, stride in _STAGES:
        later = (Bottleneck(4 * width, width, 1) for _ in range(units - 1))
        stages.append(nn.Sequential(Bottleneck(inputs, width, stride), *later))
        inputs = 4 * width
    return stages


def convnet_small() -> nn.Sequential:
    """Five plain convolutions, which see a crop at 48 px and give 6 x 6 blocks."""
    stages = nn.Sequential(nn.Sequential(nn.AvgPool2d(2), nn.Upsample(48, mode="bilinear"), Rescale(127.5, 128)))
    for inputs, outputs, stride in ((3, 32, 2), (32, 48, 2), (48, 64, 1), (64, 96, 2), (96, SMALL_CHANNELS, 1)):
        stages.append(nn.Sequential(*_convolution(inputs, outputs, 3, stride), nn.ReLU(inplace=True)))
    return stages


def resnet_small() -> nn.Sequential:
    """Sees a crop of 112 px at 56 px, and gives 4 x 4 blocks: the paper's stride, on a smaller face."""
    stem = nn.Sequential(nn.AvgPool2d(2), Rescale(0, 255), *_convolution(3, 32, 7, stride=4), nn.ReLU(inplace=True))
    return nn.Sequential(stem, HalvingUnit(32, 64), HalvingUnit(64, SMALL_CHANNELS))
