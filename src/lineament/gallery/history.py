"""Each correction is a step that records the rows it changed, so that it can be undone."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, Literal

from lineament.gallery.database import insert
from lineament.results import Correction

Table = Literal["faces", "placements", "bars", "groups", "people"]
_Values = list[Any] | None  # None where there is no row
# Each table's key, and the columns that a correction may change.
_TRACKED: dict[Table, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "faces": (("id",), ("person_id",)),
    "placements": (("face_id",), ("group_id", "pinned", "not_a_face")),
    "bars": (("face_id", "group_id"), ()),
    "groups": (("id",), ("person_id",)),
    "people": (("id",), ("name", "description")),
}


class Step:
    """`action` says what kind of step it is. It holds no name, because a name may have to be erased."""

    def __init__(self, connection: sqlite3.Connection, action: str) -> None:
        self.connection, self._action = connection, action
        self._id: int | None = None  # a step that changes nothing is not kept

    def set(self, table: Table, key: list[int], values: _Values) -> None:
        if (before := _read(self.connection, table, key)) != values:
            _write(self.connection, table, key, before, values)
            self._record(table, key, before, values)

    def created(self, table: Table, row_id: int) -> int:
        self._record(table, [row_id], None, _read(self.connection, table, [row_id]))
        return row_id

    def _record(self, table: Table, key: list[int], before: _Values, after: _Values) -> None:
        self._id = self._id or insert(self.connection, "steps (action)", self._action)
        face_id = None if table in ("groups", "people") else key[0]
        texts = map(json.dumps, (key, before, after))
        insert(
            self.connection, "changes (step_id, face_id, target, key, before, after)", self._id, face_id, table, *texts
        )
        owners = [values[0] for values in (before, after) if values and table in ("faces", "groups")]
        mentions = [(person, self._id) for person in (key if table == "people" else owners) if person]
        self.connection.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?)", mentions)


def undo_last(connection: sqlite3.Connection) -> Correction | None:
    """A name that has come from elsewhere since the step, as from `enroll` or a sidecar, stays."""
    if not (step := connection.execute("SELECT id, action FROM steps ORDER BY id DESC").fetchone()):
        return None
    query = "SELECT face_id, target, key, before, after FROM changes WHERE step_id = ? ORDER BY id DESC"
    changes = connection.execute(query, step[:1]).fetchall()
    for _, table, *texts in changes:
        key, before, after = map(json.loads, texts)
        now = _read(connection, table, key)
        if table == "people" and before and now:
            before = [before[0], now[1]]  # no step changes a description
        has_faces = table == "people" and connection.execute("SELECT 1 FROM faces WHERE person_id = ?", key).fetchone()
        if (table != "faces" or now == after) and not (has_faces and before is None):
            _write(connection, table, key, now, before)
    connection.execute("DELETE FROM steps WHERE id = ?", step[:1])
    return Correction(action=step[1], face_ids=tuple(sorted({face_id for face_id, *_ in changes if face_id})))


def forget_steps(connection: sqlite3.Connection, face_ids: Iterable[int], person_id: int | None) -> None:
    """Drop the steps that touched these faces or this person, and those of anyone whom only they could bring back."""
    connection.execute(
        "DELETE FROM steps WHERE id IN (SELECT step_id FROM changes WHERE face_id IN (SELECT value FROM json_each(?))) "
        "OR id IN (SELECT step_id FROM mentions WHERE person_id = ?)",
        (json.dumps(list(face_ids)), person_id),
    )
    orphans = (
        "DELETE FROM steps WHERE id IN (SELECT step_id FROM mentions WHERE person_id NOT IN (SELECT id FROM people) "
        "AND person_id NOT IN "
        "(SELECT json_extract(key, '$[0]') FROM changes WHERE target = 'people' AND after = 'null'))"
    )
    while connection.execute(orphans).rowcount:
        pass


def _where(table: Table) -> str:
    return " AND ".join(f"{column} = ?" for column in _TRACKED[table][0])


def _read(connection: sqlite3.Connection, table: Table, key: list[int]) -> _Values:
    columns = ", ".join(("1", *_TRACKED[table][1]))
    row = connection.execute(f"SELECT {columns} FROM {table} WHERE {_where(table)}", key).fetchone()
    return None if row is None else list(row[1:])


def _write(connection: sqlite3.Connection, table: Table, key: list[int], now: _Values, values: _Values) -> None:
    keys, columns = _TRACKED[table]
    if values is None:
        connection.execute(f"DELETE FROM {table} WHERE {_where(table)}", key)
    elif now is None:
        insert(connection, f"{table} ({', '.join(keys + columns)})", *key, *values)
    elif columns:
        settings = ", ".join(f"{column} = ?" for column in columns)
        connection.execute(f"UPDATE {table} SET {settings} WHERE {_where(table)}", [*values, *key])
