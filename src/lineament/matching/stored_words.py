"""Find the people whose stored description has the very words that are searched for, whatever they mean."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lineament.media.names import fold

_PIECES = re.compile(r"\w+|[,;.]")
_DENIALS, _ENDS_OF_DENIAL = {"no", "not", "without", "never"}, {",", ";", ".", "with", "but", "and"}
_FILLERS = {"a", "an", "the", "or", "of", "in", "on", "at", "to", "is", "was", "has", "had", "who", "s", "wearing"}


class Shared(NamedTuple):
    """What stored descriptions have in common with a search."""

    words: tuple[str, ...]  # that gave evidence, as they were written in the search
    evidence: dict[int, float]  # by person, for each who has any
    whole: set[int]  # the people who have them all

    def added_to(self, scores: Mapping[int, float]) -> dict[int, float]:
        """Add the evidence to people's scores, and lift those who have all the words above the rest."""
        sums = {**scores} | {one: scores.get(one, 0) + more for one, more in self.evidence.items()}
        lift = max(sums.values(), default=0) - min((sums[one] for one in self.whole), default=0) + 1
        return sums | {one: sums[one] + lift for one in self.whole}


def shared_words(text: str, stored: Mapping[int, str], weighed: Iterable[str] = ()) -> Shared:
    """Weigh each shared word by its rarity, but for those of the phrases that are `weighed` against faces already."""
    wanted, known = _terms(text), {term for phrase in weighed for term in _terms(phrase)}
    stems = [term.removeprefix("no ") for term in wanted]
    likely = (one for one in stored.items() if any(map(fold(one[1]).__contains__, stems)))
    held = {person: terms for person, theirs in likely if (terms := wanted.keys() & _terms(theirs).keys())}
    holders = Counter(term for terms in held.values() for term in terms)
    rarity = {term: math.log1p(len(stored) / count) * (term not in known) for term, count in holders.items()}
    return Shared(
        tuple(written for term, written in wanted.items() if rarity.get(term)),
        {person: sum(rarity[term] for term in sorted(terms)) for person, terms in held.items()},
        {person for person, terms in held.items() if len(terms) == len(wanted)},
    )


def _terms(text: str) -> dict[str, str]:
    """A text's words without case, accents or a plural's s, each with how it was written. A denied one begins "no"."""
    terms, denial = {}, ""
    for written in _PIECES.findall(unicodedata.normalize("NFC", text)):
        if (word := fold(written)) in _DENIALS or word in _ENDS_OF_DENIAL:
            denial = "no " * (word in _DENIALS)
        elif word not in _FILLERS:
            terms[denial + word.removesuffix("s")] = denial + written
    return terms
