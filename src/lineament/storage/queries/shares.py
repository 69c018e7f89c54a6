"""The albums and sheets that were written, with whom each held, and the numbers of the people asked about."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select, update

from lineament.results import ShareKind
from lineament.storage.statements import insert, upsert
from lineament.storage.tables import asked, numbers, shares

_ID_TYPE = np.dtype("<i8")


class Held(NamedTuple):
    """The ids of what an album or a sheet holds."""

    people: Collection[int]
    faces: Collection[int]  # named or not
    captioned: Collection[int]  # the photos whose caption or place it quotes
    left_out: Collection[int]  # the people whose names were struck from those


def record_share(connection: Connection, kind: ShareKind, place: str, held: Held) -> None:
    """Add to all that was ever written at a place, since a copy of an earlier edition may have been handed on."""
    earlier = connection.execute(select(shares).where(shares.c.place == place, shares.c.kind == kind)).first()
    values = {}
    for name, ids in held._asdict().items():
        now = np.fromiter(ids, _ID_TYPE, len(ids))
        join = np.intersect1d if name == "left_out" else np.union1d
        values[name] = join(now, _ids(getattr(earlier, name)) if earlier else now).tobytes()
    if not earlier:
        insert(connection, shares, kind=kind, place=place, **values)
    elif any(getattr(earlier, name) != value for name, value in values.items()):
        connection.execute(update(shares).where(shares.c.id == earlier.id), values)


def shares_holding(
    connection: Connection, person_ids: set[int], face_ids: set[int], naming: Iterable[int]
) -> Iterator[tuple[ShareKind, str]]:
    """The kind and place of each that held these people or faces, or the captions of the photos `naming` them."""
    photo_ids = {*naming}
    for row in connection.execute(select(shares).order_by(shares.c.id)):
        is_quoted = _meets(row.captioned, photo_ids) and not _meets(row.left_out, person_ids)
        if _meets(row.people, person_ids) or _meets(row.faces, face_ids) or is_quoted:
            yield row.kind, row.place


def rewrite_places(connection: Connection, rewrite: Callable[[str], str]) -> None:
    for share_id, place in connection.execute(select(shares.c.id, shares.c.place)).all():
        if (other := rewrite(place)) != place:
            connection.execute(update(shares).where(shares.c.id == share_id), {"place": other})


def asked_faces(connection: Connection) -> dict[int, set[int]]:
    """The faces that any sheet has shown under each number."""
    found = defaultdict[int, set[int]](set)
    for face_id, number in connection.execute(select(asked)):
        found[number].add(face_id)
    return {**found}


def last_number(connection: Connection) -> int:
    return int(connection.scalar(select(func.max(numbers.c.id))) or 0)


def give_number(connection: Connection, face_ids: Iterable[int], number: int | None) -> int:
    """Tie faces to a number, or to a new one. None is ever given twice."""
    number = number or insert(connection, numbers)
    upsert(connection, asked, [{"face_id": face_id, "number": number} for face_id in face_ids])
    return number


def _ids(packed: bytes) -> np.typing.NDArray[np.int64]:
    return np.frombuffer(packed, _ID_TYPE)


def _meets(packed: bytes, ids: set[int]) -> bool:
    return bool(np.isin(_ids(packed), [*ids]).any())
