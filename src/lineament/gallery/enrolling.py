"""Add faces to a gallery: read photos with no lock held, then store them in a short transaction."""

import hashlib
import math
import os
import threading
import warnings
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lineament.errors import GalleryError, PartlyReadWarning, PhotoError
from lineament.faces.choose import OneFace, check_choice
from lineament.gallery.lookup import Lookup
from lineament.matching import wording
from lineament.matching.verifying import verify_profiles
from lineament.media.boxes import overlaps, pair_boxes
from lineament.media.files import file_sha256, name_of
from lineament.media.metadata import read_metadata
from lineament.media.names import PersonKey, check_description, parse_key
from lineament.media.photos import Photo, in_memory
from lineament.pipeline.engine import Engine, FaceSource, checked_box
from lineament.pipeline.sequences import FileSequence, choose_among
from lineament.results import Box, Enrolment, Face
from lineament.storage.database import Connection
from lineament.storage.history.tracking import Step
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import people
from lineament.storage.queries.faces import FaceInCopy, faces_in_copies, store_face
from lineament.storage.queries.photos import enrolled_photo
from lineament.storage.records import FaceRow

_SAME_BOX = 0.7  # an overlap
_FILES_KEPT = 16
_FMR = 1e-4  # as `verify` has by default


@dataclass(frozen=True, eq=False)
class Entry:
    person: PersonKey
    photo: FaceSource
    description: str | None = None
    box: Box | None = None
    page: int | None = None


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
    date: str | None


class _Sequences:
    """Searches documents and videos for a table's rows. Rows of one page, or of one video, share the work."""

    def __init__(self) -> None:
        self._lock, self._sizes = threading.Lock(), dict[str, tuple[int, int]]()
        self._kept = dict[tuple[str, int | None], tuple[FileSequence, list[Face]]]()

    def search(self, sequence: FileSequence, page: int | None) -> tuple[FileSequence, list[Face]]:
        sequence.page = None if sequence.kind == "video" else page
        if isinstance(sequence.source, bytes):
            return sequence, list(sequence)
        with self._lock:
            if (key := (path := os.fsdecode(sequence.source), sequence.page)) not in self._kept:
                sequence.size = self._sizes.get(path, sequence.size)
                self._kept = dict(list(self._kept.items())[-_FILES_KEPT:]) | {key: (sequence, list(sequence))}
                self._sizes[path] = sequence.size
            return self._kept[key]


@dataclass
class Enroller:
    lookup: Lookup
    engine: Engine
    face: OneFace
    aligned: bool
    crops: bool
    min_quality: float
    new: bool
    external_id: str | None = None
    data: str | None = None  # as JSON

    def __post_init__(self) -> None:
        check_choice(self.face, allow_all=False)
        if not 0 <= self.min_quality <= 1:
            raise GalleryError(f"the least quality must be from 0 to 1, not {self.min_quality}")
        self._step = Step("enroll")
        self._started: dict[PersonKey, tuple[int, str]] = {}  # with `new`, whom each name means in this run
        self._sequences = _Sequences()
        self._sha256, self._metadata = lru_cache(_FILES_KEPT)(file_sha256), lru_cache(_FILES_KEPT)(read_metadata)

    def read(self, entry: Entry) -> Reading:
        if isinstance(entry.photo, Face):  # its photo is known only by this part of it
            face, path = self.engine.checked(entry.photo), None
            sha256 = hashlib.sha256(face.crop.tobytes() + face.embedding.tobytes()).digest()
            size = max(math.ceil(face.box[2]), 1), max(math.ceil(face.box[3]), 1)
        elif not self.aligned and (sequence := self.engine.sequence(file := in_memory(entry.photo))):
            sequence, faces = self._sequences.search(sequence, entry.page)
            faces = choose_among(faces, "all" if entry.box else self.face, name_of(file))
            if entry.box and not (faces := [one for one in faces if math.dist(one.box, entry.box) < 2][:1]):
                raise PhotoError(name_of(file), "none of its faces has that box")
            path = None if isinstance(sequence.source, bytes) else os.fsencode(os.path.abspath(sequence.source))
            sha256 = self._sha256(os.fsdecode(path)) if path else file_sha256(sequence.source)
            (face,), size = faces, sequence.size
            for note in sequence.notes:
                warnings.warn(f"{name_of(file)}: {note}", PartlyReadWarning, stacklevel=1)
        else:
            photo = self.engine.open(entry.photo if self.aligned else file)
            (face,) = (
                self.engine.faces_in_picture(photo, self.face, self.aligned)
                if entry.box is None
                else self._at(photo, entry.box)
            )
            path = None if photo.path is None else os.fsencode(os.path.abspath(photo.path))
            sha256, size = photo.sha256(), (photo.width, photo.height)
        name = name_of(entry.photo)
        if face.quality < self.min_quality:
            why = f" ({wording.faults(face.reasons)})" if face.reasons else ""
            cause = f"the face's quality is {face.quality:.2f}{why}, below {self.min_quality:g}"
            raise PhotoError(name, cause, code="poor_face", quality=face.quality, reasons=face.reasons)
        row = FaceRow.of(face, self.engine.card, crop=self.crops)
        date = self._metadata(os.fsdecode(path)).date if path else None
        return Reading(entry.person, entry.description, name, path, sha256, size, row, date)

    def _at(self, photo: Photo, box: Box) -> list[Face]:
        found = self.engine.faces_in_picture(photo, "all", aligned=False)
        pairs = pair_boxes([box], [face.box for face in found])
        return [found[pairs[0]] if pairs else self.engine.face_within(photo, checked_box(photo, box))]

    def recognise(self, connection: Connection, readings: list[Reading]) -> None:
        """Note whom `new` must not start again: someone of this name who already has one of the photos."""
        for reading in readings if self.new and not self.external_id else ():
            if (held := _held_face(connection, reading)) and held.owner and reading.person in held.owner:
                self._started.setdefault(reading.person, held.owner)

    def refuse_strangers(self, connection: Connection, index: LiveIndex, readings: list[Reading]) -> None:
        """Refuse a face that does not match whoever has the external id. Giving their own id instead vouches for it."""
        if not (holder := self.external_id and people.with_external_id(connection, self.external_id)):
            return
        theirs, judge = index.of_person(connection, self.engine.card.dimensions, holder[0]), self.engine.judge
        for reading in readings if len(theirs.face_ids) else ():
            if isinstance(reading.person, int) or ((held := _held_face(connection, reading)) and held.owner):
                continue
            if not judge.calibration.measured:
                cause = f"{self.engine.card.name} has no calibration, so it cannot tell whether this is"
            elif verify_profiles(
                judge, judge.profiles_of([reading.row.face]), judge.profile(theirs.observed()), _FMR
            ).match:
                continue
            else:
                cause = "this face does not match"
            raise PhotoError(
                reading.name,
                f"{cause} the person with the external id {self.external_id}",
                code="not_that_person",
                advice=f"to add it all the same, enrol it by their id, {holder[0]}",
                person_id=holder[0],
            )

    def store(self, connection: Connection, reading: Reading) -> Enrolment:
        """Store one face. It raises before it changes anything, so a batch can go on after a refusal."""
        key, description = parse_key(reading.person), check_description(reading.description)
        if self.new and isinstance(key, int):
            raise GalleryError("a new person needs a name, not an id")
        held, step = _held_face(connection, reading), self._step.within(connection)
        owner = held.owner if held else None
        holder = people.with_external_id(connection, self.external_id) if self.external_id else None
        known = self._by_external_id(connection, key, owner, holder)
        if held and owner and (owner != known if self.external_id else key not in owner):
            raise PhotoError(
                reading.name,
                f"this face is already enrolled as {owner[1]}",
                code="already_enrolled",
                advice=f"to move it, first call `remove_face({held.id})`",
                person=owner[1],
                face_id=held.id,
            )
        if not self.external_id:
            known = owner or (self._started.get(key) if self.new else self.lookup.find(connection, key))
        person_id, name = known or (step.created("people", people.add_person(connection, str(key))), str(key))
        if self.new:
            self._started.setdefault(key, (person_id, name))
        details = {"description": description, "external_id": None if holder else self.external_id, "data": self.data}
        if given := {column: value for column, value in details.items() if value}:
            step.change_people({person_id: given})
        if held:
            face_id = held.id
        else:
            photo_id = enrolled_photo(connection, reading.path, reading.sha256, reading.size, reading.date)
            face_id = store_face(connection, reading.row, photo_id, person_id=person_id)
            step.created("faces", face_id)
        if held and not owner:
            step.confirm([face_id], person_id)
        return Enrolment(
            photo=reading.name,
            person=name,
            person_id=person_id,
            face_id=face_id,
            added=not owner,
            quality=reading.row.face.quality,
            reasons=reading.row.face.reasons,
            step=step.id,
        )

    def _by_external_id(
        self, connection: Connection, key: PersonKey, owner: tuple[int, str] | None, holder: tuple[int, str] | None
    ) -> tuple[int, str] | None:
        """Find who has the external id. A free one goes to the person given by number, or who has this very face."""
        if not self.external_id:
            return None
        if holder and not (isinstance(key, int) and key != holder[0]):
            return holder
        if holder:
            raise GalleryError(f"the external id {self.external_id} is that of id:{holder[0]}, and not of id:{key}")
        meant = (
            self.lookup.person(connection, key) if isinstance(key, int) else owner if owner and key in owner else None
        )
        if meant and (theirs := self.lookup.record(connection, meant[0]).external_id):
            raise GalleryError(f"id:{meant[0]} already has the external id {theirs}, and not {self.external_id}")
        return meant


def _held_face(connection: Connection, reading: Reading) -> FaceInCopy | None:
    """Find this very face in any copy of the photo. One with a name comes first."""
    box, path = np.array(reading.row.spot), reading.path and os.fsdecode(reading.path)
    same = (
        face
        for face in faces_in_copies(connection, reading.sha256)
        if overlaps(box, np.array([face.spot]))[1][0] > _SAME_BOX
    )
    return min(same, key=lambda face: (face.owner is None, face.photo != path), default=None)
