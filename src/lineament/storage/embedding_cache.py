"""Embeddings kept between runs, keyed by the model, the settings and the photo's content."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineament.errors import LineamentError, reason

_COMMIT_EVERY = 200


class EmbeddingCache:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "embeddings-1.sqlite"
        self._lock = threading.Lock()
        self._unsaved: list[tuple[bytes, bytes]] = []
        with self._guarded():
            folder.mkdir(parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._connection = sqlite3.connect(self._path, 60, check_same_thread=False)
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, value BLOB NOT NULL)"
            )

    def get(self, key: bytes) -> bytes | None:
        with self._guarded():
            rows = self._connection.execute("SELECT value FROM embeddings WHERE key = ?", (key,)).fetchall()
        return bytes(rows[0][0]) if rows else None

    def put(self, key: bytes, value: bytes) -> None:
        with self._guarded():
            self._unsaved.append((key, value))
            if len(self._unsaved) >= _COMMIT_EVERY:
                self._save()

    def close(self) -> None:
        with self._guarded():
            self._save()
            self._connection.close()

    def _save(self) -> None:
        rows, self._unsaved = self._unsaved, []
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            advice = "delete it, or use --cache DIR or --no-cache"
            raise LineamentError(f"{self._path}: cannot use the cache ({reason(error)}); {advice}") from error
