"""CFAM, the contextual feature aggregation module, and the variants of the paper's ablation."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from lineament.nn.cgfr.text import JOINT_WIDTH, Text

Variant = Literal["word-no-norm", "word-no-sa", "word", "word-caption", "full", "face-residual", "residual"]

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
    """CFAM's word-level branch. Unless it is `conditioned`, it follows the authors' code, whose attention dies.

    There, self-attention starts out uniform and makes all positions alike, and G is too small to steer a softmax.
    So a residual goes around the one, and a layer norm on the other. I may be narrowed to `local_channels` first.
    """

    def __init__(
        self, channels: int, local_channels: int | None, *, norms: bool, self_attention: bool, conditioned: bool
    ) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(channels, local_channels, 1, bias=False) if local_channels else nn.Identity()
        self.reduce = nn.Sequential(
            nn.BatchNorm2d(local_channels or channels) if norms else nn.Identity(),
            nn.Conv2d(local_channels or channels, JOINT_WIDTH, 3, padding=2),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )
        self.self_attention = Attention() if self_attention else None
        self.cross_attention = Attention()
        self.image_norm, self.norm = (nn.LayerNorm(list(_MAP)) if norms else nn.Identity() for _ in range(2))
        self.gram_norm = nn.LayerNorm(list(_MAP)) if norms and conditioned else nn.Identity()
        self._conditioned = conditioned

    def forward(self, local: Tensor, words: Tensor) -> Tensor:
        """I: B x channels x 14 x 14, and W -> B x 1,024."""
        image = self.reduce(self.narrow(local))
        if self.self_attention:
            attended = self.self_attention(image, image)
            image = image + attended if self._conditioned else attended
        gram = self.gram_norm(torch.unflatten(words.mT @ words / 8, 2, _MAP[1:]))  # G
        return functional.max_pool2d(self.norm(self.cross_attention(gram, self.image_norm(image))), 2).flatten(1)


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
    """CFAM. Two variants are not the paper's, and start out as v: they add a shortcut to the aggregation layer.

    That of `face-residual` carries v alone, so that words act only through attention. That of `residual` adds c.
    """

    def __init__(
        self,
        variant: Variant,
        channels: int,
        face_dimensions: int,
        dimensions: int,
        *,
        conditioned: bool = True,
        local_channels: int | None = None,
    ) -> None:
        super().__init__()
        norms, self_attention = variant != "word-no-norm", variant != "word-no-sa"
        self.word = WordBranch(
            channels, local_channels, norms=norms, self_attention=self_attention, conditioned=conditioned
        )
        carried = {"face-residual": face_dimensions, "residual": face_dimensions + JOINT_WIDTH}.get(variant)
        aggregated = variant == "full" or carried
        self.caption = CaptionBranch(face_dimensions) if aggregated or variant == "word-caption" else None
        joined = _WORD_WIDTH + JOINT_WIDTH * bool(self.caption)
        self.aggregate = nn.Linear(joined, dimensions) if aggregated else None  # FAN
        self.dimensions = dimensions if self.aggregate else joined
        self.shortcut = nn.Linear(carried, dimensions) if carried else None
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
            carried = torch.cat([face, 8 * caption], dim=1)[:, : self.shortcut.in_features]
            fused = fused / 8 + self.shortcut(carried)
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
