"""The few forms of statement that many queries share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, FromClause, Insert, Table, bindparam, func, select
from sqlalchemy.dialects import sqlite

Item = TypeVar("Item")
_AT_ONCE = 5000


def insert(connection: Connection, table: Table, **values: object) -> int:
    """The new row's id."""
    key = connection.execute(table.insert(), values).inserted_primary_key
    assert key
    return int(key[0])


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    """Where a row's key is taken, its other given columns are changed."""
    if rows:
        connection.execute(_upsert(table, tuple(rows[0])), rows)


@cache
def _upsert(table: Table, columns: tuple[str, ...]) -> Insert:
    statement = sqlite.insert(table)
    others = {name: statement.excluded[name] for name in columns if name not in table.primary_key}
    return (
        statement.on_conflict_do_update(index_elements=table.primary_key, set_=others)
        if others
        else statement.on_conflict_do_nothing()
    )


def among(column: ColumnElement[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    """The ids are written into the statement, so there may be any number of them, of any size."""
    return column.in_(bindparam(None, list(map(int, ids)), expanding=True, literal_execute=True))


def count(connection: Connection, rows: FromClause, *conditions: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(rows).where(*conditions)).scalar_one()


def in_parts(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Each few enough to be one statement's parameters."""
    rest = iter(items)
    while some := list(islice(rest, _AT_ONCE)):
        yield some
