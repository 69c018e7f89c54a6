"""Single faces, and what hangs on each, such as its crop and its cues."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, exists, func, literal, select, update

from lineament.arrays import Floats
from lineament.media.album_pages import AlbumPrint, print_at
from lineament.media.boxes import spot_of
from lineament.models.cards import AlignmentName, EncoderCard
from lineament.pipeline.embedding import Observation
from lineament.results import Box, Measures
from lineament.storage.history.steps import copy_changes, keep_face
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.queries.photos import PATH, ROOTED, full_path
from lineament.storage.records import CUE_TYPE, EMBEDDING_TYPE, FaceRow, HeldFace, Within
from lineament.storage.statements import among, insert, upsert
from lineament.storage.tables import (
    WITHDRAWN,
    box,
    cannot_links,
    clock,
    crops,
    details,
    faces,
    people,
    photos,
    placements,
    regions,
    tags,
)

_IN_PHOTO = (
    select(faces.c.id, people.c.name, *box, details.c.page, details.c.start)
    .select_from(faces.outerjoin(people).outerjoin(details))
    .where(faces.c.photo_id == bindparam("photo_id"))
    .order_by(faces.c.id)
)
_IN_COPIES = (
    select(faces.c.id, people.c.id, people.c.name, *PATH, *box, details.c.page, details.c.start)
    .select_from(ROOTED.join(faces).outerjoin(people).outerjoin(details))
    .where(photos.c.sha256 == bindparam("sha256"))
    .order_by(faces.c.id)
)
_CHANGE = update(faces).where(faces.c.id == bindparam("face_id"))
_CROP = (
    select(
        *faces.c["id", "photo_id", "person_id", "landmarks", "size"],
        crops.c.alignment,
        crops.c.png,
        details.c.page,
        details.c.moment,
    )
    .select_from(faces.outerjoin(crops).outerjoin(details))
    .where(faces.c.id == bindparam("face_id"))
)


class FaceInCopy(NamedTuple):
    id: int
    owner: tuple[int, str] | None
    photo: str | None
    spot: Box


class StoredCrop(NamedTuple):
    face_id: int
    photo_id: int
    person_id: int | None
    landmarks: Floats
    size: float
    alignment: AlignmentName | None
    png: bytes | None
    page: int | None
    moment: float | None


def store_face(
    connection: Connection, row: FaceRow, photo_id: int, *, in_place_of: int | None = None, person_id: int | None = None
) -> int:
    """Store a face, and give its id. In place of another, it takes over that one's id, name and corrections."""
    face = row.face
    values = dict(zip((edge.name for edge in box), face.box, strict=True)) | face.measures._asdict()
    columns: dict[str, object] = {"photo_id": photo_id, "model": row.model, "confidence": face.confidence, **values}
    columns |= {"landmarks": _packed(face.landmarks), "embedding": _packed(face.embedding)}
    face_id = in_place_of or insert(connection, faces, **columns, person_id=person_id)
    if in_place_of:
        connection.execute(_CHANGE, columns | {"face_id": face_id})
        connection.execute(delete(crops).where(crops.c.face_id == face_id))
    cues = None if face.cues is None else face.cues.astype(CUE_TYPE).tobytes()
    where = {name: getattr(face, name) for name in ("page", "start", "end", "moment", "agreement")}
    upsert(connection, details, [{"face_id": face_id, "detector": face.detector, "cues": cues, **where}])
    if row.png:
        insert(connection, crops, face_id=face_id, alignment=row.alignment, png=bytes(row.png))
    return face_id


def copy_face(connection: Connection, face_id: int, photo_id: int) -> None:
    """Copy a face to a copy of its photo, with its name and all that hangs on it."""
    values = dict(connection.execute(select(*faces.c[1:]).where(faces.c.id == face_id)).mappings().one())
    copy_id = insert(connection, faces, **values | {"photo_id": photo_id})
    for table in (crops, details, placements, cannot_links, tags, regions):
        rows = select(literal(copy_id), *table.c[1:]).where(table.c.face_id == face_id)
        connection.execute(table.insert().from_select(list(table.c), rows))
    copy_changes(connection, face_id, copy_id)
    found_by_scan(connection, copy_id)
    connection.execute(
        update(placements).where(placements.c.face_id == copy_id).values(since=select(clock.c.writes).scalar_subquery())
    )


def found_by_scan(connection: Connection, face_id: int) -> None:
    """Mark a face that someone added as found by a scan too, so that an undo leaves it."""
    keep_face(connection, face_id)
    connection.execute(delete(placements).where(placements.c.face_id == face_id, placements.c.not_a_face == WITHDRAWN))


def withdrawn_among(connection: Connection, ids: Iterable[int]) -> set[int]:
    query = select(placements.c.face_id).where(among(placements.c.face_id, ids), placements.c.not_a_face == WITHDRAWN)
    return set(connection.scalars(query))


def drop_untouched_faces(connection: Connection, photo_id: int) -> None:
    """Delete a photo's faces that nobody has named or corrected."""
    corrected = exists().where(
        placements.c.face_id == faces.c.id,
        placements.c.pinned + placements.c.not_a_face > 0,
        placements.c.reason.is_(None),
    )
    taken_out = exists().where(cannot_links.c.face_id == faces.c.id)
    connection.execute(
        delete(faces).where(faces.c.photo_id == photo_id, faces.c.person_id.is_(None), ~corrected, ~taken_out)
    )


def faces_in(connection: Connection, photo_id: int) -> list[HeldFace]:
    return [
        HeldFace(row.id, row.name, row[2:6], row.page, row.start)
        for row in connection.execute(_IN_PHOTO, {"photo_id": photo_id})
    ]


def faces_on(connection: Connection, photo_id: int, number: int | None) -> list[HeldFace]:
    """The faces of a photo, or of one of its prints, without those that were set aside."""
    query = _IN_PHOTO.where(IS_A_FACE, *[details.c.print == number] * bool(number))
    rows = connection.execute(query, {"photo_id": photo_id})
    return [HeldFace(row.id, row.name, row[2:6], row.page, row.start) for row in rows]


def faces_in_copies(connection: Connection, sha256: bytes) -> list[FaceInCopy]:
    """The faces of every photo with this content."""
    rows = connection.execute(_IN_COPIES, {"sha256": sha256})
    return [
        FaceInCopy(row[0], row[1:3] if row[1] else None, full_path(*row[3:5]), spot_of(row[5:9], *row[9:]))
        for row in rows
    ]


def names_of(connection: Connection, ids: Iterable[int]) -> set[str]:
    return set(connection.scalars(select(people.c.name).join(faces).where(among(faces.c.id, ids))))


def face_ids(connection: Connection, person_id: int | None = None) -> list[int]:
    query = select(faces.c.id).order_by(faces.c.id)
    return list(connection.scalars(query if person_id is None else query.where(faces.c.person_id == person_id)))


def anyone_is_named(connection: Connection) -> bool:
    return bool(connection.scalar(select(faces.c.id).where(faces.c.person_id > 0).limit(1)))


def face_boxes(connection: Connection) -> dict[int, tuple[int | None, Box]]:
    """Each face's person and box."""
    return {row[0]: (row[1], row[2:]) for row in connection.execute(select(faces.c.id, faces.c.person_id, *box))}


def places_in_files(connection: Connection) -> dict[int, Within]:
    """Where each face is in its file, unless the file is one picture."""
    query = select(details.c.face_id, *details.c[Within._fields]).where(
        details.c.page.is_not(None) | details.c.start.is_not(None) | details.c.print.is_not(None)
    )
    return {row[0]: Within(*row[1:]) for row in connection.execute(query)}


def photos_with(connection: Connection, ids: Iterable[int]) -> set[int]:
    return set(connection.scalars(select(faces.c.photo_id).where(among(faces.c.id, ids))))


def place_on_prints(connection: Connection, photo_id: int, prints: Sequence[AlbumPrint]) -> None:
    """Record which print each of a photo's faces is on."""
    rows = [{"face_id": one.id, "print": print_at(prints, one.page, one.box)} for one in faces_in(connection, photo_id)]
    upsert(connection, details, rows)


def stored_crop(connection: Connection, face_id: int) -> StoredCrop | None:
    if abs(face_id) >= 2**63 or not (row := connection.execute(_CROP, {"face_id": face_id}).first()):
        return None
    landmarks = np.frombuffer(row.landmarks, EMBEDDING_TYPE).reshape(5, 2).astype(np.float64)
    return StoredCrop(
        row.id, row.photo_id, row.person_id, landmarks, row.size, row.alignment, row.png, row.page, row.moment
    )


def five_point_crops(connection: Connection, ids: Iterable[int]) -> dict[int, bytes]:
    query = select(crops.c.face_id, crops.c.png).where(
        among(crops.c.face_id, ids), crops.c.alignment == "five-point-112"
    )
    return {row.face_id: row.png for row in connection.execute(query)}


def count_alignments(connection: Connection) -> dict[str | None, int]:
    """Count the crops by alignment. The faces that have none are under None."""
    query = select(crops.c.alignment, func.count()).select_from(faces.outerjoin(crops)).group_by(crops.c.alignment)
    return dict(connection.execute(query).all())


def replace_embedding(
    connection: Connection, face_id: int, card: EncoderCard, observed: Observation, png: bytes | None
) -> None:
    (embedding,), (measures,), (cues,) = observed
    columns = {"face_id": face_id, "model": card.name, "embedding": _packed(embedding)}
    connection.execute(_CHANGE, columns | Measures(*measures.tolist())._asdict())
    upsert(connection, details, [{"face_id": face_id, "cues": cues.astype(CUE_TYPE).tobytes(), "agreement": None}])
    if png:
        upsert(connection, crops, [{"face_id": face_id, "alignment": card.alignment, "png": png}])


def _packed(values: object) -> bytes:
    return np.asarray(values, EMBEDDING_TYPE).tobytes()
