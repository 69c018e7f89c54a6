"""Read a CSV file or an Excel workbook as people save and type it, and write a CSV file that a spreadsheet opens."""

import csv
import io
import itertools
import math
import os
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from lineament.errors import LineamentError, reason
from lineament.media.boxes import CORNERS
from lineament.media.output_files import replacing
from lineament.results import Box

MAX_BYTES = 500_000_000
# What else Excel writes. Among all code pages, a few accented names are too little to choose by.
_ENCODINGS = ["utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
# An apostrophe keeps a formula text. The last four signs are the full-width ones.
_FORMULA = re.compile("'*[-=+@\t\r\n\uff1d\uff0b\uff0d\uff20]")

_Path = str | os.PathLike[str]
Headings = Mapping[str, Sequence[str]]  # what a column may be called, the likeliest first


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by lower-case column name; empty where the row or the table has no such cell
    others: tuple[str, ...] = ()  # the cells of other columns
    heading: Mapping[str, str] | None = None  # what each column is called here
    sheet: str | None = None
    uncomputed: tuple[str, ...] = ()  # the columns whose cell is a formula with no stored value

    @property
    def place(self) -> str:
        return f"sheet {self.sheet}, row {self.line}" if self.sheet else f"line {self.line}"


def open_table(path: _Path, content: bytes | None) -> BinaryIO:
    """Open a table's file, or its `content`, for which `path` is only a name."""
    return open(path, "rb") if content is None else io.BytesIO(content)


def read_text(path: _Path, content: bytes | None = None) -> str:
    try:
        if (os.path.getsize(path) if content is None else len(content)) > MAX_BYTES:
            raise LineamentError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB for a table")
        with open_table(path, content) as file:
            text = file.read().decode("utf-8-sig")
    except OSError as error:
        raise LineamentError(f"{path}: {reason(error)}") from error
    except UnicodeDecodeError as error:  # only now may it be guessed: a guess can take valid UTF-8 for Windows-1252
        from charset_normalizer import from_bytes

        found = from_bytes(error.object, cp_isolation=_ENCODINGS).best()
        if found is None or not error.object[: error.start].isascii():  # or it began as UTF-8
            raise LineamentError(f'{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as "CSV UTF-8"') from None
        text = str(found)
    return io.StringIO(text, newline=None).read()


def read_table(path: _Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """The rows under the first line that names every required column. Empty rows are ignored."""
    return read_csv(path, {name: [name] for name in required}, {name: [name] for name in optional})


def read_csv(path: _Path, required: Headings, optional: Headings, content: bytes | None = None) -> Iterator[Row]:
    texts = io.StringIO(read_text(path, content)).readlines()
    lines = iter(texts)
    header_line, separator, header = _find_header(path, lines, required, optional)
    if len(header.names) == 1:  # a typed list, whose commas are part of its lines
        separator = "\x1f"
    reader = csv.reader(_requoted(lines, separator), delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if any(cells[len(header.names) :]):
                raise LineamentError(
                    f"{path}, line {line}: more cells than columns; put quotes around a cell that holds {separator!r}"
                )
            # In one column, "" is how programs write an empty cell.
            if any(cells) or (len(header.names) == 1 and texts[line - 1].strip() == '""'):
                yield from header.rows(
                    line, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
                )
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise LineamentError(f"{path}, line {line}: unbalanced quotes or an overlong cell ({error})") from error


@dataclass(frozen=True)
class Header:
    names: list[str]
    columns: dict[str, int | None]
    heading: dict[str, str]

    @classmethod
    def among(cls, cells: Sequence[str], required: Headings, optional: Headings, where: str) -> "Header | None":
        """Take these cells for the header, if they name every required column."""
        names = [*map(_as_heading, cells)]
        called = {
            column: next((one for one in map(_as_heading, headings) if one in names), None)
            for column, headings in {**required, **optional}.items()
        }
        if not all(called[column] for column in required):
            return None
        if twice := [name for name in called.values() if name and names.count(name) > 1]:
            raise LineamentError(f"{where}: two columns are named {twice[0]!r}")
        columns = {column: names.index(name) if name else None for column, name in called.items()}
        return cls(names, columns, {column: name for column, name in called.items() if name})

    def rows(self, line: int, cells: list[str], sheet: str | None = None, uncomputed: Container[int] = ()) -> list[Row]:
        """Make rows of these cells, or none if they repeat the header, as in joined files."""
        if [*map(_as_heading, cells)] == self.names:
            return []
        cells = cells + [""] * (len(self.names) - len(cells))
        own = {name: "" if index is None else cells[index] for name, index in self.columns.items()}
        others = (cell for index, cell in enumerate(cells) if cell and index not in self.columns.values())
        lacking = (name for name, index in self.columns.items() if index in uncomputed)
        return [Row(line, own, tuple(others), self.heading, sheet, tuple(lacking))]


def no_header(path: object, required: Headings) -> LineamentError:
    return LineamentError(
        f"{path}: no header row with the columns {' and '.join(each[0] for each in required.values())}",
        code="no_header",
    )


def write_table(path: _Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without a byte order mark, Excel reads the file in the system's own encoding.
    with replacing(Path(path)) as file, io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="") as text:
        csv.writer(text).writerow(columns)
        # Quoted, so that a spreadsheet that also splits at semicolons cannot start a cell inside a name.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
        )


def photo_path(table: str, cell: str) -> str:
    """The photo that a cell names, relative to the table's folder, in either Unicode form and with either separator."""
    path = os.path.join(os.path.dirname(table), with_raw_bytes(cell))
    if os.path.lexists(path):
        return path
    found = Path()
    for part in Path(path := path.replace("\\", "/")).parts:
        spellings = (found / unicodedata.normalize(form, part) for form in ("NFC", "NFD"))
        found = next(filter(os.path.lexists, (found / part, *spellings)), found / part)
    return str(found) if os.path.lexists(found) else path


def with_raw_bytes(cell: str) -> str:
    """Undoes how `write_table` spells the bytes of a path that are not UTF-8."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), cell)


def _requoted(lines: Iterator[str], separator: str) -> Iterator[str]:
    """Quote each cell such as `"Bob" Smith`. In a valid line no quote closes before its cell ends, so none changes."""
    sign = re.escape(separator)
    half_quoted = re.compile(rf'(?<![^{sign}]) *"([^"\n{sign}]+)"( *[^"\s{sign}][^"\n{sign}]*)')
    return (half_quoted.sub(r'"""\1""\2"', line) if '"' in line else line for line in lines)


def _as_heading(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).lower().split())


def _find_header(path: object, lines: Iterator[str], required: Headings, optional: Headings) -> tuple[int, str, Header]:
    for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_LINES), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
            if header := Header.among(cells, required, optional, f"{path}, line {number}"):
                return number, separator, header
    raise no_header(path, required)


def box_in(cells: dict[str, str]) -> Box | None:
    """The box in a table's row, if its cells under `CORNERS` give one."""
    try:
        x1, y1, x2, y2 = (float(cells[corner]) for corner in CORNERS)
    except ValueError:
        return None
    return (x1, y1, x2, y2) if math.isfinite(x1 + y1 + x2 + y2) and x1 < x2 and y1 < y2 else None
