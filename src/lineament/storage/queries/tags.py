"""What the gallery remembers of XMP regions: each one's face, and the name last read or written in each source."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from lineament.storage.statements import upsert
from lineament.storage.tables import faces, regions, tags

_OF_PHOTO = select(tags).join(faces).where(faces.c.photo_id == bindparam("photo"))
_WITH_KEY = select(regions.c.face_id).where(regions.c.key == bindparam("key")).limit(200)
_OF_FACE = _WITH_KEY.where(regions.c.face_id == bindparam("face"))
_EXISTS = select(faces.c.id).where(faces.c.id == bindparam("face"))


class Seen(NamedTuple):
    """The digests of the name and the file that a region was last seen with."""

    name: bytes
    file: bytes | None


def tags_in(connection: Connection, photo_id: int) -> dict[tuple[int, int], Seen]:
    """The names last read or written for a photo's regions, by face and source."""
    rows = connection.execute(_OF_PHOTO, {"photo": photo_id})
    return {(row.face_id, row.source): Seen(row.digest, row.file) for row in rows}


def faces_of_region(connection: Connection, key: bytes) -> list[int]:
    return list(connection.scalars(_WITH_KEY, {"key": key}))


def has_region(connection: Connection, face_id: int, key: bytes) -> bool:
    return connection.scalar(_OF_FACE, {"face": face_id, "key": key}) is not None


def record_regions(connection: Connection, face_id: int, keys: Iterable[bytes]) -> None:
    upsert(connection, regions, [{"face_id": face_id, "key": key} for key in keys])


def record_written(connection: Connection, face_id: int, source: int, seen: Seen, keys: Iterable[bytes]) -> None:
    if connection.scalar(_EXISTS, {"face": face_id}):  # it may have been erased meanwhile
        upsert(connection, tags, [{"face_id": face_id, "source": source, "digest": seen.name, "file": seen.file}])
        record_regions(connection, face_id, keys)


def photos_tagged(connection: Connection, digests: Iterable[bytes]) -> set[int]:
    return set(connection.scalars(select(faces.c.photo_id).join(tags).where(tags.c.digest.in_(list(digests)))))
