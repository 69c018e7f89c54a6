"""Names and ids: find, list, rename and erase people and their faces. Nothing here needs a model."""

import difflib
import os
import re
import sqlite3
import unicodedata

from lineament.errors import GalleryError, NoSuchRecordError
from lineament.gallery.database import Database
from lineament.gallery.erasure import erase_faces
from lineament.gallery.history import Step
from lineament.gallery.sightings import Selection, sightings
from lineament.matching import wording
from lineament.matching.wording import MAX_DESCRIPTION_LENGTH
from lineament.results import Person, Sighting, StoredFace

# A name, an id, or an id written as "id:7".
PersonKey = str | int

MAX_NAME_LENGTH = 500
_WRITTEN_ID = re.compile(r"id:(\d{1,18})", re.ASCII)
# Letters that Unicode does not take apart, and the typographer's apostrophe.
_UNACCENTED = str.maketrans("øłđðħ\u0131\u2019", "olddhi'") | {ord("æ"): "ae", ord("œ"): "oe", ord("þ"): "th"}


def tidy(text: str) -> str:
    """One spelling for text that looks the same: macOS stores accents apart, and a folder's name may not be UTF-8."""
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode()).strip()


def fold(name: str) -> str:
    """As someone would type it with no accents, and in one case."""
    if name.isascii():
        return name.lower()
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_UNACCENTED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def parse_key(key: PersonKey) -> PersonKey:
    """An id as a number, or a name that is fit to store."""
    if isinstance(key, int):
        return key
    name = " ".join(tidy(key).split())
    if written := _WRITTEN_ID.fullmatch(name):
        return int(written[1])
    if not name:
        raise GalleryError("a person's name cannot be empty")
    if len(name) > MAX_NAME_LENGTH or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise GalleryError(f"{name[:40]!r}: a name has at most {MAX_NAME_LENGTH} characters, and no control characters")
    return name


def parse_name(text: str) -> str:
    if isinstance(name := parse_key(text), int):
        raise GalleryError(f"{text}: this form is kept for ids, and cannot be a name")
    return name


def check_description(description: str | None) -> str | None:
    if description and len(description) > MAX_DESCRIPTION_LENGTH:
        raise GalleryError(wording.too_long(description))
    return tidy(description or "") or None


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def close(self) -> None:
        self._database.close()

    def all(self) -> list[Person]:
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT name, id, (SELECT count(*) FROM faces WHERE person_id = people.id), description "
                "FROM people ORDER BY name, id"
            )
            return [Person(person=row[0], person_id=row[1], faces=row[2], description=row[3]) for row in rows]

    def one(self, key: PersonKey) -> Person:
        with self._database.reading() as connection:
            return _person(connection, self.require(connection, key)[0])

    def named_like(self, part: str, offset: int, limit: int | None) -> tuple[list[Person], int]:
        """Some of those whose name holds each word of `part`, whatever the case and accents, and how many do."""
        words = fold(part).split()
        with self._database.reading() as connection:
            found = [(fold(name), person_id) for name, person_id in connection.execute("SELECT name, id FROM people")]
            for word in set(words):
                found = [person for person in found if word in person[0]]
            return [_person(connection, person_id) for _, person_id in sorted(found)[offset:][:limit]], len(found)

    def faces(self, key: PersonKey | None) -> list[StoredFace]:
        with self._database.reading() as connection:
            person_id = None if key is None else self.require(connection, key)[0]
            rows = connection.execute(
                "SELECT faces.id, name, person_id, path, x1, y1, x2, y2 FROM faces "
                "JOIN people ON people.id = person_id JOIN photos ON photos.id = photo_id "
                "WHERE :id IS NULL OR person_id = :id ORDER BY name, person_id, faces.id",
                {"id": person_id},
            )
            return [
                StoredFace(
                    face_id=row[0], person=row[1], person_id=row[2], photo=row[3] and os.fsdecode(row[3]), box=row[4:]
                )
                for row in rows
            ]

    def suggestions(self, key: PersonKey) -> list[Sighting]:
        with self._database.reading() as connection:
            query = "SELECT id FROM groups WHERE person_id = ?"
            group = connection.execute(query, self.require(connection, key)[:1]).fetchone()
            return sightings(connection, Selection(group=group[0], suggested=True)) if group else []

    def rename(self, key: PersonKey, new_name: str) -> Person:
        name = parse_name(new_name)
        with self._database.writing() as connection:
            person_id, _ = self.require(connection, key)
            Step(connection, "rename").set("people", [person_id], [name, _person(connection, person_id).description])
            return _person(connection, person_id)

    def forget(self, key: PersonKey) -> Person:
        with self._database.erasing() as connection:
            person = _person(connection, self.require(connection, key)[0])
            faces = connection.execute("SELECT id FROM faces WHERE person_id = ?", (person.person_id,))
            erase_faces(connection, [face_id for (face_id,) in faces.fetchall()], person.person_id)
            connection.execute("DELETE FROM people WHERE id = ?", (person.person_id,))
            return person

    def remove_face(self, face_id: int, owner: PersonKey | None = None) -> None:
        with self._database.erasing() as connection:
            query = "SELECT person_id FROM faces WHERE id = ?"
            face = connection.execute(query, (face_id,)).fetchone() if abs(face_id) < 2**63 else None
            if face is None or (owner is not None and face[0] != self.require(connection, owner)[0]):
                whose = "" if owner is None else f" of {owner}"
                raise NoSuchRecordError(f"{self._database.name}: no face{whose} has the id {face_id}")
            erase_faces(connection, [face_id])

    def find(self, connection: sqlite3.Connection, key: PersonKey) -> tuple[int, str] | None:
        """The id and name of the one person meant; None for a name that nobody has."""
        key = parse_key(key)
        column = "id" if isinstance(key, int) else "name"
        found = connection.execute(f"SELECT id, name FROM people WHERE {column} = ? ORDER BY id", (key,)).fetchall()
        if len(found) > 1:
            ids = " or ".join(f"id:{person_id}" for person_id, _ in found)
            raise GalleryError(f"{self._database.name}: {len(found)} people are named {key}; write {ids} instead")
        if not found and isinstance(key, int):
            raise NoSuchRecordError(f"{self._database.name}: nobody has the id {key}")
        return (found[0][0], found[0][1]) if found else None

    def require(self, connection: sqlite3.Connection, key: PersonKey) -> tuple[int, str]:
        if person := self.find(connection, key):
            return person
        names = {name.casefold(): name for (name,) in connection.execute("SELECT name FROM people")}
        close = difflib.get_close_matches(str(key).casefold(), names, n=1, cutoff=0.75)
        hint = f"; did you mean {names[close[0]]}?" if close else ""
        raise NoSuchRecordError(f"{self._database.name}: nobody is named {key}{hint}")


def _person(connection: sqlite3.Connection, person_id: int) -> Person:
    name, description = connection.execute("SELECT name, description FROM people WHERE id = ?", (person_id,)).fetchone()
    (faces,) = connection.execute("SELECT count(*) FROM faces WHERE person_id = ?", (person_id,)).fetchone()
    return Person(person=name, person_id=person_id, faces=faces, description=description)
