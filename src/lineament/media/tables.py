"""Read a CSV file as people save and type it."""

import csv
import io
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lineament.errors import LineamentError, reason

MAX_BYTES = 500_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by lower-case column name; empty where the row or the table has no such cell


def read_text(path: str | os.PathLike[str]) -> str:
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise LineamentError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB for a table")
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise LineamentError(f"{path}: {reason(error)}") from error
    except UnicodeDecodeError as error:
        raise LineamentError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error


def read_table(path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """The rows under the first line that names every required column. Other columns and empty rows are ignored."""
    texts = io.StringIO(read_text(path)).readlines()
    lines = iter(texts)
    header_line, separator, names = _find_header(path, lines, required)
    for name in (*required, *optional):
        if names.count(name) > 1:
            raise LineamentError(f"{path}, line {header_line}: two columns are named {name!r}")
    columns = {name: names.index(name) if name in names else None for name in (*required, *optional)}

    if len(names) == 1:  # a typed list, whose commas are part of its lines
        separator = "\x1f"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if any(cells[len(names) :]):
                raise LineamentError(
                    f"{path}, line {line}: more cells than columns; put quotes around a cell that holds {separator!r}"
                )
            # In one column, "" is how programs write an empty cell. Joined files repeat their header.
            said = any(cells) or (len(names) == 1 and texts[line - 1].strip() == '""')
            if said and [cell.lower() for cell in cells] != names:
                cells += [""] * (len(names) - len(cells))
                yield Row(line, {name: "" if index is None else cells[index] for name, index in columns.items()})
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise LineamentError(f"{path}, line {line}: unbalanced quotes or an overlong cell ({error})") from error


def photo_path(table: str, cell: str) -> str:
    """The photo that a cell names, relative to the table's folder. Windows' separators are understood everywhere."""
    path = os.path.join(os.path.dirname(table), cell)
    return path if "\\" not in cell or os.path.exists(path) else photo_path(table, cell.replace("\\", "/"))


def _find_header(path: object, lines: Iterator[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_LINES), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            if set(required) <= set(names):
                return number, separator, names
    raise LineamentError(f"{path}: no header row with the columns {' and '.join(required)}")
