"""Read who is where from a caption, such as "Easter 1932. Back row, left to right: A, B and C; seated: D"."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from lineament.errors import GalleryError
from lineament.media.headings import given_first, split_years
from lineament.media.name_lists import MAX_NAMES, ORDER, UNNAMED, Named, is_inverted
from lineament.media.names import parse_name

TOP, BOTTOM = 0, 9
_LEVELS = {  # how low in the photo each kind of row is; the first word that a label has counts
    TOP: "back|rear|top|upper|behind",
    BOTTOM: "front|bottom|lower|floor|ground",
    4: "middle|centre|center",
    2: "standing",
    6: "seated|sitting",
    7: "kneeling|crouching",
}
_NUMBER = r"first|second|third|fourth|fifth|sixth|\d(?:st|nd|rd|th)"
_LABEL = (
    rf"\b(?:(?:[io]n |at )?(?:the )?(?:(?:back|rear|top|upper|middle|cent(?:re|er)|front|bottom|lower|{_NUMBER}) row"
    r"|row (?:\d+|one|two|three|four|five))|standing|seated|sitting|kneeling|crouching|behind(?: them)?"
    r"|(?:[io]n|at) (?:the )?(?:front|back|rear|middle|floor|ground)|(?:back|rear|middle|front)(?= ?[:(,])"
    r"|(?<=; )(?:[io]n|at) the \w+(?= ?:))\b"
)
_WHERE = r"(?: (?:[io]n|at|by|along|under)(?-i:(?: [a-z]+){1,3})(?= ?[:,(]))?"  # as in "seated on the grass:"
_PART = rf"(?:[(\[]?{_LABEL}{_WHERE}[)\]]?|{ORDER.pattern.removesuffix('[:,]?')})"
_HEADING = re.compile(rf"(?:{_PART}[ ,]*){{1,5}}(?P<mark>:|[-\u2013\u2014] |(?:are|is)\b)?", re.IGNORECASE)
_TITLE = r"(?:mrs?|ms|miss|dr|rev|prof|sir|capt|lt|col|sgt|cpl|pte|gen|maj|fr|hon|aunt|uncle)"
_FULL_STOP = re.compile(r"(\w*)\)?\.(?= |$)")
_SHORT = re.compile(rf"[^\W\d]|{_TITLE}|st|jr|sr|wm|chas|thos|geo|jas|jno|robt|ca", re.IGNORECASE)
_ABSENT = re.compile(r"\b(?:absent|missing|not (?:pictured|shown|present)|photo(?:graph)?(?:ed)? by|taken by)\b", re.I)
_ASIDE = re.compile(r"(?<=[\w.]) ?[(\[](?![^)\]]{0,12}\d{4})[^()\[\]]{0,200}[)\]]")
_BETWEEN = re.compile(r",(?! ?(?:[js]r\b|ii\b|iii\b|\d{4} ?-))| (?:and|&|with) ", re.IGNORECASE)
_SOMEONE = re.compile(
    r"(?:and )?(?P<count>an?|one|two|three|four|\d) (?:[a-z]+ )?(?:(?:wo)?m[ae]n|boy|girl|child|bab|lad[yi]|friend"
    r"|person|people|unknown|unidentified|other).*|(?:mrs?|miss)\.?|(?:his|her|their) (?:wife|husband|son|daughter)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"[A-Z]\w+ \d{1,3}")  # as in "Pupil 12"
_COUNTS = {"two": 2, "three": 3, "four": 4}
_WORD = re.compile(r"[\"\u201c]?[^\W\d][\w'\u2019.-]*[\"\u201d]?|\(\d[^()]{0,20}\)")
_PARTICLES = {"van", "von", "der", "den", "de", "del", "della", "da", "di", "du", "la", "le", "bin", "al", "ter", "ten"}
_NOT_BEFORE_A_NAME = {"of", "from", "in", "at", "near", "on", "outside", "by", "to", "for"}
_MOST_WORDS = 7


class Line(NamedTuple):
    """One row of people, from the left."""

    label: str  # empty if the caption has only this row
    level: int | None  # from TOP to BOTTOM, where the label tells
    names: list[Named]


def read_caption(text: str, is_known: Callable[[str], bool]) -> tuple[list[Line], list[Named]]:
    """The rows of people, and the known names in the rest. There, any other capital may as well begin a place."""
    lines, rest = list[Line](), list[str]()
    for label, words, leftwards in rows_in(text):
        ends = (stop.end() - 1 for stop in _FULL_STOP.finditer(words) if not _SHORT.fullmatch(stop[1]))
        end = 0 if label is None else next(ends, len(words))
        if names := _names_in_row(_ABSENT.split(words[:end])[0], is_known):
            lines.append(Line(label or "", level_of(label or ""), names[:: -1 if leftwards else 1]))
        rest += [] if _ABSENT.search(words[:end]) else [_ABSENT.split(words[end:])[0]]
    if sum(len(line.names) for line in lines) > MAX_NAMES:
        raise GalleryError(f"over the limit of {MAX_NAMES:,} names")
    placed = {one.name for line in lines for one in line.names}
    pieces = (piece for part in rest for piece in re.split("[,;:]", part))
    others = (name for piece in pieces for name in _known_in(piece, is_known) if name not in placed)
    return lines, [*map(Named, dict.fromkeys(others))]


def rows_in(text: str) -> Iterator[tuple[str | None, str, bool]]:
    """Split a text at its headings. Yields each part's label, its words, and whether they run from the right.

    The label is None for words that head no row.
    """
    text = " ".join(re.sub(r"(?<=[^\s:,;.])[ \t]*\n", "; ", text).split())
    headings = [found for found in _HEADING.finditer(text) if _heads(found)]
    if not headings and (order := ORDER.search(text)) and order[0].lstrip().startswith(("(", "[")):
        before = re.split(r"(?<=\w\w\w)[.:] ", text[: order.start()])[-1]  # as in "A, B and C (left to right)"
        yield None, text[: order.start() - len(before)] + text[order.end() :], False
        yield "", before, not (order["rightwards"] or order["short"])
        return
    yield None, text[: headings[0].start() if headings else None], False
    leftwards = False
    for heading, after in pairwise([*headings, None]):
        assert heading
        if order := ORDER.search(heading[0]):
            leftwards = not (order["rightwards"] or order["short"])
        label = " ".join(re.findall(_LABEL, heading[0], re.IGNORECASE)).lower()
        yield label, text[heading.end() : after and after.start()], leftwards


def level_of(label: str) -> int | None:
    return next((level for level, words in _LEVELS.items() if re.search(words, label)), None)


def _heads(found: re.Match[str]) -> bool:
    """Whether these words begin a row, unlike those in "Ada (seated), Mary" or "R.-L. Stevenson"."""
    before, after = found.string[max(found.start() - 4, 0) : found.start()].rstrip(), found.string[found.end() :][:1]
    is_order = bool(ORDER.search(found[0]) and re.search("[a-z]{2}", found[0], re.IGNORECASE))
    is_labelled = bool(re.search(_LABEL, found[0], re.IGNORECASE))
    starts = not before or before[-1] in ".;:"
    return bool(found["mark"]) or (after.isalpha() and (is_order or (starts and is_labelled and not after.islower())))


def _names_in_row(words: str, is_known: Callable[[str], bool]) -> list[Named]:
    parts = [part for one in re.split("[;|]", _ASIDE.sub("", words)) if (part := one.strip(" ,:").removeprefix("and "))]
    if len(parts) > MAX_NAMES:
        raise GalleryError(f"over the limit of {MAX_NAMES:,} names")
    named = [split_years(part) for part in parts if not UNNAMED.fullmatch(part)]
    if named and all(is_inverted(name) and " " not in name.partition(",")[0] for name, _ in named) and parts[1:]:
        return [Named(None) if UNNAMED.fullmatch(part) else _inverted(part) for part in parts]
    found = list[Named]()
    for part in parts:
        pieces = [part] if is_known(part) else [piece.strip() for piece in _BETWEEN.split(part) if piece.strip()]
        for at, (piece, following) in enumerate(pairwise([*pieces, ""])):
            if " " not in piece and " " in following and is_known(whole := f"{piece} {following.split()[-1]}"):
                piece = whole  # as in "John and Mary Smith"
            is_role = at and parts[1:] and " " not in piece and f", {piece}" in part  # as in "Ada King, President;"
            if not is_role or is_known(piece) or UNNAMED.fullmatch(piece):
                is_wife = at and pieces[at - 1].lower().rstrip(".") == "mr"  # she goes by his name
                found += [Named(parse_name(piece))] if is_wife else _people_in(piece, is_known)
    return found


def _inverted(part: str) -> Named:
    name, years = split_years(part)
    return Named(parse_name(given_first(name) or name), years)


def _people_in(piece: str, is_known: Callable[[str], bool]) -> list[Named]:
    """Who a piece between two commas stands for. Words with no capital, such as "the organist", are nobody."""
    if someone := _SOMEONE.fullmatch(piece):
        count = (someone["count"] or "").lower()
        return [Named(None)] * (int(count) if count.isdigit() else _COUNTS.get(count, 1))
    if UNNAMED.fullmatch(piece):
        return [Named(None)]
    name, years = split_years(piece)
    if known := [one for one in (piece, name) if is_known(one)][:1] or _known_in(name, is_known):
        return [Named(parse_name(one), years if len(known) == 1 else None) for one in known]
    if _NUMBERED.fullmatch(name):
        return [Named(parse_name(name))]
    run = list[str]()
    for before, word in pairwise(["", *_WORD.findall(name)]):
        if not run and before.lower() in _NOT_BEFORE_A_NAME:
            break
        if (_is_capital(word) and (run or word.lower() not in ("the", "a"))) or (run and word in _PARTICLES):
            run.append(word)
        elif run:
            break
    if len(run) > 2 and re.fullmatch(rf"(?!mrs){_TITLE}\.?", run[0], re.IGNORECASE):
        del run[0]
    return [Named(parse_name(" ".join(run)), years)] if run else []


def _known_in(piece: str, is_known: Callable[[str], bool]) -> list[str]:
    """The known names in some words. One that is only a part of a longer name is someone else's."""
    words, found, at = _WORD.findall(piece), list[str](), 0
    capitals = [_is_capital(word) and not piece.isupper() for word in words] + [False]
    while at < len(words):
        for end in range(min(at + _MOST_WORDS, len(words)), at, -1):
            written = " ".join(words[at:end])
            name = next(filter(is_known, (written, written.rstrip("."))), None)
            is_alone = capitals[at] and not (capitals[at - 1] and not re.fullmatch(_TITLE, words[at - 1], re.I))
            if name and (not capitals[end] or written.endswith(".")) and (end - at > 1 or is_alone):
                found.append(name)
                at = end - 1
                break
        at += 1
    return found


def _is_capital(word: str) -> bool:
    return not word.lstrip('"\u201c')[0].islower() and not word.startswith("(")
