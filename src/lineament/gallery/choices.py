"""Set beside a face each person whom it could be, at the age that they would be in its photo."""

from collections import defaultdict
from dataclasses import asdict

from lineament.gallery.dating import Dating
from lineament.media.lives import span_of
from lineament.results import Choice, Shortlisted, Sighting
from lineament.storage.database import Connection
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.lives import confirmed_faces, picture_of


def choices_for(connection: Connection, face: Sighting) -> tuple[tuple[Choice, ...], str | None]:
    """A face's shortlist with an example of each person, and the date of its photo."""
    shortlist, picture = face.shortlist or (), picture_of(connection, face.face_id)
    person_ids, theirs = [one.person_id for one in shortlist], defaultdict[int, dict[int, Picture]](dict)
    for face_id, person_id, where in confirmed_faces(connection, person_ids):
        theirs[person_id][face_id] = where
    photos = [picture[0], *(photo for pictures in theirs.values() for photo, _ in pictures.values())]
    dating = Dating(connection, photos, person_ids)
    choices = tuple(_choice(one, picture, theirs[one.person_id], dating) for one in shortlist)
    return choices, dating.annotations.date(*picture)[0]


def _choice(entry: Shortlisted, picture: Picture, theirs: dict[int, Picture], dating: Dating) -> Choice:
    """Of their confirmed faces, the one that is nearest in time is nearest in age, even if their birth is unknown."""
    person_id, example = entry.person_id, entry.face_id if entry.face_id in theirs else min(theirs, default=None)
    if day := _middle(dating.date_for(person_id, picture)):
        days = {face_id: _middle(dating.date_for(person_id, where)) for face_id, where in theirs.items()}
        gaps = {face_id: abs(other - day) for face_id, other in days.items() if other}
        example = min(gaps, key=lambda face_id: (gaps[face_id], face_id != entry.face_id), default=example)
    age = dating.age(person_id, theirs[example]) if example else None
    return Choice(**asdict(entry), example=example, example_age=age)


def _middle(date: str | None) -> int | None:
    """The day in the middle of a date, as an ordinal. An open span has none."""
    return sum(span_of(date)) // 2 if date and ".." not in date else None
