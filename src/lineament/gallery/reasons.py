"""Put shortlists on faces, with their reasons, and point out what the dates forbid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lineament.gallery.shortlisting import Shortlists
from lineament.results import Shortlisted, Sighting
from lineament.shortlists.ranking import is_shortlisted
from lineament.shortlists.searching import NONE


def with_shortlists(
    faces: Sequence[Sighting], shortlists: Shortlists | None, conflicts: dict[int, str]
) -> list[Sighting]:
    """Give each unnamed face its shortlist. `conflicts` are why the dates forbid some confirmed faces."""
    found = _Reasons(shortlists).of([face for face in faces if not face.person_id]) if shortlists else {}

    def completed(face: Sighting) -> Sighting:
        if not face.person_id:
            shortlist, conflict = found.get(face.face_id, ((), None))
            return replace(face, shortlist=shortlist, conflict=conflict)
        return replace(face, conflict=f"{face.person} {conflicts[face.face_id]}") if face.face_id in conflicts else face

    return [*map(completed, faces)]


class _Reasons:
    def __init__(self, shortlists: Shortlists) -> None:
        self._all, self._said, self._person_ids = shortlists, shortlists.said, shortlists.person_ids.tolist()

    def of(self, faces: list[Sighting]) -> dict[int, tuple[tuple[Shortlisted, ...], str | None]]:
        ranking, taught = self._all.ranking, self._all.taught
        by_id = {face.face_id: face for face in faces}
        places = self._all.places(np.array(sorted(by_id), np.int64))
        places = places[places != NONE]
        chances = ranking.probabilities[places]
        at, column = np.nonzero(is_shortlisted(chances))
        rows, people = ranking.rows[places[at]], ranking.people[places[at], column]
        likest, scores = ranking.taught.likest(rows, people)
        beside = np.where(
            ranking.company.knows(rows, people[:, np.newaxis])[:, 0], ranking.company.companions[rows], -1
        )
        likest_ids, listed = np.where(likest < 0, 0, taught.ids[likest]), ranking.listed[places[at], column]
        columns = (
            taught.ids[rows],
            rows,
            people,
            np.floor(1e4 * chances[at, column]) / 1e4,
            likest_ids,
            scores.round(3),
            beside,
            listed,
        )
        entries: dict[int, list[Shortlisted]] = {face_id: [] for face_id in by_id}
        for face_id, *values in zip(*(each.tolist() for each in columns), strict=True):
            entries[face_id].append(self._entry(by_id[face_id], *values))
        misdated = places[ranking.misdated[places] >= 0]
        conflicts = {
            int(taught.ids[row]): self._conflict(row, one)
            for row, one in zip(ranking.rows[misdated], ranking.misdated[misdated], strict=True)
        }
        return {face_id: (tuple(theirs), conflicts.get(face_id)) for face_id, theirs in entries.items()}

    def _entry(
        self,
        face: Sighting,
        row: int,
        person: int,
        chance: float,
        likest: int,
        score: float,
        beside: list[int],
        listed: bool,
    ) -> Shortlisted:
        names, dating, person_id = self._said.names, self._said.dating, self._person_ids[person]
        reasons = [f"it scores {score:.2f} with their face {likest}"] * bool(likest)
        if age := dating.age(person_id, self._all.taught.picture(row)):
            years = {0: f"{age[0]}", 1: f"{age[0]} or {age[1]}"}.get(age[1] - age[0], f"{age[0]} to {age[1]}")
            reasons.append(f"they would be {years}")
        together = [self._person_ids[one] for one in beside if one >= 0]
        for other in together:
            relation = self._said.relations.get((person_id, other))
            reasons.append(
                f"their {relation} {names[other]} is in the photo"
                if relation
                else f"{names[other]} is in the photo, and with them in another"
            )
        placed = face.reason if face.suggested_id == person_id else None
        reasons += [placed or "they are listed for this photo"] * bool(placed or listed)
        return Shortlisted(
            person=names[person_id],
            person_id=person_id,
            probability=chance,
            reasons=tuple(reasons),
            face_id=likest or None,
            score=score if likest else None,
            age=age,
            together=tuple(names[other] for other in together),
            listed=listed and not (placed or "").startswith("it looks like"),
        )

    def _conflict(self, row: int, person: int) -> str:
        why = self._said.dating.forbids(person_id := self._person_ids[person], self._all.taught.picture(row))
        return (
            f"it looks like {self._said.names[person_id]}, who {why or 'did not live when the others in the photo did'}"
        )
