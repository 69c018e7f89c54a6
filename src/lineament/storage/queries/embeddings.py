"""Read many embeddings or measures at once."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, case, func, literal, select

from lineament.arrays import Floats, Integers
from lineament.calibration.profiles import NO_CUES, Observed
from lineament.errors import GalleryWarning
from lineament.results import Measures
from lineament.storage.records import CUE_TYPE, EMBEDDING_TYPE
from lineament.storage.statements import among, integers, joined
from lineament.storage.tables import details, faces, placements

IS_A_FACE = faces.c.id.not_in(select(placements.c.face_id).where(placements.c.not_a_face != 0))
_ROWS_AT_ONCE, _IDS_AT_ONCE = 2048, 10_000
_NO_CUES = NO_CUES.astype(CUE_TYPE).tobytes()
_OBSERVED = (
    select(faces.c.id, *(faces.c[name] for name in Measures._fields), details.c.agreement, details.c.cues)
    .select_from(faces.outerjoin(details))
    .where(faces.c.id.in_(bindparam("ids", expanding=True)))
)


def dimensions_of(connection: Connection) -> int:
    """The length of the stored embeddings, by the vote of a few, since one may be damaged. It needs no model."""
    sizes = connection.scalars(select(func.length(faces.c.embedding)).limit(9)).all()
    return int(max(sizes, key=lambda size: (sizes.count(size), size), default=0)) // EMBEDDING_TYPE.itemsize or 1


def read_embeddings(
    connection: Connection, dimensions: int, condition: ColumnElement[bool] = IS_A_FACE
) -> Iterator[tuple[Integers, Floats]]:
    """Ids and embeddings, some at a time, by rising id. A damaged one is named in a warning, and left out."""
    size, last = dimensions * EMBEDDING_TYPE.itemsize, 0
    whole = case((func.length(faces.c.embedding) == size, faces.c.embedding), else_=literal(bytes(size)))
    rows = select(faces.c.id, whole.label("embedding")).where(faces.c.id > bindparam("last"), condition)
    some = rows.order_by(faces.c.id).limit(_ROWS_AT_ONCE).subquery()
    query = select(joined(some.c.id), joined(some.c.embedding))
    while (found := connection.execute(query, {"last": last}).one())[0]:
        ids = integers(found[0])
        embeddings, last = np.frombuffer(found[1], EMBEDDING_TYPE).reshape(len(ids), dimensions), int(ids.max())
        with np.errstate(all="ignore"):
            sound = abs(np.vecdot(embeddings, embeddings) - 1) < 0.05
        if not sound.all():
            _warn_of(ids[~sound].tolist())
            ids, embeddings = ids[sound], embeddings[sound]
        yield ids, embeddings


def among_faces(ids: Iterable[int]) -> ColumnElement[bool]:
    return among(faces.c.id, ids) & IS_A_FACE


def embeddings_of(connection: Connection, dimensions: int, ids: Iterable[int]) -> dict[int, Floats]:
    parts = read_embeddings(connection, dimensions, among(faces.c.id, ids))
    return {face_id: row for some, rows in parts for face_id, row in zip(some.tolist(), rows, strict=True)}


def read_observed(connection: Connection, face_ids: Integers, embeddings: Floats) -> Observed:
    """Read faces' measures and cues. A face that is gone gets zeros, which make it blank, so it matches nobody."""
    measures, cues = (
        np.zeros((len(face_ids), len(Measures._fields))),
        np.tile(NO_CUES.astype(CUE_TYPE), (len(face_ids), 1)),
    )
    lengths = np.ones(len(face_ids), np.float32)
    for start in range(0, len(face_ids), _IDS_AT_ONCE):
        places = {face_id: row for row, face_id in enumerate(face_ids[start : start + _IDS_AT_ONCE].tolist(), start)}
        if found := connection.execute(_OBSERVED, {"ids": list(places)}).all():
            rows = [places[row[0]] for row in found]
            blobs = (row[-1] if len(row[-1] or b"") == len(_NO_CUES) else _NO_CUES for row in found)
            measures[rows] = [row[1:-2] for row in found]
            lengths[rows] = [row[-2] or 1 for row in found]
            cues[rows] = np.frombuffer(b"".join(blobs), CUE_TYPE).reshape(len(rows), -1)
    return Observed(embeddings if lengths.min(initial=1) == 1 else embeddings * lengths[:, np.newaxis], measures, cues)


def observed(connection: Connection, face_ids: Integers) -> Observed:
    """Read faces whole, by their rising ids. A damaged one is blank, and so joins nobody."""
    dimensions, span = (
        dimensions_of(connection),
        faces.c.id.between(int(face_ids.min(initial=2**62)), int(face_ids.max(initial=0))),
    )
    embeddings = np.zeros((len(face_ids), dimensions), EMBEDDING_TYPE)
    for some, values in read_embeddings(
        connection, dimensions, among(faces.c.id, face_ids) if len(face_ids) <= _IDS_AT_ONCE else span
    ):
        rows = np.searchsorted(face_ids, some)
        wanted = face_ids[rows] == some
        embeddings[rows[wanted]] = values[wanted]
    found = read_observed(connection, face_ids, embeddings)
    found.measures[~embeddings.any(axis=1)] = 0
    return found


def _warn_of(ids: list[int]) -> None:
    listed = ", ".join(map(str, ids[:10])) + f" and {len(ids) - 10:,} more" * (len(ids) > 10)
    text = f"damaged gallery: the embedding of face {listed} is left out; erase that face, or reembed the gallery"
    warnings.warn(text, GalleryWarning, stacklevel=1)
