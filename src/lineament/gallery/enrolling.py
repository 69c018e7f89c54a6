"""Add faces to a gallery: read photos with no lock held, then store them in a short transaction."""

import hashlib
import math
import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lineament.errors import GalleryError, PartlyReadWarning, PhotoError, StorageError
from lineament.faces.choose import OneFace, check_choice
from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.jobs.parallel import in_batches, map_photos
from lineament.matching import wording
from lineament.matching.verifying import verify_profiles
from lineament.media.boxes import overlaps, pair_boxes
from lineament.media.files import file_sha256, name_of
from lineament.media.metadata import read_metadata
from lineament.media.names import (
    PersonKey,
    check_description,
    check_external_id,
    data_as_json,
    joined_descriptions,
    parse_key,
)
from lineament.media.photos import Photo, in_memory
from lineament.pipeline.engine import FaceSource, checked_box
from lineament.pipeline.sequences import FileSequence, choose_among
from lineament.results import Box, Enrolment, Face
from lineament.storage.database import Connection
from lineament.storage.history.tracking import Step, check_unchanged
from lineament.storage.queries import people
from lineament.storage.queries.embeddings import read_observed
from lineament.storage.queries.faces import FaceInCopy, faces_in_copies, store_face
from lineament.storage.queries.photos import enrolled_photo
from lineament.storage.records import FaceRow

_SAME_BOX = 0.7  # an overlap
_FILES_KEPT = 16
_COMMIT_EVERY_SECONDS = 0.5
_FMR = 1e-4  # as `verify` has by default


@dataclass(frozen=True, eq=False)
class EnrolmentEntry:
    """One photo for `Gallery.enroll_each`, and whose it is. The fields are as the arguments of `Gallery.enroll`."""

    person: PersonKey
    photo: FaceSource
    description: str | None = None
    box: Box | None = None
    page: int | None = None  # of a document
    external_id: str | None = None
    data: Mapping[str, object] | None = None
    namesake: bool = False  # with `new`, it does not join another entry of the same name


class _Details(NamedTuple):
    """An entry's details, fit to store."""

    person: PersonKey
    description: str | None
    external_id: str | None
    data: str | None  # as JSON
    namesake: bool

    @classmethod
    def of(cls, entry: EnrolmentEntry) -> "_Details":
        external_id = None if entry.external_id is None else check_external_id(entry.external_id)
        data = None if entry.data is None else data_as_json(entry.data)
        return cls(parse_key(entry.person), check_description(entry.description), external_id, data, entry.namesake)


@dataclass(frozen=True, eq=False)
class Reading:
    """An entry's face, ready to store. It no longer holds the photo's pixels."""

    details: _Details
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
    parts: GalleryParts
    face: OneFace
    aligned: bool
    crops: bool
    min_quality: float
    new: bool

    def __post_init__(self) -> None:
        self.lookup, self.engine = Lookup(self.parts.database), self.parts.recognizer.engine
        check_choice(self.face, allow_all=False)
        if not 0 <= self.min_quality <= 1:
            raise GalleryError(f"the least quality must be from 0 to 1, not {self.min_quality}")
        self._step = Step("enroll")
        self._started: dict[PersonKey, tuple[int, str]] = {}  # with `new`, whom each name means in this run
        self._sequences = _Sequences()
        self._sha256, self._metadata = lru_cache(_FILES_KEPT)(file_sha256), lru_cache(_FILES_KEPT)(read_metadata)

    def all_or_none(self, entries: list[EnrolmentEntry]) -> list[Enrolment]:
        """Enrol photos of one person, or raise for the first that fails."""
        details, readings = _Details.of(entries[0]), []
        for _, reading in map_photos(lambda entry: self._read(entry, details), entries, self.engine.pipeline.workers):
            if isinstance(reading, PhotoError):
                raise reading
            readings.append(reading)
        with self.parts.database.writing() as connection:
            self._recognise(connection, readings)
            self._refuse_strangers(connection, details, readings)
            return [self._store(connection, reading) for reading in readings]

    def each(self, entries: Iterable[EnrolmentEntry]) -> Iterator[Enrolment | PhotoError]:
        """Enrol photos that each fail alone, and yield their outcomes once they are saved."""

        def read(entry: EnrolmentEntry) -> Reading | PhotoError:
            try:
                details = _Details.of(entry)
            except GalleryError as error:
                return _of_photo(name_of(entry.photo), error)
            return self._read(entry, details)

        def attempt(connection: Connection, reading: Reading) -> Enrolment | PhotoError:
            try:
                self._refuse_strangers(connection, reading.details, [reading])
                return self._store(connection, reading)
            except PhotoError as error:
                return error
            except StorageError:  # no fault of this photo's
                raise
            except GalleryError as error:
                return _of_photo(reading.name, error)

        readings = (reading for _, reading in map_photos(read, entries, self.engine.pipeline.workers))
        for batch in in_batches(readings, _COMMIT_EVERY_SECONDS):
            with self.parts.database.writing() as connection:
                self._recognise(connection, [item for item in batch if isinstance(item, Reading)])
                outcomes = [item if isinstance(item, PhotoError) else attempt(connection, item) for item in batch]
            yield from outcomes

    def _read(self, entry: EnrolmentEntry, details: _Details) -> Reading:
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
        return Reading(details, name, path, sha256, size, row, date)

    def _at(self, photo: Photo, box: Box) -> list[Face]:
        found = self.engine.faces_in_picture(photo, "all", aligned=False)
        pairs = pair_boxes([box], [face.box for face in found])
        return [found[pairs[0]] if pairs else self.engine.face_within(photo, checked_box(photo, box))]

    def _recognise(self, connection: Connection, readings: list[Reading]) -> None:
        """Note whom `new` must not start again: someone of this name who already has one of the photos."""
        for reading in filter(self._goes_by_name, readings):
            if (held := _held_face(connection, reading)) and held.owner and reading.details.person in held.owner:
                self._started.setdefault(reading.details.person, held.owner)

    def _goes_by_name(self, reading: Reading) -> bool:
        """Whether it is of the one new person whom its name means in this run."""
        return self.new and not (reading.details.external_id or reading.details.namesake)

    def _refuse_strangers(self, connection: Connection, details: _Details, readings: list[Reading]) -> None:
        """Refuse a face that does not match whoever has the external id. Giving their own id instead vouches for it."""
        if not (holder := details.external_id and people.with_external_id(connection, details.external_id)):
            return
        theirs = self.parts.index.of_person(connection, self.engine.card.dimensions, holder[0])
        if not len(theirs.face_ids):
            return
        # On this connection, since no other sees the faces that its transaction has stored so far.
        judge, observed = self.engine.judge, read_observed(connection, theirs.face_ids, theirs.embeddings)
        for reading in readings:
            if isinstance(details.person, int) or ((held := _held_face(connection, reading)) and held.owner):
                continue
            if not judge.calibration.measured:
                cause = f"{self.engine.card.name} has no calibration, so it cannot tell whether this is"
            elif verify_profiles(judge, judge.profiles_of([reading.row.face]), judge.profile(observed), _FMR).match:
                continue
            else:
                cause = "this face does not match"
            raise PhotoError(
                reading.name,
                f"{cause} the person with the external id {details.external_id}",
                code="not_that_person",
                advice=f"to add it all the same, enrol it by their id, {holder[0]}",
                person_id=holder[0],
            )

    def _store(self, connection: Connection, reading: Reading) -> Enrolment:
        """Store one face. It raises before it changes anything, so a batch can go on after a refusal."""
        key, description, external_id, data, _ = reading.details
        if self.new and isinstance(key, int):
            raise GalleryError("a new person needs a name, not an id")
        held, step = _held_face(connection, reading), self._step.within(connection)
        owner = held.owner if held else None
        holder = people.with_external_id(connection, external_id) if external_id else None
        known = self._by_external_id(connection, reading.details, owner, holder) if external_id else None
        if held and owner and (owner != known if external_id else key not in owner):
            raise PhotoError(
                reading.name,
                f"this face is already enrolled as {owner[1]}",
                code="already_enrolled",
                advice=f"to move it, first call `remove_face({held.id})`",
                person=owner[1],
                face_id=held.id,
            )
        if held and not owner:
            check_unchanged(connection, [held.id], (), step.id)
        if self._goes_by_name(reading):
            known = owner or self._started.get(key)
        elif not external_id:
            known = owner or (None if self.new else self.lookup.find(connection, key))
        person_id, name = known or (step.created("people", people.add_person(connection, str(key))), str(key))
        if self._goes_by_name(reading):
            self._started.setdefault(key, (person_id, name))
        if known and description:
            description = joined_descriptions(self.lookup.record(connection, person_id).description, description)
        details = {"description": description, "external_id": None if holder else external_id, "data": data}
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
        self, connection: Connection, details: _Details, owner: tuple[int, str] | None, holder: tuple[int, str] | None
    ) -> tuple[int, str] | None:
        """Find who has the external id. A free one goes to the person given by number, or who has this very face."""
        key, external_id = details.person, details.external_id
        if holder and not (isinstance(key, int) and key != holder[0]):
            return holder
        if holder:
            raise GalleryError(f"the external id {external_id} is that of id:{holder[0]}, and not of id:{key}")
        meant = (
            self.lookup.person(connection, key) if isinstance(key, int) else owner if owner and key in owner else None
        )
        if meant and (theirs := self.lookup.record(connection, meant[0]).external_id):
            raise GalleryError(f"id:{meant[0]} already has the external id {theirs}, and not {external_id}")
        return meant


def _of_photo(name: str, error: GalleryError) -> PhotoError:
    """Make a refusal that of one photo, with its code and its fields."""
    fields = dict(error.fields)
    return PhotoError(name, fields.pop("problem"), code=error.code, advice=error.advice, **fields)


def _held_face(connection: Connection, reading: Reading) -> FaceInCopy | None:
    """Find this very face in any copy of the photo. One with a name comes first."""
    box, path = np.array(reading.row.spot), reading.path and os.fsdecode(reading.path)
    same = (
        face
        for face in faces_in_copies(connection, reading.sha256)
        if overlaps(box, np.array([face.spot]))[1][0] > _SAME_BOX
    )
    return min(same, key=lambda face: (face.owner is None, face.photo != path), default=None)
