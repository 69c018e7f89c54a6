"""Who is in which photo: every face of a gallery, named or not, with its group and any suggested name."""

import json
import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from lineament.errors import GalleryError, NoSuchRecordError
from lineament.gallery.database import Database
from lineament.results import Group, Sighting

IS_A_FACE = "faces.id NOT IN (SELECT face_id FROM placements WHERE not_a_face)"
# A confirmed face is in its person's group. Any other is where it was placed, and that group's person is suggested.
_FACES = """
FROM faces JOIN photos ON photos.id = faces.photo_id
LEFT JOIN scans ON scans.photo_id = photos.id
LEFT JOIN people ON people.id = faces.person_id
LEFT JOIN groups AS own ON own.person_id = faces.person_id
LEFT JOIN placements ON placements.face_id = faces.id AND faces.person_id IS NULL
LEFT JOIN groups AS placed ON placed.id = placements.group_id
LEFT JOIN people AS suggested ON suggested.id = placed.person_id
"""
# Before it was recorded there was one detector, and only its finds had a confidence between 0 and 1.
_DETECTOR = "ifnull((SELECT detector FROM details WHERE face_id = faces.id), iif(confidence IN (0, 1), NULL, 'yunet'))"
_IN_GROUP = """faces.id IN (
    SELECT id FROM faces WHERE person_id = (SELECT person_id FROM groups WHERE id = :group)
    UNION ALL SELECT face_id FROM placements WHERE group_id = :group
) AND ifnull(own.id, placed.id) = :group"""


@dataclass(frozen=True)
class Selection:
    """Faces that meet all of what is given. Only `face_ids` and `set_aside` reach those marked as not a face."""

    face_ids: tuple[int, ...] | None = None
    group: int | None = None
    person_id: int | None = None  # as confirmed
    photo_id: int | None = None
    suggested: bool = False
    alone: bool = False  # in no group, and with no name
    set_aside: bool = False
    offset: int = 0
    limit: int = -1

    def select(self, connection: sqlite3.Connection, columns: str, ending: str = "") -> sqlite3.Cursor:
        conditions = {
            "faces.id IN (SELECT value FROM json_each(:face_ids))": self.face_ids is not None,
            "not_a_face IS 1" if self.set_aside else "not_a_face IS NOT 1": self.face_ids is None,
            _IN_GROUP: self.group is not None,
            "faces.person_id = :person_id": self.person_id is not None,
            "faces.photo_id = :photo_id": self.photo_id is not None,
            "suggested.id IS NOT NULL": self.suggested,
            "faces.person_id IS NULL AND placed.id IS NULL": self.alone,
        }
        where = " AND ".join(text for text, applies in conditions.items() if applies)
        query = f"SELECT {columns} {_FACES} WHERE {where} {ending}"
        return connection.execute(query, vars(self) | {"face_ids": json.dumps(self.face_ids)})


def sightings(connection: sqlite3.Connection, which: Selection) -> list[Sighting]:
    """Those with no confirmed name first, then by id."""
    # Where no face has a name, the order of the table serves, and a page needs no sort.
    order = "faces.id" if which.suggested or which.alone else "faces.person_id IS NOT NULL, faces.id"
    rows = which.select(
        connection,
        "faces.id, path, missing, people.name, people.id, suggested.name, suggested.id, "
        f"ifnull(own.id, placed.id), {_DETECTOR}, x1, y1, x2, y2",
        f"ORDER BY {order} LIMIT :limit OFFSET :offset",
    )
    return [
        Sighting(
            face_id=row[0],
            photo=row[1] and os.fsdecode(row[1]),
            box=row[9:],
            missing=bool(row[2]),
            person=row[3],
            person_id=row[4],
            suggested=row[5],
            suggested_id=row[6],
            group=row[7],
            detector=row[8],
        )
        for row in rows
    ]


def groups(connection: sqlite3.Connection) -> list[Group]:
    """The largest first."""
    rows = connection.execute("""
        SELECT groups.id, name, people.id, sum(confirmed), sum(unconfirmed), min(first) FROM (
            SELECT groups.id, count(*) AS confirmed, 0 AS unconfirmed, min(faces.id) AS first
            FROM faces JOIN groups USING (person_id) GROUP BY faces.person_id
            UNION ALL SELECT group_id, 0, count(*), min(face_id) FROM placements WHERE group_id IS NOT NULL GROUP BY 1
        ) AS counts JOIN groups ON groups.id = counts.id LEFT JOIN people ON people.id = person_id
        GROUP BY groups.id ORDER BY sum(confirmed) + sum(unconfirmed) DESC, groups.id
    """)
    return [
        Group(
            group=group, person=name, person_id=person_id, faces=confirmed + others, confirmed=confirmed, face_id=first
        )
        for group, name, person_id, confirmed, others, first in rows
    ]


def require_faces(database: Database, connection: sqlite3.Connection, face_ids: Iterable[int]) -> list[Sighting]:
    wanted = tuple(dict.fromkeys(map(int, face_ids)))
    found = sightings(connection, Selection(face_ids=wanted))
    if unknown := set(wanted) - {face.face_id for face in found}:
        raise NoSuchRecordError(f"{database.name}: no face has the id {min(unknown)}")
    if not found:
        raise GalleryError(f"{database.name}: no faces were given")
    return found


def require_group(database: Database, connection: sqlite3.Connection, group: int) -> tuple[int, str] | None:
    """The id and name of the group's person, if it has one."""
    if abs(group) >= 2**63 or not sightings(connection, Selection(group=group, limit=1)):
        raise NoSuchRecordError(
            f"{database.name}: no group has the number {group}; `lineament group --gallery` lists them"
        )
    query = "SELECT people.id, name FROM groups JOIN people ON people.id = person_id WHERE groups.id = ?"
    owner: tuple[int, str] | None = connection.execute(query, (group,)).fetchone()
    return owner
