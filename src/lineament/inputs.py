"""Read what people type and save, as the commands do: folders, tables, names and choices of a face."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from PIL.Image import Image

from lineament.calibration.thresholds import GREATEST_RATE, LEAST_RATE
from lineament.errors import LineamentError
from lineament.faces.choose import parse_choice
from lineament.jobs import Job
from lineament.media.catalogues import CORNERS, box_in
from lineament.media.folders import Listing, is_within, list_people, list_photos
from lineament.media.kinds import RAWS, SEQUENCES
from lineament.media.name_lists import pieces_of
from lineament.media.tables import photo_path, read_table
from lineament.names import (
    MAX_DESCRIPTION_LENGTH,
    MAX_NAME_LENGTH,
    check_description,
    fold,
    parse_key,
    parse_name,
    same_spelling,
    tidy,
    too_long,
)
from lineament.results import Box

__all__ = [
    "GREATEST_RATE",
    "LEAST_RATE",
    "MAX_DESCRIPTION_LENGTH",
    "MAX_NAME_LENGTH",
    "Listing",
    "check_description",
    "demo_photos",
    "fold",
    "is_other_media",
    "is_within",
    "list_people",
    "list_photos",
    "parse_choice",
    "parse_key",
    "parse_name",
    "read_enrolments",
    "read_rows",
]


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


def read_enrolments(
    table: str | os.PathLike[str], *, job: Job | None = None
) -> list[tuple[str, str, str | None, Box | None]]:
    """A CSV file's entries for `Gallery.enroll_each`. Rows that give a photo several names and no box are left out."""
    rows = read_rows(table, ("photo", "person"), ("description", *CORNERS), job=job)
    names, entries, refused = defaultdict[str, set[str]](set), [], []
    for row in rows.values():
        if not box_in(row):
            names[os.path.normpath(row["photo"])] |= {
                same_spelling(tidy(one)) for one in pieces_of(row["person"], None)
            }
    for line, row in rows.items():
        if box_in(row) or len(names[os.path.normpath(row["photo"])]) < 2:
            entries.append((row["person"], row["photo"], row["description"] or None, box_in(row)))
        else:
            refused.append(
                f"{table}, line {line}: {row['photo']} has several names, and enroll cannot tell whose face is which; "
                "use `lineament scan` and then `lineament catalogue`"
            )
    if not entries:
        raise LineamentError(refused[0])
    for complaint in refused:
        (job or Job()).note(complaint)
    return entries


def is_other_media(path: str) -> bool:
    """Whether a file is named as a document, a raw file or a video."""
    return path.lower().endswith((".tif", ".tiff", *RAWS.split(), *SEQUENCES.split()))


def demo_photos() -> tuple[dict[str, Path], Image]:
    """Two public-domain portraits by name, and a page of altered copies and one stranger. Needs the demo extra."""
    from lineament.drawing.demo_scene import album_page, portraits

    return portraits(), album_page()
