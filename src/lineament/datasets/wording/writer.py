"""Write a description of given traits as a person might: in prose or fragments, with asides and typing errors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from string import ascii_lowercase

from lineament.datasets.wording.lexicon import Lexicon
from lineament.datasets.wording.phrasing import NOTHING, Phrase, Phraser, Word, Words, negate, plain, stating
from lineament.datasets.wording.traits import LABELLED, traits_of

_PRONOUNS = {"male": ("he", "his"), "-male": ("she", "her")}
_OPENINGS = ("", "", "a", "a", "a", "this", "the", "this is a", "a photo of a", "looking for a", "I remember a")
_UNSEEN_OPENINGS = ("", "a", "the portrait shows a", "we are trying to trace a", "seems to be some")
_VERBS = {
    "is": (("is", "is", "is", "looks", "appears", "seems", "was", "appears to be"), ("is not", "isn't", "wasn't")),
    "has": (
        ("has", "has", "has", "had", "has got", "sports"),
        ("has no", "does not have", "doesn't have any", "lacks"),
    ),
    "wears": (
        ("wears", "is wearing", "is wearing", "wore", "has", "has on"),
        ("is not wearing", "doesn't wear", "wears no", "never wears", "isn't wearing any", "does not wear"),
    ),
}
_COMPANY = ("with _ wife", "next to _ husband", "beside _ son", "with _ daughter", "behind another man", "near a girl")
_OFTEN_DENIED = ("beard", "glasses", "moustache", "smiling", "hat", "makeup", "bald", "earrings", "big_lips", "chubby")


@dataclass(frozen=True)
class Written:
    text: str
    spans: tuple[tuple[int, int, Word], ...]  # each word, with its place in the text

    @property
    def stated(self) -> dict[str, bool]:
        senses = ((sense, word.negated) for *_, word in self.spans for sense in word.states)
        return {sense.removeprefix("-"): sense.startswith("-") == negated for sense, negated in senses}


def senses_of(traits: dict[str, bool]) -> set[str]:
    senses = {trait if held else f"-{trait}" for trait, held in traits.items()}
    return senses - {"-elderly"}  # it is only ever implied, by a word for age


def choose_senses(traits: dict[str, bool], random: Random, *, count: int, denied: int = 0) -> list[str]:
    """Sex, age, `count` other traits that a face has, and `denied` that it lacks."""
    held = [trait for trait in LABELLED[2:] if traits[trait]]
    lacking = [f"-{trait}" for trait in _OFTEN_DENIED if not traits[trait]]
    basics = [trait if traits[trait] else f"-{trait}" for trait in LABELLED[:2]]
    return basics + random.sample(held, min(count, len(held))) + random.sample(lacking, min(denied, len(lacking)))


class Writer:
    """Writes descriptions. `noise` are words to scatter, which must say nothing of a face."""

    def __init__(self, lexicon: Lexicon, random: Random, noise: Sequence[str] = ()) -> None:
        self._random, self._noise, self._phraser = random, noise, Phraser(lexicon, random)
        self._openings = _UNSEEN_OPENINGS if lexicon.unseen else _OPENINGS

    def write(self, senses: Sequence[str], allowed: set[str]) -> Written:
        """Words that state `senses`, and may imply other `allowed` ones."""
        random = self._random
        wanted = [*senses, *[NOTHING] * random.choice([0, 0, 0, 1, 1, 2, 3])]
        sex, in_prose = next((sense for sense in senses if sense in _PRONOUNS), None), self._chance(0.6)
        if sex and in_prose and len(senses) > 3 and self._chance(0.2):
            wanted.remove(sex)  # left to the pronouns
        phrases = [self._phraser.phrase(sense, allowed) for sense in random.sample(wanted, len(wanted))]
        words = self._prose(phrases, sex) if in_prose else self._fragments(phrases)
        if not words or self._chance(0.15):
            aside = self._aside()
            stop = plain("." * bool(words and words[-1].text != "."))
            words = words + stop + aside if self._chance(0.6) else [*aside, Word(random.choice(".:,")), *words]
        return self._typed([self._with_pronoun(word, sex) for word in words])

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _one(self, *choices: str, counts: bool = False) -> Words:
        return plain(self._random.choice(choices), counts=counts)

    def _aside(self) -> Words:
        random = self._random
        if not self._noise or self._chance(0.5):
            return self._phraser.aside()
        gibberish = ["".join(random.choices(ascii_lowercase, k=random.randint(2, 8))), str(random.randint(100, 2030))]
        return plain(" ".join(random.choice(self._noise if self._chance(0.8) else gibberish) for _ in range(5)))

    def _merged(self, phrases: list[Phrase]) -> list[Phrase]:
        """Merge the adjectives of one part of the face, as in "long, wavy brown hair"."""
        merged: list[Phrase] = []
        for phrase in phrases:
            if phrase.part and not phrase.negated and self._chance(0.6 if phrase.part == "hair" else 0.2):
                both = [self._phraser.filler(phrase.part), phrase.words][:: self._random.choice([1, 1, -1])]
                phrase = replace(phrase, words=self._joined(both, "", "", "", ",", "and"))
            same = [n for n, one in enumerate(merged) if one.part == phrase.part and not one.negated]
            if phrase.part and same and not phrase.negated and self._chance(0.8):
                words = self._joined([merged[same[0]].words, phrase.words], "", "", ",", "and")
                merged[same[0]] = replace(phrase, words=words)
            else:
                merged.append(phrase)
        return merged

    def _joined(self, items: list[Words], *links: str) -> Words:
        words: Words = []
        for item in filter(None, items):
            words += (self._one(*links) if words else []) + item
        return words

    def _listed(self, items: list[Words], last: str = "and") -> Words:
        return self._joined([self._joined(items[:-1], ","), *items[-1:]], last, last, f", {last}")

    def _bare(self, phrase: Phrase, *, article: bool = True) -> Words:
        """The phrase without its verb, and without the word that negates it."""
        words = phrase.words
        if phrase.part:
            noun = self._phraser.noun(phrase.part, counts=phrase.counts)
            link = self._one("that", "which") + plain("are" if noun[-1].text.endswith("s") else "is")
            after = words and not phrase.negated and self._chance(0.08)  # "a nose that is long"
            words = self._phraser.article(phrase.part) + (noun + link + words if after else words + noun)
        elif self._chance(0.4):  # "bags under her eyes"
            words = [replace(word, text="their") if word.text == "the" else word for word in words]
        if not article and words[0].text in ("a", "an"):
            words = words[1:]
        return negate(words) if phrase.negated else words

    def _fragments(self, phrases: list[Phrase]) -> Words:
        items = []
        for phrase in self._merged(phrases):
            words = self._bare(phrase, article=self._chance(0.3))
            counts = any(word.states for word in words)
            if phrase.negated and phrase.kind == "adjectives":
                words = self._one("not", "not", "not very", "no longer", "never", "non -", counts=counts) + words
            elif phrase.negated and self._chance(0.12):
                words += self._one(": none", ": no", "- none", "absent", counts=counts)
            elif phrase.negated:
                words = self._one("no", "no", "no", "without", "no sign of", "w/o", "no visible", counts=counts) + words
            elif phrase.part and phrase.words and self._chance(0.15):
                words = self._phraser.noun(phrase.part, counts=counts) + self._one(":", "") + phrase.words
            elif phrase.kind == "worn" and self._chance(0.3):
                words = self._one("wears", "wearing", "in") + words
            items.append(words)
        return self._joined(items, *self._random.choice([","] * 6 + [";", ".", "/", "-", ("",), ("", ",")]))

    def _prose(self, phrases: list[Phrase], sex: str | None) -> Words:
        phrases = self._merged(phrases)
        nouns = [phrase for phrase in phrases if phrase.kind == "people"][:1]
        before = [p for p in phrases if p.kind == "adjectives" and not p.negated and self._chance(0.7)][:3]
        rest = [phrase for phrase in phrases if phrase not in nouns + before]
        words = self._one(*self._openings) + self._joined([phrase.words for phrase in before], "", "", ",")
        words += nouns[0].words if nouns else self._phraser.person()
        if sex and self._chance(0.1):
            words = plain("they is a") + words[-len(nouns[0].words) if nouns else -1 :]
            rest += before
        if sex and self._chance(0.04):
            words += plain(self._random.choice(_COMPANY).replace("_", "their"))
        first = True
        while rest:
            # Phrases that take one verb share it, and so do their denials: "no beard, hat or glasses".
            lead, size = rest[0], self._random.randint(1, 4)
            group = [p for p in rest if (_verb(p), p.negated) == (_verb(lead), lead.negated)][:size]
            rest = [phrase for phrase in rest if phrase not in group]
            words += self._clause(group, sex, attached=self._chance(0.8 if first else 0.25))
            first = False
        return words + self._one(".", ".", "")

    def _clause(self, group: list[Phrase], sex: str | None, *, attached: bool) -> Words:
        lead, verb = group[0], _verb(group[0])
        described = len(group) == 1 and lead.part and lead.words and not self._phraser.names_a_trait(lead.part)
        if described and self._chance(0.55):  # "her hair is grey"
            noun = self._phraser.noun(lead.part, counts=lead.counts)
            link = self._one("are", "look") if noun[-1].text.endswith("s") else self._one("is", "is", "was", "looks")
            denial = plain("not", counts=lead.counts) * lead.negated
            start = self._one(". their", ". their", "and their", ", their", "whose", ". the")
            return start + noun + link + denial + (negate(lead.words) if lead.negated else lead.words)
        bare = [self._bare(phrase, article=not lead.negated or self._chance(0.3)) for phrase in group]
        items = self._listed(bare, self._random.choice(["or", "or", "nor"]) if lead.negated else "and")
        counts = lead.negated and any(word.states for word in items)
        if attached and verb in ("has", "wears"):
            affirming = ("with", "with", "with", ", with", "who has") if verb == "has" else ("wearing", "in", "with")
            denying = ("without", "with no", "and no", ", no", "but no", "with neither", "lacking")
            return self._one(*(denying if lead.negated else affirming), counts=counts) + items
        if attached and verb == "is" and not lead.negated:
            return self._one(",", "who is", "" if lead.kind == "age" else ",") + items
        subject = self._one("they", "they", "they", "the person") if sex else self._one("the person", "this person", "")
        start = self._one("who", "and", "but") if attached else [Word("."), *subject]
        return start + (self._one(*_VERBS[verb][lead.negated], counts=counts) if verb else []) + items

    def _with_pronoun(self, word: Word, sex: str | None) -> Word:
        if sex is None or word.text not in ("they", "their"):
            return word
        return stating(_PRONOUNS[sex][word.text == "their"], sex)[0]

    def _typed(self, words: Words) -> Written:
        careless, case = self._chance(0.25), self._random.choice(["sentence"] * 6 + ["lower"] * 3 + ["upper"])
        text, spans = "", []
        for word, following in zip(words, [*words[1:], Word("")], strict=True):
            typed = "an" if word.text == "a" and re.match("[aeiou]", following.text) else word.text
            if careless and len(typed) > 4 and self._chance(0.2):
                typed = _mistyped(typed, self._random)
            if case == "sentence" and text[-1:] in ("", "."):
                typed = typed[0].upper() + typed[1:]
            text += " " * (bool(text) and typed[0] not in ".,;:")
            spans.append((len(text), len(text) + len(typed), word))
            text += typed.upper() if case == "upper" else typed
        return Written(text, tuple(spans))


def varied_descriptions(attributes: Sequence[frozenset[str]], count: int, full: float = 0) -> list[list[str]]:
    """Write `count` descriptions of each face, the same every time. The share `full` state all of its traits."""
    random = Random(0)
    writer, captions = Writer(Lexicon(unseen=False), random), []
    for held in attributes:
        traits = traits_of(held)
        counts = ((random.randint(0, 8), random.choice([0, 0, 0, 1, 2])) for _ in range(count))
        chosen = [choose_senses(traits, random, count=stated, denied=denied) for stated, denied in counts]
        told = (
            choose_senses(traits, random, count=len(traits))
            if full and random.random() < full
            else [sense for sense in senses if random.random() < (0.7 if "young" in sense else 0.9)]
            for senses in chosen
        )
        captions.append([writer.write(senses, senses_of(traits)).text for senses in told])
    return captions


def _verb(phrase: Phrase) -> str:
    return {"things": "has", "part": "has", "worn": "wears", "verbs": ""}.get(phrase.kind, "is")


def _mistyped(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    dropped, doubled = word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return random.choice([dropped, doubled, swapped, word[:at] + random.choice(ascii_lowercase) + word[at + 1 :]])
