"""Photos, the roots that they lie under, and what a scan last saw of each."""

import json
import os
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, exists, func, select, update

from lineament.media.album_pages import AlbumPrint
from lineament.storage.records import PhotoRow
from lineament.storage.statements import among, insert, upsert
from lineament.storage.tables import entries, faces, listed, photos, roots, scans

ROOTED = photos.outerjoin(roots, roots.c.id == photos.c.root_id)
PATH = roots.c.path.label("root"), photos.c.path  # for `full_path`
HAS_FACES = exists().where(faces.c.photo_id == photos.c.id)

_LISTS_SOMEONE = exists().where(
    entries.c.photo_id == photos.c.id, listed.c.entry_id == entries.c.id, listed.c.name.is_not(None)
)

_ROWS = (
    select(
        photos.c.id, *PATH, *photos.c["sha256", "width", "height"], *scans.c["stamp", "sidecars", "missing", "unread"]
    )
    .select_from(ROOTED.outerjoin(scans))
    .where(photos.c.path.is_not(None))
    .order_by(photos.c.id.desc())
)
_WITH_CONTENT = _ROWS.where(photos.c.sha256 == bindparam("sha256"))
_SET_DATE = update(photos).where(photos.c.id == bindparam("photo"))
_ROOT_AT = select(roots.c.id).where(roots.c.path == bindparam("path"))
_ENDING_IN = _ROWS.where(photos.c.path.in_(bindparam("endings", expanding=True)))


def full_path(root: bytes | None, path: bytes | None) -> str | None:
    return None if path is None else os.fsdecode((root or b"") + path)


def all_photos(connection: Connection) -> list[PhotoRow]:
    """The photos that are files, the oldest first."""
    return _rows(connection, _ROWS)[::-1]


def all_paths(connection: Connection, *, rootless: bool = False) -> list[str]:
    query = (
        select(*PATH).select_from(ROOTED).where(photos.c.path.is_not(None), *[photos.c.root_id.is_(None)] * rootless)
    )
    return [os.fsdecode((root or b"") + path) for root, path in connection.execute(query).all()]


def photo_rows(connection: Connection, photo_ids: Iterable[int]) -> dict[int, PhotoRow]:
    """Those of these photos that are files."""
    return {row.id: row for row in _rows(connection, _ROWS.where(among(photos.c.id, photo_ids)))}


def photo_row(connection: Connection, photo_id: int) -> PhotoRow | None:
    return next(iter(_rows(connection, _ROWS.where(photos.c.id == photo_id))), None)


def with_content(connection: Connection, sha256: bytes) -> list[PhotoRow]:
    """The photos with this content, the newest first."""
    return _rows(connection, _WITH_CONTENT, sha256=sha256)


def at_path(connection: Connection, path: bytes) -> list[PhotoRow]:
    """The photos recorded at this path, the newest first. At most one of them is not missing."""
    endings = [path[start:] for start in range(len(path)) if not start or path[start - 1] == ord(os.sep)]
    return [row for row in _rows(connection, _ENDING_IN, endings=endings) if row.path == path]


def with_names(connection: Connection) -> set[int]:
    """The photos in which a face is confirmed."""
    return set(connection.scalars(select(faces.c.photo_id).where(faces.c.person_id.is_not(None))))


def face_counts(connection: Connection) -> dict[int, int]:
    query = select(faces.c.photo_id, func.count()).group_by(faces.c.photo_id)
    return dict(connection.execute(query).all())


def add_photo(
    connection: Connection,
    path: bytes | None,
    sha256: bytes,
    size: tuple[int, int],
    root: bytes | None = None,
    date: str | None = None,
) -> int:
    place = _within(connection, path, root)
    return insert(connection, photos, **place, sha256=sha256, width=size[0], height=size[1], taken=date)


def enrolled_photo(
    connection: Connection, path: bytes | None, sha256: bytes, size: tuple[int, int], date: str | None
) -> int:
    """The id of its record, which is made if there is none."""
    query = select(photos.c.id, *PATH).select_from(ROOTED).where(photos.c.sha256 == sha256)
    wanted = path and os.fsdecode(path)
    held = [row.id for row in connection.execute(query).all() if full_path(row.root, row.path) == wanted]
    return held[0] if held else add_photo(connection, path, sha256, size, date=date)


def move_photo(connection: Connection, photo_id: int, path: bytes, root: bytes | None) -> None:
    connection.execute(update(photos).where(photos.c.id == photo_id), _within(connection, path, root))


def set_date(connection: Connection, photo_id: int, date: str | None) -> None:
    connection.execute(_SET_DATE, {"photo": photo_id, "taken": date})


def all_ids(connection: Connection) -> set[int]:
    return set(connection.scalars(select(photos.c.id)))


def all_roots(connection: Connection) -> list[bytes]:
    return list(connection.scalars(select(roots.c.path)))


def drop_if_faceless(connection: Connection, photo_id: int, *, unless_listed: bool = False) -> bool:
    """Drop a photo that has no faces. With `unless_listed`, one stays for which someone's name is listed."""
    unused = [photos.c.id == photo_id, ~HAS_FACES] + [~_LISTS_SOMEONE] * unless_listed
    dropped = bool(connection.execute(delete(photos).where(*unused)).rowcount)
    if dropped:
        drop_empty_roots(connection)
    return dropped


def drop_empty_roots(connection: Connection) -> None:
    """Delete the roots with no photos, since a folder's name may be that of someone who has to be erased."""
    used: ColumnElement[bool] = exists().where(photos.c.root_id == roots.c.id)
    connection.execute(delete(roots).where(~used))


def mark_scanned(
    connection: Connection,
    photo_id: int,
    stamp: str,
    sidecars: str | None,
    unread: str | None,
    prints: Sequence[AlbumPrint],
) -> None:
    seen = {"stamp": stamp, "sidecars": sidecars, "unread": unread, "prints": json.dumps(prints)}
    upsert(connection, scans, [{"photo_id": photo_id, "missing": 0, **seen}])


def was_searched_for_prints(connection: Connection, photo_id: int) -> bool:
    return connection.scalar(select(scans.c.prints).where(scans.c.photo_id == photo_id)) is not None


def prints_of(connection: Connection, photo_ids: Iterable[int] | None = None) -> dict[int, list[AlbumPrint]]:
    """The prints of the albums' pages among these photos, or among all."""
    query = select(*scans.c["photo_id", "prints"]).where(scans.c.prints != "[]")
    query = query if photo_ids is None else query.where(among(scans.c.photo_id, photo_ids))
    return {
        row.photo_id: [AlbumPrint(page, tuple(box)) for page, box in json.loads(row.prints)]
        for row in connection.execute(query)
    }


def mark_unscanned(connection: Connection, photo_id: int) -> None:
    connection.execute(update(scans).where(scans.c.photo_id == photo_id), {"stamp": None})


def read_names_again(connection: Connection, photo_ids: Iterable[int]) -> None:
    """Have the next scan look at these photos' names, though their files are unchanged."""
    connection.execute(update(scans).where(among(scans.c.photo_id, photo_ids)).values(sidecars=scans.c.sidecars + " "))


def mark_missing(connection: Connection, photo_id: int) -> None:
    if connection.scalar(select(photos.c.id).where(photos.c.id == photo_id)):  # it may have been erased meanwhile
        upsert(connection, scans, [{"photo_id": photo_id, "missing": 1}])


def _within(connection: Connection, path: bytes | None, root: bytes | None) -> dict[str, object]:
    if path is None or root is None:
        return {"path": path, "root_id": None}
    root_id = connection.scalar(_ROOT_AT, {"path": root}) or insert(connection, roots, path=root)
    return {"path": path.removeprefix(root), "root_id": root_id}


def _rows(connection: Connection, query: Select, **parameters: object) -> list[PhotoRow]:  # type: ignore[type-arg]
    return [
        PhotoRow(
            photo_id, (root or b"") + path, sha256, width, height, stamp, sidecars, bool(missing), bool(root), unread
        )
        for photo_id, root, path, sha256, width, height, stamp, sidecars, missing, unread in connection.execute(
            query, parameters
        )
    ]
