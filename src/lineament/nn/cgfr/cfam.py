"""CFAM, the contextual feature aggregation module, and the variants of the paper's ablation."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from lineament.nn.cgfr.text import JOINT_WIDTH, Text

Variant = Literal["word-no-norm", "word-no-sa", "word", "word-caption", "full", "residual"]

_MAP = (JOINT_WIDTH, 8, 8)
_WORD_WIDTH = 1024
_GLOBAL_TOKENS = 8


class Attention(nn.Module):
    """One head over the 64 positions of two maps, with no residual connection."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key = (nn.Conv2d(JOINT_WIDTH, JOINT_WIDTH // 2, 1) for _ in range(2))
        self.value = nn.Conv2d(JOINT_WIDTH, JOINT_WIDTH, 1)

    def forward(self, asking: Tensor, source: Tensor) -> Tensor:
        queries, keys, values = (
            self.query(asking).flatten(2),
            self.key(source).flatten(2),
            self.value(source).flatten(2),
        )
        weights = (queries.mT @ keys / keys.shape[1] ** 0.5).softmax(dim=2)  # B x asking x source
        return torch.unflatten(values @ weights.mT, 2, _MAP[1:])


class WordBranch(nn.Module):
    def __init__(self, channels: int, *, norms: bool, self_attention: bool) -> None:
        super().__init__()
        self.reduce = nn.Sequential(
            nn.BatchNorm2d(channels) if norms else nn.Identity(),
            nn.Conv2d(channels, JOINT_WIDTH, 3, padding=2),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )
        self.self_attention = Attention() if self_attention else None
        self.cross_attention = Attention()
        self.image_norm, self.norm = (nn.LayerNorm(list(_MAP)) if norms else nn.Identity() for _ in range(2))

    def forward(self, local: Tensor, words: Tensor) -> Tensor:
        """I: B x channels x 14 x 14, and W -> B x 1,024."""
        image = self.reduce(local)
        image = self.image_norm(self.self_attention(image, image) if self.self_attention else image)  # H
        gram = torch.unflatten(words.mT @ words / 8, 2, _MAP[1:])  # G
        return functional.max_pool2d(self.norm(self.cross_attention(gram, image)), 2).flatten(1)


class CaptionBranch(nn.Module):
    def __init__(self, dimensions: int) -> None:
        super().__init__()
        width = dimensions // _GLOBAL_TOKENS
        self.widen = nn.Identity() if width == JOINT_WIDTH else nn.Linear(width, JOINT_WIDTH)
        self.attention = nn.MultiheadAttention(JOINT_WIDTH, num_heads=1, dropout=0.1, batch_first=True)
        self.norm = nn.LayerNorm(JOINT_WIDTH)

    def forward(self, face: Tensor, caption: Tensor) -> Tensor:
        """v and c -> B x 64."""
        tokens = self.widen(torch.unflatten(face, 1, (_GLOBAL_TOKENS, -1)))
        attended: Tensor = self.norm(self.attention(caption[:, None], tokens, tokens)[0][:, 0])
        return attended


class Cfam(nn.Module):
    """`residual` is not the paper's: it adds v and c to the aggregation layer's output, and so starts out as v."""

    def __init__(self, variant: Variant, channels: int, face_dimensions: int, dimensions: int) -> None:
        super().__init__()
        self.word = WordBranch(channels, norms=variant != "word-no-norm", self_attention=variant != "word-no-sa")
        self.caption = CaptionBranch(face_dimensions) if variant in ("word-caption", "full", "residual") else None
        joined = _WORD_WIDTH + JOINT_WIDTH * bool(self.caption)
        self.aggregate = nn.Linear(joined, dimensions) if variant in ("full", "residual") else None  # FAN
        self.dimensions = dimensions if self.aggregate else joined
        self.shortcut = nn.Linear(face_dimensions + JOINT_WIDTH, dimensions) if variant == "residual" else None
        if self.shortcut and self.aggregate:
            for tensor in (*self.aggregate.parameters(), *self.shortcut.parameters()):
                nn.init.zeros_(tensor)
            nn.init.eye_(self.shortcut.weight[:, :face_dimensions])

    def forward(self, local: Tensor, face: Tensor, text: Text) -> Tensor:
        caption = functional.normalize(text.caption)
        fused: Tensor = self.word(local, text.words)
        if self.caption:
            fused = torch.cat([fused, self.caption(face, caption)], dim=1)
        if self.aggregate:
            fused = self.aggregate(fused)
        if self.shortcut:
            # Scaled so that, at one learning rate, the 1,088 new values do not drown v, and c is not drowned by it.
            fused = fused / 8 + self.shortcut(torch.cat([face, 8 * caption], dim=1))
        return fused


class LinearFusion(nn.Module):
    """The baseline, and the variant without modules."""

    def __init__(self, face_dimensions: int, text_width: int, dimensions: int) -> None:
        super().__init__()
        self.dimensions = dimensions
        self.norm, self.join = nn.LayerNorm(text_width), nn.Linear(face_dimensions + text_width, dimensions)

    def forward(self, local: Tensor, face: Tensor, text: Text) -> Tensor:
        fused: Tensor = self.join(torch.cat([face, self.norm(text.caption)], dim=1))
        return fused
