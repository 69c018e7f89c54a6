"""A gallery: enrol people or scan a collection, and look for them in other photos."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self, TypeVar

from lineament.calibration.templates import pooled
from lineament.calibration.thresholds import check_rate
from lineament.config import Config
from lineament.errors import GalleryError, GalleryWarning, PhotoError, StorageError
from lineament.faces.choose import FaceChoice, OneFace
from lineament.gallery.accounts import Accounts, update_person
from lineament.gallery.background import Jobs
from lineament.gallery.browsing import Browser
from lineament.gallery.cataloguing import catalogue, summary
from lineament.gallery.corrections import Corrections
from lineament.gallery.dating import Dating, forbidden_suggestions, withdraw_forbidden
from lineament.gallery.duplicates import find_duplicates
from lineament.gallery.enrolling import Enroller, EnrolmentEntry
from lineament.gallery.erasing import erase_face, erase_person, finish_erasures
from lineament.gallery.finding import find_face
from lineament.gallery.found_photos import copy_photos, write_zip
from lineament.gallery.grouping import nearest_people, regroup
from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.gallery.photo_search import When
from lineament.gallery.reasons import with_shortlists
from lineament.gallery.reembedding import reembed
from lineament.gallery.sidecars import write_sidecars
from lineament.gallery.spreadsheet import write_faces, write_history
from lineament.gallery.suggesting import suggest
from lineament.ingest.scan import scan
from lineament.jobs.job import Job
from lineament.jobs.parallel import in_batches
from lineament.matching.verifying import verify_profiles
from lineament.media.catalogues import CatalogueLayout
from lineament.media.files import name_of
from lineament.media.folders import Listing, list_photos
from lineament.media.names import PersonKey
from lineament.media.output_files import save_picture
from lineament.models.registry import require_faces_alone
from lineament.pipeline.engine import FaceSource, Side, as_list
from lineament.recognizer import Recognizer
from lineament.results import (
    Box,
    Catalogued,
    Duplicates,
    Enrolment,
    FoundPhoto,
    Group,
    HistoryStep,
    Identification,
    Person,
    Scanned,
    Search,
    Sidecar,
    Sighting,
    StoredFace,
    Tree,
    Verification,
)
from lineament.storage.copying import copy_gallery
from lineament.storage.database import Database
from lineament.storage.history.tracking import Step
from lineament.storage.index.pgvector import build_index
from lineament.storage.queries import people
from lineament.storage.queries.entries import is_pending
from lineament.storage.queries.groups import list_groups
from lineament.storage.queries.sightings import Selection, sightings

if TYPE_CHECKING:
    from lineament.gallery.sharing.sharer import Sharer

_Path = str | os.PathLike[str]
_Source = TypeVar("_Source", bound=FaceSource)
_BATCH_SECONDS = 0.5  # between passes over the gallery


class Gallery:
    """People and their faces in one SQLite file, at a postgresql:// address, or in memory if `path` is ":memory:".

    It may be used from many threads and processes at once. Given a `Config` or nothing in place of a `recognizer`, it
    loads the model when first needed; by default that is the gallery's own. A `person` is a name or an id.
    `browse` gives pages and pictures, `correct` takes corrections, and `jobs` runs work in the background.
    """

    def __init__(self, path: _Path, recognizer: Recognizer | Config | None = None, *, create: bool = True) -> None:
        self.parts = parts = GalleryParts(path, recognizer, create=create)  # for the package's own use
        self._database, self._lookup = parts.database, Lookup(parts.database)
        self.browse, self.jobs = Browser(parts), Jobs(parts.database)
        self.correct = Corrections(parts)
        self._finished = False
        try:
            self._finished = self.finish_erasing()
        except StorageError as error:  # it may be read-only here
            warnings.warn(f"an erasure is unfinished: {error}", GalleryWarning, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the gallery. Leaving a `with` block does this too."""
        self.jobs.stop()
        self.parts.queue.forget()
        self._database.close()

    @property
    def model(self) -> str:
        """The model that the gallery was made with."""
        return self._database.model

    @property
    def path(self) -> str:
        """The path or address as it was given, with any password hidden."""
        return self._database.name

    @property
    def revision(self) -> int:
        """A number that rises with every change, by any process. See `acting`."""
        return self._database.revision()

    @property
    def recognizer(self) -> Recognizer:
        """What it finds and embeds faces with. It is loaded on first use."""
        return self.parts.recognizer

    @property
    def accounts(self) -> Accounts:
        """Its people by your own ids for them."""
        return Accounts(self)

    @property
    def share(self) -> "Sharer":
        """Albums and sheets, for people who have no Lineament."""
        from lineament.gallery.sharing.sharer import Sharer  # few commands need Jinja

        return Sharer(self.parts)

    def enroll(
        self,
        person: PersonKey,
        photos: FaceSource | Iterable[FaceSource],
        *,
        description: str | None = None,
        new: bool = False,
        face: OneFace = "dominant",
        aligned: bool = False,
        crops: bool = True,
        min_quality: float = 0.0,
        external_id: str | None = None,
        data: Mapping[str, object] | None = None,
        boxes: Sequence[Box] | None = None,
    ) -> list[Enrolment]:
        """Add one face from each photo, or nothing if any photo fails. `new` starts a namesake.

        An `external_id` is your own id for the person. It decides who is meant, so the call can be repeated safely,
        and the name serves only to start a new person. A face that does not match theirs is refused, unless `person`
        is their id. `data` is a small JSON object, which replaces their last. `boxes` say which face is meant in each
        photo. A `description` is added to any that they have.
        """
        photos = as_list(photos)
        places: Sequence[Box | None] = boxes or [None] * len(photos)
        if len(photos) != len(places):
            raise GalleryError(f"{len(photos)} photos need as many boxes, and not {len(places)}")
        if not photos:
            raise GalleryError(f"{self.path}: no photos were given for {person}")
        entries = [
            EnrolmentEntry(person, photo, description, box, external_id=external_id, data=data)
            for photo, box in zip(photos, places, strict=True)
        ]
        return Enroller(self.parts, face, aligned, crops, min_quality, new).all_or_none(entries)

    def enroll_each(
        self,
        entries: Iterable[
            EnrolmentEntry
            | tuple[PersonKey, FaceSource]
            | tuple[PersonKey, FaceSource, str | None]
            | tuple[PersonKey, FaceSource, str | None, Box | None]
            | tuple[PersonKey, FaceSource, str | None, Box | None, int | None]
        ],
        *,
        new: bool = False,
        face: OneFace = "dominant",
        aligned: bool = False,
        crops: bool = True,
        min_quality: float = 0.0,
    ) -> Iterator[Enrolment | PhotoError]:
        """Enrol (person, photo) entries as one step, and yield each outcome once it is saved.

        An entry may go on with a description, then with the face's box, and then with its page in a document.
        An `EnrolmentEntry` may also have an `external_id`, which guards its person as it does in `enroll`.
        """
        enroller = Enroller(self.parts, face, aligned, crops, min_quality, new)
        yield from enroller.each(one if isinstance(one, EnrolmentEntry) else EnrolmentEntry(*one) for one in entries)
        build_index(self._database)

    def identify(
        self,
        photo: FaceSource,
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
        self.parts.judge.require_thresholds()
        faces = self.recognizer.faces(photo, face=face, aligned=aligned)
        return self.parts.identify([(name_of(photo), faces, describe)], top, fpir)[0]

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
        """Identify photos on every core, and yield each with its results. `describe` is for all, or for each."""
        _check_search(top, fpir)
        self.parts.judge.require_thresholds()
        texts: Iterable[str | None] = repeat(describe) if describe is None or isinstance(describe, str) else describe
        found = self.recognizer.faces_of_each(photos, face=face, aligned=aligned)

        def identified() -> Iterator[tuple[_Source, list[Identification] | PhotoError]]:
            for batch in in_batches(zip(found, texts, strict=texts is describe), _BATCH_SECONDS):
                usable = [(name_of(photo), faces, text) for (photo, faces), text in batch if isinstance(faces, list)]
                results = iter(self.parts.identify(usable, top, fpir))
                yield from ((photo, next(results) if isinstance(faces, list) else faces) for (photo, faces), _ in batch)

        return identified()

    def search(self, description: str, *, top: int = 10) -> Search:
        """The people who best fit a description. They are candidates to review, and never a match."""
        _check_top(top)
        return self.parts.describing.search(description, self.parts.current_index(), top)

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
        recognizer = self.recognizer
        with self._database.reading() as connection:
            person_id, name = self._lookup.person(connection, person)
            theirs = self.parts.index.of_person(connection, self.parts.card.dimensions, person_id)
        if not len(theirs.face_ids):
            raise GalleryError(f"{self._database.name}: {name} has no faces left to compare with")
        probe = pooled(self.parts.judge.profiles_of(recognizer.engine.side(photo, face, aligned)))
        return verify_profiles(self.parts.judge, probe, self.parts.judge.profile(theirs.observed()), fmr)

    def duplicates(self, *, fpir: float = 0.001, job: Job | None = None) -> list[Duplicates]:
        """The sets of people who may be one. `fpir` is the share of the others who may be listed by mistake."""
        check_rate("fpir", fpir)
        return find_duplicates(self.parts.index, self.parts.card.dimensions, self.parts.judge, fpir, job or Job())

    def scan(
        self, paths: _Path | Iterable[_Path], *, crops: bool = True, ray: str | None = None, job: Job | None = None
    ) -> list[Scanned]:
        """Record the faces and XMP names of photos and folders. Lists each file, then each photo missing from them.

        `ray` is the address of a Ray cluster to analyse on, or "local" to start one.
        """
        return list(self.scan_each(paths, crops=crops, ray=ray, job=job))

    def scan_each(
        self,
        paths: _Path | Iterable[_Path] | Listing,
        *,
        crops: bool = True,
        ray: str | None = None,
        job: Job | None = None,
    ) -> Iterator[Scanned]:
        """Scan as `scan` does, and yield each result once it is saved."""
        if not isinstance(paths, Listing):
            paths = list_photos(map(os.fsdecode, [paths] if isinstance(paths, str | os.PathLike) else paths))
        return self._and_suggest(
            scan(self._database, self.recognizer, paths, job := job or Job(), crops=crops, ray=ray), job
        )

    def catalogue(
        self,
        table: _Path | BinaryIO | None = None,
        layout: CatalogueLayout | None = None,
        *,
        within: Sequence[str] | None = None,
        job: Job | None = None,
    ) -> Catalogued:
        """Suggest names for faces from a CSV file or a workbook that lists who is in each photo, as one step.

        It also takes the answers to `share.ask`: a table with the columns `number`, `name` and `from`.
        With no `table`, the names that were listed before are placed again, with all that has been confirmed since.
        With `within`, no file outside those folders is looked at, and paths may also start from any of them. A path
        that fits a photo in several of them is refused, with the code `ambiguous_folder`.
        """
        if table is not None:
            step = Step("catalogue", os.path.basename(name_of(table)))
            return catalogue(self.parts, step, table, layout or CatalogueLayout(), within, job or Job())
        outcome = suggest(self._database, self.parts.judge, step := Step("suggest"), job or Job())
        return summary(step, outcome, outcome.left_over, [])

    def tree(self, file: _Path | BinaryIO, *, links: Mapping[str, PersonKey] | None = None) -> Tree:
        """Take births, deaths, other names and relatives from a GEDCOM file, as one step. It adds no person.

        People are linked by name. Where that is not certain, `links` says which record, such as "I12", is who.
        """
        from lineament.gallery.trees import import_tree  # ged4py is slow to import

        return import_tree(self.parts, self._lookup, file, links or {})

    def photos(
        self,
        people: PersonKey | Iterable[PersonKey] = (),
        *,
        start: When = None,
        end: When = None,
        unconfirmed: bool = False,
    ) -> list[FoundPhoto]:
        """The photos that show all the `people`, and may date from `start` to `end`, such as 1923 or "1923-05".

        With `unconfirmed`, a name that is only suggested or listed counts too.
        """
        return self.browse.photos(people, start=start, end=end, unconfirmed=unconfirmed).items

    def copy_photos(
        self, found: Sequence[FoundPhoto], folder: _Path, *, link: bool = False, job: Job | None = None
    ) -> list[Path]:
        """Copy or link photos into a folder, and overwrite nothing. One that is missing is named in the job's notes."""
        return copy_photos(self._database, found, Path(folder), job or Job(), link=link)

    def history(self, *, person: PersonKey | None = None, face_id: int | None = None) -> list[HistoryStep]:
        """Every step, or those about one person or face, the latest first. `correct.undo` takes their numbers."""
        return self.browse.history(person=person, face_id=face_id).items

    def write_history(self, path: _Path, steps: Iterable[HistoryStep] | None = None) -> None:
        """Write the given `steps`, or all, as a table for a spreadsheet."""
        self.parts.check_output(path)
        write_history(self.history() if steps is None else steps, path)

    def group(self, *, job: Job | None = None) -> list[Group]:
        """Group all the faces again, and suggest a name for each whose shortlist is sure enough."""
        regroup(self._database, self.parts.judge, self.parts.shortlister, job or Job())
        return self.groups()

    def groups(self) -> list[Group]:
        """The groups as they were last made or corrected, the largest first."""
        with self._database.reading() as connection:
            found = list_groups(connection)
        nearest = nearest_people(self._database, self.parts.index, [one.group for one in found if not one.person])
        return [replace(one, nearest=nearest[one.group]) if one.group in nearest else one for one in found]

    def sightings(
        self,
        *,
        person: PersonKey | None = None,
        group: int | None = None,
        suggested: bool = False,
        shortlists: bool = True,
    ) -> list[Sighting]:
        """Every face, named or not; or those confirmed as a `person`, in a `group`, or with a `suggested` name.

        Without `shortlists` it is quicker, and no face has a `shortlist` or a `conflict`.
        """
        with self._database.reading() as connection:
            if group is not None:
                self._lookup.group(connection, group)
            person_id = None if person is None else self._lookup.person(connection, person)[0]
            if suggested:
                found = sightings(connection, Selection(group=group, suggested=True))
                found = [face for face in found if person_id in (None, face.suggested_id)]
            else:
                found = sightings(connection, Selection(group=group, person_id=person_id))
        return self.shortlisted(found) if shortlists else found

    def shortlisted(self, faces: Sequence[Sighting]) -> list[Sighting]:
        """These faces, such as a page from `browse`, each with its `shortlist` and any `conflict` of dates."""
        return self.parts.shortlisted(faces)

    def conflicts(self) -> list[Sighting]:
        """The confirmed faces whose photo is dated outside their person's life, each with its `conflict`."""
        with self._database.reading() as connection:
            found = Dating(connection, ()).conflicts()
            return with_shortlists(sightings(connection, Selection(face_ids=tuple(found))), None, found)

    def find(
        self,
        photo: FaceSource,
        *,
        top: int = 20,
        fpir: float = 0.01,
        face: OneFace = "dominant",
        aligned: bool = False,
    ) -> list[Sighting]:
        """The faces most like one, named or not, each with its `score` and whether that is a `match`."""
        _check_search(top, fpir)
        return find_face(
            self._database, self.parts.judge, self.recognizer.engine.one_face(photo, face, aligned), top, fpir
        )

    def write_csv(self, path: _Path, faces: Iterable[Sighting] | None = None) -> None:
        """Who is in which photo, for a spreadsheet: the given `faces`, or all."""
        self.parts.check_output(path)
        write_faces(self.sightings(shortlists=False) if faces is None else faces, path)

    def write_sheet(self, path: _Path, faces: Sequence[Sighting], title: str = "") -> None:
        """Draw the first 400 of these faces on a contact sheet, as PNG or JPEG."""
        from lineament.drawing.contact_sheet import draw_contact_sheet

        self.parts.check_output(path)
        save_picture(draw_contact_sheet(title, faces, self.browse.face_picture), Path(path))

    def write_xmp(self, *, within: Sequence[str] | None = None, job: Job | None = None) -> list[Sidecar]:
        """Write confirmed names, dates, places and notes to each photo's sidecar, such as a.jpg.xmp, and keep the rest.

        With `within`, no file outside those folders is touched, and a photo there that has names is `skipped`.
        """
        return list(write_sidecars(self._database, job or Job(), within))

    def write_zip(self, path: _Path, found: Sequence[FoundPhoto]) -> int:
        """Write these photos' files to a ZIP file, and give their number. Any that are missing are listed in it."""
        self.parts.check_output(path)
        return write_zip(self._database, found, Path(path))

    def reembed(self, output: _Path, recognizer: Recognizer, *, job: Job | None = None) -> int:
        """Copy the gallery to a new file for another model, from its stored crops. Gives the number of faces."""
        require_faces_alone(recognizer.engine.card)
        return reembed(self._database, recognizer, Path(output), job or Job())

    def copy(self, target: _Path, *, job: Job | None = None) -> int:
        """Copy it whole, with its ids and history, to a new file or a database with none. Gives the number of faces."""
        faces = copy_gallery(self._database, os.fspath(target), job or Job(), lambda: self.parts.card.dimensions)
        with closing(Database(target, create_for=None)) as copy:
            build_index(copy)
        return faces

    def people(self) -> list[Person]:
        """Everyone, by name."""
        with self._database.reading() as connection:
            return people.list_people(connection)

    def person(self, person: PersonKey | None = None, *, external_id: str | None = None) -> Person:
        """One person, by their name or id, or by your own id for them."""
        with self._database.reading() as connection:
            if person is not None and external_id is None:
                return self._lookup.record(connection, person)
            if person is not None or external_id is None:
                raise GalleryError("give either a person or an external_id")
            return self._lookup.account(connection, external_id)

    def faces(self, person: PersonKey | None = None) -> list[StoredFace]:
        """The enrolled faces of one person, or of everyone."""
        with self._database.reading() as connection:
            return people.enrolled_faces(
                connection, None if person is None else self._lookup.person(connection, person)[0]
            )

    def rename(self, person: PersonKey, name: str) -> Person:
        """Change a name. It never merges two people: namesakes keep their own ids."""
        return self.person(self.correct.rename(person, name).person_id)

    def update(
        self,
        person: PersonKey,
        *,
        name: str | None = None,
        description: str | None = None,
        data: Mapping[str, object] | None = None,
        external_id: str | None = None,
    ) -> Person:
        """Change any of these as one step. What is not given stays, and all but the name are removed if empty."""
        with self._database.writing() as connection:
            record = self._lookup.record(connection, person)
            return update_person(connection, record, name, description, data, external_id)

    def forget(
        self,
        person: PersonKey,
        *,
        keep_suggested: bool = False,
        spare: Iterable[int] = (),
        within: Sequence[str] | None = None,
        job: Job | None = None,
    ) -> Person:
        """Erase a person, the faces that are confirmed or suggested as them, and their name in sidecars, for good.

        `spare` leaves some suggested faces by their ids, and `keep_suggested` all. With `within`, no file outside those
        folders is changed. The result's `remains` lists all that still holds the person, and why.
        """
        try:
            return erase_person(self._database, person, None if keep_suggested else {*spare}, within, job or Job())
        finally:
            self._drop_erased()

    def remove_face(
        self, face_id: int, *, person: PersonKey | None = None, within: Sequence[str] | None = None
    ) -> None:
        """Erase one face as `forget` would. Its person stays. With `person`, a face of anyone else is refused.

        The last face of an enrolment that was undone takes that enrolment's record with it.
        """
        try:
            erase_face(self._database, face_id, person, within)
        finally:
            self._drop_erased()

    def finish_erasing(self) -> bool:
        """Finish an erasure that a kill or a full disk cut short, as opening the gallery does.

        It says whether there was one, now or at the opening.
        """
        remains, finished, self._finished = finish_erasures(self._database), self._finished, False
        for remnant in remains or ():
            warnings.warn(f"{remnant.place}: {remnant.why}", GalleryWarning, stacklevel=2)
        return finished or remains is not None

    def _and_suggest(self, results: Iterator[Scanned], job: Job) -> Iterator[Scanned]:
        """Yield a scan's results, then suggest faces for the names that it read with no region."""
        yield from results
        build_index(self._database)
        with self._database.reading() as connection:
            is_misdated = bool(forbidden_suggestions(connection))
            pending = is_pending(connection) and self.parts.judge.calibration.measured
        if is_misdated:  # by a date in a sidecar
            with self._database.writing() as connection:
                withdraw_forbidden(connection)
        if pending and (
            found := suggest(self._database, self.parts.judge, Step("suggest", "XMP names"), job).counts.total()
        ):
            job.note(f"names that XMP lists with no region are suggested for {found:,} face{'s' * (found != 1)}")

    def _drop_erased(self) -> None:
        """Let go of all that memory holds of erased faces."""
        self.parts.describing.forget()
        self.parts.queue.forget()
        self.parts.shortlister.forget()
        self.parts.index.refresh()


def _check_search(top: int, fpir: float) -> None:
    check_rate("fpir", fpir)
    _check_top(top)


def _check_top(top: int) -> None:
    if top < 1:
        raise GalleryError(f"top must be at least 1, not {top}")
