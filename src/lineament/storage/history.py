"""Each correction is a step that records the rows it changed, so that it can be undone."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from sqlalchemy import Connection, Table, bindparam, delete, select, update

from lineament.results import Correction
from lineament.storage.statements import among, count, insert, upsert
from lineament.storage.tables import cannot_links, changes, faces, groups, mentions, people, placements, steps

Target = Literal["faces", "placements", "bars", "groups", "people"]  # as the history names the tables
_Values = list[Any] | None  # None where there is no row


class _Tracked:
    """A table's rows by their key, with the columns that a correction may change."""

    def __init__(self, table: Table, *columns: str) -> None:
        self._table, self._columns, self._key = table, columns, [column.name for column in table.primary_key]
        where = [column == bindparam(f"key_{number}") for number, column in enumerate(table.primary_key)]
        self._select = select(table.c[0], *(table.c[name] for name in columns)).where(*where)
        self._update, self._delete = update(table).where(*where), delete(table).where(*where)

    def read(self, connection: Connection, key: list[int]) -> _Values:
        row = connection.execute(self._select, _bound(key)).first()
        return None if row is None else list(row[1:])

    def write(self, connection: Connection, key: list[int], now: _Values, values: _Values) -> None:
        """`values` may stop short of the last columns, which then stay as they are."""
        given = dict(zip(self._columns, values or (), strict=False))
        if values is None:
            connection.execute(self._delete, _bound(key))
        elif now is None:
            insert(connection, self._table, **dict(zip(self._key, key, strict=True)), **given)
        elif given:
            connection.execute(self._update, _bound(key) | given)


_TRACKED: dict[Target, _Tracked] = {
    "faces": _Tracked(faces, "person_id"),
    "placements": _Tracked(placements, "group_id", "pinned", "not_a_face"),
    "bars": _Tracked(cannot_links),
    "groups": _Tracked(groups, "person_id"),
    "people": _Tracked(people, "name", "description", "external_id", "data"),
}


class Step:
    """`action` says what kind of step it is. It holds no name, because a name may have to be erased."""

    def __init__(self, connection: Connection, action: str) -> None:
        self.connection, self._action = connection, action
        self._id: int | None = None  # a step that changes nothing is not kept

    def set(self, table: Target, key: list[int], values: _Values) -> None:
        before = _TRACKED[table].read(self.connection, key)
        after = values + before[len(values) :] if values and before else values
        if before != after:
            _TRACKED[table].write(self.connection, key, before, after)
            self._record(table, key, before, after)

    def created(self, table: Target, row_id: int) -> int:
        self._record(table, [row_id], None, _TRACKED[table].read(self.connection, [row_id]))
        return row_id

    def _record(self, table: Target, key: list[int], before: _Values, after: _Values) -> None:
        self._id = self._id or insert(self.connection, steps, action=self._action)
        face_id = None if table in ("groups", "people") else key[0]
        texts = {"key": json.dumps(key), "before": json.dumps(before), "after": json.dumps(after)}
        insert(self.connection, changes, step_id=self._id, face_id=face_id, target=table, **texts)
        owners = [values[0] for values in (before, after) if values and table in ("faces", "groups")]
        named = filter(None, key if table == "people" else owners)
        upsert(self.connection, mentions, [{"person_id": person, "step_id": self._id} for person in named])


def undo_last(connection: Connection) -> Correction | None:
    """A name that has come from elsewhere since the step, as from `enroll` or a sidecar, stays."""
    if not (step := connection.execute(select(steps).order_by(steps.c.id.desc()).limit(1)).first()):
        return None
    made = connection.execute(select(changes).where(changes.c.step_id == step.id).order_by(changes.c.id.desc())).all()
    for change in made:
        key, before, after = map(json.loads, (change.key, change.before, change.after))
        now = _TRACKED[change.target].read(connection, key)
        if change.target == "people":
            if before is None and count(connection, faces, faces.c.person_id == key[0]):
                continue
            if before and now:
                before = before[:1]  # no step changes more than a name
            elif before and any(before[2:3]) and count(connection, people, people.c.external_id == before[2]):
                before[2] = None  # it has since been given to someone else
        if change.target != "faces" or now == after:
            _TRACKED[change.target].write(connection, key, now, before)
    connection.execute(delete(steps).where(steps.c.id == step.id))
    return Correction(action=step.action, face_ids=tuple(sorted({change.face_id for change in made if change.face_id})))


def forget_steps(connection: Connection, face_ids: Iterable[int], person_id: int | None) -> None:
    """Drop the steps that touched these faces or this person, and those of anyone whom only they could bring back."""
    touched = steps.c.id.in_(select(changes.c.step_id).where(among(changes.c.face_id, face_ids)))
    mentioned = steps.c.id.in_(select(mentions.c.step_id).where(mentions.c.person_id == person_id))
    connection.execute(delete(steps).where(touched | mentioned))
    deletions = select(changes.c.key).where(changes.c.target == "people", changes.c.after == "null")
    gone = select(mentions.c.step_id).where(mentions.c.person_id.not_in(select(people.c.id)))
    while True:
        restorable = [json.loads(key)[0] for key in connection.scalars(deletions)]
        orphans = steps.c.id.in_(gone.where(~among(mentions.c.person_id, restorable)))
        if not connection.execute(delete(steps).where(orphans)).rowcount:
            return


def _bound(key: list[int]) -> dict[str, object]:
    return {f"key_{number}": value for number, value in enumerate(key)}
