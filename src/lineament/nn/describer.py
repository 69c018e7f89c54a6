"""The networks behind `identify --describe` and `search`: one reads traits in words, and two see them in a face."""

from itertools import pairwise

import torch
from torch import Tensor, nn


class Reader(nn.Module):
    """Marks each token: the traits that it states, those that it denies, whether it is negated, whether it counts."""

    def __init__(self, inputs: int, traits: int, width: int = 224) -> None:
        super().__init__()
        self.enter = nn.Sequential(nn.Dropout(0.15), nn.Linear(inputs, width), nn.GELU())
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))
        # A denial reaches far: "no beard, hat or glasses".
        self.context = nn.ModuleList(nn.Conv1d(width, width, 3, padding=gap, dilation=gap) for gap in (1, 2, 4, 1))
        self.marks = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * traits + 2))

    def forward(self, tokens: Tensor) -> Tensor:
        """B x T x 2 x text width -> B x T x (2 traits + 2) logits."""
        hidden = self.enter(tokens.flatten(2))
        for norm, convolution in zip(self.norms, self.context, strict=True):
            hidden = hidden + nn.functional.gelu(convolution(norm(hidden).mT).mT)
        logits: Tensor = self.marks(hidden)
        return logits


class EmbeddingTraits(nn.Module):
    """Logits of each trait, in this photo and in another of the same person: B x 2 x traits."""

    def __init__(self, inputs: int, traits: int, width: int = 256) -> None:
        super().__init__()
        self.direct = nn.Linear(inputs, 2 * traits)
        self.deep = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(inputs, width), nn.GELU(), nn.Dropout(0.5), nn.Linear(width, 2 * traits)
        )

    def forward(self, embeddings: Tensor) -> Tensor:
        scaled = embeddings * embeddings.shape[1] ** 0.5
        logits: Tensor = self.direct(scaled) + self.deep(scaled)
        return torch.unflatten(logits, 1, (2, -1))


class CropTraits(nn.Module):
    """Corrects those logits by the crop. An embedding is made to ignore hair, glasses and expression."""

    def __init__(self, traits: int, widths: tuple[int, ...] = (3, 16, 32, 64, 96), hidden: int = 192) -> None:
        super().__init__()
        self.look = nn.Sequential()
        for number, (inputs, outputs) in enumerate(pairwise(widths)):
            self.look += _unit(inputs, outputs, 2) + (_unit(outputs, outputs, 1) if number == 2 else nn.Sequential())
        self.look += nn.Sequential(nn.Flatten(), nn.Dropout(0.2), nn.Linear(widths[-1] * 16, hidden), nn.GELU())
        self.correction = nn.Linear(hidden + 2 * traits, 2 * traits)

    def forward(self, thumbnails: Tensor, logits: Tensor) -> Tensor:
        """B x 56 x 56 x RGB, from 0 to 255."""
        seen = self.look(thumbnails.permute(0, 3, 1, 2) / 64 - 2)
        corrections: Tensor = self.correction(torch.cat([seen, logits.flatten(1) / 4], dim=1))
        return logits + corrections.view_as(logits)


def _unit(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())
