"""Make changes as a step of the history, which records each row before and after so that it can be undone."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, Table, bindparam, delete, select, update

from lineament.errors import StaleError
from lineament.storage import tables
from lineament.storage.forgotten import allow, struck_out
from lineament.storage.history.actor import current_actor, storable
from lineament.storage.statements import among, in_parts, insert, upsert
from lineament.storage.tables import changes, clock, groups, mentions, steps

Target = Literal["people", "groups", "faces", "placements", "bars", "tags", "listed", "relatives"]  # in the history
Key = tuple[int, ...]
Values = list[Any] | None  # None where there is no row


class Tracked:
    """A table's rows by their key, with the columns that a step may change."""

    def __init__(self, table: Table, *columns: str) -> None:
        self._table, self.columns, self._key = table, columns, [column.name for column in table.primary_key]
        where = [column == bindparam(f"key_{column.name}") for column in table.primary_key]
        wanted = table.c[0].in_(bindparam("ids", expanding=True))
        self._select = select(*table.primary_key, *(table.c[name] for name in columns)).where(wanted)
        self._update, self._delete = update(table).where(*where), delete(table).where(*where)

    def read(self, connection: Connection, keys: list[Key]) -> dict[Key, Values]:
        found, size = dict[Key, Values].fromkeys(keys), len(self._key)
        for some in in_parts([key[0] for key in keys]):
            for row in connection.execute(self._select, {"ids": some}):
                if row[:size] in found:
                    found[row[:size]] = [value.hex() if isinstance(value, bytes) else value for value in row[size:]]
        return found

    def write(self, connection: Connection, now: Mapping[Key, Values], wanted: Mapping[Key, Values]) -> None:
        deleted, added, updated = [], [], []
        for key, values in wanted.items():
            bound = {f"key_{name}": part for name, part in zip(self._key, key, strict=True)}
            given = dict(zip(self.columns, [*(values or ()), *[None] * len(self.columns)], strict=False))
            if self._table is tables.tags:  # JSON has no bytes
                given = {name: value and bytes.fromhex(value) for name, value in given.items()}
            if self._table is tables.people and values:
                allow(connection, values[0])
            if values is None:
                deleted.append(bound)
            elif now[key] is None:
                added.append(dict(zip(self._key, key, strict=True)) | given)
            elif given:
                updated.append(bound | given)
        for statement, rows in ((self._delete, deleted), (self._table.insert(), added), (self._update, updated)):
            if rows:
                connection.execute(statement, rows)


TRACKED: dict[Target, Tracked] = {
    "people": Tracked(tables.people, "name", "description", "external_id", "data", "born", "died", "other_names"),
    "groups": Tracked(groups, "person_id"),
    "faces": Tracked(tables.faces, "person_id"),
    "placements": Tracked(tables.placements, "group_id", "pinned", "not_a_face", "reason"),
    "bars": Tracked(tables.cannot_links),
    "tags": Tracked(tables.tags, "digest", "file"),
    "listed": Tracked(tables.listed, "person_id"),
    "relatives": Tracked(tables.relatives, "relation"),
}
_OF_A_FACE = ("faces", "placements", "bars", "tags")
_STANDS = select(steps.c.id).where(steps.c.id == bindparam("id"), steps.c.undone_in.is_(None))
_OWNERS = select(groups.c.person_id).where(groups.c.id.in_(bindparam("ids", expanding=True)))


def add_step(connection: Connection, action: str, source: str | None = None, about: int | None = None) -> int:
    actor, now = current_actor(), datetime.now(UTC).isoformat(timespec="seconds")
    source = storable(source or actor.source)
    if "." in source:  # a file, which may be named after someone who is forgotten
        source = struck_out(connection, source)
    revision = connection.scalar(select(clock.c.writes))
    if about:
        connection.execute(update(steps).where(steps.c.id == about), {"revision": revision})
    return insert(
        connection, steps, action=action, at=now, who=actor.who, source=source, about=about, revision=revision
    )


def check_unchanged(
    connection: Connection, face_ids: Iterable[int], person_ids: Iterable[int], but: int | None, grouping: bool = True
) -> None:
    """Refuse if these have changed since the revision that the caller saw, by `grouping` or a step `but` their own."""
    if (seen := current_actor().seen) is None:
        return
    ids, whose, placed = [*face_ids], [*person_ids], tables.placements.c
    later = select(steps.c.id).where(steps.c.revision > seen, steps.c.id != (but or 0))
    queries = []
    if ids:
        queries.append(later.join(changes, changes.c.step_id == steps.c.id).where(among(changes.c.face_id, ids)))
    if ids and grouping:
        queries.append(select(placed.face_id).where(among(placed.face_id, ids), placed.since > seen))
    if whose:
        queries.append(later.join(mentions, mentions.c.step_id == steps.c.id).where(among(mentions.c.person_id, whose)))
    if any(connection.scalar(query.limit(1)) for query in queries):
        raise StaleError("that has been changed since you saw it, so nothing was done; look at it again")


class Step:
    """One step of the history. Its `action` holds no name, because a name may have to be erased."""

    connection: Connection

    def __init__(self, action: str, source: str | None = None) -> None:
        self.action, self._source = action, source
        self.id: int | None = None  # a step that changes nothing is not kept
        self.minds_grouping = True  # whether it is stale once its faces have been grouped again

    def within(self, connection: Connection) -> "Step":
        """Go on with this step in another transaction. If it was undone meanwhile, a new one begins."""
        self.connection = connection
        self.id = self.id and connection.scalar(_STANDS, {"id": self.id})
        return self

    def kept(self) -> int:
        self.id = self.id or add_step(self.connection, self.action, self._source)
        return self.id

    def set(self, table: Target, key: int | Key, values: Values) -> None:
        self.set_each(table, {key if isinstance(key, tuple) else (key,): values})

    def set_each(self, table: Target, wanted: Mapping[Key, Values]) -> None:
        """Change rows, and record that. Values may stop short of the last columns, which then stay."""
        ids = [key[0] for key in wanted]
        check_unchanged(
            self.connection, ids * (table in _OF_A_FACE), ids * (table == "people"), self.id, self.minds_grouping
        )
        before, after = TRACKED[table].read(self.connection, list(wanted)), {}
        for key, values in wanted.items():
            whole = values and values + (before[key] or [None] * len(TRACKED[table].columns))[len(values) :]
            if whole != before[key]:
                after[key] = whole
        TRACKED[table].write(self.connection, before, after)
        self._record(table, before, after)

    def change_people(self, columns: Mapping[int, Mapping[str, object]]) -> None:
        """Set some columns of each person, by their names."""
        names, now = TRACKED["people"].columns, TRACKED["people"].read(self.connection, [(one,) for one in columns])
        wanted = {key: [*map(columns[key[0]].get, names, values)] for key, values in now.items() if values}
        self.set_each("people", wanted)

    def remember(self, table: Target, key: Key, values: Values, *, tracked: bool) -> None:
        """Set a row as `set` does, but start no step for it, since it is only bookkeeping."""
        if tracked:
            self.set(table, key, values)
        elif (now := TRACKED[table].read(self.connection, [key])) != {key: values}:
            TRACKED[table].write(self.connection, now, {key: values})

    def created(self, table: Target, row_id: int) -> int:
        self._record(table, {(row_id,): None}, TRACKED[table].read(self.connection, [(row_id,)]))
        return row_id

    def mention(self, person_id: int) -> None:
        upsert(self.connection, mentions, [{"step_id": self.kept(), "person_id": person_id}])

    def confirm(self, face_ids: list[int], person_id: int) -> None:
        self.set_each("faces", {(face_id,): [person_id] for face_id in face_ids})
        self.set_each("placements", {(face_id,): None for face_id in face_ids})

    def _record(self, table: Target, before: Mapping[Key, Values], after: Mapping[Key, Values]) -> None:
        if not after:
            return
        shared = {"step_id": self.kept(), "target": table}
        rows = [
            shared
            | {"face_id": key[0] if table in _OF_A_FACE else None}
            | {"key": json.dumps(key), "before": json.dumps(before[key]), "after": json.dumps(values)}
            for key, values in after.items()
        ]
        self.connection.execute(changes.insert(), rows)
        named = {values[0] for key in after for values in (before[key], after[key]) if values and values[0]}
        if table in ("people", "relatives"):
            named = {one for key in after for one in key}
        elif table in ("placements", "bars"):
            numbers = [key[1] for key in after] if table == "bars" else [each[0] for each in after.values() if each]
            named = {one for some in in_parts({*numbers}) for one in self.connection.scalars(_OWNERS, {"ids": some})}
        if table != "tags":
            upsert(self.connection, mentions, [{"step_id": self.id, "person_id": one} for one in named if one])
