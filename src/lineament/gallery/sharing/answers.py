"""Take the answers to a sheet as suggestions, each marked with who gave it."""

import os
from collections import Counter, defaultdict

from lineament.errors import LineamentError
from lineament.gallery.dating import Dating
from lineament.media.answer_tables import Answer, cited, read_answer
from lineament.media.catalogues import CatalogueLayout
from lineament.media.names import same_spelling
from lineament.media.tables import Row
from lineament.results import Catalogued, Sighting, Unplaced
from lineament.storage import forgotten
from lineament.storage.database import Database
from lineament.storage.history.tracking import Step
from lineament.storage.queries import groups, people
from lineament.storage.queries.shares import asked_faces, last_number
from lineament.storage.queries.sightings import Selection, sightings
from lineament.storage.queries.stories import confirmed_pictures, pictures_of_faces
from lineament.storage.tables import ANSWERED

_LONGEST_REASON = 2000


def take_answers(database: Database, step: Step, path: str, rows: list[Row], layout: CatalogueLayout) -> Catalogued:
    """Suggest each answer's name for the faces of its number, as one step. An earlier answer is never replaced."""
    givers = {row.cells["from"] for row in rows} - {""}
    usual = givers.pop() if len(givers) == 1 else f"someone in {os.path.basename(path)}"
    unplaced, is_used = list[Unplaced](), False
    with database.writing() as connection:
        taker = _Taker(step.within(connection))
        for row in rows:
            answer = None
            try:
                if answer := read_answer(row, usual, taker.knows, layout):
                    is_used |= taker.was_asked(answer.number)
                    taker.take(answer)
            except LineamentError as error:
                names = (answer.name,) if answer and answer.name else ()
                unplaced.append(
                    Unplaced(row=f"{path}, {row.place}", photo=None, names=names, cause=str(error), error=error)
                )
    if not is_used:
        first = next((one.error.within(one.row) for one in unplaced if one.error), None)
        raise first or LineamentError(f"{path}: it gives no number a name")
    return Catalogued(
        step=step.id,
        photos=len({photo for photo, _ in taker.suggested.values()}),
        suggested=len(taker.suggested),
        by_recurrence=0,
        by_position=0,
        by_elimination=0,
        by_likeness=0,
        by_answer=len(taker.suggested),
        unplaced=tuple(unplaced),
    )


class _Taker:
    def __init__(self, step: Step) -> None:
        self._step, self._connection = step, step.connection
        self._asked, self._last = asked_faces(step.connection), last_number(step.connection)
        self._people = defaultdict[str, set[int]](set)
        for person_id, name in people.all_names(step.connection) + people.other_names(step.connection):
            self._people[same_spelling(name)].add(person_id)
        self.suggested = dict[int, tuple[int, int | None]]()  # the faces that are newly so, with their pictures

    def knows(self, name: str) -> bool:
        return bool(self._people.get(same_spelling(name)))

    def was_asked(self, number: int) -> bool:
        return number in self._asked

    def take(self, answer: Answer) -> None:
        """Suggest one answer, and raise with any part of it that was not taken."""
        number, words = answer.number, forgotten.struck_out(self._connection, cited(answer))
        if not self.was_asked(number):
            gone = "the faces of number {} are no longer in the gallery"
            raise LineamentError(
                (gone if 0 < number <= self._last else "no sheet of this gallery has a number {}").format(number)
            )
        if answer.name is None:
            raise LineamentError(f"number {number} is given no name {words}")
        if forgotten.barred(self._connection, [answer.name], [forgotten.EVERYWHERE]):
            raise LineamentError("it names someone who was forgotten, which was not taken; name a namesake by hand")
        if len(meant := self._people[same_spelling(answer.name)]) > 1:
            raise LineamentError(f"several people in the gallery are named {answer.name}")
        person_id = next(iter(meant), None)
        faces = [face for face in self._faces_of(number) if not (person_id and face.person_id == person_id)]
        objections = self._objections(faces, person_id, answer.name)
        if fitting := [face for face in faces if face.face_id not in objections]:
            self._suggest(fitting, person_id or self._new_person(answer.name), number, words)
        if objections:
            which = (
                f"of {len(objections)} of its {len(faces)} faces this was not taken, as"
                if fitting
                else "this was not taken, as"
            )
            raise LineamentError(
                f"number {number} is said to be {answer.name} {words}; {which} {objections[min(objections)]}"
            )

    def _new_person(self, name: str) -> int:
        person_id = self._step.created("people", people.add_person(self._connection, name))
        self._people[same_spelling(name)].add(person_id)
        return person_id

    def _suggest(self, faces: list[Sighting], person_id: int, number: int, words: str) -> None:
        step, connection = self._step, self._connection
        group = groups.group_of(connection, person_id) or step.created(
            "groups", groups.add_group(connection, person_id)
        )
        step.set_each("placements", {(one.face_id,): [group, 1, 0, _reason(one, number, words)] for one in faces})
        self.suggested |= pictures_of_faces(connection, (one.face_id for one in faces if one.suggested_id != person_id))

    def _faces_of(self, number: int) -> list[Sighting]:
        """The faces that were shown, and the rest of the unnamed group that most of them are in now."""
        shown = sightings(self._connection, Selection(face_ids=tuple(self._asked[number])))
        unnamed = Counter(face.group for face in shown if face.group and not (face.person or face.suggested))
        mates = [
            face
            for group, share in unnamed.items()
            if 2 * share > len(shown)
            for face in sightings(self._connection, Selection(group=group))
        ]
        return [*{face.face_id: face for face in shown + mates}.values()]

    def _objections(self, faces: list[Sighting], person_id: int | None, name: str) -> dict[int, str]:
        """Why some faces cannot be this person, who may be new."""
        connection, ids, one = self._connection, [face.face_id for face in faces], person_id or 0
        pictures, aside = pictures_of_faces(connection, ids), groups.set_aside_among(connection, ids)
        dating = Dating(connection, (photo for photo, _ in pictures.values()), [one])
        refused = {*groups.kept_out_of(connection, group)} if (group := groups.group_of(connection, one)) else set()
        theirs = {*confirmed_pictures(connection, one).values()}

        def objection(face: Sighting) -> str | None:
            if face.person:
                return f"it is confirmed as {face.person}"
            if face.reason and face.suggested_id != person_id:
                return f"it is suggested as {face.suggested}: {face.reason}"
            if face.face_id in aside:
                return "it is marked as not a face"
            if face.face_id in refused:
                return "that name was refused for it"
            if pictures[face.face_id] in theirs and face.page is None and face.start is None:
                return "they are confirmed on another face of its photo"
            return (why := dating.forbids(one, pictures[face.face_id])) and f"{name} {why}"

        return {face.face_id: why for face in faces if (why := objection(face))}


def _reason(face: Sighting, number: int, words: str) -> str:
    """An answer in words, after any earlier one that agrees."""
    if not (earlier := face.reason or "").startswith(ANSWERED):
        return f"{ANSWERED}{number} {words}"
    is_repeat = f" {words}, and " in f"{earlier}, and "
    return earlier if is_repeat or len(earlier) > _LONGEST_REASON else f"{earlier}, and {words}"
