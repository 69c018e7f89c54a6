"""People's births, deaths and relatives."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection, bindparam, select

from lineament.media.lives import Life
from lineament.results import Relation, Relative
from lineament.storage.history.steps import STANDS
from lineament.storage.queries.annotations import Picture
from lineament.storage.statements import among, among_or_all, integers, joined
from lineament.storage.tables import details, faces, groups, mentions, people, placements, relatives, steps

INVERSE: dict[Relation, Relation] = {"parent": "child", "child": "parent", "spouse": "spouse", "sibling": "sibling"}
_HAS_DATES = people.c.born.is_not(None) | people.c.died.is_not(None)
_THEIR_FACES = select(joined(faces.c.id)).where(faces.c.person_id == bindparam("person"))


def all_lives(connection: Connection, person_ids: Iterable[int] | None = None) -> dict[int, Life]:
    """The lives of those who have a date, among these people or all."""
    query = select(*people.c["id", "born", "died"]).where(_HAS_DATES, among_or_all(people.c.id, person_ids))
    return {row.id: Life(row.born, row.died) for row in connection.execute(query)}


def relatives_of(connection: Connection, ids: list[int] | None = None) -> defaultdict[int, list[Relative]]:
    """The relatives of these people, or of everyone, by name."""
    found = defaultdict[int, list[Relative]](list)
    for own, other in (relatives.c["person_id", "other_id"], relatives.c["other_id", "person_id"]):
        query = select(own, people.c.name, other, relatives.c.relation).join(people, people.c.id == other)
        for person_id, name, other_id, stored in connection.execute(
            query.where(*[among(own, ids or ())] * (ids is not None))
        ):
            relation = stored if person_id < other_id else INVERSE[stored]
            found[person_id].append(Relative(person=name, person_id=other_id, relation=relation))
    for theirs in found.values():
        theirs.sort(key=lambda one: (one.person, one.person_id))
    return found


def dated_suggestions(
    connection: Connection, person_id: int | None, photo_id: int | None
) -> list[tuple[int, int, Picture]]:
    """The faces that are suggested as someone who has a date, with person and picture."""
    rows = faces.outerjoin(details).join(placements, placements.c.face_id == faces.c.id)
    rows = rows.join(groups, groups.c.id == placements.c.group_id).join(people, people.c.id == groups.c.person_id)
    query = select(faces.c.id, people.c.id, faces.c.photo_id, details.c.print).select_from(rows)
    conditions = [people.c.id == person_id] * bool(person_id) + [faces.c.photo_id == photo_id] * bool(photo_id)
    return [(row[0], row[1], row[2:]) for row in connection.execute(query.where(_HAS_DATES, *conditions))]


def confirmed_faces(connection: Connection, person_ids: Iterable[int]) -> list[tuple[int, int, Picture]]:
    """These people's faces by rising id, with person and picture."""
    query = select(faces.c.id, faces.c.person_id, faces.c.photo_id, details.c.print).outerjoin(details)
    rows = connection.execute(query.where(among(faces.c.person_id, person_ids))).all()
    return sorted((face, person, (photo, number)) for face, person, photo, number in rows)


def spread_of_faces(connection: Connection, person_id: int, most: int) -> list[int]:
    """A person's faces by rising id; if they have more than `most`, an even sample of them."""
    ids = np.sort(integers(connection.scalar(_THEIR_FACES, {"person": person_id})))
    return [*map(int, ids[np.linspace(0, len(ids) - 1, min(most, len(ids)), dtype=int)])]


def typed_in(connection: Connection) -> set[int]:
    """The people whose life a user has set by hand."""
    return set(connection.scalars(select(mentions.c.person_id).join(steps).where(steps.c.action == "life", STANDS)))
