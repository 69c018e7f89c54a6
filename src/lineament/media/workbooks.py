"""Read the rows of an Excel workbook as a CSV file's are read."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from lineament.errors import LineamentError, reason
from lineament.media.tables import MAX_BYTES, Header, Headings, Row, no_header, open_table

_HEADER_WITHIN_ROWS, _MOST_ROWS, _MOST_COLUMNS = 50, 2**20, 200


def read_workbook(
    path: str, required: Headings, optional: Headings, sheet: str | None, content: bytes | None
) -> list[Row]:
    """Read the rows of the named sheet, or else of every visible one that has the header."""
    from openpyxl import load_workbook

    try:
        with open_table(path, content) as file, warnings.catch_warnings(action="ignore"):
            with zipfile.ZipFile(file) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                    raise LineamentError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB for a table, unpacked")
            sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
            chosen = [
                one for one in sheets if (one.title.lower() == sheet.lower() if sheet else one.sheet_state == "visible")
            ]
            if not chosen:
                raise LineamentError(
                    f"{path}: no sheet is named {sheet}; it has {', '.join(one.title for one in sheets)}"
                )
            found = [_rows(path, one, required, optional) for one in chosen]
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


def _rows(path: str, sheet: Any, required: Headings, optional: Headings) -> list[Row] | None:
    sheet.reset_dimensions()  # some programs state them wrongly
    header, rows = None, []
    for line, cells in _texts(sheet):
        if header:
            rows += header.rows(line, cells, sheet.title)
        elif line <= _HEADER_WITHIN_ROWS:
            header = Header.among(cells, required, optional, f"{path}, sheet {sheet.title}, row {line}")
        else:
            break
    return rows if header else None


def _texts(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    for line, cells in zip(range(1, _MOST_ROWS + 1), sheet.iter_rows(), strict=False):
        if any(texts := [*map(_text, cells[:_MOST_COLUMNS])]):
            yield line, texts


def _text(cell: Any) -> str:
    """A cell's text as the sheet shows it: a date formatted as a month has no day, and 7 formatted as 0000 is 0007."""
    value, shown = cell.value, str(cell.number_format).lower()
    if isinstance(value, datetime.date):
        return value.isoformat()[: 10 if "d" in shown or "y" not in shown else 7 if "m" in shown else 4]
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return "" if value is None else str(value).strip()
