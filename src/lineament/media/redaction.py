"""Strike from a text what must not be handed on: some people's names, and the births of the living."""

import re
from collections.abc import Iterable

from lineament.media.names import fold

STRUCK = "\u2026"
_WORD = re.compile(r"[^\W_]+")
_SPACED_SCRIPT = re.compile("[a-z\u00c0-\u06ff]", re.IGNORECASE)
_NOT_NAMES = {"mr", "mrs", "ms", "miss", "dr", "rev", "sir", "jr", "sr", "aunt", "uncle", "the", "of", "and"}
_BIRTH = re.compile(
    r"\b(?:born|b\.|birth(?:date)?\b|d\.?o\.?b\b|geb(?:oren|\.)|née? le)"
    r"[^;()\n]{0,30}?\b(\d{4})\b(?:[-./]\d\d?){0,2}"
    r"(?![^;()\n]{0,20}\b(?:died\b|d\.))"
    r"|\((\d{4}) ?[-\u2013] ?\)|(?<=, )(\d{4})[-\u2013](?! ?\d)",
    re.IGNORECASE,
)


class Redactor:
    """Strikes `names` in any case and with any accents, and each word of them unless it is in one of the `others`."""

    def __init__(self, names: Iterable[str], others: Iterable[str], birth_years: Iterable[str]) -> None:
        self._names, self._birth_years = [*names], {*birth_years}
        # Of two people with one name, it is the one who is left out that counts.
        self._is_struck = {_words(name): False for name in others if self._names}
        self._is_struck |= {_words(name): True for name in self._names}
        self._longest = max(map(len, self._is_struck), default=0)
        self._parts = {part + ending for name in self._names for part in _telling(name) for ending in ("", "s")}
        unspaced = [r"\s*".join(map(re.escape, one.split())) for one in self._names if not _SPACED_SCRIPT.search(one)]
        self._unspaced = re.compile("|".join(sorted(unspaced, key=len, reverse=True))) if unspaced else None

    def text(self, text: str) -> str:
        """A caption, a place or a title."""
        text = _BIRTH.sub(lambda birth: STRUCK if {*birth.groups()} & self._birth_years else birth[0], text)
        if not self._names:
            return text
        text = self._unspaced.sub(STRUCK, text) if self._unspaced else text
        found = [*_WORD.finditer(text)]
        words, parts, done, at = tuple(fold(one[0]) for one in found), list[str](), 0, 0
        while at < len(words):
            runs = (words[at : at + length] for length in range(min(self._longest, len(words) - at), 0, -1))
            run = next((run for run in runs if run in self._is_struck), words[at : at + 1])
            if self._is_struck.get(run, words[at] in self._parts):
                before = text[done : found[at].start()]
                parts += [before, STRUCK] if not parts or before.strip(" -") else []
                done = found[at + len(run) - 1].end()
            at += len(run)
        return "".join(parts) + text[done:]

    def name(self, name: str) -> str:
        """Someone else's name, which may be such as "Ada King's mother" or "Mrs John Smith"."""
        for struck in map(re.escape, self._names):
            name = re.sub(rf"(?i)(\b(?:of|mrs\.?) ){struck}\b|\b{struck}(?=['\u2019]s\b)", rf"\1{STRUCK}", name)
        return name


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(fold, _WORD.findall(name)))


def _telling(name: str) -> set[str]:
    """The words that may stand for the person by themselves: no initial, title, number, or particle such as "van"."""
    words = (word for word in _WORD.findall(name) if word[1:].isalpha() and (name.islower() or not word.islower()))
    return {*map(fold, words)} - _NOT_NAMES
