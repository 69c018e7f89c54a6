"""Read phrases.toml, and pick from it: either the wording for training, or that which is kept out of it."""

import re
import tomllib
from pathlib import Path
from random import Random

from lineament.media.tables import read_text

Entries = dict[str, list[str]]  # by the traits that they state, such as "male -young"

_GRAMMAR = ("with without wears wearing neither years", "twenties thirties forties fifties sixties seventies eighties")


class Lexicon:
    """The wordings of each trait. With `unseen`, half of the choices fall on entries kept out of training."""

    def __init__(self, *, unseen: bool) -> None:
        content = tomllib.loads(read_text(Path(__file__).with_name("phrases.toml")))
        self.unseen = unseen
        self.parts = {name: _entries(part) for name, part in content.pop("parts").items()}
        self.lists = {name: _entries(entries) for name, entries in content.items()}

    def pick(self, entries: list[str], random: Random) -> str:
        kept_out = [entry[1:] for entry in entries if entry.startswith("~")]
        if self.unseen and kept_out and random.random() < 0.5:
            return random.choice(kept_out)
        known = [entry for entry in entries if not entry.startswith("~")]
        return known[0] if random.random() < 0.15 else random.choice(known)

    def phrases(self, *, kept_out: bool) -> set[str]:
        groups = (*self.parts.values(), *self.lists.values())
        every = (entry for group in groups for key, entries in group.items() if key != "states" for entry in entries)
        return {entry.removeprefix("~") for entry in every if entry.startswith("~") == kept_out}


def _entries(table: dict[str, str]) -> Entries:
    return {key: [entry.strip() for entry in text.split(",")] for key, text in table.items()}


def spellings() -> list[str]:
    """The words of the training wording, which typing errors are mended towards."""
    text = " ".join([*Lexicon(unseen=False).phrases(kept_out=False), *_GRAMMAR])
    return sorted(set(re.findall(r"[a-z]{3,}", text.lower())))
