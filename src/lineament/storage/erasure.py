"""Erase faces so that neither a rescan nor an undo brings them back.

What stays of a face is where it was in its photo, under one-way digests of the photo's content and of its path.
"""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, select

from lineament.boxes import pair_boxes
from lineament.storage.faces import faces_in
from lineament.storage.history import forget_steps
from lineament.storage.photos import PATH, ROOTED, drop_if_faceless
from lineament.storage.records import Erased
from lineament.storage.statements import upsert
from lineament.storage.tables import box, erased, faces, photos, scans

_PLACE = (
    select(*photos.c["id", "sha256", "width", "height"], *PATH, scans.c.stamp, *box)
    .select_from(ROOTED.outerjoin(scans).join(faces, faces.c.photo_id == photos.c.id))
    .where(faces.c.id == bindparam("face_id"))
)
_MARKS = select(erased).where(erased.c.photo_key.in_([bindparam("content"), bindparam("path")]))


def erase_faces(connection: Connection, face_ids: Iterable[int], person_id: int | None = None) -> None:
    """With their crops, their unnamed twins in copies of the photo, and the photos that then hold nobody."""
    doomed = {twin for face_id in face_ids for twin in (face_id, *_unnamed_twins(connection, face_id))}
    forget_steps(connection, doomed, person_id)
    for face_id in doomed:
        row = connection.execute(_PLACE, {"face_id": face_id}).one()
        connection.execute(delete(faces).where(faces.c.id == face_id))
        emptied = drop_if_faceless(connection, row.id)
        shares = row.x1 / row.width, row.y1 / row.height, row.x2 / row.width, row.y2 / row.height
        path = row.path and (row.root or b"") + row.path
        remember(connection, row.sha256, path, Erased([shares], bool(emptied and row.stamp)))


def erased_from(connection: Connection, sha256: bytes, path: bytes) -> Erased:
    rows = connection.execute(_MARKS, {"content": _key(sha256), "path": _key(path)}).all()
    nobody_left = any(row.nobody_left for row in rows if row.photo_key == _key(sha256))
    return Erased(sorted({(row.x1, row.y1, row.x2, row.y2) for row in rows}), nobody_left)


def remember(connection: Connection, sha256: bytes, path: bytes | None, marks: Erased) -> None:
    """Under both keys, so that the marks follow a file that is moved, and then edited."""
    rows = [(_key(key), *shares, int(marks.nobody_left)) for key in (sha256, path) if key for shares in marks.shares]
    upsert(connection, erased, [dict(zip(erased.c.keys(), row, strict=True)) for row in rows])


def is_remembered(connection: Connection, path: bytes) -> bool:
    return bool(connection.execute(_MARKS, {"content": None, "path": _key(path)}).first())


def _unnamed_twins(connection: Connection, face_id: int) -> list[int]:
    row, twins = connection.execute(_PLACE, {"face_id": face_id}).one(), []
    for photo_id in connection.scalars(select(photos.c.id).where(photos.c.sha256 == row.sha256)).all():
        held = faces_in(connection, photo_id)
        same = pair_boxes([(row.x1, row.y1, row.x2, row.y2)], [face.box for face in held]).values()
        twins += [held[other].id for other in same if held[other].name is None]
    return twins


def _key(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16, person=b"erased").digest()
