"""Every face at once with its nearest others, which grouping stores and shortlists follow."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, func, select, true

from lineament.arrays import Integers
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.statements import among, in_parts, integers, joined
from lineament.storage.tables import cannot_links, entries, faces, groups, listed, neighbours, people, placements

_ID_TYPE = np.dtype("<i8")
_OWNER = func.coalesce(faces.c.person_id, 0)


def face_table(connection: Connection) -> Integers:
    """The faces' ids, which rise; their photos; and their people, or 0."""
    return _table(connection, (faces.c.id, faces.c.photo_id, _OWNER), IS_A_FACE)


def faces_around(connection: Connection, person_ids: Iterable[int], photo_id: int) -> Integers:
    """The rising ids of the faces that are confirmed as these people or are in this photo; and their people, or 0."""
    # Asked apart, the first needs only an index.
    theirs = _table(connection, (faces.c.id, _OWNER), among(faces.c.person_id, person_ids))
    beside = _table(connection, (faces.c.id, _OWNER), faces.c.photo_id == photo_id)
    both = np.hstack([theirs, beside[:, beside[1] == 0]])
    return both[:, np.argsort(both[0])]


def people_around(
    connection: Connection, face_ids: Iterable[int], photo_id: int, person_ids: Iterable[int], latest: int
) -> dict[int, str]:
    """The names of these people, of those on these faces or in this photo, and of the `latest` to be changed."""
    shown = select(faces.c.person_id).where(among(faces.c.id, face_ids) | (faces.c.photo_id == photo_id))
    named = select(listed.c.person_id).join(entries).where(entries.c.photo_id == photo_id)
    changed = select(people.c.id).where(people.c.revision.is_not(None)).order_by(people.c.revision.desc()).limit(latest)
    ids = {*person_ids, *(one for query in (shown, named, changed) for one in connection.scalars(query) if one)}
    rows = connection.execute(select(people.c.id, people.c.name).where(among(people.c.id, ids)))
    return {row.id: row.name for row in rows}


def _table(connection: Connection, columns: Iterable[ColumnElement[int]], condition: ColumnElement[bool]) -> Integers:
    table = np.array([*map(integers, connection.execute(select(*map(joined, columns)).where(condition)).one())])
    return table[:, np.argsort(table[0])]


def read_neighbours(connection: Connection, count: int) -> tuple[Integers, Integers]:
    """The faces that have `count` neighbours stored, and a row of ids for each, with 0 where it has fewer."""
    whole = func.length(neighbours.c.ids) == count * _ID_TYPE.itemsize
    ids, packed = connection.execute(select(joined(neighbours.c.face_id), joined(neighbours.c.ids)).where(whole)).one()
    return integers(ids), np.frombuffer(packed or b"", _ID_TYPE).reshape(-1, count)


def was_grouped(connection: Connection) -> bool:
    return bool(connection.scalar(select(neighbours.c.face_id).limit(1)))


def replace_neighbours(connection: Connection, ids: Integers, nearest: Integers) -> None:
    connection.execute(delete(neighbours))
    for some in in_parts(zip(ids.tolist(), nearest.astype(_ID_TYPE), strict=True)):
        connection.execute(neighbours.insert(), [{"face_id": face_id, "ids": row.tobytes()} for face_id, row in some])


def refusals(connection: Connection, photo_ids: list[int] | None = None) -> list[tuple[int, int]]:
    """The faces that are kept from a person, each with that person; in these photos, or in all."""
    query = select(cannot_links.c.face_id, groups.c.person_id).join(groups, groups.c.id == cannot_links.c.group_id)
    query = query.where(groups.c.person_id.is_not(None), _in_photos(cannot_links.c.face_id, photo_ids))
    return [(row[0], row[1]) for row in connection.execute(query)]


def placed_by_lists(connection: Connection, photo_ids: list[int] | None = None) -> dict[int, int]:
    """The faces that a listed name is put on, each with that person; in these photos, or in all."""
    query = select(placements.c.face_id, groups.c.person_id).join(groups, groups.c.id == placements.c.group_id)
    query = query.where(placements.c.reason.is_not(None), groups.c.person_id.is_not(None))
    return {row[0]: row[1] for row in connection.execute(query.where(_in_photos(placements.c.face_id, photo_ids)))}


def _in_photos(face_id: ColumnElement[int], photo_ids: list[int] | None) -> ColumnElement[bool]:
    return true() if photo_ids is None else face_id.in_(select(faces.c.id).where(among(faces.c.photo_id, photo_ids)))


def suggestions(connection: Connection) -> dict[int, tuple[int | None, bool]]:
    """Each face that is suggested for someone or held by a correction: its person if any, and whether it is held."""
    query = select(placements.c.face_id, groups.c.person_id, placements.c.pinned)
    query = query.join(groups, groups.c.id == placements.c.group_id)
    rows = connection.execute(query.where(groups.c.person_id.is_not(None) | (placements.c.pinned != 0)))
    return {face_id: (person_id, bool(pinned)) for face_id, person_id, pinned in rows}
