"""Run a model of CGFR: one face and one description give one embedding."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Floats, Integers, Pixels
from lineament.models.cards import MINILM, CaptionCard
from lineament.models.files import obtain
from lineament.models.runtime import Precision, image_network, plain_network
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokeniser, read_tokenizer


class Seen(NamedTuple):
    """What the frozen face encoder gives for a crop."""

    embedding: Floats  # v
    local: Floats  # I


class Heard(NamedTuple):
    """A description's tokens and mask, padded to the model's length."""

    tokens: Integers | Floats  # ids, or a frozen encoder's features
    mask: Floats
    cut: bool


class Fused(NamedTuple):
    """The fused embedding and the caption's, both of unit length."""

    embedding: Floats
    caption: Floats  # of the words alone


class CaptionEncoder(Protocol):
    """Embeds a face with its description. It may be called from many threads."""

    def see(self, crop: Pixels) -> Seen: ...

    def hear(self, description: str) -> Heard: ...

    def fuse(self, seen: Seen, heard: Heard) -> Fused: ...


class Fuser:
    def __init__(self, card: CaptionCard, *, threads: int, precision: Precision) -> None:
        face, fusion = obtain([card.file, card.fusion])
        outputs = [None, card.local_tensor]
        self._face = image_network(card, face, side=112, threads=threads, precision=precision, outputs=outputs)
        self._fusion = plain_network(card.fusion, fusion, threads=threads)
        self._frozen = None if card.tokenizer else TextEncoder(MINILM, (), threads=threads)
        tokenizer = read_tokenizer(obtain([card.tokenizer or MINILM.tokenizer])[0])
        self._tokeniser = Tokeniser(tokenizer, card.most_tokens, card.spellings)
        card.warn_research_only()

    def see(self, crop: Pixels) -> Seen:
        return Seen(*(output[0] for output in self._face.outputs(crop[np.newaxis])))

    def hear(self, description: str) -> Heard:
        tokens = self._tokeniser(description)
        values = self._frozen(tokens)[:, 1] if self._frozen else np.array(tokens.ids or (0,), np.int64)
        padded: NDArray[Any] = np.zeros((self._tokeniser.most_tokens, *values.shape[1:]), values.dtype)
        padded[: len(values)] = values
        return Heard(padded, (np.arange(len(padded)) < len(values)).astype(np.float32), tokens.cut)

    def fuse(self, seen: Seen, heard: Heard) -> Fused:
        inputs = (part[np.newaxis] for part in (seen.local, seen.embedding, heard.tokens, heard.mask))
        return Fused(*(output[0] / max(np.linalg.norm(output), 1e-12) for output in self._fusion.outputs(*inputs)))
