"""Choose photos by who is in them together and by when they were taken, and put them in order."""

from collections import defaultdict
from datetime import date
from typing import NamedTuple

import numpy as np

from lineament.clustering.scenes import shared_scenes
from lineament.errors import GalleryError, NoSuchRecordError
from lineament.gallery.lookup import Lookup
from lineament.media.dates import DateError, days_of, parse_date
from lineament.media.lives import span_of
from lineament.media.names import PersonKey
from lineament.storage.database import Connection, Database, revision_of
from lineament.storage.queries import whole_photos
from lineament.storage.queries.annotations import Annotations, Picture
from lineament.storage.queries.photos import prints_of

When = str | int | date | None


class PhotoQuery(NamedTuple):
    people: tuple[PersonKey, ...]
    start: When
    end: When
    unconfirmed: bool


class _Seen(NamedTuple):
    """Where one person is."""

    faces: list[whole_photos.Place]
    pictures: set[Picture]  # of those faces, and those that they are listed for


class PhotoSearch:
    """Finds photos, and keeps the latest answer until the gallery changes, so that its other pages are quick."""

    def __init__(self, database: Database) -> None:
        self._database, self._lookup = database, Lookup(database)
        self._latest: tuple[tuple[int, PhotoQuery], list[int]] | None = None

    def __call__(self, connection: Connection, query: PhotoQuery) -> list[int]:
        asked, latest = (revision_of(connection), query), self._latest
        if not latest or latest[0] != asked or self._database.is_older:  # an older format may not count its changes
            latest = self._latest = asked, _by_date(connection, self._lookup, query)
        return latest[1]


def date_order(edtf: str | None) -> str:
    """What sorts dates, with none after any."""
    return (edtf or "z").strip("./~")


def _by_date(connection: Connection, lookup: Lookup, query: PhotoQuery) -> list[int]:
    """The photos that show the people within the span. An album's page comes at its earliest print that does."""
    first, last = _day(query.start, 0, date.min).toordinal(), _day(query.end, 1, date.max).toordinal()
    if first > last:
        raise GalleryError(f"no date is both from {query.start} and to {query.end}")
    everyone = [_seen(connection, lookup, key, query.unconfirmed) for key in query.people]
    photos, dates = _dated_pictures(connection, everyone)

    # A gallery has far fewer dates than photos, so each date is judged once.
    distinct = {*dates}
    if (query.start, query.end) != (None, None):
        distinct = {when for when in distinct if when and span_of(when)[0] <= last and span_of(when)[1] >= first}
    turns = {order: turn for turn, order in enumerate(sorted({*map(date_order, distinct)}), 1)}
    turn_of = {when: turns[date_order(when)] for when in distinct}
    ranks, ids = np.array([turn_of.get(when, 0) for when in dates], np.int64), np.array(photos, np.int64)
    order = np.lexsort((ids, ranks))
    return [*dict.fromkeys(ids[order[ranks[order] > 0]].tolist())]


def _dated_pictures(connection: Connection, everyone: list[_Seen]) -> tuple[list[int], list[str | None]]:
    """The photo and the date of each picture that shows everyone. Each print of an album's page is one."""
    showing = [one.pictures for one in everyone]
    if len(everyone) > 1:
        showing.append(_together(everyone))
    some = set.intersection(*({photo for photo, _ in each} for each in showing)) if showing else None
    in_use = whole_photos.photos_in_use(connection, some)
    said, prints = Annotations(connection, some), prints_of(connection, some)
    is_album = np.isin(in_use, [*prints])
    whole: list[int] = in_use[~is_album].tolist()
    parts = [(photo, at + 1) for photo in in_use[is_album].tolist() for at in range(len(prints[photo]))]
    for theirs in showing:
        whole = [photo for photo in whole if (photo, None) in theirs]
        parts = [one for one in parts if one in theirs or (one[0], None) in theirs]
    return whole + [photo for photo, _ in parts], said.dates(whole) + [said.date(*one)[0] for one in parts]


def _together(everyone: list[_Seen]) -> set[Picture]:
    """The pictures in which their faces are seen at once: on one page or print, or at one time of a video.

    Someone who is only listed for a file may be anywhere in it.
    """
    files = set.intersection(*({photo for photo, _ in one.pictures} for one in everyone))
    faces = [(who, face) for who, one in enumerate(everyone) for face in one.faces if face.photo_id in files]
    scenes = shared_scenes([face[:3] for _, face in faces], [(face.start, face.end) for _, face in faces])
    in_file, in_scene = defaultdict[int, set[int]](set), defaultdict[tuple[Picture, int], set[int]](set)
    for (who, face), its in zip(faces, scenes, strict=True):
        in_file[face.photo_id].add(who)
        for scene in its:
            in_scene[(face.photo_id, face.print), scene].add(who)
    only_listed: set[Picture] = {(photo, None) for photo in files - in_file.keys()}
    return only_listed | {picture for (picture, _), people in in_scene.items() if people == in_file[picture[0]]}


def _seen(connection: Connection, lookup: Lookup, key: PersonKey, unconfirmed: bool) -> _Seen:
    try:
        person_id, name = lookup.person(connection, key)
    except NoSuchRecordError:
        if not (listed := whole_photos.listed_on(connection, None, str(key))):
            raise
        return _Seen([], listed if unconfirmed else set())
    faces = whole_photos.places_of(connection, person_id, suggested=unconfirmed)
    listed = whole_photos.listed_on(connection, person_id, name) if unconfirmed else set()
    return _Seen(faces, listed | {(face.photo_id, face.print) for face in faces})


def _day(when: When, end: int, default: date) -> date:
    if when is not None and (text := parse_date(str(when))) is None:
        raise DateError(f"{when!r} is not a date")
    return default if when is None or text is None else days_of(text)[end]
