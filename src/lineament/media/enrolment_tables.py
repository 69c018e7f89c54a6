"""Read the tables that `enroll`, `identify` and `search` take."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from lineament.errors import LineamentError
from lineament.jobs.job import Job
from lineament.media.boxes import CORNERS
from lineament.media.kinds import is_other_media
from lineament.media.name_lists import pieces_of
from lineament.media.names import (
    MAX_DESCRIPTION_LENGTH,
    same_spelling,
    tidy,
    too_long,
)
from lineament.media.tables import box_in, photo_path, read_table
from lineament.results import Box

# A person, a photo, a description and a box; and a page, where the row gives one.
TableEntry = tuple[str, str, str | None, Box | None] | tuple[str, str, str | None, Box | None, int]


def read_rows(
    table: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = (), *, job: Job | None = None
) -> dict[int, dict[str, str]]:
    """A CSV file's cells by line and column. A `photo` is relative to the table, and a `description` may be empty.

    A row that lacks another required cell is left out, and named in the job's notes.
    """
    rows, incomplete = {}, []
    for row in read_table(table, required, optional):
        if len(description := row.cells.get("description", "")) > MAX_DESCRIPTION_LENGTH:
            raise LineamentError(f"{table}, line {row.line}: {too_long(description)}")
        if empty := [column for column in required if not row.cells[column] and column != "description"]:
            incomplete.append(f"{table}, line {row.line}: no {' and no '.join(empty)}")
        else:
            photo = {"photo": photo_path(os.fspath(table), row.cells["photo"])} if row.cells.get("photo") else {}
            rows[row.line] = row.cells | photo
    if not rows:
        raise LineamentError(incomplete[0] if incomplete else f"{table}: no rows under the header")
    for complaint in incomplete:
        (job or Job()).note(complaint)
    return rows


def _page_in(row: dict[str, str]) -> str:
    """Beside a single photo, a page is that of its album."""
    return row["page"].removesuffix(".0") if row["page"] and is_other_media(row["photo"]) else ""


def read_enrolments(table: str | os.PathLike[str], *, job: Job | None = None) -> list[TableEntry]:
    """A CSV file's entries for `Gallery.enroll_each`. Rows that give a photo several names and no box are left out."""
    rows = read_rows(table, ("photo", "person"), ("description", "page", *CORNERS), job=job)
    names, entries, refused = defaultdict[tuple[str, str], set[str]](set), list[TableEntry](), []
    places = {line: (os.path.normpath(row["photo"]), _page_in(row)) for line, row in rows.items()}
    for line, row in rows.items():
        if not box_in(row):
            names[places[line]] |= {same_spelling(tidy(one)) for one in pieces_of(row["person"], None)}
    for line, row in rows.items():
        entry, page = (row["person"], row["photo"], row["description"] or None, box_in(row)), places[line][1]
        if not re.fullmatch(r"\d{0,9}", page):
            refused.append(LineamentError(f"{table}, line {line}: the page {page[:20]!r} is not a whole number"))
        elif box_in(row) or len(names[places[line]]) < 2:
            entries.append((*entry, int(page)) if page else entry)
        else:
            problem = (
                f"{table}, line {line}: {row['photo']} has several names, and enroll cannot tell whose face is which"
            )
            refused.append(LineamentError(problem, code="several_names", advice="use `scan` and then `catalogue`"))
    if not entries:
        raise refused[0]
    for error in refused:
        (job or Job()).skip(error)
    return entries
