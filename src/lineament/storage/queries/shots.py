"""Files and their faces in bulk, for an album or a sheet."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select, union

from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.statements import among
from lineament.storage.tables import box, details, erased, faces, groups, photos, placements

_PLACED = (
    faces.outerjoin(details)
    .outerjoin(placements, placements.c.face_id == faces.c.id)
    .outerjoin(groups, groups.c.id == placements.c.group_id)
)


class FileFace(NamedTuple):
    id: int
    person_id: int | None
    group: int | None
    suggested_id: int | None
    page: int | None
    print: int | None
    start: float | None
    end: float | None
    moment: float | None
    size: float
    blur: float
    turn: float
    x1: float
    y1: float
    x2: float
    y2: float


def faces_of_files(connection: Connection, photo_ids: Iterable[int]) -> defaultdict[int, list[FileFace]]:
    where = details.c["page", "print", "start", "end", "moment"]
    columns = faces.c.id, faces.c.person_id, groups.c.id, groups.c.person_id, *where, *faces.c["size", "blur", "turn"]
    query = select(faces.c.photo_id, *columns, *box).select_from(_PLACED)
    found = defaultdict[int, list[FileFace]](list)
    for row in connection.execute(
        query.where(among(faces.c.photo_id, photo_ids), IS_A_FACE).order_by(faces.c.id)
    ).all():
        found[row[0]].append(FileFace._make(row[1:]))
    return found


def photos_of(connection: Connection, person_ids: Iterable[int]) -> list[int]:
    """The rising ids of the photos in which any of these people is confirmed."""
    return sorted({*connection.scalars(select(faces.c.photo_id).where(among(faces.c.person_id, person_ids)))})


def pages_showing(connection: Connection, person_ids: Iterable[int]) -> set[tuple[bytes, int | None]]:
    """The content and the page of each face that is confirmed or suggested as any of these people."""
    ids, shown = [*person_ids], select(photos.c.sha256, details.c.page).select_from(_PLACED.join(photos))
    either = union(*(shown.where(among(whose, ids)) for whose in (faces.c.person_id, groups.c.person_id)))
    return {(sha256, page) for sha256, page in connection.execute(either)}


def contents_of(connection: Connection, photo_ids: Iterable[int]) -> set[bytes]:
    return set(connection.scalars(select(photos.c.sha256).where(among(photos.c.id, photo_ids))))


def keys_of_erasures(connection: Connection) -> set[bytes]:
    """The `photo_keys` of the files from which a face was erased."""
    return set(connection.scalars(select(erased.c.photo_key).distinct()))
