"""What a person who reviews faces can say. Each call is one step of `undo`, and outlasts regrouping and rescanning."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from lineament.errors import GalleryError, PhotoError
from lineament.faces.boxes import pair_boxes
from lineament.gallery.database import Database, insert
from lineament.gallery.face_rows import FaceRow
from lineament.gallery.history import Step, undo_last
from lineament.gallery.people import People, PersonKey, parse_key
from lineament.gallery.photo_rows import faces_in, photo_rows
from lineament.gallery.sightings import Selection, require_faces, require_group, sightings
from lineament.photos import Photo
from lineament.recognizer import Recognizer
from lineament.results import Box, Correction, Sighting

_LEAST_SIDE = 4


class Corrections:
    """Reached as `Gallery.correct`. A `person` is a name or an id; a new name starts a new person."""

    def __init__(self, database: Database, recognizer: Callable[[], Recognizer]) -> None:
        self._database, self._people, self._recognizer = database, People(database), recognizer

    def name_group(self, group: int, person: PersonKey) -> Correction:
        """Confirm every face of a group as one person."""
        with self._step("name") as step:
            owner = require_group(self._database, step.connection, group)
            if owner and parse_key(person) not in owner:
                raise self._refusal(f"group {group} is {owner[1]}; rename them, or merge the two people")
            person_id, name = owner or self._person(step, person)
            faces = sightings(step.connection, Selection(group=group))
            target = self._absorb(step, group, person_id)
            return replace(_confirm(step, "name", faces, person_id), group=target, person=name, person_id=person_id)

    def name_faces(self, face_ids: Iterable[int], person: PersonKey) -> Correction:
        """Confirm faces as one person, whoever they were before."""
        with self._step("name") as step:
            faces = require_faces(self._database, step.connection, face_ids)
            person_id, name = self._person(step, person)
            group = _group_of(step, person_id)
            return replace(_confirm(step, "name", faces, person_id), group=group, person=name, person_id=person_id)

    def merge(self, groups: Iterable[int]) -> Correction:
        """Make one group of several. If one has a name, the faces of the others are confirmed as that person."""
        with self._step("merge") as step:
            owners = {group: require_group(self._database, step.connection, group) for group in groups}
            named = {group: owner for group, owner in owners.items() if owner}
            if len(owners) < 2:
                raise self._refusal("a merge needs two or more groups")
            if len(named) > 1:
                names = " and ".join(name for _, name in named.values())
                raise self._refusal(f"these groups are {names}; merge them as people, to say which name stays")
            target = next(iter(named or owners))
            unnamed = [group for group in owners if group not in named]
            faces = [face for group in unnamed for face in sightings(step.connection, Selection(group=group))]
            for group in unnamed:
                _copy_bars(step, group, target)
            if not named:
                return _pin(step, "merge", faces, target)
            person_id, name = named[target]
            return replace(_confirm(step, "merge", faces, person_id), group=target, person=name, person_id=person_id)

    def merge_people(self, kept: PersonKey, other: PersonKey) -> Correction:
        """Give all of `other`'s faces to `kept`, whose name and description stay."""
        with self._step("merge") as step:
            (person_id, name), (other_id, _) = (self._people.require(step.connection, key) for key in (kept, other))
            if person_id == other_id:
                raise self._refusal("a merge needs two different people")
            old, target = _group_of(step, other_id), _group_of(step, person_id)
            faces = sightings(step.connection, Selection(group=old))
            _copy_bars(step, old, target)
            for face in faces:
                if face.person_id is None:
                    step.set("placements", [face.face_id], [target, 0, 0])
            done = _confirm(step, "merge", [face for face in faces if face.person_id], person_id)
            step.set("groups", [old], [None])
            step.set("people", [other_id], None)
            return replace(done, group=target, person=name, person_id=person_id)

    def split(self, face_ids: Iterable[int]) -> Correction:
        """Move faces to a new group of their own, with no name."""
        with self._step("split") as step:
            faces = require_faces(self._database, step.connection, face_ids)
            _release(step, faces)
            return _pin(step, "split", faces, insert(step.connection, "groups (person_id)", None))

    def take_out(self, face_ids: Iterable[int]) -> Correction:
        """Take faces out of their group, and off their person. They never go back there by themselves."""
        with self._step("take out") as step:
            faces = require_faces(self._database, step.connection, face_ids)
            if alone := [face for face in faces if face.group is None and face.person is None]:
                raise self._refusal(f"face {alone[0].face_id} is in no group")
            _release(step, faces)
            return _done("take out", faces)

    def not_a_face(self, face_ids: Iterable[int]) -> Correction:
        """Leave false finds out of groups, searches and exports. Naming one makes it a face again."""
        with self._step("not a face") as step:
            faces = require_faces(self._database, step.connection, face_ids)
            for face in faces:
                step.set("faces", [face.face_id], [None])
                step.set("placements", [face.face_id], [None, 0, 1])
            return _done("not a face", faces)

    def accept(self, face_ids: Iterable[int]) -> Correction:
        """Confirm each face as the person who is suggested for it."""
        with self._step("accept") as step:
            faces = self._suggested(step.connection, face_ids)
            for face in faces:
                assert face.suggested_id
                _confirm(step, "accept", [face], face.suggested_id)
            return _done("accept", faces)

    def reject(self, face_ids: Iterable[int]) -> Correction:
        """Say that each face is not the person who is suggested for it. They are not suggested for it again."""
        with self._step("reject") as step:
            faces = self._suggested(step.connection, face_ids)
            _release(step, faces)
            return _done("reject", faces)

    def add_face(
        self, photo: str | os.PathLike[str], box: Box, person: PersonKey | None = None, *, crop: bool = True
    ) -> Correction:
        """Add a face that the scan missed, by its box in the upright photo."""
        with self._database.reading() as connection:
            rows = photo_rows(connection, "path = ? AND missing IS NOT 1", os.fsencode(os.path.abspath(photo)))
        if not rows:
            raise PhotoError(os.fsdecode(photo), f"not in {self._database.name}; scan it first")
        row, recognizer = rows[0], self._recognizer()
        x1, y1, x2, y2 = max(box[0], 0), max(box[1], 0), min(box[2], row.width), min(box[3], row.height)
        if not (x2 - x1 >= _LEAST_SIDE and y2 - y1 >= _LEAST_SIDE):
            needed = f"x1, y1, x2, y2, at least {_LEAST_SIDE} px a side, within its {row.width} x {row.height} pixels"
            raise PhotoError(os.fsdecode(photo), f"a box is {needed}")
        face = recognizer._face_within(Photo(row.check_in_place()), (x1, y1, x2, y2))
        ready = FaceRow.of(face, recognizer._card, crop=crop)
        with self._step("add a face") as step:
            held = faces_in(step.connection, row.id)
            if same := pair_boxes([face.box], [one.box for one in held]):
                raise PhotoError(os.fsdecode(photo), f"that box is around face {held[same[0]].id}; name that one")
            face_id = step.created("faces", ready.store(step.connection, row.id))
            if person is None:
                return Correction(action="add a face", face_ids=(face_id,))
            person_id, name = self._person(step, person)
            step.set("faces", [face_id], [person_id])
            return Correction(action="add a face", face_ids=(face_id,), person=name, person_id=person_id)

    def undo(self) -> Correction:
        """Take back the latest correction or renaming that is not yet undone, and say which it was."""
        with self._database.writing() as connection:
            if (undone := undo_last(connection)) is None:
                raise self._refusal("nothing to undo")
            return undone

    @contextmanager
    def _step(self, action: str) -> Iterator[Step]:
        with self._database.writing() as connection:
            yield Step(connection, action)

    def _refusal(self, cause: str) -> GalleryError:
        return GalleryError(f"{self._database.name}: {cause}")

    def _person(self, step: Step, person: PersonKey) -> tuple[int, str]:
        name = str(parse_key(person))
        found = self._people.find(step.connection, person)
        return found or (step.created("people", insert(step.connection, "people (name)", name)), name)

    def _suggested(self, connection: sqlite3.Connection, face_ids: Iterable[int]) -> list[Sighting]:
        faces = require_faces(self._database, connection, face_ids)
        if without := [face for face in faces if face.suggested is None]:
            raise self._refusal(f"no name is suggested for face {without[0].face_id}")
        return faces

    def _absorb(self, step: Step, group: int, person_id: int) -> int:
        """A person has one group: this one, unless they had one already."""
        held = step.connection.execute("SELECT id FROM groups WHERE person_id = ?", (person_id,)).fetchone()
        if held is None:
            step.set("groups", [group], [person_id])
            return group
        _copy_bars(step, group, held[0])
        return int(held[0])


def _done(action: str, faces: list[Sighting]) -> Correction:
    return Correction(action=action, face_ids=tuple(face.face_id for face in faces))


def _group_of(step: Step, person_id: int) -> int:
    held = step.connection.execute("SELECT id FROM groups WHERE person_id = ?", (person_id,)).fetchone()
    return int(held[0]) if held else insert(step.connection, "groups (person_id)", person_id)


def _confirm(step: Step, action: str, faces: list[Sighting], person_id: int) -> Correction:
    for face in faces:
        step.set("faces", [face.face_id], [person_id])
        step.set("placements", [face.face_id], None)
    return _done(action, faces)


def _pin(step: Step, action: str, faces: list[Sighting], group: int) -> Correction:
    for face in faces:
        step.set("placements", [face.face_id], [group, 1, 0])
    return replace(_done(action, faces), group=group)


def _release(step: Step, faces: list[Sighting]) -> None:
    """Bar each face from its group. What is left of a group with no name is pinned, so that the bar keeps its sense."""
    for face in faces:
        if group := _group_of(step, face.person_id) if face.person_id else face.group:
            step.set("bars", [face.face_id, group], [])
        step.set("faces", [face.face_id], [None])
        step.set("placements", [face.face_id], None)
    for group in {face.group for face in faces if face.group and not (face.person or face.suggested)}:
        _pin(step, "", sightings(step.connection, Selection(group=group)), group)


def _copy_bars(step: Step, group: int, target: int) -> None:
    for (face_id,) in step.connection.execute("SELECT face_id FROM bars WHERE group_id = ?", (group,)).fetchall():
        step.set("bars", [face_id, target], [])
