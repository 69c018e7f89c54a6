"""Groups, and the faces that are placed in them or kept out of them."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, literal, select, union, union_all

from lineament.results import Group
from lineament.storage.embeddings import IS_A_FACE
from lineament.storage.statements import insert
from lineament.storage.tables import cannot_links, faces, groups, people, placements


@dataclass(frozen=True)
class Constraints:
    """All that people have said. A face's anchor is the group that its name or a correction holds it in, or 0."""

    faces: list[tuple[int, ...]]  # id, photo and anchor, by rising id
    cannot_link: list[tuple[int, ...]]  # a face, and a group that it was taken out of


def list_groups(connection: Connection) -> list[Group]:
    """The largest first."""
    named = select(
        groups.c.id, func.count().label("confirmed"), func.count().label("size"), func.min(faces.c.id).label("first")
    )
    placed = select(placements.c.group_id, literal(0), func.count(), func.min(placements.c.face_id))
    counts = union_all(
        named.join_from(faces, groups, faces.c.person_id == groups.c.person_id).group_by(
            faces.c.person_id, groups.c.id
        ),
        placed.where(placements.c.group_id.is_not(None)).group_by(placements.c.group_id),
    ).subquery()
    size = func.sum(counts.c.size)
    rows = connection.execute(
        select(groups.c.id, people.c.name, people.c.id, size, func.sum(counts.c.confirmed), func.min(counts.c.first))
        .select_from(counts.join(groups, groups.c.id == counts.c.id).outerjoin(people))
        .group_by(groups.c.id, people.c.id)
        .order_by(size.desc(), groups.c.id)
    )
    return [
        Group(group=group, person=name, person_id=person_id, faces=total, confirmed=confirmed, face_id=first)
        for group, name, person_id, total, confirmed, first in rows
    ]


def group_of(connection: Connection, person_id: int) -> int | None:
    return connection.scalar(select(groups.c.id).where(groups.c.person_id == person_id))


def owner_of(connection: Connection, group: int) -> tuple[int, str] | None:
    query = select(people.c.id, people.c.name).join_from(groups, people).where(groups.c.id == group)
    row = connection.execute(query).first()
    return (row.id, row.name) if row else None


def add_group(connection: Connection, person_id: int | None = None) -> int:
    return insert(connection, groups, person_id=person_id)


def give_everyone_a_group(connection: Connection) -> None:
    grouped = select(groups.c.person_id).where(groups.c.person_id.is_not(None))
    connection.execute(
        groups.insert().from_select(
            ["person_id"], select(people.c.id).where(people.c.id.not_in(grouped)).order_by(people.c.id)
        )
    )


def kept_out_of(connection: Connection, group: int) -> list[int]:
    return list(connection.scalars(select(cannot_links.c.face_id).where(cannot_links.c.group_id == group)))


def read_constraints(connection: Connection, last: int = 2**62) -> Constraints:
    """Of the faces up to the id `last`."""
    anchor = func.coalesce(groups.c.id, placements.c.pinned * placements.c.group_id, 0)
    anchored = select(faces.c.id, faces.c.photo_id, anchor).select_from(
        faces.outerjoin(groups, groups.c.person_id == faces.c.person_id).outerjoin(placements)
    )
    queries = anchored.order_by(faces.c.id), select(cannot_links).join(faces).order_by(*cannot_links.c)
    return Constraints(
        *([*map(tuple, connection.execute(query.where(IS_A_FACE, faces.c.id <= last)))] for query in queries)
    )


def free_placements(connection: Connection) -> dict[int, int]:
    """Each face's group, where no name or correction refers to that group's number."""
    referred = union(select(placements.c.group_id).where(placements.c.pinned != 0), select(cannot_links.c.group_id))
    query = select(placements.c.face_id, placements.c.group_id).join(groups, groups.c.id == placements.c.group_id)
    rows = connection.execute(query.where(groups.c.person_id.is_(None), placements.c.group_id.not_in(referred)))
    return dict(rows.all())


def replace_placements(connection: Connection, placed: list[tuple[int, int]]) -> None:
    """Faces and their groups, in place of all that no correction holds."""
    connection.execute(delete(placements).where(placements.c.pinned == 0, placements.c.not_a_face == 0))
    unnamed = select(faces.c.id, bindparam("number")).where(
        faces.c.id == bindparam("face"), faces.c.person_id.is_(None)
    )
    if placed:
        rows = [{"face": face_id, "number": group} for face_id, group in placed]
        connection.execute(placements.insert().from_select(["face_id", "group_id"], unnamed), rows)
