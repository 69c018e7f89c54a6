"""The faces that have no name, in the heaps that one answer can settle."""

from collections.abc import Iterable

from sqlalchemy import Connection, Select, bindparam, delete, exists, func, select, union_all

from lineament.storage.statements import among
from lineament.storage.tables import ANYONE, cannot_links, faces, groups, hints, placements

_placed = placements.alias()
_STANDING = (
    select(hints.c.face_id, hints.c.group_id)
    .join(faces, faces.c.id == hints.c.face_id)
    .join(groups, groups.c.id == hints.c.group_id)
    .outerjoin(placements, placements.c.face_id == hints.c.face_id)
    .where(
        faces.c.person_id.is_(None),
        func.coalesce(placements.c.pinned + placements.c.not_a_face, 0) == 0,
        ~exists().where(cannot_links.c.face_id == hints.c.face_id, cannot_links.c.group_id == hints.c.group_id),
        groups.c.person_id.is_not(None) | exists().where(_placed.c.group_id == hints.c.group_id),
    )
)
_IS_DISMISSED = (placements.c.pinned != 0) & placements.c.face_id.in_(
    select(cannot_links.c.face_id).where(cannot_links.c.group_id == ANYONE)
)
_NOT_HINTED = select(_STANDING.subquery().c.face_id)
_MEMBERS = select(placements.c.face_id, placements.c.group_id).where(
    placements.c.group_id.is_not(None), placements.c.face_id.not_in(_NOT_HINTED), ~_IS_DISMISSED
)


def replace_hints(connection: Connection, near: list[tuple[int, int]]) -> None:
    """Store the hints: faces, each with a group that it did not join but may belong to."""
    connection.execute(delete(hints))
    if near:
        present: Select[int, int] = select(faces.c.id, bindparam("number")).where(faces.c.id == bindparam("face"))
        rows = [{"face": face_id, "number": group} for face_id, group in near]
        connection.execute(hints.insert().from_select(["face_id", "group_id"], present), rows)


def largest_unsettled_group(connection: Connection, skipped: Iterable[int]) -> int | None:
    """The group with the most unconfirmed faces. In a tie a named one comes first, since yes is quicker than typing."""
    both = union_all(_MEMBERS, _STANDING).subquery()
    sizes = select(both.c.group_id, func.count().label("size")).group_by(both.c.group_id).subquery()
    query = select(groups.c.id).join(sizes, sizes.c.group_id == groups.c.id).where(~among(groups.c.id, skipped))
    found: int | None = connection.scalar(
        query.order_by(sizes.c.size.desc(), groups.c.person_id.is_(None), groups.c.id).limit(1)
    )
    return found


def unsettled_faces(connection: Connection, group: int) -> tuple[list[int], list[int]]:
    """A group's unconfirmed members, and the faces that may belong with them."""
    members = connection.scalars(_MEMBERS.where(placements.c.group_id == group).order_by(placements.c.face_id)).all()
    return list(members), list(connection.scalars(_STANDING.where(hints.c.group_id == group).order_by(hints.c.face_id)))


def first_alone(connection: Connection, skipped: Iterable[int]) -> int | None:
    query = select(faces.c.id).outerjoin(placements).where(faces.c.person_id.is_(None), placements.c.face_id.is_(None))
    query = query.where(faces.c.id.not_in(_NOT_HINTED), ~among(faces.c.id, skipped))
    found: int | None = connection.scalar(query.order_by(faces.c.size.desc(), faces.c.id).limit(1))
    return found
