"""What turns aligned crops into embeddings."""

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.errors import ModelError
from lineament.models.cards import EncoderCard
from lineament.models.graph import Tail
from lineament.models.runtime import Network, Precision, head_network, image_network

BATCH = 4  # up to a sixth quicker than one at a time, with the same result; more would outgrow the CPU's cache
_BATCH_AFTER = 200  # crops; a short job would not earn back the loading of a second network


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str:
        """A key that differs whenever the embeddings may."""

    def __call__(self, crops: Sequence[Pixels]) -> Sequence[Floats]:
        """An embedding a crop, at its natural length. May be called from many threads."""


class CardEncoder:
    """Embeds crops on the CPU. `paths` are the card's files, and a `tail` finishes what the first begins."""

    def __init__(
        self,
        card: EncoderCard,
        paths: Sequence[Path],
        *,
        side: int,
        threads: int,
        precision: Precision,
        tail: Tail | None = None,
    ) -> None:
        end = card.blocks.tensor if card.head and card.blocks else None
        self._load = partial(
            image_network, card, paths[0], side=side, threads=threads, precision=precision, outputs=[end], tail=tail
        )
        self._single = self._load()
        self._head = card.head and head_network(card.head, paths[1], threads=threads, parts=False)
        if (shape := (self._head or self._single).output_shape) != (1, card.dimensions):
            raise ModelError(f"{paths[-1]}: gives values of shape {shape}, where its card says {card.dimensions}")
        self._batches = card.tested  # a file that was never run here may have fixed its batch at one
        self._batched: Network | None = None
        self._loading = threading.Lock()
        self._seen = 0
        self.fingerprint = self._single.recipe

    def __call__(self, crops: Sequence[Pixels]) -> list[Floats]:
        outputs = self._run_file(crops)
        return [self._head(blocks[np.newaxis])[0] for blocks in outputs] if self._head else outputs

    def _run_file(self, crops: Sequence[Pixels]) -> list[Floats]:
        embeddings: list[Floats] = []
        self._seen += len(crops)
        if self._batches and len(crops) >= BATCH and (batched := self._batched_network()):
            for start in range(0, len(crops) - BATCH + 1, BATCH):
                embeddings += list(batched(np.stack(crops[start : start + BATCH])))
        return embeddings + [self._single(crop[np.newaxis])[0] for crop in crops[len(embeddings) :]]

    def _batched_network(self) -> Network | None:
        # One thread loads it, and the others go on without it meanwhile.
        if self._batched is None and self._seen > _BATCH_AFTER and self._loading.acquire(blocking=False):
            self._batched = self._load(batch=BATCH)
        return self._batched
