"""SFace's trunk (Zhong et al. 2021): a MobileNet v1 of 14 stages that gives 7 x 7 blocks."""

from itertools import pairwise

from torch import nn

from lineament.nn.backbones.rescale import Rescale
from lineament.nn.linear_head import LinearHead

CHANNELS, DIMENSIONS = 1024, 128
_WIDTHS = (32, 64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024)
_STRIDED_STAGES = (3, 5, 7, 13)


def _unit(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(outputs, eps=1e-3), nn.PReLU(outputs)]


def sface() -> nn.Sequential:
    stages = nn.Sequential(nn.Sequential(Rescale(127.5, 128), *_unit(3, _WIDTHS[0], 3)))
    for number, (inputs, outputs) in enumerate(pairwise(_WIDTHS), start=2):
        depthwise = _unit(inputs, inputs, 3, 2 if number in _STRIDED_STAGES else 1, groups=inputs)
        stages.append(nn.Sequential(*depthwise, *_unit(inputs, outputs, 1)))
    return stages


def sface_head() -> LinearHead:
    return LinearHead(CHANNELS, blocks=49, dimensions=DIMENSIONS, epsilon=2e-5)
