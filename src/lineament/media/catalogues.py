"""Read an archive's catalogue: for each photo, who is in it, and when and where it was taken."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from lineament.errors import GalleryError, LineamentError
from lineament.media.annotations import MAX_TEXT_LENGTH, NOTHING_SAID, Annotation, check_text
from lineament.media.boxes import CORNERS
from lineament.media.captions import Line, level_of, read_caption, rows_in
from lineament.media.dates import DateError, DateOrder, order_of, parse_date
from lineament.media.name_lists import ORDER, Named, direction_in, is_inverted, names_in, pieces_of
from lineament.media.names import parse_name
from lineament.media.tables import Headings, Row, box_in, no_header, read_csv
from lineament.results import Box

_HEADINGS = {
    "photo": ("photo", "file", "filename", "file name", "file_name", "image", "path", "photos", "photograph"),
    "people": ("people", "person", "names", "persons", "name"),
    "date": ("date", "date taken", "year"),
    "place": ("place", "location"),
    "caption": ("caption",),
    "notes": ("notes",),
    "print": ("print",),
}
_OTHER_HEADINGS = "the layout's `photo` and `people` name others"
_SAYING = ("people", "caption", "date", "place", "notes")  # a catalogue has at least one of these
_ORDERED_HEADINGS = tuple(
    f"{name} ({way})" for name in ("people", "names") for way in ("left to right", "l-r", "l to r")
)


@dataclass(frozen=True, kw_only=True)
class CatalogueLayout:
    """How a catalogue is laid out, where its usual headings and its cells do not say."""

    photo: str | None = None  # the heading of each column
    people: str | None = None
    date: str | None = None
    place: str | None = None
    caption: str | None = None
    notes: str | None = None
    sheet: str | None = None  # of a workbook; by default, every one that has the headings
    photos: str | os.PathLike[str] | None = None  # the folder that paths start from; by default the catalogue's
    separator: str | None = None  # between names; by default a semicolon, a bar or a new line
    surname_first: bool = False  # "Smith, John" is John Smith
    dates: DateOrder | None = None  # how 01/02/1950 is meant
    left_to_right: bool = False  # every row lists its people so


@dataclass
class CatalogueRow:
    place: str
    photo: str  # as written
    names: list[str | None] = field(default_factory=list)  # None for someone who is not named
    years: dict[str | None, str] = field(default_factory=dict)  # of their lives, by name, where a heading gives them
    ordered: bool = False
    box: Box | None = None  # of its one name, as in the table that `faces` writes
    lines: list[Line] = field(default_factory=list)  # where it names its people row by row
    said: Annotation = NOTHING_SAID
    print: int | None = None  # of an album's page; 0 if its cell is not a number
    problems: list[LineamentError] = field(default_factory=list)


def read_catalogue(
    path: str, layout: CatalogueLayout, is_known: Callable[[str], bool], content: bytes | None = None
) -> list[CatalogueRow]:
    """Read a catalogue. `is_known` says whether a name is a gallery's. Unreadable cells go in a row's `problems`."""
    if layout.dates not in (None, "dmy", "mdy") or layout.separator == "":
        raise LineamentError("the order of dates is dmy or mdy, and a separator cannot be empty")
    rows = _rows(path, layout, content)
    pieces = [pieces_of(row.cells["people"], layout.separator) for row in rows]
    # "Smith, John; Doe, Jane" shows that this catalogue's commas are within names.
    commas = [
        all(map(is_inverted, several))
        for each in pieces
        if len(several := [one for one in each if " " in one]) > 1 and "," in "".join(several)
    ]
    inverts = bool(commas) and all(commas)
    order = layout.dates or order_of(row.cells["date"] for row in rows)

    def is_one_name(piece: str) -> bool:
        return layout.separator is not None or is_known(piece) or (inverts and is_inverted(piece))

    def names_of(cell: str) -> list[Named]:
        return names_in(pieces_of(cell, layout.separator), is_one_name, surname_first=layout.surname_first)

    read: list[tuple[CatalogueRow, list[Named]]] = []
    for row in rows:
        one = CatalogueRow(row.place, row.cells["photo"], box=box_in(row.cells))
        direction = direction_in(row.cells["people"], [*row.others, row.cells["notes"]]) or direction_in(
            (row.heading or {}).get("people", "")
        )
        one.problems += [
            LineamentError(f"its {column} cell is a formula with no stored value; open the workbook and save it")
            for column in row.uncomputed
        ]
        one.ordered = bool(direction) or layout.left_to_right
        one.print = _number_in(row.cells["print"])
        named: list[Named] = []
        try:
            if one.box:
                named = [Named(parse_name(row.cells["people"]))] if row.cells["people"] else []
            elif row.cells["people"]:
                named = names_of(row.cells["people"])[:: -1 if direction == "leftwards" else 1]
                one.lines = [] if direction else _lines_in(row.cells["people"], names_of)
        except GalleryError as error:
            one.problems.append(error.within("its names were not used"))
        _annotate(one, row.cells, order)
        read.append((one, named + _captioned(one, {each.name for each in named}, is_known)))
    if any(any(row.others) for row in rows) and not any({"people", "caption"} & _columns_of(row) for row in rows):
        cause = "no column is headed people or caption, so no names were read"
        read[0][0].problems.append(LineamentError(cause, code="no_catalogue_header", advice=_OTHER_HEADINGS))
    namesakes = _namesakes(each for _, named in read for each in named)

    def told_apart(named: list[Named]) -> list[Named]:
        return [Named(f"{name} ({years})" if years and name in namesakes else name, years) for name, years in named]

    for one, named in read:
        one.names = [name for name, _ in told_apart(named)]
        one.years = {name: years for name, years in told_apart(named) if years}
        one.lines = [line._replace(names=told_apart(line.names)) for line in one.lines]
    return [one for one, _ in read]


def _number_in(cell: str) -> int | None:
    try:
        return int(float(cell)) if cell else None
    except (ValueError, OverflowError):
        return 0


def _columns_of(row: Row) -> set[str]:
    return {column for column, heading in (row.heading or {}).items() if heading}


def _lines_in(cell: str, names_of: Callable[[str], list[Named]]) -> list[Line]:
    """The rows of a cell of names that says in which direction they run."""
    parts = rows_in(cell) if ORDER.search(cell[:MAX_TEXT_LENGTH]) else ()
    lines = (
        Line(label, level_of(label), names_of(words)[:: -1 if back else 1]) for label, words, back in parts if label
    )
    return [line for line in lines if line.names]


def _annotate(row: CatalogueRow, cells: dict[str, str], order: DateOrder | None) -> None:
    try:
        row.said = Annotation(None, *(check_text(cells[name]) or None for name in Annotation._fields[1:]))
    except LineamentError as error:
        row.problems.append(error.within("its place, notes and caption were not used"))
    try:
        row.said = row.said._replace(date=parse_date(cells["date"], order))
    except DateError as error:
        row.problems.append(error.within("its date was not used"))


def _captioned(row: CatalogueRow, listed: set[str | None], is_known: Callable[[str], bool]) -> list[Named]:
    """Give a row its caption's rows of people, and return the names in it that are not `listed`."""
    if not row.said.caption or row.box:
        return []
    try:
        lines, others = read_caption(row.said.caption, lambda name: name in listed or is_known(name))
    except LineamentError as error:
        row.problems.append(error.within("its caption was not read"))
        return []
    row.lines = row.lines or lines
    return [
        one for one in (*(one for line in lines for one in line.names), *others) if one.name and one.name not in listed
    ]


def _namesakes(named: Iterable[Named]) -> set[str | None]:
    """The names that headings give to several lives. A heading that only adds the year of death is the same life."""
    starts = {(name, re.findall(r"\d+", years)[0]) for name, years in named if years}
    return {name for name, lives in Counter(name for name, _ in starts).items() if lives > 1}


def read_rows(path: str, required: Headings, optional: Headings, sheet: str | None, content: bytes | None) -> list[Row]:
    """Read a workbook or a CSV file, as its name says."""
    ending = os.path.splitext(path)[1].lower()
    if ending in (".xls", ".ods", ".numbers"):
        raise LineamentError(f"{path}: this kind of spreadsheet cannot be read; save it as .xlsx or CSV")
    if ending not in (".xlsx", ".xlsm"):
        return [*read_csv(path, required, optional, content)]
    from lineament.media.workbooks import read_workbook  # openpyxl is slow to import

    return read_workbook(path, required, optional, sheet, content)


def _rows(path: str, layout: CatalogueLayout, content: bytes | None) -> list[Row]:
    usual = _HEADINGS | {"people": (*_HEADINGS["people"], *_ORDERED_HEADINGS)}
    headings = {
        column: [given] if (given := getattr(layout, column, None)) else [*names] for column, names in usual.items()
    }
    optional = {corner: [corner] for corner in CORNERS}
    optional |= {column: headings.pop(column) for column in [*headings][1:] if not getattr(layout, column, None)}
    try:
        rows = read_rows(path, headings, optional, layout.sheet, content)
        if rows and not (rows := [row for row in rows if _columns_of(row) & {*_SAYING}]):
            raise no_header(path, {"photo": headings["photo"], "people": ["people, caption, date or place"]})
    except LineamentError as error:
        if error.code == "no_header":
            error.code, error.advice = "no_catalogue_header", _OTHER_HEADINGS
        raise
    if not rows:
        raise LineamentError(f"{path}: no rows under the header")
    return rows
