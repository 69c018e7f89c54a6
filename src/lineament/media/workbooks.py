"""Read the rows of an Excel workbook as a CSV file's are read."""

import datetime
import warnings
import zipfile
from collections import defaultdict
from typing import IO, Any, NamedTuple

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape

from lineament.errors import LineamentError, reason
from lineament.media.tables import MAX_BYTES, Header, Headings, Row, no_header, open_table

_HEADER_WITHIN_ROWS, _MOST_ROWS, _MOST_COLUMNS = 50, 2**20, 200


class _Layout(NamedTuple):
    merged: dict[int, dict[int, int]]  # by first row and column: the last row
    uncomputed: dict[int, set[int]]  # by row: the columns with a formula and no value


def read_workbook(
    path: str, required: Headings, optional: Headings, sheet: str | None, content: bytes | None
) -> list[Row]:
    """Read the rows of the named sheet, or else of every visible one that has the header."""
    try:
        with open_table(path, content) as file, warnings.catch_warnings(action="ignore"):
            with zipfile.ZipFile(file) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                    raise LineamentError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB for a table, unpacked")
            (reader := ExcelReader(file, read_only=True, data_only=True, keep_links=False)).read()
            sheets, parts = reader.wb.worksheets, {one.name: part.target for one, part in reader.parser.find_sheets()}
            chosen = [
                one for one in sheets if (one.title.lower() == sheet.lower() if sheet else one.sheet_state == "visible")
            ]
            if not chosen:
                raise LineamentError(
                    f"{path}: no sheet is named {sheet}; it has {', '.join(one.title for one in sheets)}"
                )
            found = [
                _rows(path, one, _layout(reader.archive.open(parts[one.title])), required, optional) for one in chosen
            ]
    except LineamentError:
        raise
    except OSError as error:
        raise LineamentError(f"{path}: {reason(error)}") from error
    except Exception as error:  # the reader reports damage with many exception types
        raise LineamentError(
            f"{path}: not a readable workbook; save it as .xlsx with no password ({reason(error)})"
        ) from error
    if all(rows is None for rows in found):
        raise no_header(path, required)
    return [row for rows in found for row in rows or ()]


def _layout(part: IO[bytes]) -> _Layout:
    """Read what openpyxl's streaming mode leaves out. Its other mode makes an object of every merged cell."""
    layout = _Layout(defaultdict(dict), defaultdict(set))
    for _, element in etree.iterparse(part, tag=("{*}row", "{*}mergeCell"), resolve_entities=False):
        if ":" in (area := element.get("ref", "")):
            (top, left), (bottom, _) = map(coordinate_to_tuple, area.split(":"))
            layout.merged[top][left - 1] = bottom
        for cell in element.iterfind("{*}c[@r]/{*}f/.."):
            if not cell.findtext("{*}v") and cell.get("t") != "str":
                line, column = coordinate_to_tuple(cell.attrib["r"])
                layout.uncomputed[line].add(column - 1)
        element.clear()
    return layout


def _rows(path: str, sheet: Any, layout: _Layout, required: Headings, optional: Headings) -> list[Row] | None:
    sheet.reset_dimensions()  # some programs state them wrongly
    header, rows, spanning = None, [], dict[int, tuple[str, int]]()
    for line, found in zip(range(1, _MOST_ROWS + 1), sheet.iter_rows(), strict=False):
        cells, uncomputed = [*map(_text, found[:_MOST_COLUMNS])], layout.uncomputed.get(line, ())
        if not header and line > _HEADER_WITHIN_ROWS:
            break
        if not header:
            header = Header.among(cells, required, optional, f"{path}, sheet {sheet.title}, row {line}")
        elif any(cells) or uncomputed:
            cells += [""] * (len(header.names) - len(cells))
            for column, (text, bottom) in spanning.items():
                cells[column] = text if line <= bottom else cells[column]
            starting = layout.merged.get(line, {}).items()
            spanning |= {column: (cells[column], bottom) for column, bottom in starting if column < len(header.names)}
            rows += header.rows(line, cells, sheet.title, uncomputed)
    return rows if header else None


def _text(cell: Any) -> str:
    """A cell's text as the sheet shows it: a date formatted as a month has no day, and 7 formatted as 0000 is 0007."""
    value, shown = cell.value, str(cell.number_format).lower()
    if isinstance(value, datetime.date):
        return value.isoformat()[: 10 if "d" in shown or "y" not in shown else 7 if "m" in shown else 4]
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return "" if value is None else "\n".join(unescape(str(value)).splitlines()).strip()
