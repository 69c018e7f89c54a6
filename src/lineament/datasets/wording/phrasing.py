"""Put one trait into words, and remember which of the words state it."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from lineament.datasets.wording.lexicon import Entries, Lexicon

NOTHING = "none"
_DEGREES = ("very", "quite", "rather", "fairly", "slightly", "somewhat", "really", "a bit", "noticeably", "pretty")
_DECADES = {2: "twenties", 3: "thirties", 4: "forties", 5: "fifties", 6: "sixties", 7: "seventies", 8: "eighties"}
_AGES = {"young": (16, 34), "-young": (42, 59), "-young elderly": (60, 89)}
_SINGULAR = ("nose", "mouth", "face", "beard", "moustache", "goatee", "smile")
_GLUE = re.compile(r"(an?|the|their|of|is|has|in|on|at|and|that)$")

Kind = Literal["people", "adjectives", "things", "worn", "verbs", "age", "part"]


@dataclass(frozen=True)
class Word:
    text: str
    states: tuple[str, ...] = ()  # traits, with a minus for a word such as "clean-shaven"
    negated: bool = False  # by another word
    counts: bool = False  # it belongs to a phrase that states a trait


Words = list[Word]


@dataclass(frozen=True)
class Phrase:
    kind: Kind
    words: Words  # for a part of the face, only its adjectives
    part: str = ""
    negated: bool = False

    @property
    def counts(self) -> bool:
        return any(word.states for word in self.words)


def plain(text: str, *, counts: bool = False) -> Words:
    return [Word(word, counts=counts) for word in text.split()]


def stating(text: str, key: str) -> Words:
    if key == NOTHING:
        return plain(text)
    return [Word(word, () if _GLUE.match(word) else tuple(key.split()), counts=True) for word in text.split()]


def negate(words: Words) -> Words:
    return [replace(word, negated=True) for word in words]


class Phraser:
    def __init__(self, lexicon: Lexicon, random: Random) -> None:
        self._lexicon, self._random = lexicon, random

    def phrase(self, sense: str, allowed: set[str]) -> Phrase:
        """Word a `sense`: a trait, -trait or `NOTHING`. All else that the words imply is among those `allowed`."""
        opposite = sense[1:] if sense.startswith("-") else f"-{sense}"
        direct = self._ways(sense, allowed | {sense, *["-young"] * (sense == "elderly")})
        # Nobody writes "not a woman", and few "not unsmiling".
        deniable = sense != NOTHING and "male" not in sense and (sense[0] == "-" or self._random.random() < 0.1)
        denied = [way for way in self._ways(opposite, {opposite}) if way[0] not in ("people", "verbs", "age")]
        if deniable and denied and (not direct or self._random.random() < 0.5):
            return replace(self._say(*self._random.choice(denied)), negated=True)
        if sense == NOTHING:
            return replace(self._say(*self._random.choice(direct)), negated=self._random.random() < 0.1)
        weights = [{"part": 4, "worn": 4, "things": 2, "adjectives": 2}.get(kind, 1) for kind, *_ in direct]
        if "male" in sense:
            weights = [12 if way[:2] == ("people", sense) else 1 for way in direct]
        return self._say(*self._random.choices(direct, weights)[0])

    def person(self) -> Words:
        return plain(self._pick(self._lexicon.lists["people"][NOTHING]))

    def aside(self) -> Words:
        return plain(self._pick(self._lexicon.lists["asides"][NOTHING]))

    def filler(self, part: str) -> Words:
        """An adjective that says nothing, such as "long" of hair."""
        entries = self._lexicon.parts[part].get(NOTHING)
        return plain(self._pick(entries)) if entries else []

    def noun(self, part: str, *, counts: bool) -> Words:
        entries = self._lexicon.parts[part]
        noun = self._pick(entries["nouns"])
        return stating(noun, entries["states"][0]) if "states" in entries else plain(noun, counts=counts)

    def names_a_trait(self, part: str) -> bool:
        return "states" in self._lexicon.parts[part]

    def article(self, part: str) -> Words:
        return plain("a") if part in _SINGULAR else []

    def _ways(self, sense: str, allowed: set[str]) -> list[tuple[Kind, str, str]]:
        """List the ways to word it: a kind of phrase, the key of its entries, and any part of the face."""

        def keys(entries: Entries | dict[str, tuple[int, int]]) -> list[str]:
            return [key for key in entries if sense in key.split() and allowed.issuperset(key.split())]

        kinds: tuple[Kind, ...] = ("people", "adjectives", "things", "worn", "verbs")
        ways: list[tuple[Kind, str, str]] = [(k, key, "") for k in kinds for key in keys(self._lexicon.lists[k])]
        ways += [("age", key, "") for key in keys(_AGES) * 3]
        for name, part in self._lexicon.parts.items():
            if "states" not in part:
                ways += [("part", key, name) for key in keys(part) * (4 if name == "hair" else 1)]
            elif part["states"] == [sense]:
                ways.append(("part", "", name))
        return ways

    def _say(self, kind: Kind, key: str, part: str) -> Phrase:
        if kind == "age":
            return Phrase(kind, self._age(key))
        if kind == "part" and not key:
            return Phrase(kind, [], part)
        entries = self._lexicon.parts[part] if part else self._lexicon.lists[kind]
        words = stating(self._pick(entries[key]), key)
        if kind in ("adjectives", "part") and "male" not in key and self._random.random() < 0.12:
            words = plain(self._random.choice(_DEGREES)) + words
        return Phrase(kind, words, part)

    def _age(self, key: str) -> Words:
        years, choice = self._random.randint(*_AGES[key]), self._random.choice
        if years >= 20 and self._random.random() < 0.55:
            decade = choice([_DECADES[years // 10], _DECADES[years // 10], f"{years // 10}0s", f"{years // 10}0's"])
            stage = choice(["", "", "early", "mid", "late" * (years // 10 != 3)])
            return plain(f"{choice(['in their'] * 4 + [''])} {stage}", counts=True) + stating(decade, key)
        number = str(years)
        if years >= 20 and self._random.random() < 0.4:
            number = choice([f"{years // 10}0", _DECADES[years // 10].replace("ies", "y")])
        forms = ["_ years old", "aged _", "about _", "around _ years old", "age _", "_ years of age", "_ or so", "_ yo"]
        before, after = choice([*forms, "about _ years old", "roughly _", "_ - year - old"]).split("_")
        return plain(before, counts=True) + stating(number, key) + plain(after, counts=True)

    def _pick(self, entries: list[str]) -> str:
        return self._lexicon.pick(entries, self._random)
