"""The gallery's SQLite file: opening it, transactions, and erasure."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lineament.errors import GalleryError, StorageError, reason
from lineament.gallery.schema import FORMAT_VERSION, stand_in, upgrade, version_of
from lineament.models.cards import EncoderCard
from lineament.models.registry import encoders

APPLICATION_ID = 0x4C494E45  # "LINE"
_WAIT_SECONDS = 60


class Database:
    """One connection, shared by threads in turn.

    It keeps SQLite's rollback journal rather than a write-ahead log: the gallery stays one file, works on a network
    share or read-only media, and old pages do not linger in a log. Writers hold the lock for moments only.
    """

    def __init__(self, path: str | os.PathLike[str], *, create_for: EncoderCard | None) -> None:
        self.name = os.fspath(path)
        self._lock = threading.RLock()
        self._writes = 0
        self._older = False  # it stays so on disk until it is first changed
        with self._reporting():
            self._prepare_file(create=create_for is not None)
            uri = f"{Path(path).absolute().as_uri()}?mode=rw"
            self._connection = sqlite3.connect(
                uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            try:
                self._connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF"
                )
                if create_for and os.path.getsize(path) == 0:
                    self._create(create_for)
                settings = self._read_settings()
                self.model, self.embedding_space = settings["model"], settings["embedding_space"]
                # What a Recognizer needs to load the gallery's own model.
                self.model_source = json.loads(settings.get("model_folder", "null")) or self.model
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view."""
        with self._lock, self._reporting(), self._connection:
            self._connection.execute("BEGIN")
            if self._older:
                stand_in(self._connection)
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of the changes, or none."""
        with self._lock, self._reporting(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._writes += 1
            if self._older:
                upgrade(self._connection)
            yield self._connection

    @contextmanager
    def erasing(self) -> Iterator[sqlite3.Connection]:
        """Like `writing`, and leaves no byte of what was deleted."""
        self._finish_erasing()
        with self.writing() as connection:
            yield connection
            connection.execute("INSERT OR REPLACE INTO settings VALUES ('erasing', 'yes')")
        self._finish_erasing()

    def copy_to(self, path: Path) -> None:
        """Into a new file, which only its owner can read. It gets the rows, and no stale pages."""
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        with self._lock, self._reporting():
            self._connection.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(path.absolute()),))

    def revision(self, connection: sqlite3.Connection) -> tuple[int, int]:
        """A value that changes whenever anyone changes the gallery."""
        return connection.execute("PRAGMA data_version").fetchone()[0], self._writes

    def _finish_erasing(self) -> None:
        # secure_delete zeroes the rows themselves, but not stale copies left when pages were split. Rebuilding does.
        with self.reading() as connection:
            if not connection.execute("SELECT 1 FROM settings WHERE key = 'erasing'").fetchone():
                return
        try:
            with self._lock:
                self._connection.execute("VACUUM")
        except sqlite3.Error as error:
            raise StorageError(
                f"{self.name}: the records are deleted, but traces may remain, because the file could not be rebuilt "
                f"({error}); make room and repeat the command"
            ) from error
        with self.writing() as connection:
            connection.execute("DELETE FROM settings WHERE key = 'erasing'")

    def _prepare_file(self, *, create: bool) -> None:
        if create:
            with suppress(FileExistsError):
                os.close(os.open(self.name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if not os.path.exists(self.name):
            raise GalleryError(f"{self.name}: no such gallery; `lineament enroll` or `scan` creates one")
        if not os.path.isfile(self.name):
            raise GalleryError(f"{self.name}: not a gallery, which is one file")

    def _create(self, card: EncoderCard) -> None:
        os.chmod(self.name, 0o600)  # the empty file may be someone else's making, such as mktemp's or touch's
        with self.writing() as connection:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return  # another process was quicker
            upgrade(connection)
            write_model(connection, card)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def _read_settings(self) -> dict[str, str]:
        with self.reading() as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise GalleryError(f"{self.name}: not a Lineament gallery")
            version = version_of(connection)
            if version > FORMAT_VERSION:
                raise GalleryError(
                    f"{self.name}: gallery format {version} is newer than this release reads ({FORMAT_VERSION}); "
                    "upgrade Lineament"
                )
            self._older = version < FORMAT_VERSION
            settings = dict(connection.execute("SELECT key, value FROM settings"))
        if not {"model", "embedding_space"} <= settings.keys():
            raise GalleryError(f"{self.name}: damaged gallery: it does not name its model")
        return settings

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            causes = {
                "SQLITE_NOTADB": "not a Lineament gallery",
                "SQLITE_CORRUPT": "damaged or truncated gallery; restore it from a backup",
                "SQLITE_FULL": "cannot write: the disk is full",
                "SQLITE_IOERR_WRITE": "cannot write: the disk is full or failing",
                "SQLITE_BUSY": f"another program has kept the gallery locked for {_WAIT_SECONDS} seconds",
            }
            cause = causes.get(getattr(error, "sqlite_errorname", ""), reason(error))
            raise StorageError(f"{self.name}: {cause}") from error


def write_model(connection: sqlite3.Connection, card: EncoderCard) -> None:
    settings = {"model": card.name, "embedding_space": card.embedding_space}
    if card.folder and encoders().get(card.name) != card:
        settings["model_folder"] = json.dumps(str(card.folder))  # a path need not be valid Unicode
    connection.execute("DELETE FROM settings WHERE key = 'model_folder'")
    connection.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", settings.items())


def insert(connection: sqlite3.Connection, table_and_columns: str, *values: object) -> int:
    cursor = connection.execute(f"INSERT INTO {table_and_columns} VALUES ({', '.join('?' * len(values))})", values)
    assert cursor.lastrowid is not None
    return cursor.lastrowid
