"""Find the person, faces, photo or group that a caller means. Nothing here needs a model."""

import difflib
import os
from collections.abc import Iterable

from lineament.errors import GalleryError, NoSuchRecordError, PhotoError
from lineament.media.names import PersonKey, check_external_id, parse_key
from lineament.results import Person, Sighting
from lineament.storage.database import Connection, Database
from lineament.storage.queries import people
from lineament.storage.queries.groups import owner_of
from lineament.storage.queries.pages import photo_faces
from lineament.storage.queries.photos import at_path
from lineament.storage.queries.sightings import Selection, sightings


class Lookup:
    """Resolves names and ids, and refuses those that are unknown or ambiguous."""

    def __init__(self, database: Database) -> None:
        self.name = database.name

    def find(self, connection: Connection, key: PersonKey) -> tuple[int, str] | None:
        """The id and name of the one person meant; None for a name that nobody has."""
        found = people.known_as(connection, key := parse_key(key))
        if len(found) > 1:
            ids = " or ".join(f"id:{person_id}" for person_id, _ in found)
            raise GalleryError(
                f"{self.name}: {len(found)} people are named {key}",
                code="namesakes",
                advice=f"write {ids} instead",
                name=key,
                person_ids=[person_id for person_id, _ in found],
            )
        if not found and isinstance(key, int):
            raise NoSuchRecordError(f"{self.name}: nobody has the id {key}")
        return found[0] if found else None

    def person(self, connection: Connection, key: PersonKey) -> tuple[int, str]:
        if person := self.find(connection, key):
            return person
        names = {name.casefold(): name for _, name in people.all_names(connection)}
        close = difflib.get_close_matches(str(key).casefold(), names, n=1, cutoff=0.75)
        hint = f"; did you mean {names[close[0]]}?" if close else ""
        raise NoSuchRecordError(f"{self.name}: nobody is named {key}{hint}", code="no_such_person")

    def record(self, connection: Connection, key: PersonKey) -> Person:
        return people.list_people(connection, [self.person(connection, key)[0]])[0]

    def account(self, connection: Connection, external_id: str) -> Person:
        """Whoever has this external id: as their own, or from someone who was merged into them."""
        if not (found := people.with_external_id(connection, check_external_id(external_id))):
            raise NoSuchRecordError(f"{self.name}: nobody has the external id {external_id}", code="no_such_person")
        return self.record(connection, found[0])

    def faces(self, connection: Connection, ids: Iterable[int]) -> list[Sighting]:
        wanted = tuple(dict.fromkeys(map(int, ids)))
        found = sightings(connection, Selection(face_ids=wanted))
        if unknown := set(wanted) - {face.face_id for face in found}:
            raise NoSuchRecordError(f"{self.name}: no face has the id {min(unknown)}")
        if not found:
            raise GalleryError(f"{self.name}: no faces were given")
        return found

    def photo(self, connection: Connection, photo: str | os.PathLike[str] | int) -> int:
        """A photo's id, from its path or its id."""
        if isinstance(photo, int):
            if not photo_faces(connection, photo):
                raise NoSuchRecordError(f"{self.name}: no photo has the id {photo}")
            return photo
        if not (rows := at_path(connection, os.fsencode(os.path.abspath(photo)))):
            raise PhotoError(os.fsdecode(photo), f"not in {self.name}; scan it first")
        return min(rows, key=lambda row: row.missing).id

    def group(self, connection: Connection, group: int) -> tuple[int, str] | None:
        """The id and name of the group's person, if it has one."""
        if abs(group) >= 2**63 or not sightings(connection, Selection(group=group), limit=1):
            raise NoSuchRecordError(f"{self.name}: no group has the number {group}")
        return owner_of(connection, group)
