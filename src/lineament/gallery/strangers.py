"""Check new faces against the person whom they are about to be added to."""

from collections.abc import Sequence

from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.matching.pools import unlike
from lineament.media.names import PersonKey
from lineament.results import Face


def unlike_person(parts: GalleryParts, person: PersonKey, faces: Sequence[Face]) -> list[tuple[int, int]]:
    with parts.database.reading() as connection:
        person_id = Lookup(parts.database).person(connection, person)[0]
        theirs = parts.index.of_person(connection, parts.card.dimensions, person_id)
    if not (faces and len(theirs.face_ids) and parts.judge.calibration.measured):
        return []
    new = parts.judge.profiles_of([*map(parts.recognizer.engine.checked, faces)])
    odd = unlike(parts.judge, new, parts.judge.profile(theirs.observed()))
    return [(at, int(theirs.face_ids[row])) for at, row in odd]
