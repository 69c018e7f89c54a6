"""Ask the question whose answer names the most faces, and say who its first face could be."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from lineament.gallery.choices import choices_for
from lineament.gallery.heaps import Heap
from lineament.gallery.lookup import Lookup
from lineament.gallery.planning import Plan, Planner
from lineament.gallery.reasons import with_shortlists
from lineament.gallery.shortlisting import Shortlister
from lineament.gallery.suggesting import is_by
from lineament.results import Candidate, Question, Sighting
from lineament.storage.database import Connection, Database, revision_of
from lineament.storage.queries import questions
from lineament.storage.queries.groups import suggested_for
from lineament.storage.queries.lives import spread_of_faces
from lineament.storage.queries.people import known_as
from lineament.storage.queries.sightings import Selection, sightings

_EXAMPLES = 4


class Queue:
    """A plan only proposes. Every face and name in a question is read in the transaction that asks it."""

    def __init__(self, database: Database, shortlister: Shortlister, can_rank: Callable[[], bool]) -> None:
        self._database, self._shortlister = database, shortlister
        self._planner = Planner(database, shortlister, can_rank)

    def next(self, skipped: Collection[int]) -> Question | None:
        question, is_behind = self._first(self._planner.at_hand(), {*skipped})
        # What was refused or added since is only in a new plan.
        return self._first(self._planner.current(), {*skipped})[0] if is_behind and not question else question

    def about(self, face_id: int, *, wait: bool) -> Question:
        with self._database.reading() as connection:
            (face,) = Lookup(self._database).faces(connection, [face_id])
        plan = None if face.person_id else self._planner.whole() if wait else self._planner.at_hand()
        if plan and not plan.is_pending and not (plan.taught and face_id in plan.taught.ids):
            plan = self._planner.current()
        with self._database.reading() as connection:
            (face,) = Lookup(self._database).faces(connection, [face_id])
            person, person_id = face.person or face.suggested, face.person_id or face.suggested_id
            question = Question(
                key=-face_id, person=person, person_id=person_id, faces=(face,), doubtful=(), examples=(), nearest=None
            )
            return self._with_choices(connection, question, plan)

    def likely(self, person_id: int, limit: int) -> list[Sighting]:
        shortlists = self._planner.about(person_id).shortlists
        chances = shortlists.chances_of(person_id) if shortlists else {}
        with self._database.reading() as connection:
            found = questions.still_open(connection, {*chances, *suggested_for(connection, person_id)}, person_id)
            best = sorted(found, key=lambda face_id: (-chances.get(face_id, 0), face_id))[:limit]
            return with_shortlists(_in_order(connection, best), shortlists, {})

    def give_way(self) -> None:
        self._planner.give_way()

    def forget(self) -> None:
        """Stop any work in the background, and let go of all that is held."""
        self._planner.forget()

    def _first(self, plan: Plan, skipped: set[int]) -> tuple[Question | None, bool]:
        """A plan's first question, and whether the gallery has changed since that plan."""
        with self._database.reading() as connection:
            revision, heaps, question = revision_of(connection), _open_heaps(connection, plan, skipped), None
            if heap := next(heaps, None):
                following = next(heaps, None)
                question = self._with_choices(connection, _question(connection, heap), plan)
                question = replace(question, ahead=tuple(following.face_ids) if following else ())
        if question:
            self._planner.catch_up(plan, revision)
        return question, plan.revision != revision

    def _with_choices(self, connection: Connection, question: Question, plan: Plan | None) -> Question:
        lead, shortlists = question.faces[0], None
        if plan and plan.revision == revision_of(connection):
            shortlists = plan.shortlists
        elif plan and plan.taught and not lead.person_id and lead.face_id in plan.taught.ids:
            shortlists = self._shortlister.of_one(connection, lead, plan.taught, plan.shortlists)
        (lead,) = with_shortlists([lead], shortlists, {})
        choices, date = choices_for(connection, lead, shortlists.said.dating.copied if shortlists else set())
        likest = (
            Candidate(person=one.person, person_id=one.person_id, score=one.score, face_id=one.face_id)
            for one in choices
            if one.score is not None
        )
        return replace(
            question,
            faces=(lead, *question.faces[1:]),
            nearest=None if question.person_id else next(likest, None),
            choices=choices,
            date=date,
            pending=bool(plan and plan.is_pending),
        )


def _open_heaps(connection: Connection, plan: Plan, skipped: set[int]) -> Iterator[Heap]:
    """Yield what is left of a plan's heaps. One that has lost most of its faces was answered, and its rest waits."""
    if questions.was_just_undone(connection):
        plan.answered.clear()
    for heap in plan.heaps.but(skipped):
        if heap.face_ids[0] in plan.answered:
            continue
        left = questions.still_open(connection, heap.face_ids, heap.person_id)
        if 2 * len(left) > len(heap.face_ids) and (not heap.person_id or known_as(connection, heap.person_id)):
            yield replace(heap, face_ids=[face_id for face_id in heap.face_ids if face_id in left])
        else:
            plan.answered.add(heap.face_ids[0])


def _question(connection: Connection, heap: Heap) -> Question:
    """A heap's question. Its first face is never doubtful, so that every answer settles one."""
    shown = _in_order(connection, heap.face_ids)
    examples = tuple(spread_of_faces(connection, heap.person_id, _EXAMPLES)) if heap.person_id else ()
    listed = [face.face_id for face in shown if face.reason and not is_by("likeness", face.reason)]
    guessed = [face.face_id for face in shown if is_by("elimination", face.reason or "")]
    # If the name rests on guesses alone, the first is what is asked about, and the faces like it are no surer.
    leading = guessed[:1] if guessed == listed and not examples else []
    doubtful = (heap.doubtful | {*guessed}) - {*leading}
    shown.sort(key=lambda face: (face.face_id not in leading, face.face_id in doubtful))
    return Question(
        key=heap.key,
        person=known_as(connection, heap.person_id)[0][1] if heap.person_id else None,
        person_id=heap.person_id,
        faces=tuple(shown),
        doubtful=tuple(sorted(face.face_id for face in shown[1:] if face.face_id in doubtful)),
        examples=examples,
        nearest=None,
    )


def _in_order(connection: Connection, ids: list[int]) -> list[Sighting]:
    found = {face.face_id: face for face in sightings(connection, Selection(face_ids=tuple(ids)))}
    return [found[face_id] for face_id in ids]
