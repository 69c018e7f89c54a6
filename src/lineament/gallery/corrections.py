"""What a person who reviews faces can say. Each call is one step of `undo`, and outlasts regrouping and rescanning."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from lineament.errors import Code, GalleryError, LineamentError, NoSuchRecordError, PhotoError
from lineament.gallery import lives
from lineament.gallery.dating import withdraw_forbidden
from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.media.annotations import NOTHING_SAID, Annotation, check_text
from lineament.media.boxes import pair_boxes
from lineament.media.dates import parse_date
from lineament.media.files import file_sha256
from lineament.media.names import (
    MAX_DATA_LENGTH,
    PersonKey,
    check_description,
    joined_descriptions,
    parse_key,
    parse_name,
)
from lineament.media.pictures import picture_at, sequence_kind
from lineament.pipeline.engine import checked_box
from lineament.results import Box, Correction, Person, Relation, Sighting
from lineament.storage.database import Connection
from lineament.storage.history import undoing
from lineament.storage.history.merges import record_merge
from lineament.storage.history.steps import faces_of_step, list_steps
from lineament.storage.history.tracking import Step
from lineament.storage.queries.entries import Entry, add_entries, rows_of_person
from lineament.storage.queries.erasure import erased_from
from lineament.storage.queries.faces import faces_in, place_on_prints, store_face, withdrawn_among
from lineament.storage.queries.groups import add_group, group_of, kept_out_of
from lineament.storage.queries.people import add_person
from lineament.storage.queries.photos import at_path, enrolled_photo, prints_of
from lineament.storage.queries.sightings import Selection, sightings
from lineament.storage.records import FaceRow
from lineament.storage.tables import ANYONE, SET_ASIDE


class Corrections:
    """Corrects names and groups, as `Gallery.correct`. A `person` is a name or an id; a new name starts a person."""

    def __init__(self, parts: GalleryParts) -> None:
        self._parts, self._database, self._lookup = parts, parts.database, Lookup(parts.database)

    def name_group(self, group: int, person: PersonKey, *, new: bool = False) -> Correction:
        """Confirm every face of a group as one person. `new` starts a namesake."""
        with self._step("name") as step:
            owner = self._lookup.group(step.connection, group)
            if owner and parse_key(person) not in owner:
                raise self._refusal(
                    f"group {group} is {owner[1]}; rename them, or merge the two people", "faces_changed"
                )
            person_id, name = owner or self._person(step, person, new=new)
            faces = sightings(step.connection, Selection(group=group))
            target = self._absorb(step, group, person_id)
            return replace(_confirm(step, "name", faces, person_id), group=target, person=name, person_id=person_id)

    def name_faces(self, face_ids: Iterable[int], person: PersonKey) -> Correction:
        """Confirm faces as one person, whoever they were before."""
        with self._step("name") as step:
            faces = self._lookup.faces(step.connection, face_ids)
            person_id, name = self._person(step, person)
            group = _group_of(step, person_id)
            _inherit_cannot_links(step, faces, group)
            return replace(_confirm(step, "name", faces, person_id), group=group, person=name, person_id=person_id)

    def answer(self, person: PersonKey, yes: Iterable[int], no: Iterable[int] = (), *, new: bool = False) -> Correction:
        """Confirm some faces as a person and say that others are not them, as one step. `new` starts a namesake."""
        yes, no = list(yes), list(no)
        with self._step("name" if yes else "reject") as step:
            step.minds_grouping = False  # it says who the faces are wherever they lie, and a scan groups as it goes
            faces, right = self._lookup.faces(step.connection, yes + no), set(yes)
            person_id, name = (
                self._person(step, person, new=new) if yes else self._lookup.person(step.connection, person)
            )
            group, wrong = _group_of(step, person_id), [face for face in faces if face.face_id not in right]
            _inherit_cannot_links(step, faces, group)
            step.set_each("bars", {(face.face_id, group): [] for face in wrong})
            step.set_each("placements", {(face.face_id,): None for face in wrong if face.group == group})
            step.confirm(yes, person_id)
            return Correction(
                action=step.action,
                face_ids=tuple(yes or no),
                group=group,
                person=name,
                person_id=person_id,
                step=step.id,
            )

    def merge(self, groups: Iterable[int]) -> Correction:
        """Make one group of several. If one has a name, the faces of the others are confirmed as that person."""
        with self._step("merge") as step:
            owners = {group: self._lookup.group(step.connection, group) for group in groups}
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
                _copy_cannot_links(step, group, target)
            if not named:
                return _pin(step, "merge", faces, target)
            person_id, name = named[target]
            return replace(_confirm(step, "merge", faces, person_id), group=target, person=name, person_id=person_id)

    def merge_people(self, kept: PersonKey, other: PersonKey) -> Correction:
        """Give all of `other`'s faces to `kept`, whose name stays.

        Either's external id finds them. Their details are joined; where dates or `data` clash, `kept`'s stay.
        `Person.merged` has the other's record as it was.
        """
        with self._step("merge") as step:
            (person_id, name), (other_id, _) = (self._lookup.person(step.connection, key) for key in (kept, other))
            if person_id == other_id:
                raise self._refusal("a merge needs two different people")
            old, target = _group_of(step, other_id), _group_of(step, person_id)
            faces = sightings(step.connection, Selection(group=old))
            _copy_cannot_links(step, old, target)
            for face in faces:
                if face.person_id is None:
                    step.set("placements", face.face_id, [target])
            done = _confirm(step, "merge", [face for face in faces if face.person_id], person_id)
            step.set("groups", old, [None])
            step.set_each("listed", {(row,): [person_id] for row in rows_of_person(step.connection, other_id)})
            both = _joined(*(self._lookup.record(step.connection, one) for one in (person_id, other_id)))
            lives.join(step, *(self._lookup.record(step.connection, one) for one in (person_id, other_id)))
            record_merge(step.connection, step.kept(), other_id, person_id)
            step.set("people", other_id, None)
            step.set("people", person_id, both)
            step.mention(person_id)
            withdraw_forbidden(step.connection, step, person_id=person_id)
            return replace(done, group=target, person=name, person_id=person_id, step=step.id)

    def split(self, face_ids: Iterable[int]) -> Correction:
        """Move faces to a new group of their own, with no name."""
        with self._step("split") as step:
            faces = self._lookup.faces(step.connection, face_ids)
            _release(step, faces)
            return _pin(step, "split", faces, add_group(step.connection))

    def nobody(self, face_ids: Iterable[int]) -> Correction:
        """Say that faces are of nobody you know. They become one group with no name, which the queue passes over."""
        with self._step("nobody known") as step:
            faces = self._lookup.faces(step.connection, face_ids)
            _release(step, [face for face in faces if face.person or face.suggested])
            step.set_each("bars", {(face.face_id, ANYONE): [] for face in faces})
            return _pin(step, "nobody known", faces, add_group(step.connection))

    def take_out(self, face_ids: Iterable[int]) -> Correction:
        """Take faces out of their group, and off their person. They never go back there by themselves."""
        with self._step("take out") as step:
            faces = self._lookup.faces(step.connection, face_ids)
            if alone := [face for face in faces if face.group is None and face.person is None]:
                raise self._refusal(f"face {alone[0].face_id} is in no group", "faces_changed")
            _release(step, faces)
            return _done(step, "take out", faces)

    def not_a_face(self, face_ids: Iterable[int]) -> Correction:
        """Leave false finds out of groups, searches and exports. Naming one makes it a face again."""
        with self._step("not a face") as step:
            faces = self._lookup.faces(step.connection, face_ids)
            for face in faces:
                step.set("faces", face.face_id, [None])
                step.set("placements", face.face_id, [None, 0, SET_ASIDE, None])
            return _done(step, "not a face", faces)

    def accept(self, face_ids: Iterable[int]) -> Correction:
        """Confirm each face as the person who is suggested for it."""
        with self._step("accept") as step:
            faces = self._suggested(step.connection, face_ids)
            step.set_each("faces", {(face.face_id,): [face.suggested_id] for face in faces})
            step.set_each("placements", {(face.face_id,): None for face in faces})
            return _done(step, "accept", faces)

    def reject(self, face_ids: Iterable[int]) -> Correction:
        """Say that each face is not the person who is suggested for it. They are not suggested for it again."""
        with self._step("reject") as step:
            faces = self._suggested(step.connection, face_ids)
            _release(step, faces)
            return _done(step, "reject", faces)

    def add_face(
        self,
        photo: str | os.PathLike[str],
        box: Box,
        person: PersonKey | None = None,
        *,
        crop: bool = True,
        page: int | None = None,
        new: bool = False,
    ) -> Correction:
        """Add a face that the scan missed, by its box in the upright photo or on a `page`. `new` starts a namesake."""
        path, engine = os.fsencode(os.path.abspath(photo)), self._parts.recognizer.engine
        with self._database.reading() as connection:
            row = next((row for row in at_path(connection, path) if not row.missing), None)
        sha256 = row.sha256 if row and row.check_in_place() else self._emptied(os.fsdecode(photo), path)
        if (kind := sequence_kind(photo)) == "video" or bool(kind) != bool(page):
            cause = (
                "a face cannot be added to a video" if kind == "video" else "give a page for a document, and only then"
            )
            raise PhotoError(os.fsdecode(photo), cause)
        picture = picture_at(photo, page, None)
        face = replace(engine.face_within(picture, checked_box(picture, box)), page=page)
        ready = FaceRow.of(face, engine.card, crop=crop)
        with self._step("add a face") as step:
            photo_id = (
                row.id if row else enrolled_photo(step.connection, path, sha256, (picture.width, picture.height), None)
            )
            held = faces_in(step.connection, photo_id)
            gone = withdrawn_among(step.connection, [one.id for one in held])
            held = [one for one in held if one.id not in gone]
            if same := pair_boxes([ready.spot], [one.spot for one in held]):
                cause = f"that box is around face {(there := held[same[0]].id)}; name that one"
                raise PhotoError(os.fsdecode(photo), cause, code="face_exists", face_id=there)
            face_id = step.created("faces", store_face(step.connection, ready, photo_id))
            place_on_prints(step.connection, photo_id, prints_of(step.connection, [photo_id]).get(photo_id, []))
            if person is None:
                return Correction(action="add a face", face_ids=(face_id,), step=step.id)
            person_id, name = self._person(step, person, new=new)
            step.set("faces", face_id, [person_id])
            return Correction(action="add a face", face_ids=(face_id,), person=name, person_id=person_id, step=step.id)

    def describe(self, person: PersonKey, description: str | None) -> Correction:
        """Change a person's description, or remove it."""
        with self._step("describe") as step:
            person_id, name = self._lookup.person(step.connection, person)
            step.set("people", person_id, [name, check_description(description)])
            return Correction(action="describe", face_ids=(), person=name, person_id=person_id, step=step.id)

    def rename(self, person: PersonKey, name: str) -> Correction:
        """Change a person's name. Unlike `Gallery.rename`, it gives the step."""
        with self._step("rename") as step:
            person_id, _ = self._lookup.person(step.connection, person)
            step.set("people", person_id, [name := parse_name(name)])
            return Correction(action="rename", face_ids=(), person=name, person_id=person_id, step=step.id)

    def life(
        self,
        person: PersonKey,
        *,
        born: str | None = None,
        died: str | None = None,
        other_names: Iterable[str] | None = None,
        relatives: Mapping[PersonKey, Relation | None] | None = None,
    ) -> Correction:
        """Set a person's birth, death, other names and relatives. What is not given stays, and "" removes a date.

        `relatives` says what each is to them: "parent", "child", "spouse", "sibling", or None for unrelated.
        """
        with self._step("life") as step:
            record = self._lookup.record(step.connection, person)
            related = {self._lookup.person(step.connection, key)[0]: how for key, how in (relatives or {}).items()}
            try:
                lives.edit(step, record, (born, died), other_names, related)
            except LineamentError as error:
                raise error.within(f"{self._database.name}: {record.person}") from None
            withdraw_forbidden(step.connection, step, person_id=record.person_id)
            return Correction(
                action="life", face_ids=(), person=record.person, person_id=record.person_id, step=step.id
            )

    def annotate(
        self,
        photo: str | os.PathLike[str] | int,
        *,
        date: str | None = None,
        place: str | None = None,
        notes: str | None = None,
        caption: str | None = None,
        print: int | None = None,
    ) -> Correction:
        """Set the date, place, notes and caption of a photo, by its path or id, or of one `print` on an album's page.

        What is not given stays, and "" removes it. They overrule a catalogue's and the file's own.
        """
        said = Annotation(date and (parse_date(date) or ""), place, notes, caption).rewritten(check_text)
        with self._step("annotate") as step:
            photo_id = self._lookup.photo(step.connection, photo)
            if print is not None and not 0 < print <= (
                prints := len(prints_of(step.connection, [photo_id]).get(photo_id, ()))
            ):
                raise NoSuchRecordError(f"{photo}: has no print {print}; {prints or 'no'} prints were found on it")
            if said != NOTHING_SAID:
                add_entries(step.connection, step.kept(), [Entry(photo_id, [], said=said, print=print)])
                withdraw_forbidden(step.connection, step, photo_id=photo_id)
            return Correction(action="annotate", face_ids=(), step=step.id)

    def undo(self, step: int | None = None) -> Correction:
        """Take back a step of the history by its number, unless a later one rests on it; or else the latest."""
        return self._turn(undoing.undo, step)

    def redo(self, step: int | None = None) -> Correction:
        """Make a step that was undone again; by default the one that was undone last."""
        return self._turn(undoing.redo, step)

    def _emptied(self, photo: str, path: bytes) -> bytes:
        """The digest of a photo that has no record because its faces were erased. Any other must be scanned first."""
        sha256 = file_sha256(photo) if os.path.isfile(photo) else b""
        with self._database.reading() as connection:
            if not erased_from(connection, sha256, path).marks or not sha256:
                raise PhotoError(photo, f"not in {self._database.name}; scan it first")
        return sha256

    def _turn(self, turn: Callable[[Connection, int | None], int], step: int | None) -> Correction:
        with self._database.writing() as connection:
            try:
                (line,) = list_steps(connection, number=turn(connection, step)).items
            except GalleryError as error:
                raise error.within(self._database.name) from None
            if line.action in ("life", "annotate", "tree", "catalogue", "answers"):
                withdraw_forbidden(connection)
            person = line.people[0] if len(line.people) == 1 else None
            return Correction(
                action=line.action, face_ids=faces_of_step(connection, line.step), person=person, step=line.step
            )

    @contextmanager
    def _step(self, action: str) -> Iterator[Step]:
        self._parts.queue.give_way()
        with self._database.writing() as connection:
            yield Step(action).within(connection)

    def _refusal(self, cause: str, code: Code | None = None) -> GalleryError:
        return GalleryError(f"{self._database.name}: {cause}", code=code)

    def _person(self, step: Step, person: PersonKey, *, new: bool = False) -> tuple[int, str]:
        name = str(parse_key(person))
        found = None if new and isinstance(person, str) else self._lookup.find(step.connection, person)
        return found or (step.created("people", add_person(step.connection, name)), name)

    def _suggested(self, connection: Connection, face_ids: Iterable[int]) -> list[Sighting]:
        faces = self._lookup.faces(connection, face_ids)
        if without := [face for face in faces if face.suggested is None]:
            raise self._refusal(f"no name is suggested for face {without[0].face_id}", "faces_changed")
        return faces

    def _absorb(self, step: Step, group: int, person_id: int) -> int:
        """Make this the person's group, or merge it into the one that they have. Gives the group that stays."""
        if (held := group_of(step.connection, person_id)) is None:
            step.set("groups", group, [person_id])
            return group
        _copy_cannot_links(step, group, held)
        return held


def _joined(kept: Person, other: Person) -> list[str | None]:
    """Two people's details as one row. What would pass a limit stays only in the other's record."""
    data = [json.dumps(one) for one in ({**(other.data or {}), **(kept.data or {})}, kept.data) if one]
    return [
        kept.person,
        joined_descriptions(kept.description, other.description),
        kept.external_id or other.external_id,
        next((text for text in data if len(text) <= MAX_DATA_LENGTH), None),
    ]


def _done(step: Step, action: str, faces: list[Sighting]) -> Correction:
    return Correction(action=action, face_ids=tuple(face.face_id for face in faces), step=step.id)


def _group_of(step: Step, person_id: int) -> int:
    return group_of(step.connection, person_id) or add_group(step.connection, person_id)


def _confirm(step: Step, action: str, faces: list[Sighting], person_id: int) -> Correction:
    step.confirm([face.face_id for face in faces], person_id)
    return _done(step, action, faces)


def _pin(step: Step, action: str, faces: list[Sighting], group: int) -> Correction:
    step.set_each("placements", {(face.face_id,): [group, 1, 0, None] for face in faces})
    return replace(_done(step, action, faces), group=group)


def _release(step: Step, faces: list[Sighting]) -> None:
    """Keep each face out of its group. The rest of a group with no name is pinned, so that this keeps its sense."""
    for face in faces:
        if group := _group_of(step, face.person_id) if face.person_id else face.group:
            step.set("bars", (face.face_id, group), [])
        step.set("faces", face.face_id, [None])
        step.set("placements", face.face_id, None)
    for group in {face.group for face in faces if face.group and not (face.person or face.suggested)}:
        _pin(step, "", sightings(step.connection, Selection(group=group)), group)


def _copy_cannot_links(step: Step, group: int, target: int) -> None:
    for face_id in kept_out_of(step.connection, group):
        step.set("bars", (face_id, target), [])


def _inherit_cannot_links(step: Step, faces: list[Sighting], target: int) -> None:
    """Keep faces that were taken out of these faces' unnamed groups out of the `target` group too."""
    for group in {face.group for face in faces if face.group and not (face.person or face.suggested)}:
        _copy_cannot_links(step, group, target)
