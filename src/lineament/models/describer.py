"""The describer: our small networks that read traits in words and see them in a face."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.models.cards import MINILM, ModelFile
from lineament.models.describer_card import describer_card
from lineament.models.files import obtain
from lineament.models.runtime import Network, plain_network
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokens

_BLOCK = 4096  # embeddings


class Describer:
    def __init__(self, threads: int) -> None:
        self.card, self._threads = describer_card(), threads
        self._text = TextEncoder(MINILM, self.card.spellings, threads=threads)
        self._reader, self._by_embedding = self._load(self.card.file), self._load(self.card.by_embedding)
        self.card.warn_research_only()

    def marks(self, texts: Sequence[str]) -> list[tuple[Tokens, Floats]]:
        """Read texts into logits by token: of each trait stated, each denied, being negated, and counting at all."""
        tokens = [self._text.tokeniser(text) for text in texts]
        features = self._text.each(tokens) if len(tokens) > 1 else map(self._text, tokens)
        return [(each, self._reader(values[np.newaxis])[0]) for each, values in zip(tokens, features, strict=True)]

    def see(self, embeddings: Floats) -> Floats:
        """Logits: face x (in this photo, in another of the person) x trait."""
        blocks = [self._by_embedding(embeddings[start : start + _BLOCK]) for start in range(0, len(embeddings), _BLOCK)]
        return np.concatenate(blocks) if blocks else np.empty((0, 2, len(self.card.traits)), np.float32)

    def look_closer(self, thumbnails: Sequence[Pixels], logits: Floats) -> Floats:
        return self._by_crop(np.array(thumbnails, np.float32), logits)

    @cached_property
    def _by_crop(self) -> Network:
        return self._load(self.card.by_crop)

    def _load(self, file: ModelFile) -> Network:
        return plain_network(file, obtain([file])[0], threads=self._threads)
