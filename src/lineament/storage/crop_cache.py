"""The file in which training keeps its aligned faces. It is a local cache, and no part of a gallery."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lineament.errors import LineamentError, reason

# A photo's key; then why it has no crop, or else the crop's geometry and PNG.
CachedCrop = tuple[bytes, str | None, bytes | None, bytes | None]

_COMMIT_EVERY = 500
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS crops (id INTEGER PRIMARY KEY, key BLOB UNIQUE, cause TEXT, geometry BLOB, png BLOB)"
)


class CropCache:
    """Each call opens its own connection, so any thread or loader process may make it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def outcomes(self) -> dict[bytes, int | str]:
        """For each key, its crop's id, or why it has none."""
        with self._connect() as connection:
            connection.execute(_SCHEMA)
            return {key: cause or row for row, key, cause in connection.execute("SELECT id, key, cause FROM crops")}

    def add(self, rows: Iterable[CachedCrop]) -> None:
        with self._connect() as connection:
            for done, row in enumerate(rows, start=1):
                connection.execute("INSERT INTO crops VALUES (NULL, ?, ?, ?, ?)", row)
                if done % _COMMIT_EVERY == 0:
                    connection.commit()

    def crops(self, ids: list[int]) -> list[tuple[bytes, bytes]]:
        """Geometry and PNG."""
        with self._connect() as connection:
            return [
                connection.execute("SELECT geometry, png FROM crops WHERE id = ?", (row,)).fetchone() for row in ids
            ]

    def keys(self, ids: list[int]) -> list[bytes]:
        with self._connect() as connection:
            return [connection.execute("SELECT key FROM crops WHERE id = ?", (row,)).fetchone()[0] for row in ids]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, 600)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            raise LineamentError(f"{self._path}: cannot use the cache ({reason(error)}); see machine.cache") from error
