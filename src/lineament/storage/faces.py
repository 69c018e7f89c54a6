"""Single faces, and what hangs on each: its crop, its cues and the XMP names last seen for it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, exists, func, literal, select, update

from lineament.arrays import Floats
from lineament.faces.pipeline import Observation
from lineament.models.cards import AlignmentName, EncoderCard
from lineament.results import Box, Measures
from lineament.storage.photos import PATH, ROOTED, full_path
from lineament.storage.records import CUE_TYPE, EMBEDDING_TYPE, FaceRow, HeldFace
from lineament.storage.statements import among, insert, upsert
from lineament.storage.tables import box, cannot_links, crops, details, faces, people, photos, placements, tags

_IN_PHOTO = (
    select(faces.c.id, people.c.name, *box)
    .select_from(faces.outerjoin(people))
    .where(faces.c.photo_id == bindparam("photo_id"))
    .order_by(faces.c.id)
)
_IN_COPIES = (
    select(faces.c.id, people.c.id, people.c.name, *PATH, *box)
    .select_from(ROOTED.join(faces).outerjoin(people))
    .where(photos.c.sha256 == bindparam("sha256"))
    .order_by(faces.c.id)
)
_CHANGE = update(faces).where(faces.c.id == bindparam("face_id"))
_UNPLACE = delete(placements).where(placements.c.face_id == bindparam("face_id"))
_CROP = (
    select(*faces.c["id", "photo_id", "person_id", "landmarks", "size"], crops.c.alignment, crops.c.png)
    .select_from(faces.outerjoin(crops))
    .where(faces.c.id == bindparam("face_id"))
)


class FaceInCopy(NamedTuple):
    id: int
    owner: tuple[int, str] | None
    photo: str | None
    box: Box


class StoredCrop(NamedTuple):
    face_id: int
    photo_id: int
    person_id: int | None
    landmarks: Floats
    size: float
    alignment: AlignmentName | None
    png: bytes | None


def store_face(connection: Connection, row: FaceRow, photo_id: int, *, in_place_of: int | None = None) -> int:
    """Its id. In place of another face, it takes over that one's id, name and corrections."""
    face = row.face
    values = dict(zip((edge.name for edge in box), face.box, strict=True)) | face.measures._asdict()
    columns: dict[str, object] = {"photo_id": photo_id, "model": row.model, "confidence": face.confidence, **values}
    columns |= {"landmarks": _packed(face.landmarks), "embedding": _packed(face.embedding)}
    face_id = in_place_of or insert(connection, faces, **columns)
    if in_place_of:
        connection.execute(_CHANGE, columns | {"face_id": face_id})
        connection.execute(delete(crops).where(crops.c.face_id == face_id))
    cues = None if face.cues is None else face.cues.astype(CUE_TYPE).tobytes()
    upsert(connection, details, [{"face_id": face_id, "detector": face.detector, "cues": cues}])
    if row.png:
        insert(connection, crops, face_id=face_id, alignment=row.alignment, png=row.png)
    return face_id


def copy_face(connection: Connection, face_id: int, photo_id: int) -> None:
    """To a copy of its photo, with its name and all that hangs on it."""
    values = dict(connection.execute(select(faces).where(faces.c.id == face_id)).mappings().one())
    copy_id = insert(connection, faces, **values | {"id": None, "photo_id": photo_id})
    for table in (crops, details, placements, cannot_links, tags):
        rows = select(literal(copy_id), *table.c[1:]).where(table.c.face_id == face_id)
        connection.execute(table.insert().from_select(list(table.c), rows))


def confirm_face(connection: Connection, face_id: int, person_id: int) -> None:
    """Outside the undo history."""
    connection.execute(_UNPLACE, {"face_id": face_id})
    connection.execute(_CHANGE, {"face_id": face_id, "person_id": person_id})


def drop_untouched_faces(connection: Connection, photo_id: int) -> None:
    """Those that nobody has named or corrected."""
    corrected = exists().where(placements.c.face_id == faces.c.id, placements.c.pinned + placements.c.not_a_face > 0)
    taken_out = exists().where(cannot_links.c.face_id == faces.c.id)
    connection.execute(
        delete(faces).where(faces.c.photo_id == photo_id, faces.c.person_id.is_(None), ~corrected, ~taken_out)
    )


def faces_in(connection: Connection, photo_id: int) -> list[HeldFace]:
    return [HeldFace(row[0], row[1], row[2:]) for row in connection.execute(_IN_PHOTO, {"photo_id": photo_id})]


def faces_in_copies(connection: Connection, sha256: bytes) -> list[FaceInCopy]:
    """Those of every photo with this content."""
    rows = connection.execute(_IN_COPIES, {"sha256": sha256})
    return [FaceInCopy(row[0], row[1:3] if row[1] else None, full_path(*row[3:5]), row[5:]) for row in rows]


def face_ids(connection: Connection, person_id: int | None = None) -> list[int]:
    query = select(faces.c.id).order_by(faces.c.id)
    return list(connection.scalars(query if person_id is None else query.where(faces.c.person_id == person_id)))


def stored_crop(connection: Connection, face_id: int) -> StoredCrop | None:
    if abs(face_id) >= 2**63 or not (row := connection.execute(_CROP, {"face_id": face_id}).first()):
        return None
    landmarks = np.frombuffer(row.landmarks, EMBEDDING_TYPE).reshape(5, 2).astype(np.float64)
    return StoredCrop(row.id, row.photo_id, row.person_id, landmarks, row.size, row.alignment, row.png)


def five_point_crops(connection: Connection, ids: Iterable[int]) -> dict[int, bytes]:
    query = select(crops.c.face_id, crops.c.png).where(
        among(crops.c.face_id, ids), crops.c.alignment == "five-point-112"
    )
    return {row.face_id: row.png for row in connection.execute(query)}


def count_alignments(connection: Connection) -> dict[str | None, int]:
    """Under None, the faces that have no crop."""
    query = select(crops.c.alignment, func.count()).select_from(faces.outerjoin(crops)).group_by(crops.c.alignment)
    return dict(connection.execute(query).all())


def replace_embedding(
    connection: Connection, face_id: int, card: EncoderCard, observed: Observation, png: bytes | None
) -> None:
    (embedding,), (measures,), (cues,) = observed
    columns = {"face_id": face_id, "model": card.name, "embedding": _packed(embedding)}
    connection.execute(_CHANGE, columns | Measures(*measures.tolist())._asdict())
    upsert(connection, details, [{"face_id": face_id, "cues": cues.astype(CUE_TYPE).tobytes()}])
    if png:
        upsert(connection, crops, [{"face_id": face_id, "alignment": card.alignment, "png": png}])


def tag_digests(connection: Connection, face_id: int) -> dict[int, bytes]:
    """By source."""
    return {row.source: row.digest for row in connection.execute(select(tags).where(tags.c.face_id == face_id))}


def record_tag(connection: Connection, face_id: int, source: int, digest: bytes) -> None:
    if connection.scalar(select(faces.c.id).where(faces.c.id == face_id)):  # it may have been erased meanwhile
        upsert(connection, tags, [{"face_id": face_id, "source": source, "digest": digest}])


def _packed(values: object) -> bytes:
    return np.asarray(values, EMBEDDING_TYPE).tobytes()
