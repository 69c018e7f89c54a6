"""What turns an aligned crop into an embedding."""

from pathlib import Path
from typing import Protocol

from lineament.arrays import Floats, Pixels
from lineament.models.cards import EncoderCard
from lineament.models.runtime import Network, Precision


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str:
        """Differs whenever the embeddings may."""

    def __call__(self, crop: Pixels) -> Floats:
        """The embedding, at its natural length. May be called from many threads."""


class CardEncoder:
    def __init__(self, card: EncoderCard, path: Path, *, side: int, threads: int, precision: Precision) -> None:
        self._network = Network(card, path, side=side, threads=threads, precision=precision)
        self.fingerprint = f"{card.model_dump_json()} {self._network.precision}"

    def __call__(self, crop: Pixels) -> Floats:
        return self._network(crop)
