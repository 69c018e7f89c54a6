"""Add faces to a gallery: read photos with no lock held, then store them in a short transaction."""

import os
import sqlite3
from dataclasses import dataclass

import numpy as np

from lineament.errors import GalleryError, PhotoError
from lineament.faces.choose import OneFace, check_choice
from lineament.faces.detection import overlaps
from lineament.gallery.database import insert
from lineament.gallery.face_rows import FaceRow
from lineament.gallery.people import People, PersonKey, check_description, parse_key
from lineament.matching import wording
from lineament.photos import Photo, PhotoSource
from lineament.recognizer import Recognizer
from lineament.results import Enrolment


@dataclass(frozen=True, eq=False)
class Entry:
    person: PersonKey
    photo: PhotoSource
    description: str | None = None


@dataclass(frozen=True, eq=False)
class Reading:
    """An entry's face, ready to store. It no longer holds the photo's pixels."""

    person: PersonKey
    description: str | None
    name: str
    path: bytes | None
    sha256: bytes
    size: tuple[int, int]
    row: FaceRow


class Enroller:
    def __init__(
        self,
        people: People,
        recognizer: Recognizer,
        *,
        face: OneFace,
        aligned: bool,
        crops: bool,
        min_quality: float,
        new: bool,
    ) -> None:
        check_choice(face, allow_all=False)
        if not 0 <= min_quality <= 1:
            raise GalleryError(f"the least quality must be from 0 to 1, not {min_quality}")
        self._people, self._recognizer = people, recognizer
        self._choice, self._aligned, self._crops, self._min_quality = face, aligned, crops, min_quality
        self._new = new
        self._started: dict[PersonKey, tuple[int, str]] = {}  # with `new`, whom each name means in this run

    def read(self, entry: Entry) -> Reading:
        photo = Photo(entry.photo)
        (face,) = self._recognizer._faces(photo, self._choice, self._aligned)
        if face.quality < self._min_quality:
            why = f" ({wording.faults(face.reasons)})" if face.reasons else ""
            raise PhotoError(photo.name, f"the face's quality is {face.quality:.2f}{why}, below {self._min_quality:g}")
        return Reading(
            person=entry.person,
            description=entry.description,
            name=photo.name,
            path=None if photo.path is None else os.fsencode(os.path.abspath(photo.path)),
            sha256=photo.sha256(),
            size=(photo.width, photo.height),
            row=FaceRow.of(face, self._recognizer._card, crop=self._crops),
        )

    def store(self, connection: sqlite3.Connection, reading: Reading) -> Enrolment:
        """Raises before it changes anything, so a batch can go on after a refusal."""
        key, description = parse_key(reading.person), check_description(reading.description)
        if self._new and isinstance(key, int):
            raise GalleryError("a new person needs a name, not an id")
        held = _held_face(connection, reading)
        face_id, owner = held or (None, None)
        if owner and key not in owner:
            raise PhotoError(
                reading.name,
                f"this face is already enrolled as {owner[1]}; to move it, first forget it with --face-id {face_id}",
            )
        person = owner or (self._started.get(key) if self._new else self._people.find(connection, key))
        person_id, name = person or (insert(connection, "people (name)", key), str(key))
        if self._new:
            self._started.setdefault(key, (person_id, name))
        if description:
            connection.execute("UPDATE people SET description = ? WHERE id = ?", (description, person_id))
        if face_id is None:
            face_id = reading.row.store(connection, _photo_id(connection, reading))
        if not owner:
            connection.execute("DELETE FROM placements WHERE face_id = ?", (face_id,))
            connection.execute("UPDATE faces SET person_id = ? WHERE id = ?", (person_id, face_id))
        return Enrolment(
            photo=reading.name,
            person=name,
            person_id=person_id,
            face_id=face_id,
            added=not owner,
            quality=reading.row.face.quality,
            reasons=reading.row.face.reasons,
        )


def _photo_id(connection: sqlite3.Connection, reading: Reading) -> int:
    query = "SELECT id FROM photos WHERE sha256 = ? AND path IS ?"
    if held := connection.execute(query, (reading.sha256, reading.path)).fetchone():
        return int(held[0])
    return insert(connection, "photos (path, sha256, width, height)", reading.path, reading.sha256, *reading.size)


def _held_face(connection: sqlite3.Connection, reading: Reading) -> tuple[int, tuple[int, str] | None] | None:
    """The id of this very face if the gallery holds it, from any copy of the photo, with its person if it has one."""
    rows = connection.execute(
        "SELECT faces.id, person_id, name, x1, y1, x2, y2 FROM photos JOIN faces ON photo_id = photos.id "
        "LEFT JOIN people ON people.id = person_id WHERE sha256 = ? ORDER BY person_id IS NULL, path IS NOT ?",
        (reading.sha256, reading.path),
    )
    for face_id, person_id, name, *box in rows.fetchall():
        if overlaps(np.array(reading.row.face.box), np.array([box]))[1][0] > 0.7:
            return face_id, None if person_id is None else (person_id, name)
    return None
