"""The reader's examples: model-written descriptions, with what each token states."""

from collections import defaultdict
from random import Random

import numpy as np
import torch
from torch import Tensor

from lineament.arrays import Floats
from lineament.datasets.wording.lexicon import Lexicon, spellings
from lineament.datasets.wording.traits import TRAITS
from lineament.datasets.wording.writer import Writer, Written, senses_of
from lineament.jobs.job import Job
from lineament.jobs.parallel import usable_cores
from lineament.models.cards import MINILM
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokens

BATCH_TOKENS = 600
_AT_ONCE = 2000
_SENSES = [*TRAITS, *(f"-{trait}" for trait in TRAITS)]
_COMMON = ["-young", "young", "black_hair", "brown_hair", "blond_hair", "grey_hair", "dark_hair"]


class MarkedTexts:
    """The reader's examples. A batch holds texts of one length, so none is padded."""

    def __init__(self, count: int, seed: int, job: Job) -> None:
        random, encoder = Random(seed), TextEncoder(MINILM, spellings(), threads=usable_cores())
        writer = Writer(Lexicon(unseen=False), random, _noise_words(encoder))
        self._by_length: dict[int, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        starts = range(0, count, _AT_ONCE)
        for start in job.progress(starts, len(starts), "Encoding descriptions"):
            texts = [_random_description(writer, random) for _ in range(min(_AT_ONCE, count - start))]
            tokens = [encoder.tokeniser(written.text) for written in texts]
            for written, each, features in zip(texts, tokens, encoder.each(tokens), strict=True):
                example = torch.tensor(features).half(), torch.tensor(_marks(written, each)).bool()
                self._by_length[len(features)].append(example)

    def batch(self, random: Random) -> tuple[Tensor, Tensor]:
        """MiniLM's features of each token, and its marks."""
        tokens = [length * len(examples) for length, examples in self._by_length.items()]
        (length,) = random.choices(list(self._by_length), tokens)
        examples = self._by_length[length]
        features, marks = zip(*random.sample(examples, min(BATCH_TOKENS // length, len(examples))), strict=True)
        return torch.stack(features).float(), torch.stack(marks).float()


def _noise_words(encoder: TextEncoder) -> list[str]:
    """Everyday words, less those of the wording, so that an unknown word is taken to say nothing."""
    lexicon = Lexicon(unseen=False)
    taken = " ".join(lexicon.phrases(kept_out=True) | lexicon.phrases(kept_out=False)).replace("-", " ").split()
    gendered = ("he", "she", "his", "her", "him", "hers", "himself", "herself", "men", "women", "boys", "girls")
    common = map(encoder.tokeniser.tokenizer.id_to_token, range(1996, 9000))
    return sorted({word for word in common if word and word.isalpha()} - {*taken, *gendered, *spellings()})


def _random_description(writer: Writer, random: Random) -> Written:
    """Write a description of traits that are drawn independently, so that none can be guessed from the rest."""
    traits = {trait: random.random() < (0.5 if trait in ("male", "young") else 0.72) for trait in TRAITS}
    allowed = senses_of(traits | {"elderly": not traits["young"]})
    senses = random.sample(sorted(allowed - {"male", "-male"}), random.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 7]))
    senses += [sense for sense in _COMMON if sense in allowed and random.random() < (0.4 if "young" in sense else 0.07)]
    senses += ["male" if traits["male"] else "-male"] * (random.random() < 0.7)
    return writer.write([] if random.random() < 0.06 else sorted(set(senses)), allowed)


def _marks(written: Written, tokens: Tokens) -> Floats:
    target = np.zeros((len(tokens.ids), len(_SENSES) + 2), np.float32)
    for row, (start, end) in zip(target, tokens.spans, strict=True):
        for first, last, word in written.spans:
            if first <= start < end <= last:
                row[[_SENSES.index(sense) for sense in word.states]] = written.text[start:end].isalnum()
                row[-2:] = word.negated, word.counts
    return target
