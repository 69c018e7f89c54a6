"""Cut a description into a text encoder's tokens, and mend its typing errors on the way."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from lineament.errors import ModelError, reason

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_LEAST_LIKENESS = 0.75  # two swapped letters in a word of four
_MENDED_LENGTHS = range(4, 20)


@dataclass(frozen=True)
class Tokens:
    ids: tuple[int, ...]
    spans: tuple[tuple[int, int], ...]  # of each token's whole word in the text; empty for the opening and closing ones
    cut: bool


def read_tokenizer(path: Path) -> "Tokenizer":
    from tokenizers import Tokenizer  # commands without descriptions need not wait for it

    try:
        return Tokenizer.from_buffer(path.read_bytes())
    except Exception as error:  # the library raises plain Exception
        raise ModelError(f"{path}: not a tokenizer: {reason(error)}") from error


class Tokeniser:
    """Splits text into tokens. A word that the encoder knows only in pieces is read as the likest of `spellings`."""

    def __init__(self, tokenizer: "Tokenizer", most_tokens: int, spellings: Iterable[str] = ()) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # so that a "[SEP]" in a description stays text
        self.tokenizer, self.most_tokens, self._spellings = tokenizer, most_tokens, sorted(spellings)
        self._marks = tokenizer.encode("").ids  # such as [CLS] and [SEP]
        self._mended = lru_cache(10_000)(self._mend)

    def __call__(self, text: str) -> Tokens:
        encoded, room = self.tokenizer.encode(text, add_special_tokens=False), self.most_tokens - len(self._marks)
        ids: list[int] = []
        spans: list[tuple[int, int]] = []
        for _, group in groupby(zip(encoded.word_ids, encoded.ids, encoded.offsets, strict=True), lambda t: t[0]):
            if len(ids) > room:
                break
            _, pieces, offsets = zip(*group, strict=True)
            start, end = offsets[0][0], offsets[-1][1]
            word = (len(pieces) > 1 and self._mended(text[start:end].lower())) or pieces
            ids += word
            spans += [(start, end)] * len(word)
        opening, closing = self._marks[:1], self._marks[1:]
        return Tokens(
            ids=(*opening, *ids[:room], *closing),
            spans=(*[(0, 0)] * len(opening), *spans[:room], *[(0, 0)] * len(closing)),
            cut=len(ids) > room,
        )

    def _mend(self, word: str) -> list[int]:
        if not word.isalpha() or len(word) not in _MENDED_LENGTHS:
            return []
        near = [known for known in self._spellings if known[0] == word[0] and abs(len(known) - len(word)) < 2]
        found = difflib.get_close_matches(word, near, n=1, cutoff=_LEAST_LIKENESS)
        return list(self.tokenizer.encode(found[0], add_special_tokens=False).ids) if found else []
