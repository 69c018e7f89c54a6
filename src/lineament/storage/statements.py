"""The few forms of statement that many queries share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Insert,
    LargeBinary,
    Table,
    Text,
    bindparam,
    cast,
    func,
    literal,
    select,
    true,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from lineament.arrays import Integers

Item = TypeVar("Item")
_AT_ONCE = 5000


def insert(connection: Connection, table: Table, **values: object) -> int:
    """Insert a row, and give its id."""
    key = connection.execute(_insert(table), values).inserted_primary_key
    assert key
    return int(key[0])


@cache
def _insert(table: Table) -> Insert:
    return table.insert()


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    """Insert rows. Where a row's key is taken, its other given columns are changed."""
    if rows:
        connection.execute(_upsert(connection.dialect.name, table, tuple(rows[0])), rows)


@cache
def _upsert(dialect: str, table: Table, columns: tuple[str, ...]) -> Any:
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    others = {name: statement.excluded[name] for name in columns if name not in table.primary_key}
    return (
        statement.on_conflict_do_update(index_elements=table.primary_key, set_=others)
        if others
        else statement.on_conflict_do_nothing()
    )


def among(column: ColumnElement[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    """An IN condition. The ids are written into the statement, so there may be any number of them, of any size."""
    return column.in_(bindparam(None, list(map(int, ids)), expanding=True, literal_execute=True))


def among_or_all(column: ColumnElement[Any], ids: Iterable[int] | None) -> ColumnElement[bool]:
    return true() if ids is None else among(column, ids)


def count(connection: Connection, rows: FromClause, *conditions: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(rows).where(*conditions)).scalar_one()


def in_parts(items: Iterable[Item], most: int = _AT_ONCE) -> Iterator[list[Item]]:
    """Split items into parts that fit one statement's parameters."""
    rest = iter(items)
    while some := list(islice(rest, most)):
        yield some


class _Joined(FunctionElement[Any]):
    inherit_cache = True


@compiles(_Joined)
def _join_in_sqlite(element: _Joined, compiler: Any, **options: Any) -> str:
    return f"group_concat({compiler.process(element.clauses, **options)})"


@compiles(_Joined, "postgresql")
def _join_in_postgresql(element: _Joined, compiler: Any, **options: Any) -> str:
    column, separator = element.clauses
    kind = LargeBinary if isinstance(column.type, LargeBinary) else Text
    return str(compiler.process(func.string_agg(cast(column, kind), cast(separator, kind)), **options))


def joined(column: ColumnElement[Any], separator: str = ",") -> ColumnElement[Any]:
    """A column as one value, which is many times quicker to fetch than a Python object a row."""
    if isinstance(column.type, LargeBinary):
        return cast(_Joined(column, literal("")), LargeBinary)
    return _Joined(column, literal(separator))


def integers(text: str | None) -> Integers:
    """Parse the ids that `joined` gave."""
    return np.fromstring(text or "", np.int64, sep=",")
