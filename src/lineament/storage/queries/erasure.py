"""Erase faces so that neither a rescan nor an undo brings them back, and keep what an erasure has still to do.

What stays of a face is where it was in its photo and a print of the pixels there, under one-way digests of the photo's
content and of its path.
"""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, union

from lineament.media.boxes import pair_boxes, scaled, spot_of
from lineament.results import Box
from lineament.storage.forgotten import REGION, bar, photo_keys
from lineament.storage.queries.faces import faces_in
from lineament.storage.queries.photos import PATH, ROOTED, drop_if_faceless
from lineament.storage.records import Erased, Inset, Mark
from lineament.storage.statements import among, upsert
from lineament.storage.tables import box, details, erased, faces, forgotten, photos, regions, scans, settings

_PLACE = (
    select(
        *photos.c["id", "sha256", "width", "height"], *PATH, scans.c.stamp, *box, *details.c["page", "start", "moment"]
    )
    .select_from(ROOTED.outerjoin(scans).join(faces, faces.c.photo_id == photos.c.id).outerjoin(details))
    .where(faces.c.id == bindparam("face_id"))
)
_MARKS = select(erased).where(erased.c.photo_key.in_(bindparam("keys", expanding=True)))
_UNFINISHED = "forgetting "  # and a step's number, as a key of the settings


def with_unnamed_twins(connection: Connection, face_ids: Iterable[int]) -> set[int]:
    """These faces, and the same faces in copies of their photos where nobody has named them."""
    found = set(face_ids)
    for row in [connection.execute(_PLACE, {"face_id": face_id}).one() for face_id in found]:
        for photo_id in connection.scalars(select(photos.c.id).where(photos.c.sha256 == row.sha256)).all():
            held = faces_in(connection, photo_id)
            same = pair_boxes([_spot(row)], [face.spot for face in held]).values()
            found |= {held[other].id for other in same if held[other].name is None}
    return found


def erase_faces(connection: Connection, face_ids: Iterable[int]) -> None:
    """Erase faces, their crops, and the photos that then hold nobody. Their marks have no print yet."""
    ids = sorted(face_ids)
    bar(connection, set(connection.scalars(select(regions.c.key).where(among(regions.c.face_id, ids)))), [REGION])
    for face_id in ids:
        row = connection.execute(_PLACE, {"face_id": face_id}).one()
        connection.execute(delete(faces).where(faces.c.id == face_id))
        emptied = drop_if_faceless(connection, row.id, unless_listed=True)
        inset = Inset(row.page, row.moment, _box(row)) if row.page or row.start is not None else None
        mark = Mark(scaled(_spot(row), 1 / row.width, 1 / row.height), b"", inset)
        path = row.path and (row.root or b"") + row.path
        remember(connection, row.sha256, path, Erased([mark], bool(emptied and row.stamp)))


def erased_from(connection: Connection, sha256: bytes, path: bytes) -> Erased:
    rows = connection.execute(_MARKS, {"keys": (keys := photo_keys(sha256, path))}).all()
    own = [row for row in rows if row.photo_key == keys[0]]
    marks = {mark.shares: mark for mark in map(_mark, own)}
    at_path = tuple(mark for mark in map(_mark, rows) if mark.shares not in marks)
    return Erased(list(marks.values()), any(row.nobody_left for row in own), at_path)


def keys_of_erasures(connection: Connection) -> set[bytes]:
    """The `photo_keys` under which a face is marked as erased or a name is barred."""
    return set(connection.scalars(union(select(erased.c.photo_key), select(forgotten.c.scope))))


def remember(connection: Connection, sha256: bytes, path: bytes | None, gone: Erased) -> None:
    """Store marks of erasure under a photo's content and its path, so they follow a file that is moved or edited."""
    for key in photo_keys(sha256, path):
        rows = (
            (key, *mark.shares, int(gone.nobody_left), mark.print, mark.inset and json.dumps(mark.inset))
            for mark in gone.marks
        )
        upsert(connection, erased, [dict(zip(erased.c.keys(), row, strict=True)) for row in rows])


def is_remembered(connection: Connection, path: bytes, gone: Erased) -> bool:
    return {*gone.marks} <= {*map(_mark, connection.execute(_MARKS, {"keys": photo_keys(b"", path)}))}


def keep_unfinished(connection: Connection, step_id: int, plan: str) -> None:
    upsert(connection, settings, [{"key": f"{_UNFINISHED}{step_id}", "value": plan}])


def unfinished(connection: Connection) -> dict[int, str]:
    """The plans of the erasures whose files are still to be cleaned, by their steps."""
    rows = connection.execute(select(settings).where(settings.c.key.startswith(_UNFINISHED)))
    return {int(row.key.removeprefix(_UNFINISHED)): row.value for row in rows}


def drop_unfinished(connection: Connection, step_id: int) -> None:
    connection.execute(delete(settings).where(settings.c.key == f"{_UNFINISHED}{step_id}"))


def _mark(row: Any) -> Mark:
    inset = row.inset and Inset._make(tuple(part) if isinstance(part, list) else part for part in json.loads(row.inset))
    return Mark(row[1:5], row.print, inset)


def _box(row: Any) -> Box:
    return row.x1, row.y1, row.x2, row.y2


def _spot(row: Any) -> Box:
    return spot_of(_box(row), row.page, row.start)
