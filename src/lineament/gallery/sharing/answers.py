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
        """Suggest one answer, or raise with why it was not."""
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
        person_id, faces = next(iter(meant), None), self._faces_of(number)
        if not (fitting := self._fitting(faces, person_id, answer, words)):
            return
        if person_id is None:
            meant.add(person_id := self._step.created("people", people.add_person(self._connection, answer.name)))
        group = groups.group_of(self._connection, person_id) or self._step.created(
            "groups", groups.add_group(self._connection, person_id)
        )
        self._step.set_each(
            "placements", {(face.face_id,): [group, 1, 0, _reason(face, number, words)] for face in fitting}
        )
        self.suggested |= pictures_of_faces(
            self._connection, (one.face_id for one in fitting if one.suggested_id != person_id)
        )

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

    def _fitting(self, faces: list[Sighting], person_id: int | None, answer: Answer, words: str) -> list[Sighting]:
        """The faces that may be this person. If there are none, it raises, unless they are confirmed so already."""
        ids = [face.face_id for face in faces]
        pictures, aside = pictures_of_faces(self._connection, ids), groups.set_aside_among(self._connection, ids)
        dating = Dating(self._connection, (photo for photo, _ in pictures.values()), [person_id or 0])
        refused = (
            {*groups.kept_out_of(self._connection, group)}
            if (group := groups.group_of(self._connection, person_id or 0))
            else set()
        )
        theirs = {*confirmed_pictures(self._connection, person_id or 0).values()}

        def objection(face: Sighting) -> str | None:
            picture = pictures[face.face_id]
            if face.person:
                return f"it is confirmed as {face.person}"
            if face.reason and face.suggested_id != person_id:
                return f"it is suggested as {face.suggested}: {face.reason}"
            if face.face_id in aside:
                return "it is marked as not a face"
            if face.face_id in refused:
                return "that name was refused for it"
            if picture in theirs and face.page is None and face.start is None:
                return "they are confirmed on another face of its photo"
            return (why := dating.forbids(person_id or 0, picture)) and f"{answer.name} {why}"

        objections = {
            face.face_id: objection(face) for face in faces if not (person_id and face.person_id == person_id)
        }
        fitting = [face for face in faces if objections.get(face.face_id, "theirs") is None]
        if not fitting and len(objections) == len(faces):
            raise LineamentError(
                f"number {answer.number} is said to be {answer.name} {words}, but {objections[ids[0]]}"
            )
        return fitting


def _reason(face: Sighting, number: int, words: str) -> str:
    """An answer in words, after any earlier one that agrees."""
    if not (face.reason or "").startswith(ANSWERED):
        return f"{ANSWERED}{number} {words}"
    both = f"{face.reason}, and {words}"
    return face.reason or "" if f" {words}, and " in f"{face.reason}, and " or len(both) > _LONGEST_REASON else both
