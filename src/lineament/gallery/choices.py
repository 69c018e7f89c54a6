"""Set beside a face each person whom it could be, at the age that they would be in its photo."""

from dataclasses import asdict

from lineament.gallery.dating import Dating
from lineament.media.lives import span_of
from lineament.results import Choice, Shortlisted, Sighting
from lineament.storage.database import Connection
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.lives import spread_of_faces
from lineament.storage.queries.stories import pictures_of_faces

_MOST_COMPARED = 100  # of one person's faces


def choices_for(connection: Connection, face: Sighting, copied: set[int]) -> tuple[tuple[Choice, ...], str | None]:
    """A face's shortlist with an example of each person, and the date of its photo. `copied` is that of `Dating`."""
    shortlist, theirs = face.shortlist or (), dict[int, set[int]]()
    for one in shortlist:
        theirs[one.person_id] = {*spread_of_faces(connection, one.person_id, _MOST_COMPARED), one.face_id or 0}
    pictures = pictures_of_faces(connection, {face.face_id}.union(*theirs.values()))
    picture, choices = pictures[face.face_id], []
    dating = Dating(connection, (photo for photo, _ in pictures.values()), theirs, copied=copied)
    for one in shortlist:
        own = {face_id: pictures[face_id] for face_id in sorted(theirs[one.person_id]) if face_id in pictures}
        choices.append(_choice(one, picture, own, dating))
    return tuple(choices), dating.annotations.date(*picture)[0]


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
