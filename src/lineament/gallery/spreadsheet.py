"""Who is in which photo, and the history, as CSV files."""

import os
from collections.abc import Iterable

from lineament.media.boxes import CORNERS
from lineament.media.tables import write_table
from lineament.results import HistoryStep, Sighting

_FIRST = ("photo", "person", "person_id", "suggested", "group", "face_id")
_LAST = ("page", "start", "end", "reason", "who", "when", "source")
_OF_A_STEP = ("step", "action", "when", "who", "source", "about", "faces")


def write_faces(faces: Iterable[Sighting], path: str | os.PathLike[str]) -> None:
    rows = (
        [*_cells(face, _FIRST), *map(round, face.box), _yes(face.missing), *_cells(face, _LAST)]
        for face in sorted(faces, key=lambda face: (face.photo or "", face.face_id))
    )
    write_table(path, (*_FIRST, *CORNERS, "missing", *_LAST), rows)


def write_history(steps: Iterable[HistoryStep], path: str | os.PathLike[str]) -> None:
    rows = ([*_cells(step, _OF_A_STEP), _yes(step.undone), "; ".join(step.people), step.more_people] for step in steps)
    write_table(path, (*_OF_A_STEP, "undone", "people", "more_people"), rows)


def _cells(record: object, names: tuple[str, ...]) -> list[object]:
    return [getattr(record, name) for name in names]


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
