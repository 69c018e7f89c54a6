"""The layout of YuNet (Wu, Peng and Yu 2023), with its batch norms folded in."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDES = (8, 16, 32)
_WIDTH = 64
_HEAD_WIDTHS = {"cls": 1, "bbox": 4, "obj": 1, "kps": 10}


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.Conv2d(outputs, outputs, 3, padding=1, groups=outputs))


def _units(*widths: int) -> list[nn.Module]:
    return [layer for pair in pairwise(widths) for layer in (_separable(*pair), nn.ReLU())]


class YuNetwork(nn.Module):
    """YuNet in PyTorch, with its convolutions declared in the order of OpenCV's file."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 16, 3, 2, 1), nn.ReLU(), *_units(16, 16), nn.MaxPool2d(2), *_units(16, 16, 32, 32, _WIDTH)
        )
        self.stages = nn.ModuleList(nn.Sequential(nn.MaxPool2d(2), *_units(*[_WIDTH] * 3)) for _ in STRIDES)
        self.neck = nn.ModuleList(nn.Sequential(*_units(_WIDTH, _WIDTH)) for _ in STRIDES)  # coarsest first
        self.heads = nn.ModuleDict(
            {
                f"{name}_{stride}": _separable(_WIDTH, width)
                for name, width in _HEAD_WIDTHS.items()
                for stride in STRIDES
            }
        )

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        """BGR of 0 to 255, B x 3 x H x W -> B x cells x values for each head and stride. Scores are logits."""
        maps = [self.stem(pixels)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        levels: dict[int, Tensor] = {}
        for stride, features, lateral in zip(STRIDES[::-1], maps[::-1], self.neck, strict=False):
            if (coarser := levels.get(2 * stride)) is not None:
                features = features + functional.interpolate(coarser, scale_factor=2.0)
            levels[stride] = lateral(features)
        return {
            f"{name}_{stride}": self.heads[f"{name}_{stride}"](levels[stride])
            .permute(0, 2, 3, 1)
            .reshape(len(pixels), -1, width)
            for name, width in _HEAD_WIDTHS.items()
            for stride in STRIDES
        }

    def cells(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """RGB bytes, B x H x W x 3 -> the two logits, the box and the landmarks of every cell, finest stride first."""
        outputs = self(pictures.flip(3).permute(0, 3, 1, 2).float())
        joined = {name: torch.cat([outputs[f"{name}_{each}"] for each in STRIDES], 1).float() for name in _HEAD_WIDTHS}
        return torch.cat([joined["cls"], joined["obj"]], 2), joined["bbox"], torch.unflatten(joined["kps"], 2, (5, 2))
