"""A gallery a page at a time, with its pictures, for someone who reviews it."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from lineament.arrays import Pixels
from lineament.errors import GalleryError, NoSuchRecordError, PhotoError
from lineament.faces.align import FIVE_POINT
from lineament.gallery.found_photos import describe_photos, find_photos
from lineament.gallery.grouping import nearest_people
from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.gallery.photo_search import PhotoQuery, PhotoSearch, When
from lineament.gallery.reading_order import in_rows
from lineament.gallery.stories import dated_as, story_of
from lineament.gallery.strangers import unlike_person
from lineament.media.names import PersonKey, fold
from lineament.media.photos import Photo
from lineament.media.pictures import page_count, picture_at
from lineament.results import (
    DatedFace,
    Face,
    FoundPhoto,
    GroupPreview,
    HistoryStep,
    Overview,
    Page,
    Person,
    PhotoFaces,
    Question,
    Sighting,
    Story,
)
from lineament.storage.history.steps import list_steps
from lineament.storage.queries import pages, people, whole_photos
from lineament.storage.queries.faces import stored_crop
from lineament.storage.queries.groups import group_of
from lineament.storage.queries.photos import photo_row
from lineament.storage.queries.sightings import Selection, count_sightings, sightings
from lineament.storage.queries.stories import pictures_of_faces

_LARGEST = 2**62
_Read = TypeVar("_Read")


class Browser:
    """Reads a gallery by the page, with no model, as `Gallery.browse`. A page has up to `limit` items from `offset`."""

    def __init__(self, parts: GalleryParts) -> None:
        self._database, self._lookup, self._index = parts.database, Lookup(parts.database), parts.index
        self._parts, self._queue, self._search = parts, parts.queue, PhotoSearch(parts.database)

    def identity(self) -> str:
        """A text that tells this gallery from any other, even from one that was made anew in its place."""
        place = self._database.name if self._database.is_remote else os.path.realpath(self._database.name)
        return hashlib.sha256(os.fsencode(place + self._database.birthmark)).hexdigest()[:16]

    def last_erasure(self) -> int:
        """The step of the latest erasure, or 0. When it changes, drop any faces and names that you hold."""
        return self._database.last_erasure()

    def give_way(self) -> None:
        """Pause the queue's work in the background for a moment, since a user is waiting."""
        self._queue.give_way()

    def overview(self) -> Overview:
        """How much there is, and how much is left to review."""
        with self._database.reading() as connection:
            return pages.overview(connection)

    def people(self, name: str = "", *, offset: int = 0, limit: int | None = None) -> Page[Person]:
        """The people with a name that holds each word of `name`, whatever the case and accents; the closest first."""
        _check_page(offset, limit)
        with self._database.reading() as connection:
            names = people.all_names(connection) + (people.other_names(connection) if name.strip() else [])
            found = [(fold(theirs), person_id) for person_id, theirs in names]
            for word in set(fold(name).split()):
                found = [person for person in found if word in person[0]]
            typed = " ".join(fold(name).split())
            found.sort(key=lambda one: (one[0] != typed, f" {typed}" not in f" {one[0]}", one) if typed else one)
            everyone = [*dict.fromkeys(person_id for _, person_id in found)]
            ids = everyone[offset:][:limit]
            records = {person.person_id: person for person in people.list_people(connection, ids)}
            return Page([records[person_id] for person_id in ids], len(everyone))

    def portraits(self, person_ids: list[int]) -> dict[int, int]:
        """The id of each person's first face, or else of one that is suggested for them."""
        with self._database.reading() as connection:
            return pages.first_faces(connection, person_ids)

    def groups(self, *, suggested: bool = False, offset: int = 0, limit: int | None = None) -> Page[GroupPreview]:
        """The groups with no name, or else those with `suggested` faces; the largest first."""
        with self._database.reading() as connection:
            page = pages.group_previews(connection, suggested, *_check_page(offset, limit))
        nearest = nearest_people(self._database, self._index, [one.group for one in page.items if not suggested])
        return Page([replace(one, nearest=nearest.get(one.group)) for one in page.items], page.total)

    def photos(
        self,
        people: PersonKey | Iterable[PersonKey] = (),
        *,
        start: When = None,
        end: When = None,
        unconfirmed: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> Page[FoundPhoto]:
        """A page of `Gallery.photos`. Near duplicates are marked within the page."""
        query = PhotoQuery((people,) if isinstance(people, str | int) else tuple(people), start, end, unconfirmed)
        return find_photos(self._database, self._search, query, _part(offset, limit))

    def story(self, person: PersonKey, *, offset: int = 0, limit: int | None = None) -> Story:
        """A page of a person's confirmed faces by date, with the gaps in their life and who they appear with."""
        with self._database.reading() as connection:
            return story_of(connection, self._lookup.record(connection, person), _part(offset, limit))

    def dated(self, faces: Sequence[Sighting], person: PersonKey) -> list[DatedFace]:
        """Any faces, each with its date and the age that this person would be, or a `conflict` if they cannot be it."""
        with self._database.reading() as connection:
            return dated_as(connection, faces, self._lookup.record(connection, person))

    def unlike(self, person: PersonKey, faces: Sequence[Face]) -> list[tuple[int, int]]:
        """Of new faces for a person, those that seem to be someone else's, for a user to look at.

        Each is given as its index, with the id of the person's likest face. An uncalibrated model finds none.
        """
        return unlike_person(self._parts, person, faces)

    def history(
        self, *, person: PersonKey | None = None, face_id: int | None = None, offset: int = 0, limit: int | None = None
    ) -> Page[HistoryStep]:
        """A page of `Gallery.history`."""
        with self._database.reading() as connection:
            person_id = None if person is None else self._lookup.person(connection, person)[0]
            return list_steps(connection, *_check_page(offset, limit), person_id=person_id, face_id=face_id)

    def faces(
        self,
        *,
        person: PersonKey | None = None,
        group: int | None = None,
        alone: bool = False,
        set_aside: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> Page[Sighting]:
        """Unconfirmed faces first. A `person`'s come with those suggested for them, and those `alone` have no group."""
        which = Selection(group=group, alone=alone, set_aside=set_aside)
        with self._database.reading() as connection:
            if person is not None:
                person_id = self._lookup.person(connection, person)[0]
                theirs = group_of(connection, person_id) if group is None else None
                which = replace(which, group=theirs) if theirs else replace(which, person_id=person_id)
            return Page(sightings(connection, which, *_check_page(offset, limit)), count_sightings(connection, which))

    def face(self, face_id: int) -> Sighting:
        """One face, named or not."""
        with self._database.reading() as connection:
            return self._lookup.faces(connection, [face_id])[0]

    def faceless(self, *, offset: int = 0, limit: int | None = None) -> Page[PhotoFaces]:
        """Scanned photos in which no face was found."""
        with self._database.reading() as connection:
            return pages.faceless_photos(connection, *_check_page(offset, limit))

    def group_photos(self, *, limit: int = 20) -> list[PhotoFaces]:
        """The photos with the most faces, and two at least. Documents, videos and albums' pages are not among them."""
        with self._database.reading() as connection:
            return pages.group_photos(connection, _check_page(0, limit)[1])

    def photo(self, photo_id: int) -> PhotoFaces:
        """A photo's record, with all its faces."""
        with self._database.reading() as connection:
            if found := pages.photo_faces(connection, photo_id):
                return found
        raise NoSuchRecordError(f"{self._database.name}: no photo has the id {photo_id}")

    def details(self, photo_id: int) -> FoundPhoto:
        """A photo's date, place, caption, notes and prints."""
        with self._database.reading() as connection:
            if shown := whole_photos.contents(connection, [photo_id]):
                return describe_photos(connection, [shown[photo_id]])[0]
        raise NoSuchRecordError(f"{self._database.name}: no photo has the id {photo_id}")

    def rows(self, photo_id: int) -> list[list[int]]:
        """A photo's face ids as they are read out: picture by picture, row by row from the back, and from the left."""
        return in_rows(self.photo(photo_id).faces)

    def places(self, photo_ids: Sequence[int]) -> dict[int, list[Sighting]]:
        """The faces of each of these files that is a document or a video."""
        found = dict[int, list[Sighting]]()
        with self._database.reading() as connection:
            faces = sightings(connection, Selection(sequences=tuple(photo_ids)))
            pictures = pictures_of_faces(connection, (face.face_id for face in faces))
        for face in faces:
            found.setdefault(pictures[face.face_id][0], []).append(face)
        return found

    def pages(self, photo_id: int) -> int:
        """How many pages a document has; 0 for any other file, and for one that is gone or has changed."""
        return self._opened(photo_id, page_count) or 0

    def photo_of(self, face_id: int) -> PhotoFaces:
        """The photo that a face is in."""
        with self._database.reading() as connection:
            face = stored_crop(connection, face_id)
        if face is None:
            raise NoSuchRecordError(f"{self._database.name}: no face has the id {face_id}")
        return self.photo(face.photo_id)

    def face_picture(self, face_id: int) -> Pixels | None:
        """The stored crop as RGB, or else one cut from the photo; None if there is neither."""
        with self._database.reading() as connection:
            face = stored_crop(connection, face_id)
        if face and face.png:
            return Photo(face.png).resized(FIVE_POINT.side, FIVE_POINT.side)
        photo = self._file(face.photo_id, face.page, face.moment) if face else None
        return FIVE_POINT.cut(photo, face.landmarks) if face and photo else None

    def whole_picture(
        self, photo_id: int, side: int, *, page: int | None = None, moment: float | None = None
    ) -> tuple[Pixels, tuple[int, int]] | None:
        """The upright photo, page or frame as RGB, at most `side` pixels long, and its full size.

        None if its file is gone or has changed.
        """
        photo = self._file(photo_id, page, moment)
        return (photo.fitted(side), (photo.width, photo.height)) if photo else None

    def question(self, skipped: Collection[int] = ()) -> Question | None:
        """The question whose answer teaches the collection most, of those whose keys are not `skipped`."""
        return self._queue.next(skipped)

    def question_about(self, face_id: int, *, wait: bool = True) -> Question:
        """Who one face could be. Without `wait`, it is `pending` until a large gallery's shortlists are worked out."""
        return self._queue.about(face_id, wait=wait)

    def likely_faces(self, person: PersonKey, *, limit: int = 60) -> list[Sighting]:
        """The unconfirmed faces that are shortlisted or suggested as this person, the likeliest first."""
        _check_page(0, limit)
        with self._database.reading() as connection:
            person_id = self._lookup.person(connection, person)[0]
        return self._queue.likely(person_id, limit)

    def _file(self, photo_id: int, page: int | None, moment: float | None) -> Photo | None:
        return self._opened(photo_id, lambda path: picture_at(path, page, moment))

    def _opened(self, photo_id: int, read: Callable[[str], _Read]) -> _Read | None:
        """What `read` makes of a photo's file, or None if that is gone or has changed."""
        with self._database.reading() as connection:
            row = photo_row(connection, min(photo_id, _LARGEST))
        try:
            return read(row.check_in_place()) if row else None
        except PhotoError:
            return None


def _check_page(offset: int, limit: int | None) -> tuple[int, int | None]:
    if min(offset, limit or 0) < 0:
        raise GalleryError(f"offset and limit cannot be negative, and are {offset} and {limit}")
    return min(offset, _LARGEST), limit and min(limit, _LARGEST)


def _part(offset: int, limit: int | None) -> slice:
    offset, limit = _check_page(offset, limit)
    return slice(offset, None if limit is None else offset + limit)
