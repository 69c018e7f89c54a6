"""A gallery: enrol people or scan a collection, and look for them in other photos."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat
from typing import Self, TypeVar

import numpy as np
from PIL import Image

from lineament.errors import GalleryError, ModelError, PhotoError
from lineament.faces.choose import FaceChoice, OneFace
from lineament.folders import list_photos
from lineament.gallery.corrections import Corrections
from lineament.gallery.database import Database
from lineament.gallery.describing import Describing
from lineament.gallery.enrolling import Enroller, Entry, Reading
from lineament.gallery.finding import find_face
from lineament.gallery.grouping import regroup
from lineament.gallery.index import Index
from lineament.gallery.naming import name_faces
from lineament.gallery.people import People, PersonKey, check_description, parse_key
from lineament.gallery.photo_rows import photo_rows
from lineament.gallery.scanning import mark_missing_photos, scan_photos
from lineament.gallery.sightings import Selection, groups, require_group, sightings
from lineament.gallery.spreadsheet import write_spreadsheet
from lineament.gallery.tagging import write_sidecars
from lineament.matching.crowding import NEIGHBOURS
from lineament.matching.decisions import Judge
from lineament.matching.templates import pooled
from lineament.matching.thresholds import check_rate
from lineament.matching.verifying import verify_profiles
from lineament.models.calibration import load_calibration
from lineament.models.cards import SFACE, EncoderCard
from lineament.models.registry import encoder_card, require_faces_alone
from lineament.parallel import in_batches, map_photos, usable_cores
from lineament.photos import PhotoSource, name_of
from lineament.recognizer import Recognizer, Side
from lineament.results import (
    Enrolment,
    Face,
    Group,
    Identification,
    Person,
    Scanned,
    Search,
    Sidecar,
    Sighting,
    StoredFace,
    Verification,
)

_Path = str | os.PathLike[str]
_Source = TypeVar("_Source", bound=PhotoSource)
_BATCH_SECONDS = 0.5  # between commits, and between passes over the gallery


class Gallery:
    """People and their faces in one SQLite file. May be used from many threads and processes at once.

    Without a `recognizer`, the gallery's own model is loaded when first needed. A `person` is a name or an id.
    """

    def __init__(
        self, path: str | os.PathLike[str], recognizer: Recognizer | None = None, *, create: bool = True
    ) -> None:
        card = recognizer._card if recognizer else SFACE
        require_faces_alone(card)
        self._database = Database(path, create_for=card if create else None)
        self._people = People(self._database)
        self._recognizer = recognizer
        self.correct = Corrections(self._database, self._loaded)
        self._index: tuple[tuple[int, int], Index] | None = None
        self._describing = Describing(self._database, recognizer._cores if recognizer else usable_cores())
        try:
            self._card = card if recognizer else own_card(self._database)
            check_space(self._database, self._card)
        except GalleryError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def model(self) -> str:
        """The model that the gallery was made with."""
        return self._database.model

    def enroll(
        self,
        person: PersonKey,
        photos: PhotoSource | Iterable[PhotoSource],
        *,
        description: str | None = None,
        new: bool = False,
        face: OneFace = "dominant",
        aligned: bool = False,
        crops: bool = True,
        min_quality: float = 0.0,
    ) -> list[Enrolment]:
        """Add one face from each photo, or nothing if any photo fails. `new` starts a namesake."""
        key, description = parse_key(person), check_description(description)
        if isinstance(photos, str | os.PathLike | bytes | Image.Image | np.ndarray):
            photos = [photos]
        entries = [Entry(key, photo, description) for photo in photos]
        if not entries:
            raise GalleryError(f"{self._database.name}: no photos were given for {person}")
        enroller = self._enroller(face, aligned, crops, min_quality, new)
        readings = []
        for _, reading in map_photos(enroller.read, entries, self._loaded()._pipeline.workers):
            if isinstance(reading, PhotoError):
                raise reading
            readings.append(reading)
        with self._database.writing() as connection:
            return [enroller.store(connection, reading) for reading in readings]

    def enroll_each(
        self,
        entries: Iterable[tuple[PersonKey, PhotoSource] | tuple[PersonKey, PhotoSource, str | None]],
        *,
        new: bool = False,
        face: OneFace = "dominant",
        aligned: bool = False,
        crops: bool = True,
        min_quality: float = 0.0,
    ) -> Iterator[Enrolment | PhotoError]:
        """Enrol (person, photo) or (person, photo, description) entries, and yield each outcome once it is saved."""
        enroller = self._enroller(face, aligned, crops, min_quality, new)
        readings = map_photos(enroller.read, (Entry(*entry) for entry in entries), self._loaded()._pipeline.workers)
        for batch in in_batches((reading for _, reading in readings), _BATCH_SECONDS):
            yield from self._store(enroller, batch)

    def identify(
        self,
        photo: PhotoSource,
        *,
        top: int = 5,
        fpir: float = 0.01,
        face: FaceChoice = "all",
        aligned: bool = False,
        describe: str | None = None,
    ) -> list[Identification]:
        """Who each face is, largest first, at a threshold that gives a name to the share `fpir` of strangers.

        The words in `describe` reorder the candidates, and have no say in `person`.
        """
        _check_search(top, fpir)
        faces = self._loaded().faces(photo, face=face, aligned=aligned)
        return self._identify([(name_of(photo), faces, describe)], top, fpir)[0]

    def identify_each(
        self,
        photos: Iterable[_Source],
        *,
        top: int = 5,
        fpir: float = 0.01,
        face: FaceChoice = "all",
        aligned: bool = False,
        describe: str | Iterable[str | None] | None = None,
    ) -> Iterator[tuple[_Source, list[Identification] | PhotoError]]:
        """Each photo with its results or its error, in order, using every core. `describe` is for all, or for each."""
        _check_search(top, fpir)
        texts: Iterable[str | None] = repeat(describe) if describe is None or isinstance(describe, str) else describe
        found = self._loaded().faces_of_each(photos, face=face, aligned=aligned)

        def identified() -> Iterator[tuple[_Source, list[Identification] | PhotoError]]:
            for batch in in_batches(zip(found, texts, strict=texts is describe), _BATCH_SECONDS):
                usable = [(name_of(photo), faces, text) for (photo, faces), text in batch if isinstance(faces, list)]
                results = iter(self._identify(usable, top, fpir))
                yield from ((photo, next(results) if isinstance(faces, list) else faces) for (photo, faces), _ in batch)

        return identified()

    def search(self, description: str, *, top: int = 10) -> Search:
        """The people who best fit a description. They are candidates to review, and never a match."""
        _check_top(top)
        return self._describing.search(description, self._current_index(), top)

    def verify(
        self,
        person: PersonKey,
        photo: Side,
        *,
        fmr: float = 1e-4,
        face: OneFace = "dominant",
        aligned: bool = False,
    ) -> Verification:
        """Whether a photo shows one enrolled person. In the result, `a` is the photo and `b` the enrolled face."""
        check_rate("fmr", fmr)
        recognizer = self._loaded()
        with self._database.reading() as connection:
            person_id, name = self._people.require(connection, person)
            theirs = Index.load(self._database, connection, recognizer._card.dimensions, person_id)
        if not len(theirs.face_ids):
            raise GalleryError(f"{self._database.name}: {name} has no faces left to compare with")
        probe = pooled(self._judge.profiles_of(recognizer._side(photo, face, aligned)))
        return verify_profiles(self._judge, probe, self._judge.profile(theirs.observe(slice(None))), fmr)

    def scan(self, paths: _Path | Iterable[_Path], *, crops: bool = True) -> list[Scanned]:
        """Record the faces and XMP names of photos and folders. Lists each file, then each missing photo."""
        listing = list_photos(map(os.fsdecode, [paths] if isinstance(paths, str | os.PathLike) else paths))
        failed = [
            Scanned(photo=error.photo, status="failed", faces=0, notes=(str(error),)) for error in listing.passed_over
        ]
        scanned = list(scan_photos(self._database, self._loaded(), listing.photos, crops=crops))
        return failed + scanned + mark_missing_photos(self._database)

    def group(self) -> list[Group]:
        """Group all the faces again, and suggest names for those that join a named person."""
        regroup(self._database, self._judge, self._card.dimensions)
        return self.groups()

    def groups(self) -> list[Group]:
        """As they were last grouped or corrected, the largest first."""
        with self._database.reading() as connection:
            return groups(connection)

    def sightings(
        self, *, person: PersonKey | None = None, group: int | None = None, suggested: bool = False
    ) -> list[Sighting]:
        """Every face, named or not; or those confirmed as a `person`, in a `group`, or with a `suggested` name."""
        with self._database.reading() as connection:
            if group is not None:
                require_group(self._database, connection, group)
            person_id = None if person is None else self._people.require(connection, person)[0]
            if suggested:
                found = sightings(connection, Selection(group=group, suggested=True))
                return [face for face in found if person_id in (None, face.suggested_id)]
            return sightings(connection, Selection(group=group, person_id=person_id))

    def find(
        self,
        photo: PhotoSource | Face,
        *,
        top: int = 20,
        fpir: float = 0.01,
        face: OneFace = "dominant",
        aligned: bool = False,
    ) -> list[Sighting]:
        """The faces most like one, named or not, each with its `score` and whether that is a `match`."""
        _check_search(top, fpir)
        return find_face(self._database, self._judge, self._loaded()._one_face(photo, face, aligned), top, fpir)

    def write_csv(self, path: _Path) -> None:
        """Who is in which photo, for a spreadsheet."""
        self._check_output(path)
        write_spreadsheet(self.sightings(), path)

    def write_xmp(self) -> list[Sidecar]:
        """Write confirmed names to each photo's sidecar, such as a.jpg.xmp, and keep whatever else it holds."""
        return list(write_sidecars(self._database))

    def people(self) -> list[Person]:
        return self._people.all()

    def faces(self, person: PersonKey | None = None) -> list[StoredFace]:
        """The enrolled faces of one person, or of everyone."""
        return self._people.faces(person)

    def rename(self, person: PersonKey, name: str) -> Person:
        """Change a name. It never merges two people: namesakes keep their own ids."""
        return self._people.rename(person, name)

    def forget(self, person: PersonKey) -> Person:
        """Erase a person, their faces, and the record of photos that hold nobody else. Cannot be undone."""
        self._drop_faces()
        return self._people.forget(person)

    def remove_face(self, face_id: int) -> None:
        """Erase one face as `forget` would. Its person stays."""
        self._drop_faces()
        self._people.remove_face(face_id)

    def _drop_faces(self) -> None:
        """So that nothing of an erased face stays in memory."""
        self._index = None
        self._describing.forget()

    def _check_output(self, path: _Path) -> None:
        if os.path.exists(path):
            with self._database.reading() as connection:
                recorded = photo_rows(connection, "path = ?", os.fsencode(os.path.abspath(path)))
            if recorded or os.path.samefile(path, self._database.name):
                raise GalleryError(f"{os.fsdecode(path)}: is the gallery or one of its photos, so it was left alone")

    @cached_property
    def _judge(self) -> Judge:
        return self._recognizer._judge if self._recognizer else Judge(load_calibration(self._card))

    def _loaded(self) -> Recognizer:
        if self._recognizer is None:
            self._recognizer = Recognizer(self._database.model_source)
        return self._recognizer

    def _enroller(self, face: OneFace, aligned: bool, crops: bool, min_quality: float, new: bool) -> Enroller:
        return Enroller(
            self._people, self._loaded(), face=face, aligned=aligned, crops=crops, min_quality=min_quality, new=new
        )

    def _store(self, enroller: Enroller, batch: list[Reading | PhotoError]) -> list[Enrolment | PhotoError]:
        def attempt(connection: sqlite3.Connection, reading: Reading) -> Enrolment | PhotoError:
            try:
                return enroller.store(connection, reading)
            except PhotoError as error:
                return error
            except GalleryError as error:
                return PhotoError(reading.name, str(error))

        with self._database.writing() as connection:
            return [item if isinstance(item, PhotoError) else attempt(connection, item) for item in batch]

    def _current_index(self) -> Index:
        with self._database.reading() as connection:
            revision, held = self._database.revision(connection), self._index
            if held is None or held[0] != revision:
                held = self._index = None  # so that the old and the new are not both in memory
                self._describing.forget()
                held = self._index = revision, Index.load(self._database, connection, self._card.dimensions)
            return held[1]

    def _identify(
        self, photos: list[tuple[str, list[Face], str | None]], top: int, fpir: float
    ) -> list[list[Identification]]:
        """Each photo comes with its faces and its description. One pass over the gallery serves them all."""
        index, results = self._current_index(), []
        probes = np.array([face.embedding for _, faces, _ in photos for face in faces])
        candidates = iter(index.candidates(probes, max(top, 1 + NEIGHBOURS)))
        for photo, faces, text in photos:
            named = name_faces(photo, zip(faces, candidates, strict=False), index, self._judge, top, fpir)
            if text is not None:
                reading = self._describing.read(text)
                named = [self._describing.reorder(*pair, reading, index) for pair in zip(named, faces, strict=True)]
            results.append(named)
        return results


def own_card(database: Database) -> EncoderCard:
    try:
        return encoder_card(database.model_source)
    except ModelError as error:
        raise GalleryError(
            f"{database.name}: made with {database.model}, so choose it with --model; {error}"
        ) from error


def check_space(database: Database, card: EncoderCard) -> None:
    if card.embedding_space != database.embedding_space:
        raise GalleryError(
            f"{database.name}: made with {database.model} in the embedding space {database.embedding_space}, "
            f"but {card.name} works in {card.embedding_space}"
        )


def _check_search(top: int, fpir: float) -> None:
    check_rate("fpir", fpir)
    _check_top(top)


def _check_top(top: int) -> None:
    if top < 1:
        raise GalleryError(f"top must be at least 1, not {top}")
