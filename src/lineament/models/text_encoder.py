"""Run a text encoder from the hub."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from lineament.arrays import Floats
from lineament.jobs.parallel import Workers
from lineament.models.cards import TextCard
from lineament.models.files import obtain
from lineament.models.graph import read_text_graph
from lineament.models.runtime import Network
from lineament.models.tokens import Tokeniser, Tokens, read_tokenizer

_BATCH_TOKENS = 256  # a short text alone spends most of its time fetching the weights


class TextEncoder:
    def __init__(self, card: TextCard, spellings: Iterable[str], *, threads: int) -> None:
        model, tokenizer = obtain(card.files)
        self.tokeniser = Tokeniser(read_tokenizer(tokenizer), card.most_tokens, spellings)
        self._threads = threads
        self._network = Network(
            model,
            lambda core: read_text_graph(core, model, card.tensors),
            card.model_dump_json(),
            threads=threads,
        )

    def __call__(self, tokens: Tokens) -> Floats:
        """Encode a text, as token x (on its own, in context) x width."""
        return self._run([tokens])[0]

    def each(self, texts: Sequence[Tokens]) -> list[Floats]:
        """Encode many texts. Those of one length run together, so none is padded."""
        by_length = defaultdict(list)
        for position, tokens in enumerate(texts):
            by_length[len(tokens.ids)].append(position)
        batches = [
            positions[start : start + _BATCH_TOKENS // length]
            for length, positions in by_length.items()
            for start in range(0, len(positions), _BATCH_TOKENS // length)
        ]
        with Workers(self._threads) as workers:
            results = workers.map(lambda batch: self._run([texts[position] for position in batch]), batches)
            found = dict(chain.from_iterable(zip(batch, features, strict=True) for batch, features in results))
        return [found[position] for position in range(len(texts))]

    def _run(self, texts: Sequence[Tokens]) -> list[Floats]:
        outputs = self._network.outputs(np.array([tokens.ids for tokens in texts], np.int64))
        return list(np.stack(outputs, axis=2))
