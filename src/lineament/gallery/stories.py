"""A person's faces in the order of their life, with the ages that the dates give and the years that have none."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from lineament.gallery.albums import date_order
from lineament.gallery.dating import Dating
from lineament.media.lives import Life
from lineament.results import DatedFace, Gap, Person, Sighting, Story
from lineament.storage.database import Connection
from lineament.storage.queries.annotations import Annotations, Picture
from lineament.storage.queries.sightings import Selection, sightings
from lineament.storage.queries.stories import companions_of, confirmed_pictures, pictures_of_faces

_SHORTEST_GAP = 5  # years
_COMPANIONS = 12


def story_of(connection: Connection, person: Person, page: slice) -> Story:
    timeline = _Timeline(connection, person)
    dates = {face_id: timeline.date(picture) for face_id, picture in timeline.pictures.items()}
    ids = sorted(dates, key=lambda face_id: (date_order(dates[face_id]), face_id))[page]
    faces = {face.face_id: face for face in sightings(connection, Selection(face_ids=tuple(ids)))}
    return Story(
        person=person,
        faces=tuple(timeline.dated(faces[face_id]) for face_id in ids),
        gaps=_gaps(timeline.life, filter(None, {*dates.values()})),
        companions=companions_of(connection, person.person_id, _COMPANIONS),
    )


def dated_as(connection: Connection, faces: Sequence[Sighting], person: Person) -> list[DatedFace]:
    """Date faces as if they were this person's. One that has been erased meanwhile is left out."""
    timeline = _Timeline(connection, person, [face.face_id for face in faces])
    return [timeline.dated(face) for face in faces if face.face_id in timeline.pictures]


class _Timeline(Dating):
    """The dating of one person's faces and of a few `others`, which reads nothing of anyone else's."""

    def __init__(self, connection: Connection, person: Person, others: Sequence[int] = ()) -> None:
        self._person, self.life = person, Life(person.born, person.died)
        own = confirmed_pictures(connection, person.person_id)
        self.pictures = own | pictures_of_faces(connection, others)
        self.lives = {person.person_id: self.life}
        self._confirmed = [(face_id, person.person_id, picture) for face_id, picture in own.items()]
        self.annotations = Annotations(connection, (photo for photo, _ in self.pictures.values()))

    def date(self, picture: Picture) -> str | None:
        """A picture's date, unless it is taken for that of its copying."""
        date, is_of_file = self.annotations.date(*picture)
        return None if is_of_file and self._person.person_id in self.copied else date

    def dated(self, face: Sighting) -> DatedFace:
        date = self.date(picture := self.pictures[face.face_id])
        if why := self.forbids(self._person.person_id, picture):
            return DatedFace(face=replace(face, conflict=f"{self._person.person} {why}"), date=date, age=None)
        return DatedFace(face=face, date=date, age=self.life.age(date))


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
