"""The faces that are left to ask about."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, exists, func, select, true

from lineament.arrays import Flags, Integers
from lineament.shortlists.searching import rows_of
from lineament.storage.statements import among, integers, joined
from lineament.storage.tables import ANYONE, cannot_links, faces, groups, hints, placements, steps

_IS_GROUPED = placements.c.group_id.is_not(None)
_IS_DISMISSED = (placements.c.pinned != 0) & exists().where(
    cannot_links.c.face_id == placements.c.face_id, cannot_links.c.group_id == ANYONE
).correlate(placements)


@dataclass(frozen=True, eq=False)
class Unsettled:
    """The faces that have no name, but for those that are set aside or of nobody known."""

    ids: Integers  # rising
    groups: Integers  # or 0, like the next three
    suggested: Integers
    hints: Integers  # the group that it nearly joined
    hinted_people: Integers
    is_pinned: Flags  # a correction or a listed name holds it in its group

    def only(self, wanted: Flags) -> "Unsettled":
        return Unsettled(*(values[wanted] for values in vars(self).values()))


def replace_hints(connection: Connection, near: list[tuple[int, int]]) -> None:
    """Store the hints: faces, each with a group that it did not join but may belong to."""
    connection.execute(delete(hints))
    if near:
        present: Select[int, int] = select(faces.c.id, bindparam("number")).where(faces.c.id == bindparam("face"))
        rows = [{"face": face_id, "number": group} for face_id, group in near]
        connection.execute(hints.insert().from_select(["face_id", "group_id"], present), rows)


def unsettled(connection: Connection) -> Unsettled:
    """Read them all. Each table is read alone, since joining them here is several times quicker than in SQL."""
    (ids,) = _columns(connection, faces.c.id, where=faces.c.person_id.is_(None))
    (settled,) = _columns(connection, placements.c.face_id, where=(placements.c.not_a_face != 0) | _IS_DISMISSED)
    ids = np.sort(ids[~np.isin(ids, settled)])
    placed, numbers = _columns(connection, *placements.c["face_id", "group_id"], where=_IS_GROUPED)
    (pinned,) = _columns(connection, placements.c.face_id, where=placements.c.pinned != 0)
    named, owners = _columns(connection, *groups.c["id", "person_id"], where=groups.c.person_id.is_not(None))
    numbers, near = _looked_up(ids, placed, numbers), _looked_up(ids, *_columns(connection, *hints.c, where=true()))
    suggested, hinted = (_looked_up(each, named, owners) for each in (numbers, near))
    return Unsettled(ids, numbers, suggested, near, hinted, np.isin(ids, pinned))


def still_open(connection: Connection, face_ids: Iterable[int], person_id: int | None) -> set[int]:
    """Those of the faces that are unsettled; and with a person, not kept from them."""
    settled = exists().where(placements.c.face_id == faces.c.id, (placements.c.not_a_face != 0) | _IS_DISMISSED)
    query = select(faces.c.id, faces.c.person_id).where(among(faces.c.id, face_ids), ~settled)
    if person_id:
        theirs = select(groups.c.id).where(groups.c.person_id == person_id).scalar_subquery()
        query = query.where(~exists().where(cannot_links.c.face_id == faces.c.id, cannot_links.c.group_id == theirs))
    # With the person in the condition, SQLite would walk through every unnamed face.
    return {face_id for face_id, owner in connection.execute(query) if owner is None}


def last_face(connection: Connection) -> int:
    """The highest id of a face, which bounds their number and costs nothing."""
    return connection.scalar(select(func.max(faces.c.id))) or 0


def was_just_undone(connection: Connection) -> bool:
    """Whether the latest step undid or redid another."""
    return connection.scalar(select(steps.c.about).order_by(steps.c.id.desc()).limit(1)) is not None


def _columns(connection: Connection, *columns: ColumnElement[int], where: ColumnElement[bool]) -> list[Integers]:
    return [*map(integers, connection.execute(select(*map(joined, columns)).where(where)).one())]


def _looked_up(wanted: Integers, keys: Integers, values: Integers) -> Integers:
    """Each wanted key's value, or 0."""
    order = np.argsort(keys)
    return np.append(values[order], 0)[rows_of(keys[order], wanted)]
