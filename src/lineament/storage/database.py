"""Open a gallery, and run its transactions."""

import json
import os
import secrets
import sqlite3
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection as Connection
from sqlalchemy import delete, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from lineament.errors import GalleryError, GalleryWarning, StorageError
from lineament.models.cards import EncoderCard
from lineament.models.registry import encoders
from lineament.storage.backends import sqlite
from lineament.storage.backends.addresses import is_address, without_passwords
from lineament.storage.backends.protocol import backend_for
from lineament.storage.statements import upsert
from lineament.storage.tables import FORMAT_VERSION, clock, settings, steps

_ERASING = select(settings.c.value).where(settings.c.key == "erasing")
_ABANDONED_SECONDS = 60  # until then, whoever erased is taken to be at work, and no writer waits to do the same
_COUNT_WRITE = update(clock).values(writes=clock.c.writes + 1)


class Database:
    """A gallery's database, for many threads and after a fork. An older one stays as it is until it is changed."""

    def __init__(self, path: str | os.PathLike[str], *, create_for: EncoderCard | None) -> None:
        self._connect_to(os.fspath(path), create=create_for is not None)
        try:
            with self._reporting():
                stored = self._open(create_for)
        except BaseException:
            self.close()
            raise
        self.model, self.embedding_space = stored["model"], stored["embedding_space"]
        # What a Recognizer needs to load the gallery's own model.
        self.model_source: str = json.loads(stored.get("model_folder", "null")) or self.model
        self.birthmark = stored.get("birthmark", "")  # tells it from another that was made at the same path

    @classmethod
    def filled(cls, path: str, name: str, fill: Callable[["Database", Connection], None]) -> None:
        """Make a gallery where there is none, in one transaction. Messages call it `name`."""
        database = cls.__new__(cls)
        database._connect_to(path, create=True, name=name)  # noqa: SLF001  (another constructor)
        with closing(database), database.noting() as connection:
            if not database.backend.is_blank(connection):
                raise GalleryError(f"{name}: holds a gallery already, or tables of the same names, and was left alone")
            fill(database, connection)

    def _connect_to(self, path: str, *, create: bool, name: str | None = None) -> None:
        self.name, self.is_remote, self.backend = name or without_passwords(path), is_address(path), backend_for(path)
        self._pid, self._writer = os.getpid(), threading.RLock()
        self.is_older = self._stood_in = self._closed = False
        with self._reporting():
            self._engine = self.backend.open_engine(path, create=create)

    @contextmanager
    def outside_transactions(self) -> Iterator[Connection]:
        """A connection of its own, which is closed afterwards."""
        with self._reporting(), self._connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").detach()
            yield connection

    def close(self) -> None:
        self._closed = True
        self._engine.dispose(close=self._pid == os.getpid())

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that reads one consistent view."""
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that changes the gallery. An erasure that was abandoned is finished afterwards."""
        with self._changing() as connection:
            unfinished = connection.scalar(_ERASING)
            connection.execute(_COUNT_WRITE)
            yield connection
        if unfinished and not 0 <= time.time() - _began(unfinished) < _ABANDONED_SECONDS:
            try:
                self.finish_erasing()
            except StorageError as error:  # the change itself is saved
                warnings.warn(str(error), GalleryWarning, stacklevel=1)

    def noting(self) -> AbstractContextManager[Connection]:
        """A transaction for bookkeeping, which is no new revision."""
        return self._changing()

    def revision(self) -> int:
        with self.reading() as connection:
            return revision_of(connection)

    def last_erasure(self) -> int:
        """The step of the latest erasure, or 0."""
        query = select(steps.c.id).where(steps.c.action == "forget").order_by(steps.c.id.desc()).limit(1)
        with self.reading() as connection:
            return connection.scalar(query) or 0

    @contextmanager
    def erasing(self) -> Iterator[Connection]:
        """A transaction like `writing`, which leaves no byte of what it deletes."""
        with self._changing() as connection:
            connection.execute(_COUNT_WRITE)
            yield connection
            upsert(connection, settings, [{"key": "erasing", "value": str(time.time_ns())}])
        self.finish_erasing()

    def finish_erasing(self) -> bool:
        """Clear what erasures left in the database's files, and say if there were any."""
        first = pending = self.unfinished_erasure()
        while pending and self._clear_remains():
            with self._changing() as connection:  # one that was made meanwhile stays marked
                connection.execute(delete(settings).where(settings.c.key == "erasing", settings.c.value == pending))
            pending = self.unfinished_erasure()
        return bool(first)

    def unfinished_erasure(self) -> str | None:
        with self.reading() as connection:
            mark: str | None = connection.scalar(_ERASING)
        return mark

    def _clear_remains(self) -> bool:
        self.upgrade()
        try:
            with self._connect() as connection:
                self.backend.drop_stand_ins(connection)
                return self.backend.clear_remains(connection)
        except (DBAPIError, OSError) as error:
            raise StorageError(
                f"{self.name}: the records are deleted, but traces may remain, because they could not be cleared "
                f"({self.backend.cause_of(getattr(error, 'orig', error))}); repeat the command"
            ) from error

    def copy_to(self, path: Path) -> None:
        """Copy the rows, and no stale pages, into a new file that only its owner can read."""
        sqlite.create_private(path)
        with self._reporting(), self._connect() as connection:
            sqlite.copy_into(connection, path)

    def file_stamp(self) -> tuple[int, int]:
        """The file's size and time, which stand for a count of changes in an older file."""
        with self._reporting():
            status = os.stat(self.name)
        return status.st_size, status.st_mtime_ns

    def _open(self, create_for: EncoderCard | None) -> dict[str, str]:
        with self.reading() as connection:
            blank = self.backend.is_blank(connection)
        if blank and not create_for:
            raise sqlite.no_such_gallery(self.name)
        if blank and create_for:
            self._create(create_for)
        with self.reading() as connection:
            if not self.backend.is_ours(connection):
                raise GalleryError(f"{self.name}: not a Lineament gallery")
            if (version := self.backend.version_of(connection)) > FORMAT_VERSION:
                raise GalleryError(
                    f"{self.name}: gallery format {version} is newer than this release reads ({FORMAT_VERSION}); "
                    "upgrade Lineament",
                    code="newer_format",
                )
            self.is_older = self._stood_in = version < FORMAT_VERSION
            stored = {row.key: row.value for row in connection.execute(select(settings))}
        if not {"model", "embedding_space"} <= stored.keys():
            raise GalleryError(f"{self.name}: damaged gallery: it does not name its model")
        return stored

    def _create(self, card: EncoderCard) -> None:
        if self.name != sqlite.IN_MEMORY and not self.is_remote:
            os.chmod(self.name, 0o600)  # the empty file may be someone else's making, such as mktemp's or touch's
        with self._changing() as connection:
            if self.backend.is_blank(connection):  # or another process was quicker
                self.backend.create_tables(connection, card.dimensions)
                write_model(connection, card)
                upsert(connection, settings, [{"key": "birthmark", "value": secrets.token_hex(8)}])

    def upgrade(self) -> None:
        if not self.is_older:
            return
        from lineament.storage.migrations import upgrade  # Alembic is slow to import

        with self._writer, self._reporting(), self._connect() as connection:
            connection.detach()  # so that no later transaction goes without foreign keys
            self.backend.drop_stand_ins(connection)
            self.backend.begin_upgrade(connection)
            upgrade(connection, self.backend.version_of(connection))
            self.backend.mark_current(connection)
            connection.commit()
        self.is_older = False

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        self._follow_fork()
        self.upgrade()
        # Threads queue here, which is fairer and quicker than SQLite's own polling.
        with self._writer, self._transaction(writing=True) as connection:
            yield connection

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        with self._reporting(), self._connect() as connection, connection.begin():
            if self._stood_in and writing:
                self.backend.drop_stand_ins(connection)
            self.backend.begin(connection, writing=writing)
            if self._stood_in and not writing:
                self.backend.stand_in(connection)
            yield connection

    def _connect(self) -> Connection:
        if self._closed:
            raise StorageError(f"{self.name}: the gallery has been closed")
        self._follow_fork()
        return self._engine.connect()

    def _follow_fork(self) -> None:
        """After a fork, drop the parent's connections, and any lock that one of its threads held."""
        if self._pid != os.getpid():
            self._engine.dispose(close=False)
            self._pid, self._writer = os.getpid(), threading.RLock()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeoutError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
            raise StorageError(f"{self.name}: {self.backend.cause_of(cause)}") from error


def revision_of(connection: Connection) -> int:
    return int(connection.scalar(select(clock.c.writes)) or 0)


def _began(mark: str) -> float:
    return int(mark) / 1e9 if mark.isdigit() else 0  # format 4 stored no time


def write_model(connection: Connection, card: EncoderCard) -> None:
    values = {"model": card.name, "embedding_space": card.embedding_space}
    if card.folder and encoders().get(card.name) != card:
        values["model_folder"] = json.dumps(str(card.folder))  # a path need not be valid Unicode
    connection.execute(delete(settings).where(settings.c.key == "model_folder"))
    upsert(connection, settings, [{"key": key, "value": value} for key, value in values.items()])
