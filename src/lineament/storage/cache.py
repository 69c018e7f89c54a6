"""A file of values by key, kept between runs: training's aligned faces, and a benchmark's embeddings."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from lineament.errors import LineamentError, reason
from lineament.jobs.parallel import in_batches

_COMMIT_SECONDS = 5
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, key BLOB UNIQUE, failure TEXT, value BLOB)"


class Cache:
    """A cache that any thread or loader process may use, and that only its owner can read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reporting():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with self._connect() as connection:
            connection.execute(_SCHEMA)

    def get(self, key: bytes) -> bytes | None:
        with self._connect() as connection:
            row = connection.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def outcomes(self) -> dict[bytes, int | str]:
        """Each key's id, or why it has no value."""
        with self._connect() as connection:
            return {key: why or row for row, key, why in connection.execute("SELECT id, key, failure FROM entries")}

    def read(self, ids: Iterable[int], column: Literal["key", "value"] = "value") -> list[bytes]:
        with self._connect() as connection:
            query = f"SELECT {column} FROM entries WHERE id = ?"
            return [connection.execute(query, (row,)).fetchone()[0] for row in ids]

    def fill(self, entries: Iterable[tuple[bytes, bytes | str]]) -> None:
        """Save each key's value, or the text of why it has none. What was saved outlasts an interruption."""
        for batch in in_batches(entries, _COMMIT_SECONDS):
            rows = [(key, value, None) if isinstance(value, str) else (key, None, value) for key, value in batch]
            with self._connect() as connection:
                connection.executemany("INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with self._reporting(), closing(sqlite3.connect(self.path, 600)) as connection, connection:
            yield connection

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise LineamentError(
                f"{self.path}: cannot use the cache ({reason(error)})",
                code="cache_unusable",
                advice="delete it, or give another folder as `cache`, or as machine.cache in a recipe",
            ) from error
