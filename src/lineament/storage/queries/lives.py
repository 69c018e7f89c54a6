"""People's births, deaths and relatives."""

from collections import defaultdict

from sqlalchemy import Connection, select

from lineament.media.lives import Life
from lineament.results import Relation, Relative
from lineament.storage.history.steps import STANDS
from lineament.storage.queries.annotations import Picture
from lineament.storage.statements import among
from lineament.storage.tables import details, faces, groups, mentions, people, placements, relatives, steps

INVERSE: dict[Relation, Relation] = {"parent": "child", "child": "parent", "spouse": "spouse", "sibling": "sibling"}
_HAS_DATES = people.c.born.is_not(None) | people.c.died.is_not(None)


def all_lives(connection: Connection) -> dict[int, Life]:
    """The lives of those who have a date."""
    query = select(*people.c["id", "born", "died"]).where(_HAS_DATES)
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


def dated_faces(
    connection: Connection, *, suggested: bool, person_id: int | None = None, photo_id: int | None = None
) -> list[tuple[int, int, Picture]]:
    """The faces that are confirmed, or else `suggested`, as someone who has a date, with person and picture."""
    rows = faces.outerjoin(details)
    if suggested:
        rows = rows.join(placements, placements.c.face_id == faces.c.id).join(
            groups, groups.c.id == placements.c.group_id
        )
    rows = rows.join(people, people.c.id == (groups if suggested else faces).c.person_id)
    query = select(faces.c.id, people.c.id, faces.c.photo_id, details.c.print).select_from(rows)
    conditions = [people.c.id == person_id] * bool(person_id) + [faces.c.photo_id == photo_id] * bool(photo_id)
    return [(row[0], row[1], row[2:]) for row in connection.execute(query.where(_HAS_DATES, *conditions))]


def typed_in(connection: Connection) -> set[int]:
    """The people whose life a user has set by hand."""
    return set(connection.scalars(select(mentions.c.person_id).join(steps).where(steps.c.action == "life", STANDS)))
