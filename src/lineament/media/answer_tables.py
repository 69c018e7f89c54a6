"""Read the answers to "Do you know these people?": a table of numbers, names, and who gave them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from lineament.errors import LineamentError
from lineament.media.catalogues import CatalogueLayout, read_rows
from lineament.media.kinds import named_as
from lineament.media.name_lists import names_in, pieces_of
from lineament.media.names import tidy
from lineament.media.tables import Row

COLUMNS = ("number", "name", "from", "notes")
_REQUIRED = {
    "number": ["number", "no", "no.", "nr", "nr.", "#"],
    "name": ["name", "answer", "person", "people", "names", "who is it", "who is it?"],
}
_OPTIONAL = {
    "from": ["from", "answered by", "given by", "by", "who", "your name", "source"],
    "notes": ["notes", "note", "comment", "comments"],
}
_NUMBER = re.compile(r"(?:#|no\.?|nr\.?|number)? ?(\d{1,9}(?:[.,]\d*)?(?:e\+?\d\d?)?)", re.IGNORECASE)
_NO_ANSWER = re.compile(r"(?:i )?(?:don['\u2019]?t know|do not know|not known|not sure|no idea|no)[.!]?", re.IGNORECASE)
_DOUBT = re.compile(
    r"^(?:maybe|perhaps|possibly|probably|i think)[, ]+|[, ]+i think$|\s*(?:\(\?\)|\?+)$", re.IGNORECASE
)
_LONGEST = 300  # of a note, or of the name of who gave it


class Answer(NamedTuple):
    number: int
    name: str | None  # None where there is only a note
    giver: str
    notes: str


def answer_rows(path: str, layout: CatalogueLayout, content: bytes | None) -> list[Row] | None:
    """A table's rows, or None if they are not answers. A catalogue may number its rows too, but it names files."""
    try:
        rows = read_rows(path, _REQUIRED, _OPTIONAL, layout.sheet, content)
    except LineamentError as error:
        if error.code != "no_header":
            raise
        return None
    return None if layout.photo or any(named_as(cell) for row in rows for cell in row.others) else rows


def cited(answer: Answer) -> str:
    """Who gave an answer, and what else they said."""
    return f"by {answer.giver}" + f" ({answer.notes})" * bool(answer.notes)


def cites(text: str, giver: str) -> bool:
    return bool(re.search(rf"\bby {re.escape(giver)}($| \(|, and by )", text, re.IGNORECASE))


def read_answer(row: Row, giver: str, is_known: Callable[[str], bool], layout: CatalogueLayout) -> Answer | None:
    """Read a row, or give None if it answers nothing. `giver` stands where it does not say who gave it."""
    written, notes = row.cells["name"], _short(row.cells["notes"])
    bare = _DOUBT.sub("", written) if len(written) <= _LONGEST else written
    pieces = [] if _NO_ANSWER.fullmatch(bare) else pieces_of(bare, layout.separator)
    named = names_in(pieces, lambda name: bool(layout.separator) or is_known(name), surname_first=layout.surname_first)
    if not (names := [one.name for one in named if one.name]) and not notes:
        return None
    typed = _NUMBER.fullmatch(row.cells["number"])
    if not typed or not (number := float(typed[1].replace(",", "."))).is_integer():
        raise LineamentError(f"{row.cells['number'][:40]!r} is not a number from the sheet")
    if len(names) > 1:
        raise LineamentError(f"it gives number {number:.0f} several names; give each its own row")
    doubt = "not sure" * bool(names and bare != written)
    said = "; ".join(filter(None, [doubt, notes]))
    return Answer(int(number), next(iter(names), None), _short(row.cells["from"] or giver), said)


def _short(text: str) -> str:
    words = " ".join(tidy(text.replace("\0", "")).split())
    return words if len(words) <= _LONGEST else words[: _LONGEST - 1] + "\u2026"
