"""Split an embedding into what each block of the face gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.errors import ModelError
from lineament.models.cards import EncoderCard
from lineament.models.graph import Tail
from lineament.models.runtime import Precision, head_network, image_network, tail_network


@dataclass(frozen=True, eq=False)
class Split:
    """The regions and the bias sum to the embedding, at its natural length. Blocks are counted row by row."""

    regions: Floats  # block x dimension
    bias: Floats
    attention: Floats | None = None  # block x block, for a model that attends to pairs


class Splitter:
    def __init__(
        self, card: EncoderCard, paths: Sequence[Path], *, side: int, precision: Precision, tail: Tail | None = None
    ) -> None:
        if card.blocks is None:
            raise ModelError(f"{card.name}: its card names no map of regions, so its scores cannot be explained")
        self._has_head = card.head is not None
        tensor = card.blocks.tensor
        self._trunk = image_network(card, paths[0], side=side, threads=1, precision=precision, outputs=[tensor])
        if card.head:
            self._rest = head_network(card.head, paths[1], threads=1, parts=True)
        else:
            shape = (card.blocks.grid**2 + 1, *self._trunk.output_shape[1:])
            self._rest = tail_network(card.file, *(tail or Tail(paths[0], tensor)), shape)

    def __call__(self, crop: Pixels) -> Split:
        features = self._trunk(crop[np.newaxis])
        if self._has_head:
            return Split(*(output[0] for output in self._rest.outputs(features)))
        # The rest is affine, so it can be shown each block alone, and then none.
        height, width = features.shape[2:]
        masks = np.eye(height * width + 1, height * width, dtype=np.float32).reshape(-1, 1, height, width)
        answers = self._rest(features * masks)
        return Split(answers[:-1] - answers[-1], answers[-1])
