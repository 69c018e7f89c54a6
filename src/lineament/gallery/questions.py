"""Choose the question whose answer names the most faces."""

from collections.abc import Callable, Collection
from dataclasses import replace

from lineament.gallery.choices import choices_for
from lineament.gallery.grouping import nearest_people
from lineament.gallery.lookup import Lookup
from lineament.gallery.reasons import with_shortlists
from lineament.gallery.shortlisting import Shortlister
from lineament.results import Question, Sighting
from lineament.storage.database import Database
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import questions
from lineament.storage.queries.faces import face_ids
from lineament.storage.queries.groups import owner_of
from lineament.storage.queries.sightings import Selection, sightings

MOST_FACES = 120  # in one question, so that each can be looked at
_EXAMPLES = 4


class Queue:
    def __init__(
        self, database: Database, index: LiveIndex, shortlister: Shortlister, can_rank: Callable[[], bool]
    ) -> None:
        self._database, self._index, self._shortlister, self._can_rank = database, index, shortlister, can_rank

    def next(self, skipped: Collection[int]) -> Question | None:
        question = next_question(self._database, self._index, skipped)
        return question and self._with_choices(question)

    def about(self, face_id: int) -> Question:
        with self._database.reading() as connection:
            (face,) = Lookup(self._database).faces(connection, [face_id])
        person = {"person": face.person or face.suggested, "person_id": face.person_id or face.suggested_id}
        return self._with_choices(
            Question(key=-face_id, **person, faces=(face,), doubtful=(), examples=(), nearest=None)
        )

    def likely(self, person_id: int, limit: int) -> list[Sighting]:
        with self._database.reading() as connection:
            faces = [face for face in sightings(connection, Selection()) if not face.person_id]
        faces = with_shortlists(faces, self._shortlister.current() if self._can_rank() else None, {})
        chances = {
            face: one.probability for face in faces for one in face.shortlist or () if one.person_id == person_id
        }
        return sorted(chances, key=lambda face: -chances[face])[:limit]

    def _with_choices(self, question: Question) -> Question:
        (lead,) = with_shortlists(question.faces[:1], self._shortlister.current() if self._can_rank() else None, {})
        with self._database.reading() as connection:
            choices, date = choices_for(connection, lead)
        return replace(question, choices=choices, date=date)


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
