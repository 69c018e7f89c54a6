"""Tell, with no query, that a gallery has nothing to do with a file. In a first scan that is so of nearly all."""

from collections.abc import Iterable

from lineament.storage.database import Connection, revision_of
from lineament.storage.forgotten import photo_keys
from lineament.storage.queries.erasure import keys_of_erasures
from lineament.storage.records import PhotoRow


class KnownFiles:
    """The contents and paths of a gallery's photos and erasures, for as long as nobody but one scan changes it."""

    def __init__(self, connection: Connection, photos: Iterable[PhotoRow]) -> None:
        self._revision: int | None = revision_of(connection)
        self._held = {key for row in photos for key in (row.sha256, row.path)}
        self._erased = keys_of_erasures(connection)

    def lacks(self, sha256: bytes, path: bytes) -> bool:
        """Whether the gallery surely has no record of this content or this path."""
        is_held = sha256 in self._held or path in self._held
        return self._revision is not None and not is_held and self._erased.isdisjoint(photo_keys(sha256, path))

    def add(self, sha256: bytes, path: bytes) -> None:
        self._held.update((sha256, path))

    def follow(self, connection: Connection) -> None:
        """Count one of the scan's own transactions. After anyone else's, nothing is sure."""
        now = revision_of(connection)
        self._revision = now if self._revision == now - 1 else None
