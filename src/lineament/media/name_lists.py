"""Take a catalogue's cell apart into names, and refuse one that could be read in two ways."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from lineament.errors import GalleryError
from lineament.media.names import parse_name

Direction = Literal["rightwards", "leftwards"]

MAX_NAMES = 2000  # in one cell
_TO = r"\.?\s*(?:to|[-\u2013/>]+)\s*"
_ORDER = re.compile(
    rf"[(\[]?\s*\b(?:(?:from\s+)?(?:(?P<rightwards>l(?:eft)?{_TO}r(?:ight)?)|r(?:ight)?{_TO}l(?:eft)?)|(?P<short>from\s+(?:the\s+)?left))"
    r"\b\.?\s*[)\]]?\s*[:,]?",
    re.IGNORECASE,
)
_ROW = r"(?:(?:front|back|middle|top|bottom|first|second|third|\d\w\w)\s+row|row\s+\d+|seated|standing|kneeling)"
_ROWS = re.compile(rf"\b{_ROW}\b|\bclockwise\b", re.IGNORECASE)
_ROW_LABEL = re.compile(rf"[(\[]?\b{_ROW}\b\s*(?:[)\]]\s*:?|[:,])", re.IGNORECASE)
_NOBODY = re.compile(
    r"[(\[]?(?:[-?\u2013\u2014]+|n\.? ?n\.?|n/a|none|(?:(?:an?|\d+|two|three)\s+)?(?:unknown|unidentified|unnamed)"
    r"(?:\s+(?:m[ae]n|wom[ae]n|child(?:ren)?|boys?|girls?|persons?|people|males?|females?|lady))?|others)[)\]]?\.?",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r",\s*(?:jr|sr|ii|iii|iv|ph\.?d|m\.?d|esq)\.?$", re.IGNORECASE)
_AND = re.compile(r",?\s+(?:and|&)\s+")


def direction_in(texts: Iterable[str]) -> Direction | None:
    """The order that a row's cells state, unless they also speak of several rows of people."""
    text = "\n".join(each[:10_000] for each in texts)
    found = {bool(match["rightwards"] or match["short"]) for match in _ORDER.finditer(text)}
    return None if len(found) != 1 or _ROWS.search(text) else "rightwards" if found.pop() else "leftwards"


def pieces_of(cell: str, separator: str | None) -> list[str]:
    cell = _ROW_LABEL.sub(";", _ORDER.sub(" ", " ".join(cell.replace("\n", ";").split())))
    if separator == ",":
        cell = _AND.sub(",", cell)
    pieces = re.split("[;\uff1b|]" if separator is None else f";|{re.escape(separator)}", cell)
    joined: list[str] = []
    for piece in filter(None, (each.strip(" :,") for each in pieces)):
        if joined and _SUFFIX.match(f",{piece}"):
            joined[-1] += f", {piece}"
        else:
            joined.append(piece.removeprefix("and "))
    return joined


def is_inverted(piece: str) -> bool:
    """Whether it can be a surname, a comma and given names."""
    surname, *given = _SUFFIX.sub("", piece).split(",")
    return len(given) == 1 and bool(surname.strip() and given[0].strip())


def names_in(pieces: list[str], is_one_name: Callable[[str], bool], *, surname_first: bool) -> list[str | None]:
    """Read a cell's names, with None for someone unnamed. `is_one_name` settles a piece with a comma or an "and"."""
    if len(pieces) > MAX_NAMES:
        raise GalleryError(f"over the limit of {MAX_NAMES:,} names")
    names: list[str | None] = []
    for piece in pieces:
        bare = _SUFFIX.sub("", piece)
        if _NOBODY.fullmatch(piece):
            names.append(None)
        elif surname_first and is_inverted(piece) and not _AND.search(piece):
            surname, given = bare.split(",")
            names.append(parse_name(f"{given} {surname}{piece[len(bare) :]}"))
        elif ("," in bare or _AND.search(bare)) and not is_one_name(piece):
            raise GalleryError(
                f'"{piece[:60]}" is ambiguous: it could be one name or several',
                code="ambiguous_names",
                advice='set `separator` to "," for several or ";" for one, or set `surname_first`',
            )
        else:
            names.append(parse_name(piece))
    return names
