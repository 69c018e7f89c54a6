"""Who is in which photo, as a CSV file that a spreadsheet opens properly."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path

from lineament.output_files import replacing
from lineament.results import Sighting

_COLUMNS = ("photo", "person", "person_id", "suggested", "group", "face_id", "x1", "y1", "x2", "y2", "missing")
_STARTS_A_FORMULA = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")  # the last four are the full-width signs


def write_spreadsheet(faces: Iterable[Sighting], path: str | os.PathLike[str]) -> None:
    # Without a byte order mark, Excel reads the file in the system's own encoding.
    with replacing(Path(path)) as file, io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="") as text:
        # Quoted, so that a spreadsheet that also splits at semicolons cannot start a cell inside a name.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        csv.writer(text).writerow(_COLUMNS)
        for face in sorted(faces, key=lambda face: (face.photo or "", face.face_id)):
            names = _as_text(face.photo), _as_text(face.person), face.person_id, _as_text(face.suggested)
            writer.writerow([*names, face.group, face.face_id, *map(round, face.box), "yes" if face.missing else "no"])


def _as_text(cell: str | None) -> str | None:
    return f"'{cell}" if cell and cell.startswith(_STARTS_A_FORMULA) else cell
