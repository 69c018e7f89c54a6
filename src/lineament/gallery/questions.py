"""Choose the question whose answer names the most faces."""

from collections.abc import Collection

from lineament.gallery.grouping import nearest_people
from lineament.results import Question
from lineament.storage.database import Database
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import questions
from lineament.storage.queries.faces import face_ids
from lineament.storage.queries.groups import owner_of
from lineament.storage.queries.sightings import Selection, sightings

MOST_FACES = 120  # in one question, so that each can be looked at
_EXAMPLES = 4


class Queue:
    def __init__(self, database: Database, index: LiveIndex) -> None:
        self._database, self._index = database, index

    def next(self, skipped: Collection[int]) -> Question | None:
        return next_question(self._database, self._index, skipped)


def next_question(database: Database, index: LiveIndex, skipped: Collection[int]) -> Question | None:
    with database.reading() as connection:
        if group := questions.largest_unsettled_group(connection, skipped):
            (members, near), owner = questions.unsettled_faces(connection, group), owner_of(connection, group)
        elif alone := questions.first_alone(connection, (-key for key in skipped)):
            members, near, owner = [alone], [], None
        else:
            return None
        near = near[: max(MOST_FACES - len(members), MOST_FACES // 4)]
        shown = sightings(connection, Selection(face_ids=(*members[: MOST_FACES - len(near)], *near)))
        examples = face_ids(connection, owner[0])[:_EXAMPLES] if owner else []
    doubtful = {*near, *(face.face_id for face in shown if (face.reason or "").startswith("by elimination"))}
    return Question(
        key=group or -members[0],
        person=owner[1] if owner else None,
        person_id=owner[0] if owner else None,
        faces=tuple(sorted(shown, key=lambda face: face.face_id in doubtful)),
        doubtful=tuple(sorted(doubtful)),
        examples=tuple(examples),
        nearest=nearest_people(database, index, [group]).get(group) if group and not owner else None,
    )
