"""A person's faces in the order of their life, with the ages that the dates give and the years that have none."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from lineament.gallery.dating import Dating
from lineament.gallery.photo_search import date_order
from lineament.media.lives import Life
from lineament.results import DatedFace, Gap, Person, Sighting, Story
from lineament.storage.database import Connection
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.groups import group_of
from lineament.storage.queries.sightings import Selection, count_sightings, sightings
from lineament.storage.queries.stories import companions_of, confirmed_pictures, pictures_of_faces

_SHORTEST_GAP = 5  # years
_COMPANIONS, _SUGGESTED = 12, 120


def story_of(connection: Connection, person: Person, page: slice) -> Story:
    pictures, group = confirmed_pictures(connection, person.person_id), group_of(connection, person.person_id)
    theirs = Selection(group=group, suggested=True)
    suggested = sightings(connection, theirs, 0, _SUGGESTED) if group else []
    places = pictures_of_faces(connection, (face.face_id for face in suggested))
    dating = Dating(connection, (photo for photo, _ in (pictures | places).values()), [person.person_id])
    dates = {face_id: dating.date_for(person.person_id, picture) for face_id, picture in pictures.items()}
    ids = sorted(dates, key=lambda face_id: (date_order(dates[face_id]), face_id))[page]
    faces = {face.face_id: face for face in sightings(connection, Selection(face_ids=tuple(ids)))}
    return Story(
        person=person,
        faces=tuple(_dated(dating, person, faces[face_id], pictures[face_id]) for face_id in ids),
        suggested=tuple(_dated(dating, person, face, places[face.face_id]) for face in suggested),
        suggestions=count_sightings(connection, theirs) if group else 0,
        gaps=_gaps(Life(person.born, person.died), filter(None, {*dates.values()})),
        companions=companions_of(connection, person.person_id, _COMPANIONS),
    )


def dated_as(connection: Connection, faces: Sequence[Sighting], person: Person) -> list[DatedFace]:
    """Date faces as if they were this person's. One that has been erased meanwhile is left out."""
    pictures = pictures_of_faces(connection, (face.face_id for face in faces))
    dating = Dating(connection, (photo for photo, _ in pictures.values()), [person.person_id])
    return [_dated(dating, person, face, pictures[face.face_id]) for face in faces if face.face_id in pictures]


def _dated(dating: Dating, person: Person, face: Sighting, picture: Picture) -> DatedFace:
    date = dating.date_for(person.person_id, picture)
    if why := dating.forbids(person.person_id, picture):
        return DatedFace(face=replace(face, conflict=f"{person.person} {why}"), date=date, age=None)
    return DatedFace(face=face, date=date, age=dating.age(person.person_id, picture))


def _gaps(life: Life, dates: Iterable[str]) -> tuple[Gap, ...]:
    """The long runs of years that no date names. One with an open end, or that the life forbids, fills none."""
    filled = set[int]()
    for years in (_years(date) for date in dates if ".." not in date and not life.forbids(date)):
        filled.update(range(years[0], years[-1] + 1))
    # Of a vague birth or death, only the years in which they surely lived count.
    before = [year - 1 for year in _years(life.born)[-1:]]
    after = [year + 1 for year in _years(life.died)[:1]]
    inside = (year for year in sorted(filled) if all(year > end for end in before) and all(year < end for end in after))
    marks = pairwise([*before, *inside, *after])
    return tuple(Gap(first=one + 1, last=next_one - 1) for one, next_one in marks if next_one - one > _SHORTEST_GAP)


def _years(edtf: str | None) -> list[int]:
    return [*map(int, re.findall(r"\d{4}", edtf or ""))]
