"""Erase faces so that neither a rescan nor an undo brings them back.

What stays of a face is where it was in its photo and a print of the pixels there, under one-way digests of the photo's
content and of its path.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from lineament.media.boxes import pair_boxes, scaled, spot_of
from lineament.results import Box
from lineament.storage.queries.faces import faces_in
from lineament.storage.queries.photos import PATH, ROOTED, drop_if_faceless
from lineament.storage.records import Erased, Mark
from lineament.storage.statements import upsert
from lineament.storage.tables import box, details, erased, faces, photos, scans

_PLACE = (
    select(*photos.c["id", "sha256", "width", "height"], *PATH, scans.c.stamp, *box, details.c.page, details.c.start)
    .select_from(ROOTED.outerjoin(scans).join(faces, faces.c.photo_id == photos.c.id).outerjoin(details))
    .where(faces.c.id == bindparam("face_id"))
)
_MARKS = select(erased).where(erased.c.photo_key.in_([bindparam("content"), bindparam("path")]))


def erase_faces(connection: Connection, face_ids: Iterable[int], prints: Mapping[int, bytes]) -> None:
    """Erase faces, their crops, their unnamed twins in copies of the photo, and the photos that then hold nobody."""
    doomed = {twin: prints.get(one, b"") for one in face_ids for twin in (one, *_unnamed_twins(connection, one))}
    for face_id, pixels in doomed.items():
        row = connection.execute(_PLACE, {"face_id": face_id}).one()
        connection.execute(delete(faces).where(faces.c.id == face_id))
        emptied = drop_if_faceless(connection, row.id)
        mark = Mark(scaled(_spot(row), 1 / row.width, 1 / row.height), pixels)
        path = row.path and (row.root or b"") + row.path
        remember(connection, row.sha256, path, Erased([mark], bool(emptied and row.stamp)))


def erased_from(connection: Connection, sha256: bytes, path: bytes) -> Erased:
    rows = connection.execute(_MARKS, {"content": _key(sha256), "path": _key(path)}).all()
    own = [row for row in rows if row.photo_key == _key(sha256)]
    marks, all_marks = ({Mark(row[1:5], row.print) for row in some} for some in (own, rows))
    return Erased(list(marks), any(row.nobody_left for row in own), tuple(all_marks - marks))


def remember(connection: Connection, sha256: bytes, path: bytes | None, gone: Erased) -> None:
    """Store marks of erasure under a photo's content and its path, so they follow a file that is moved or edited."""
    for key in filter(None, (sha256, path)):
        rows = [(_key(key), *mark.shares, int(gone.nobody_left), mark.print) for mark in gone.marks]
        upsert(connection, erased, [dict(zip(erased.c.keys(), row, strict=True)) for row in rows])


def is_remembered(connection: Connection, path: bytes, gone: Erased) -> bool:
    rows = connection.execute(_MARKS, {"content": None, "path": _key(path)})
    return {*gone.marks} <= {Mark(row[1:5], row.print) for row in rows}


def _unnamed_twins(connection: Connection, face_id: int) -> list[int]:
    row, twins = connection.execute(_PLACE, {"face_id": face_id}).one(), []
    for photo_id in connection.scalars(select(photos.c.id).where(photos.c.sha256 == row.sha256)).all():
        held = faces_in(connection, photo_id)
        same = pair_boxes([_spot(row)], [face.spot for face in held]).values()
        twins += [held[other].id for other in same if held[other].name is None]
    return twins


def _spot(row: Any) -> Box:
    return spot_of((row.x1, row.y1, row.x2, row.y2), row.page, row.start)


def _key(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16, person=b"erased").digest()
