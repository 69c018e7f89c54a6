"""What a database must supply, beyond the SQL that all share. sqlite.py and postgres.py each do."""

from typing import Protocol

from sqlalchemy import Connection, Engine

from lineament.storage.backends import sqlite
from lineament.storage.backends.addresses import is_address


class Backend(Protocol):
    def open_engine(self, name: str, *, create: bool) -> Engine: ...

    def cause_of(self, error: BaseException) -> str: ...

    def begin(self, connection: Connection, *, writing: bool) -> None:
        """Begin a transaction. A reader gets one consistent view, and writers take turns."""

    def is_blank(self, connection: Connection) -> bool: ...

    def is_ours(self, connection: Connection) -> bool: ...

    def version_of(self, connection: Connection) -> int: ...

    def create_tables(self, connection: Connection, dimensions: int) -> None: ...

    def stand_in(self, connection: Connection) -> None:
        """Let a reader see an older gallery as a current one, in which what it lacks is empty."""

    def drop_stand_ins(self, connection: Connection) -> None: ...

    def begin_upgrade(self, connection: Connection) -> None: ...

    def mark_current(self, connection: Connection) -> None: ...

    def clear_remains(self, connection: Connection) -> bool:
        """Clear what an erasure left in the database's files, outside a transaction. False if that must wait."""

    def last_ids(self, connection: Connection) -> dict[str, int]:
        """The highest id that was ever given, by table."""

    def continue_ids(self, connection: Connection, last: dict[str, int]) -> None: ...


def backend_for(name: str) -> Backend:
    if not is_address(name):
        return sqlite
    from lineament.storage.backends import postgres

    return postgres
