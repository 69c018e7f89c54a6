"""Every face at once with its nearest others, which grouping stores and shortlists follow."""

import numpy as np
from sqlalchemy import Connection, delete, func, select

from lineament.arrays import Integers
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.statements import in_parts, integers, joined
from lineament.storage.tables import cannot_links, faces, groups, neighbours, placements

_ID_TYPE = np.dtype("<i8")


def face_table(connection: Connection) -> Integers:
    """The faces' ids, which rise; their photos; and their people, or 0."""
    columns = faces.c.id, faces.c.photo_id, func.coalesce(faces.c.person_id, 0)
    table = np.array([*map(integers, connection.execute(select(*map(joined, columns)).where(IS_A_FACE)).one())])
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


def refusals(connection: Connection) -> list[tuple[int, int]]:
    """The faces that are kept from a person, each with that person."""
    query = select(cannot_links.c.face_id, groups.c.person_id).join(groups, groups.c.id == cannot_links.c.group_id)
    return [(row[0], row[1]) for row in connection.execute(query.where(groups.c.person_id.is_not(None)))]


def suggestions(connection: Connection) -> dict[int, tuple[int | None, bool]]:
    """Each face that is suggested for someone or held by a correction: its person if any, and whether it is held."""
    query = select(placements.c.face_id, groups.c.person_id, placements.c.pinned)
    query = query.join(groups, groups.c.id == placements.c.group_id)
    rows = connection.execute(query.where(groups.c.person_id.is_not(None) | (placements.c.pinned != 0)))
    return {face_id: (person_id, bool(pinned)) for face_id, person_id, pinned in rows}
