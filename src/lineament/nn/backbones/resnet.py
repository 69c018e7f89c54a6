"""AFRN's modified ResNet-101: a 5 x 5 stem of stride 1, so that 140 px give 9 x 9 blocks."""

from torch import Tensor, nn

from lineament.nn.backbones.rescale import Rescale

CHANNELS = 2048
_STAGES = ((64, 3, 1), (128, 4, 2), (256, 23, 2), (512, 3, 2))  # width, units, stride


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(convolution.weight, mode="fan_out")
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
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
        total: Tensor = self.branch(features) + self.shortcut(features)
        return total.relu_()


def resnet101() -> nn.Sequential:
    stages = nn.Sequential(nn.Sequential(Rescale(0, 255), *_convolution(3, 64, 5), nn.ReLU(), nn.MaxPool2d(3, 2, 1)))
    inputs = 64
    for width, units, stride in _STAGES:
        later = (Bottleneck(4 * width, width, 1) for _ in range(units - 1))
        stages.append(nn.Sequential(Bottleneck(inputs, width, stride), *later))
        inputs = 4 * width
    return stages
