"""Load the index, and keep it in step with the gallery by reading only the people who have changed."""

import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import ColumnElement, Connection, select, true

from lineament.arrays import Floats, Integers
from lineament.errors import StorageError
from lineament.matching.profiles import Observed
from lineament.storage.database import Database
from lineament.storage.embeddings import read_embeddings, read_observed
from lineament.storage.index import Index
from lineament.storage.records import EMBEDDING_TYPE
from lineament.storage.sqlite import integers, joined
from lineament.storage.statements import among, count
from lineament.storage.tables import clock, faces, people

_BETWEEN_NAMES = "\x1f"  # no name has a control character
_MOST_CHANGED = 5000  # people; past that, loading everyone is as quick
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_TICK = select(clock.c.tick)


@dataclass(frozen=True, eq=False)
class _Rows:
    """Faces in the order of their people."""

    face_ids: Integers
    owners: Integers
    embeddings: Floats
    names: dict[int, str]
    external_ids: dict[int, str]


class LiveIndex:
    """An `Index` is never changed, so a search that holds one is not disturbed by the next."""

    def __init__(self, database: Database) -> None:
        self._database, self._updating = database, threading.Lock()
        self._held: tuple[int | tuple[int, int], _Rows, Index] | None = None

    def refresh(self) -> None:
        """Now, if an index is held. Whatever happens, the old one is let go."""
        if held := self._held:
            try:
                self.current(held[1].embeddings.shape[1])
            except StorageError:
                self._held = None

    def current(self, dimensions: int) -> Index:
        with self._database.reading() as connection:
            held, revision = self._held, self._revision(connection)
        if held and held[0] == revision:
            return held[2]
        with self._updating, self._database.reading() as connection:
            held, revision = self._held, self._revision(connection)
            if not held or held[0] != revision:
                rows = self._updated(connection, held[1], held[0]) if held and isinstance(held[0], int) else None
                held = self._held = None  # so that the old and the new are not both in memory
                rows = rows or self._load(connection, dimensions, None)
                held = self._held = revision, rows, self._index_of(rows)
            return held[2]

    def of_person(self, connection: Connection, dimensions: int, person_id: int) -> Index:
        return self._index_of(self._load(connection, dimensions, [person_id]))

    def _revision(self, connection: Connection) -> int | tuple[int, int]:
        tick: int | None = connection.scalar(_TICK)
        return self._database.file_stamp() if tick is None else tick

    def _load(self, connection: Connection, dimensions: int, person_ids: list[int] | None) -> _Rows:
        theirs = faces.c.person_id.is_not(None) if person_ids is None else among(faces.c.person_id, person_ids)
        query = select(joined(faces.c.id), joined(faces.c.person_id)).where(theirs)
        face_ids, owners = map(integers, connection.execute(query).one())
        order = np.argsort(owners, kind="stable")
        face_ids, owners = face_ids[order], owners[order]

        embeddings, rows_by_id = np.empty((len(face_ids), dimensions), EMBEDDING_TYPE), np.argsort(face_ids)
        rising, sound = face_ids[rows_by_id], np.zeros(len(face_ids), bool)
        for ids, some in read_embeddings(connection, dimensions, theirs):
            rows = rows_by_id[np.searchsorted(rising, ids)]
            embeddings[rows], sound[rows] = some, True
        kept = slice(None) if sound.all() else sound
        who = true() if person_ids is None else among(people.c.id, person_ids)
        texts = (_by_person(connection, column, who) for column in (people.c.name, people.c.external_id))
        return _Rows(face_ids[kept], owners[kept], embeddings[kept], *texts)

    def _updated(self, connection: Connection, old: _Rows, tick: int) -> _Rows | None:
        """None if so much has changed that it is better loaded afresh."""
        changed = set(connection.scalars(select(people.c.id).where(people.c.revision > tick)))
        if count(connection, people) != len(old.names) + len(changed - old.names.keys()):
            changed |= old.names.keys() - set(integers(connection.scalar(select(joined(people.c.id)))).tolist())
        if len(changed) > _MOST_CHANGED:
            return None
        ids = sorted(changed)
        new, parts, last = self._load(connection, old.embeddings.shape[1], ids), [], 0
        edges = (np.searchsorted(rows.owners, ids, side).tolist() for rows in (old, new) for side in _SIDES)
        for start, end, new_start, new_end in zip(*edges, strict=True):
            parts += [(old, slice(last, start)), (new, slice(new_start, new_end))]
            last = end
        parts.append((old, slice(last, None)))
        face_ids, owners, embeddings = (
            np.concatenate([getattr(rows, name)[part] for rows, part in parts])
            for name in ("face_ids", "owners", "embeddings")
        )
        names, external_ids = dict(old.names), dict(old.external_ids)
        for person_id in ids:
            names.pop(person_id, None)
            external_ids.pop(person_id, None)
        return _Rows(face_ids, owners, embeddings, names | new.names, external_ids | new.external_ids)

    def _index_of(self, rows: _Rows) -> Index:
        def observe(some: slice | Integers) -> Observed:
            with self._database.reading() as connection:
                return read_observed(connection, rows.face_ids[some], rows.embeddings[some])

        starts = np.flatnonzero(np.diff(rows.owners, prepend=-1))
        ends = np.append(starts, len(rows.owners))
        return Index(rows.face_ids, rows.embeddings, observe, rows.owners[starts], ends, rows.names, rows.external_ids)


def _by_person(connection: Connection, column: ColumnElement[str], who: ColumnElement[bool]) -> dict[int, str]:
    query = select(joined(people.c.id), joined(column, _BETWEEN_NAMES)).where(column.is_not(None), who)
    ids, texts = connection.execute(query).one()
    return dict(zip(integers(ids).tolist(), texts.split(_BETWEEN_NAMES), strict=True)) if ids else {}
