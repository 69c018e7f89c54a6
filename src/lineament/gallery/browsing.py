"""A gallery a page at a time, for someone who reviews it. No page needs more than the indexes and its own rows."""

import os
import sqlite3
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from lineament.errors import NoSuchRecordError
from lineament.gallery.database import Database
from lineament.gallery.people import People
from lineament.gallery.sightings import Selection, sightings
from lineament.results import Person, Sighting

Item = TypeVar("Item")

_SAMPLES = 4
# Only faces with no confirmed name are placed. In a person's group, they are suggestions.
_PLACED = "FROM placements JOIN groups ON groups.id = group_id WHERE (person_id IS NOT NULL) = :suggested"
_FACELESS = (
    "FROM photos JOIN scans ON scans.photo_id = photos.id "
    "WHERE NOT missing AND NOT EXISTS (SELECT 1 FROM faces WHERE faces.photo_id = photos.id)"
)


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    total: int


@dataclass(frozen=True)
class Overview:
    people: int
    faces: int
    unnamed: int  # groups
    suggested: int  # faces, like the next two
    alone: int
    set_aside: int
    faceless: int  # photos
    undo: str | None  # the action that `undo` would take back


@dataclass(frozen=True)
class Pile:
    """The faces of a group that nobody has confirmed."""

    group: int
    person: str | None
    person_id: int | None
    faces: int
    samples: list[int]


@dataclass(frozen=True)
class Portrait:
    person: Person
    face_id: int | None


@dataclass(frozen=True)
class Scene:
    photo_id: int
    photo: str | None
    width: int
    height: int
    faces: list[Sighting]


class Browser:
    def __init__(self, database: Database) -> None:
        self._database, self._people = database, People(database)

    def overview(self) -> Overview:
        with self._database.reading() as connection:
            faces = _count(connection, "FROM faces")
            unnamed, grouped = connection.execute(
                f"SELECT count(DISTINCT group_id), count(*) {_PLACED}", {"suggested": False}
            ).fetchone()
            suggested = _count(connection, _PLACED, suggested=True)
            set_aside = _count(connection, "FROM placements WHERE not_a_face")
            nameless = _count(connection, "FROM faces WHERE person_id IS NULL")
            last = connection.execute("SELECT action FROM steps ORDER BY id DESC").fetchone()
            return Overview(
                people=_count(connection, "FROM people"),
                faces=faces - set_aside,
                unnamed=unnamed,
                suggested=suggested,
                alone=nameless - grouped - suggested - set_aside,
                set_aside=set_aside,
                faceless=_count(connection, _FACELESS),
                undo=last and last[0],
            )

    def piles(self, *, suggested: bool, offset: int, limit: int) -> Page[Pile]:
        """The groups with no name, or else those with suggestions; the largest first."""
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT group_id, (SELECT name FROM people WHERE id = person_id), person_id, count(*) "
                f"{_PLACED} GROUP BY group_id ORDER BY 4 DESC, 1 LIMIT :limit OFFSET :offset",
                {"suggested": suggested, "limit": limit, "offset": offset},
            ).fetchall()
            samples = f"SELECT face_id FROM placements WHERE group_id = ? ORDER BY face_id LIMIT {_SAMPLES}"
            piles = [
                Pile(group, name, person_id, faces, [face_id for (face_id,) in connection.execute(samples, (group,))])
                for group, name, person_id, faces in rows
            ]
            return Page(piles, _count(connection, f"FROM (SELECT DISTINCT group_id {_PLACED})", suggested=suggested))

    def faces(self, which: Selection) -> Page[Sighting]:
        """A person's faces come with those that are suggested for them."""
        with self._database.reading() as connection:
            if group := connection.execute("SELECT id FROM groups WHERE person_id = ?", (which.person_id,)).fetchone():
                which = replace(which, group=group[0], person_id=None)
            return Page(sightings(connection, which), which.select(connection, "count(*)").fetchone()[0])

    def people(self, part: str, *, offset: int, limit: int) -> Page[Portrait]:
        found, total = self._people.named_like(part, offset, limit)
        with self._database.reading() as connection:
            query = "SELECT min(id) FROM faces WHERE person_id = ?"
            return Page(
                [Portrait(one, *connection.execute(query, (one.person_id,)).fetchone()) for one in found], total
            )

    def faceless(self, *, offset: int, limit: int) -> Page[Scene]:
        """Scanned photos in which no face was found."""
        with self._database.reading() as connection:
            ids = connection.execute(f"SELECT id {_FACELESS} ORDER BY id LIMIT ? OFFSET ?", (limit, offset)).fetchall()
            return Page([self._scene(connection, photo_id) for (photo_id,) in ids], _count(connection, _FACELESS))

    def scene(self, photo_id: int) -> Scene:
        with self._database.reading() as connection:
            return self._scene(connection, photo_id)

    def scene_of(self, face_id: int) -> Scene:
        with self._database.reading() as connection:
            if not (face := connection.execute("SELECT photo_id FROM faces WHERE id = ?", (face_id,)).fetchone()):
                raise NoSuchRecordError(f"{self._database.name}: no face has the id {face_id}")
            return self._scene(connection, face[0])

    def _scene(self, connection: sqlite3.Connection, photo_id: int) -> Scene:
        query = "SELECT path, width, height FROM photos WHERE id = ?"
        if not (photo := connection.execute(query, (photo_id,)).fetchone()):
            raise NoSuchRecordError(f"{self._database.name}: no photo has the id {photo_id}")
        path, width, height = photo
        faces = sightings(connection, Selection(photo_id=photo_id))
        return Scene(photo_id, path and os.fsdecode(path), width, height, faces)


def _count(connection: sqlite3.Connection, rows: str, **parameters: object) -> int:
    return int(connection.execute(f"SELECT count(*) {rows}", parameters).fetchone()[0])
