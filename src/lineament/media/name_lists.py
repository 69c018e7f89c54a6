"""Take a catalogue's cell apart into names, and refuse one that could be read in two ways."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from lineament.errors import GalleryError
from lineament.media.headings import given_first, split_years
from lineament.media.names import MAX_NAME_LENGTH, parse_name

Direction = Literal["rightwards", "leftwards"]

MAX_NAMES = 2000  # in one cell
_TO = r"(?:\.?\s*(?:to\b|[-\u2013/>]+)|to)\s*"
ORDER = re.compile(
    rf"[(\[]?\s*\b(?:(?:from\s+)?(?:(?P<rightwards>l(?:eft)?{_TO}r(?:ight)?)|r(?:ight)?{_TO}l(?:eft)?)|(?P<short>from\s+(?:the\s+)?left))"
    r"\b\.?\s*[)\]]?\s*[:,]?",
    re.IGNORECASE,
)
_ROW = r"(?:(?:front|back|middle|top|bottom|first|second|third|\d\w\w)\s+row|row\s+\d+|seated|standing|kneeling)"
_ROWS = re.compile(rf"\b{_ROW}\b|\bclockwise\b", re.IGNORECASE)
_ROW_LABEL = re.compile(rf"[(\[]?\b{_ROW}\b\s*(?:[)\]]\s*:?|[:,])", re.IGNORECASE)
_INITIALS = re.compile(r"[lr]\.-[lr]\.\s*", re.IGNORECASE)  # as in R.-L. Stevenson
UNNAMED = re.compile(
    r"[(\[]?(?:[-?\u2013\u2014]+|n\.? ?n\.?|n/a|none|(?:(?:an?|\d+|two|three)\s+)?(?:unknown|unidentified|unnamed)"
    r"(?:\s+(?!and\b|with\b)[a-z-]+){0,3}|others)[)\]]?\.?",
    re.IGNORECASE,
)
_NOBODY = re.compile(r"#[A-Z/0]+[!?]?|0|(?i:no ?(?:people|persons?|names?|one|body)\.?)")  # with Excel's errors
_SUFFIX = re.compile(r",\s*(?:jr|sr|ii|iii|iv|ph\.?d|m\.?d|esq)\.?$", re.IGNORECASE)
_AND = re.compile(r",?\s+(?:and|&)\s+")


class Named(NamedTuple):
    name: str | None  # None for someone who is not named
    years: str | None = None  # of their life, as a heading writes them


def direction_in(text: str, notes: Iterable[str] = ()) -> Direction | None:
    """The order that a text states, unless it or the row's `notes` speak of several rows of people."""
    orders = (match for match in ORDER.finditer(text[:10_000]) if not _is_name(match))
    found = {bool(match["rightwards"] or match["short"]) for match in orders}
    if len(found) != 1 or any(_ROWS.search(each[:10_000]) for each in (text, *notes)):
        return None
    return "rightwards" if found.pop() else "leftwards"


def _is_name(order: re.Match[str]) -> bool:
    return bool(_INITIALS.fullmatch(order[0].lstrip()) and order.string[order.end() : order.end() + 1].isalpha())


def pieces_of(cell: str, separator: str | None) -> list[str]:
    cell = ORDER.sub(lambda order: order[0] if _is_name(order) else " ", " ".join(cell.replace("\n", ";").split()))
    cell = _ROW_LABEL.sub(";", cell)
    if separator == ",":
        cell = _AND.sub(",", cell)
    pieces = re.split("[;\uff1b|]" if separator is None else f";|{re.escape(separator)}", cell)
    joined: list[str] = []
    for piece in filter(None, (each.strip(" :,") for each in pieces)):
        if joined and _SUFFIX.match(f",{piece}"):
            joined[-1] += f", {piece}"
        elif not _NOBODY.fullmatch(piece):
            joined.append(piece.removeprefix("and "))
    return joined


def is_inverted(piece: str) -> bool:
    """Whether it can be a surname, a comma and given names."""
    surname, *given = _SUFFIX.sub("", split_years(piece[:MAX_NAME_LENGTH])[0]).split(",")
    return len(given) == 1 and bool(surname.strip() and given[0].strip())


def names_in(pieces: list[str], is_one_name: Callable[[str], bool], *, surname_first: bool) -> list[Named]:
    """Read a cell's names. `is_one_name` settles a piece with a comma or an "and"."""
    if len(pieces) > MAX_NAMES:
        raise GalleryError(f"over the limit of {MAX_NAMES:,} names")
    return [Named(None) if UNNAMED.fullmatch(one) else _named(one, is_one_name, surname_first) for one in pieces]


def _named(piece: str, is_one_name: Callable[[str], bool], surname_first: bool) -> Named:
    written = parse_name(piece)
    name, years = split_years(written)
    bare = _SUFFIX.sub("", name)
    is_heading = surname_first or (years and not written.endswith(")"))  # years after a comma mark a library's form
    if "," in bare and is_heading and not _AND.search(name) and (turned := given_first(name)):
        return Named(parse_name(turned), years)
    if ("," in bare or _AND.search(bare)) and not is_one_name(piece):
        raise GalleryError(
            f'"{piece[:60]}" is ambiguous: it could be one name or several',
            code="ambiguous_names",
            advice='set `separator` to "," for several or ";" for one'
            + ", or set `surname_first`" * (not surname_first),
        )
    return Named(name, years) if is_heading and "," not in bare else Named(written)
