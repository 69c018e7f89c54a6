"""What a description says, and how well a face bears it out."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from lineament.arrays import Floats
from lineament.models.describer_card import DescriberCard
from lineament.models.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Reading:
    senses: Floats  # 1 for each trait that is stated, then for each that is denied
    words: tuple[str, ...]  # the phrases that said so, as they were written
    cut: bool


def read_marks(text: str, tokens: Tokens, marks: Floats) -> Reading:
    """Sum the tokens' marks into a reading. "A woman with her husband" is a woman, and a contradiction nothing."""
    in_text = np.array([text[start:end].isalnum() for start, end in tokens.spans])
    marked = (marks > 0) & in_text[:, np.newaxis]
    stated, denied = np.split(marked[:, :-2].astype(int), 2, axis=1)
    by_word = dict(zip(tokens.spans[::-1], ((stated - denied) * (1 - 2 * marked[:, -2:-1]))[::-1], strict=True))
    votes = np.sum(list(by_word.values()), axis=0)

    voting = {span for span, vote in by_word.items() if (vote * votes > 0).any()}
    # A hyphen or an apostrophe stays inside its phrase; a comma ends it.
    counting = [
        span in voting or counts or text[slice(*span)] in ("-", "'", "\u2019")
        for span, counts in zip(tokens.spans, marked[:, -1], strict=True)
    ]
    runs = ([span for span, _ in run] for _, run in groupby(zip(tokens.spans, counting, strict=True), lambda t: t[1]))
    negated = {span for span, flag in zip(tokens.spans, marked[:, -2], strict=True) if flag}
    # The "no" of "no hat or beard" lies outside the second phrase.
    phrases = (
        "no " * (run[0] in negated) + text[run[0][0] : run[-1][1]].strip("- ") for run in runs if voting & {*run}
    )
    return Reading(np.concatenate([votes > 0, votes < 0]).astype(np.float32), tuple(dict.fromkeys(phrases)), tokens.cut)


def support(card: DescriberCard, logits: Floats) -> Floats:
    """The log of how much likelier each sense is of each face than of an average one: face x sense.

    Its product with a reading's `senses` is the evidence. The doubt keeps one wrong word from ruling a person out.
    """
    shares, doubts = np.array(card.shares, np.float32), np.tile(np.array(card.doubts, np.float32), 2)
    chances = (1 + np.tanh(logits / 2)) / 2
    ratios = np.hstack([chances / shares, (1 - chances) / (1 - shares)])
    return np.asarray(np.log(doubts + (1 - doubts) * ratios))


def weight_at(card: DescriberCard, quality: float) -> float:
    qualities, weights = np.array(card.weights_by_quality).T
    return float(np.interp(quality, qualities, weights))
