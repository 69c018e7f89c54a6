"""All that is particular to a gallery in an SQLite file.

It keeps the rollback journal rather than a write-ahead log: the gallery stays one file, works on a network share or
read-only media, and old pages do not linger in a log. Writers hold the lock for moments only.
"""

import os
import secrets
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path, PurePath

from sqlalchemy import Connection, Engine, QueuePool, create_engine

from lineament.errors import GalleryError, reason
from lineament.storage.backends.sqlite_pages import pages_of
from lineament.storage.tables import FORMAT_VERSION, metadata

IN_MEMORY = ":memory:"
APPLICATION_ID = 0x4C494E45  # "LINE"
LARGE_BYTES = 50_000_000
_WAIT_SECONDS = 60
_zeroing = threading.Lock()
_VFS = "win32" if os.name == "nt" else "unix"  # named, or the copy of a gallery in memory would be there too
_CAUSES = {
    "SQLITE_NOTADB": "not a Lineament gallery",
    "SQLITE_CORRUPT": "damaged or truncated gallery; restore it from a backup",
    "SQLITE_FULL": "cannot write: the disk is full",
    "SQLITE_IOERR_WRITE": "cannot write: the disk is full or failing",
    "SQLITE_BUSY": f"another program has kept the gallery locked for {_WAIT_SECONDS} seconds",
}
# An event, and the people whom it touches.
_WATCHED = {
    "face_added": ("INSERT ON faces WHEN new.person_id IS NOT NULL", "new.person_id"),
    "face_changed": ("UPDATE ON faces WHEN ifnull(old.person_id, new.person_id)", "old.person_id, new.person_id"),
    "face_deleted": ("DELETE ON faces WHEN old.person_id IS NOT NULL", "old.person_id"),
    "person_added": ("INSERT ON people", "new.id"),
    "person_changed": ("UPDATE OF name, description, external_id ON people", "new.id"),
    "person_deleted": ("DELETE ON people", "old.id"),
}


def no_such_gallery(name: str) -> GalleryError:
    return GalleryError(f"{name}: no such gallery", code="no_such_gallery", advice="`create=True` makes one")


def open_engine(name: str, *, create: bool) -> Engine:
    """Open a pool in which each transaction gets a connection of its own, so that readers do not wait."""
    uri = f"file:/{secrets.token_hex()}?vfs=memdb"
    if name != IN_MEMORY:
        if create:
            with suppress(FileExistsError):
                create_private(name)
        if not os.path.exists(name):
            raise no_such_gallery(name)
        if not os.path.isfile(name):
            raise GalleryError(f"{name}: not a gallery, which is one file")
        uri = f"{file_uri(Path(name).absolute())}?mode=rw"

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")
        return connection

    return create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, pool_use_lifo=True, hide_parameters=True
    )


def file_uri(path: PurePath) -> str:
    """A path as a URI. SQLite refuses an authority, so a Windows share's host goes in the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def create_private(path: str | os.PathLike[str]) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def cause_of(error: BaseException) -> str:
    return _CAUSES.get(getattr(error, "sqlite_errorname", ""), reason(error))


def begin(connection: Connection, *, writing: bool) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")


def version_of(connection: Connection) -> int:
    return _pragma(connection, "user_version")


def is_ours(connection: Connection) -> bool:
    return _pragma(connection, "application_id") == APPLICATION_ID


def is_blank(connection: Connection) -> bool:
    """Whether the file is empty, as it also is after a kill during its creation."""
    return (
        not _pragma(connection, "application_id")
        and not connection.exec_driver_sql("SELECT 1 FROM sqlite_master").first()
    )


def create_tables(connection: Connection, dimensions: int) -> None:
    metadata.create_all(connection, checkfirst=False)
    start_clock(connection)
    connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
    mark_current(connection)


def start_clock(connection: Connection) -> None:
    connection.exec_driver_sql("INSERT INTO clock VALUES (0, 0, 0)")
    for name, (event, touched) in _WATCHED.items():
        removals = ", removals = removals + 1" * (name == "person_deleted")
        connection.exec_driver_sql(
            f"CREATE TRIGGER {name} AFTER {event} BEGIN UPDATE clock SET tick = tick + 1{removals}; "
            f"UPDATE people SET revision = (SELECT tick FROM clock) WHERE id IN ({touched}); END"
        )


def mark_current(connection: Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT_VERSION}")


def begin_upgrade(connection: Connection) -> None:
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")  # with them, altering a table deletes its dependants
    begin(connection, writing=True)


def stand_in(connection: Connection) -> None:
    """Let this connection read an older file as a current one, and write nothing to it: what it lacks is empty."""
    version = version_of(connection)  # another process may have upgraded it
    if connection.info.get("stands_in_for", FORMAT_VERSION) == version:
        return
    drop_stand_ins(connection)
    for table in metadata.sorted_tables:
        held = {row.name for row in connection.exec_driver_sql(f"PRAGMA main.table_info({table.name})")}
        if not held:
            columns = ", ".join(f'"{column.name}"' for column in table.c)
            connection.exec_driver_sql(f"CREATE TEMP TABLE {table.name} ({columns})")
        elif lacking := "".join(f', NULL AS "{column.name}"' for column in table.c if column.name not in held):
            connection.exec_driver_sql(f"CREATE TEMP VIEW {table.name} AS SELECT *{lacking} FROM main.{table.name}")
    # Committed apart, so that a reader's own rollback does not undo it.
    connection.exec_driver_sql("COMMIT")
    connection.info["stands_in_for"] = version
    begin(connection, writing=False)
    stand_in(connection)


def drop_stand_ins(connection: Connection) -> None:
    if connection.info.pop("stands_in_for", FORMAT_VERSION) != FORMAT_VERSION:
        temporary = "SELECT type, name FROM temp.sqlite_master WHERE type != 'index' AND name NOT LIKE 'sqlite%'"
        for kind, name in connection.exec_driver_sql(f"{temporary} ORDER BY rowid DESC").all():
            connection.exec_driver_sql(f"DROP {kind} temp.{name}")


def clear_remains(connection: Connection) -> bool:
    """Clear the stale copies of erased rows, which secure_delete misses. A small file is simply written again."""
    size, journal = _pragma(connection, "page_size"), connection.exec_driver_sql("PRAGMA journal_mode").scalar()
    if size * _pragma(connection, "page_count") < LARGE_BYTES or journal != "delete":
        connection.exec_driver_sql("VACUUM")
        return True
    path = connection.exec_driver_sql("SELECT CAST(file AS BLOB) FROM pragma_database_list LIMIT 1").scalar_one()
    with _zeroing, pages_of(os.fsdecode(path), size) as pages:
        begin(connection, writing=False)
        numbers = pages.of_trees(_roots(connection))
        connection.commit()
        for number in numbers:  # so that nobody waits for the disk under the lock
            pages.read(number)
        connection.exec_driver_sql("BEGIN EXCLUSIVE")
        pages.zero_unused(_roots(connection))
        # No connection may write back a page that it has cached: this one drops them, and a write makes the others.
        connection.exec_driver_sql("PRAGMA shrink_memory")
        mark_current(connection)
        connection.commit()
    return True


def _roots(connection: Connection) -> list[int]:
    return list(connection.exec_driver_sql("SELECT rootpage FROM main.sqlite_master WHERE rootpage > 0").scalars())


def copy_into(connection: Connection, path: Path) -> None:
    connection.exec_driver_sql("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(f"{file_uri(path.absolute())}?vfs={_VFS}"),))


def last_ids(connection: Connection) -> dict[str, int]:
    return {row.name: row.seq for row in connection.exec_driver_sql("SELECT name, seq FROM sqlite_sequence")} | {
        "changes": connection.exec_driver_sql("SELECT ifnull(max(id), 0) FROM changes").scalar_one()
    }


def continue_ids(connection: Connection, last: dict[str, int]) -> None:
    connection.exec_driver_sql("DELETE FROM sqlite_sequence")
    for row in last.items():
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", row)


def _pragma(connection: Connection, name: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())
