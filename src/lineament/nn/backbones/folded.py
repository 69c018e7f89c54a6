"""SFace's trunk in a form that is quick to tune: batch norms folded in, and the first stages at a lower resolution."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

_CPU_PART = 8  # faces; the features of more outgrow the cache


class _FixedPrelu(torch.autograd.Function):
    """A PReLU that learns no slopes. On a CPU, PyTorch's own takes longer than all the convolutions."""

    @staticmethod
    def forward(context: Any, features: Tensor, slopes: Tensor) -> Tensor:
        context.save_for_backward(features, slopes)
        return features.relu().lerp_(features, slopes)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        features, slopes = context.saved_tensors
        return torch.ops.aten.threshold_backward(gradient, features, 0).lerp_(gradient, slopes), None


class FoldedUnit(nn.Module):
    """A convolution, a batch norm and a PReLU. Only the kernel learns: tuning the bias too gains nothing."""

    slopes: Tensor

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d, prelu: nn.PReLU) -> None:
        super().__init__()
        self.convolution = fuse_conv_bn_eval(convolution.eval(), norm.eval())
        self.register_buffer("slopes", prelu.weight.detach())

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return functional.prelu(self.convolution(features), self.slopes)
        if self.convolution.stride == (1, 1):
            features = self.convolution(features)
        else:  # a CPU has no quick gradient for this in bfloat16
            with torch.autocast(features.device.type, enabled=False):
                features = self.convolution(features.float()).to(features.dtype)
        # Laid out as one face's features are, so that the loops are long enough to vectorise.
        slopes = self.slopes.to(features.dtype).expand(*features.shape[2:], -1).contiguous().permute(2, 0, 1)
        activated: Tensor = _FixedPrelu.apply(features, slopes)  # type: ignore[no-untyped-call]
        return activated


def folded(trunk: nn.Sequential, halvings: int) -> nn.Sequential:
    """Fold a trunk's batch norms into its convolutions. The crop is halved `halvings` times, in place of strides."""
    rescale, *layers = (layer for stage in trunk for layer in stage.children())
    units = [FoldedUnit(*layers[start : start + 3]) for start in range(0, len(layers), 3)]  # type: ignore[arg-type]
    for unit in [unit for unit in units if unit.convolution.stride != (1, 1)][:halvings]:
        unit.convolution.stride = (1, 1)
    return nn.Sequential(rescale, *[nn.AvgPool2d(2**halvings)] * bool(halvings), *units)


def in_parts(trunk: nn.Sequential, crops: Tensor) -> Tensor:
    """uint8, B x H x W x 3 -> the trunk's features."""
    parts = torch.split(crops.permute(0, 3, 1, 2).float(), _CPU_PART if crops.is_cpu else len(crops))
    return torch.cat([trunk(part) for part in parts])
