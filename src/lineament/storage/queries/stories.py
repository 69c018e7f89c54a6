"""The pictures that faces are in, and who shares them."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, FromClause, func, select

from lineament.results import Companion
from lineament.storage.queries.annotations import Picture
from lineament.storage.statements import among
from lineament.storage.tables import details, faces, people

_PICTURES = select(faces.c.id, faces.c.photo_id, details.c.print).select_from(faces.outerjoin(details))


def pictures_of_faces(connection: Connection, face_ids: Iterable[int]) -> dict[int, Picture]:
    return _pictures(connection, among(faces.c.id, face_ids))


def confirmed_pictures(connection: Connection, person_id: int) -> dict[int, Picture]:
    """Each of a person's confirmed faces, with its picture."""
    return _pictures(connection, faces.c.person_id == person_id)


def companions_of(connection: Connection, person_id: int, most: int) -> tuple[Companion, ...]:
    """Those who are confirmed in the most pictures with a person. A video counts as one."""
    other, its = faces.alias(), details.alias()
    pairs = (
        faces.outerjoin(details)
        .join(other, other.c.photo_id == faces.c.photo_id)
        .outerjoin(its, its.c.face_id == other.c.id)
    )
    shared = (
        select(other.c.person_id, faces.c.photo_id, details.c.page, details.c.print)
        .select_from(pairs)
        .where(faces.c.person_id == person_id, other.c.person_id != person_id, _seen_together(details, its))
        .distinct()
        .subquery()
    )
    query = select(people.c.name, people.c.id, func.count()).join(shared, shared.c.person_id == people.c.id)
    rows = connection.execute(
        query.group_by(people.c.id).order_by(func.count().desc(), people.c.name, people.c.id).limit(most)
    )
    return tuple(Companion(person=name, person_id=one, pictures=pictures) for name, one, pictures in rows)


def _pictures(connection: Connection, which: ColumnElement[bool]) -> dict[int, Picture]:
    return {face: (photo, number) for face, photo, number in connection.execute(_PICTURES.where(which)).all()}


def _seen_together(one: FromClause, other: FromClause) -> ColumnElement[bool]:
    """Whether the `details` of two faces of a file put them in one picture, as `clustering.scenes` would."""
    overlap = (one.c.start < other.c.end) & (other.c.start < one.c.end)
    return (
        one.c.page.is_not_distinct_from(other.c.page)
        & one.c.print.is_not_distinct_from(other.c.print)
        & (one.c.start.is_not_distinct_from(other.c.start) | overlap)
    )
