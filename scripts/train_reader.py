"""Train the network that reads traits in a description, on model-written wording.

usage: python scripts/train_reader.py WORK [TEXTS]

If WORK holds a reader already, training goes on from it, as after a change to the wording.
"""

import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from lineament.datasets.wording.lexicon import Lexicon, spellings
from lineament.datasets.wording.traits import TRAITS
from lineament.datasets.wording.writer import Writer, Written, senses_of
from lineament.models.cards import MINILM
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokens
from lineament.nn.describer import Reader
from lineament.parallel import usable_cores

TEXTS, EPOCHS, BATCH_TOKENS = 36_000, 5, 600
SENSES = [*TRAITS, *(f"-{trait}" for trait in TRAITS)]
COMMON = ["-young", "young", "black_hair", "brown_hair", "blond_hair", "grey_hair", "dark_hair"]


def noise_words(encoder: TextEncoder) -> list[str]:
    """Everyday words, less those of the wording, so that an unknown word is taken to say nothing."""
    lexicon = Lexicon(unseen=False)
    taken = " ".join(lexicon.phrases(kept_out=True) | lexicon.phrases(kept_out=False)).replace("-", " ").split()
    gendered = ("he", "she", "his", "her", "him", "hers", "himself", "herself", "men", "women", "boys", "girls")
    common = map(encoder.tokeniser.tokenizer.id_to_token, range(1996, 9000))
    return sorted({word for word in common if word.isalpha()} - {*taken, *gendered, *spellings()})


def random_description(writer: Writer, random: Random) -> Written:
    """Traits are drawn apart from one another, so that none can be guessed from the rest."""
    traits = {trait: random.random() < (0.5 if trait in ("male", "young") else 0.72) for trait in TRAITS}
    allowed = senses_of(traits | {"elderly": not traits["young"]})
    senses = random.sample(sorted(allowed - {"male", "-male"}), random.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 7]))
    senses += [sense for sense in COMMON if sense in allowed and random.random() < (0.4 if "young" in sense else 0.07)]
    senses += ["male" if traits["male"] else "-male"] * (random.random() < 0.7)
    return writer.write([] if random.random() < 0.06 else sorted(set(senses)), allowed)


def marks(written: Written, tokens: Tokens) -> np.ndarray:
    target = np.zeros((len(tokens.ids), len(SENSES) + 2), np.float32)
    for row, (start, end) in zip(target, tokens.spans, strict=True):
        for first, last, word in written.spans:
            if first <= start < end <= last:
                row[[SENSES.index(sense) for sense in word.states]] = written.text[start:end].isalnum()
                row[-2:] = word.negated, word.counts
    return target


def main(work: Path, count: int) -> None:
    random, encoder = Random(count), TextEncoder(MINILM, spellings(), threads=usable_cores())
    writer = Writer(Lexicon(unseen=False), random, noise_words(encoder))
    by_length = defaultdict(list)
    for _ in range(count // 2000):
        texts = [random_description(writer, random) for _ in range(2000)]
        tokens = [encoder.tokeniser(written.text) for written in texts]
        for written, each, features in zip(texts, tokens, encoder.each(tokens), strict=True):
            by_length[len(features)].append((features.astype(np.float16), marks(written, each)))

    batches = []
    for _ in range(EPOCHS):
        epoch = []
        for length, examples in by_length.items():
            shuffled, size = random.sample(examples, len(examples)), BATCH_TOKENS // length
            epoch += [shuffled[start : start + size] for start in range(0, len(examples), size)]
        batches += random.sample(epoch, len(epoch))
    torch.manual_seed(0)
    reader = Reader(2 * MINILM.width, len(TRAITS))
    torch.nn.init.constant_(reader.marks[1].bias, -5)
    if (saved := work / "reader.pt").exists():
        reader.load_state_dict(torch.load(saved))
    optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1e-3 if saved.exists() else 2e-3, total_steps=len(batches), pct_start=0.05
    )
    recent = []
    for step, batch in enumerate(batches, start=1):
        features, targets = (torch.from_numpy(np.stack(part)).float() for part in zip(*batch, strict=True))
        losses = binary_cross_entropy_with_logits(reader(features), targets, reduction="none")
        loss = losses.sum() / BATCH_TOKENS
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(reader.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if step % 500 == 0:
            print(f"step {step:,} of {len(batches):,}: loss {np.mean(recent[-500:]):.4f}", flush=True)
    work.mkdir(parents=True, exist_ok=True)
    torch.save(reader.state_dict(), saved)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else TEXTS)
