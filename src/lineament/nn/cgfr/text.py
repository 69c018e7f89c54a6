"""From a caption's tokens to a vector a word and one for the whole: TFRM, or the baseline's BiLSTM."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

JOINT_WIDTH = 64
VOCABULARY = 4000  # the most words that the BiLSTM tells apart


class Text(NamedTuple):
    words: Tensor  # W: B x T x width, of unit length, and zero for padding
    caption: Tensor  # c: B x width, before its last normalisation
    mask: Tensor  # B x T, false for padding


class Tfrm(nn.Module):
    """The textual feature refinement module's text half. It takes token ids, or what a frozen encoder gave for them."""

    width = JOINT_WIDTH

    def __init__(self, inputs: int, encoder: nn.Module | None) -> None:
        super().__init__()
        self.encoder = encoder
        self.grams = nn.ModuleList(nn.Conv1d(inputs, self.width, size) for size in (1, 2, 3))

    def forward(self, tokens: Tensor, mask: Tensor) -> Text:
        if self.encoder and not tokens.is_floating_point():
            tokens = self.encoder(input_ids=tokens, attention_mask=mask.long()).last_hidden_state
        mask = mask[:, 1:]  # without [CLS]
        features = (tokens[:, 1:] * mask[..., None]).mT  # B x inputs x T
        grams = [
            convolution(functional.pad(features, (0, extra))).relu() for extra, convolution in enumerate(self.grams)
        ]
        words = functional.normalize(torch.stack(grams).amax(dim=0).mT, dim=2) * mask[..., None]
        return Text(words, words.amax(dim=1), mask)


class BiLstm(nn.Module):
    width = 256

    def __init__(self) -> None:
        super().__init__()
        # One for each direction, because a packed sequence cannot be exported.
        layers = {way: nn.LSTM(300, self.width // 2, batch_first=True) for way in ("onwards", "backwards")}
        self.encoder = nn.ModuleDict(layers | {"words": nn.Sequential(nn.Embedding(VOCABULARY, 300), nn.Dropout(0.5))})

    def forward(self, tokens: Tensor, mask: Tensor) -> Text:
        embedded, rows = self.encoder["words"](tokens), torch.arange(len(tokens), device=tokens.device)
        last = (mask.sum(dim=1) - 1).clamp(min=0)
        mirror = rows[:, None], (last[:, None] - torch.arange(tokens.shape[1], device=tokens.device)).clamp(min=0)
        onwards, backwards = self.encoder["onwards"](embedded)[0], self.encoder["backwards"](embedded[mirror])[0]
        words = functional.normalize(torch.cat([onwards, backwards[mirror]], dim=2), dim=2) * mask[..., None]
        return Text(words, torch.cat([onwards[rows, last], backwards[rows, last]], dim=1), mask)
