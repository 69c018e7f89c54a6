"""Faces as rows of the gallery: write one, and read many embeddings or measures at once."""

import io
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from lineament.arrays import Floats, Integers, Pixels
from lineament.gallery.database import insert
from lineament.matching.profiles import NO_CUES, Observed
from lineament.models.cards import EncoderCard
from lineament.results import Face, Measures

EMBEDDING_TYPE, CUE_TYPE = np.dtype("<f4"), np.dtype("<f2")
MEASURE_COLUMNS = ", ".join(Measures._fields)
FACE_COLUMNS = f"model, x1, y1, x2, y2, landmarks, confidence, {MEASURE_COLUMNS}, embedding"
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class FaceRow:
    """A face that is ready to store. Make it with no lock held, since encoding its crop takes time."""

    face: Face
    card: EncoderCard
    png: bytes | None

    @classmethod
    def of(cls, face: Face, card: EncoderCard, *, crop: bool) -> Self:
        return cls(face, card, png_of(face.crop) if crop else None)

    def store(self, connection: sqlite3.Connection, photo_id: int, *, in_place_of: int | None = None) -> int:
        """Its id. In place of another face, it takes over that one's id, name and corrections."""
        face, columns = self.face, f"photo_id, {FACE_COLUMNS}"
        landmarks, embedding = (np.asarray(part, EMBEDDING_TYPE).tobytes() for part in (face.landmarks, face.embedding))
        values = (photo_id, self.card.name, *face.box, landmarks, face.confidence, *face.measures, embedding)
        face_id = in_place_of or insert(connection, f"faces ({columns})", *values)
        if in_place_of:
            places = ", ".join("?" * len(values))
            connection.execute(f"UPDATE faces SET ({columns}) = ({places}) WHERE id = ?", (*values, face_id))
            connection.execute("DELETE FROM crops WHERE face_id = ?", (face_id,))
        cues = None if face.cues is None else face.cues.astype(CUE_TYPE).tobytes()
        connection.execute("INSERT OR REPLACE INTO details VALUES (?, ?, ?)", (face_id, face.detector, cues))
        if self.png:
            insert(connection, "crops (face_id, alignment, png)", face_id, self.card.alignment, self.png)
        return face_id


def png_of(crop: Pixels) -> bytes:
    png = io.BytesIO()
    Image.fromarray(crop).save(png, "PNG", compress_level=1)
    return png.getvalue()


def integers(joined: str | None) -> Integers:
    """From SQLite's group_concat, which is many times quicker than a Python object a row."""
    return np.fromstring(joined or "", np.int64, sep=",")


def read_embeddings(
    connection: sqlite3.Connection, dimensions: int, condition: str, parameters: Sequence[object] = ()
) -> Iterator[tuple[Integers, Floats]]:
    """The ids and embeddings of the faces that meet a condition, some at a time, by rising id."""
    query = (
        "SELECT group_concat(id), CAST(group_concat(embedding, '') AS BLOB) FROM "
        f"(SELECT id, embedding FROM faces WHERE id > ? AND {condition} ORDER BY id LIMIT {_ROWS_AT_ONCE})"
    )
    last = 0
    while (found := connection.execute(query, (last, *parameters)).fetchone())[0]:
        ids, blob, size = integers(found[0]), found[1] or b"", dimensions * EMBEDDING_TYPE.itemsize
        if len(blob) != len(ids) * size:
            raise sqlite3.DataError(f"damaged gallery: an embedding does not have {size} bytes")
        yield ids, np.frombuffer(blob, EMBEDDING_TYPE).reshape(len(ids), dimensions)
        last = int(ids.max())


def read_observed(connection: sqlite3.Connection, face_ids: Integers, embeddings: Floats) -> Observed:
    """A face that is no longer there gets measures of zero. They make it blank, so it matches nobody."""
    columns = ", ".join(f"ifnull({name}, 0)" for name in Measures._fields)
    query = (
        f"SELECT {columns}, iif(length(cues) = length(:none), cues, :none) FROM json_each(:ids) AS wanted "
        "LEFT JOIN faces ON faces.id = wanted.value LEFT JOIN details ON face_id = faces.id ORDER BY wanted.key"
    )
    none = NO_CUES.astype(CUE_TYPE).tobytes()
    rows = connection.execute(query, {"ids": json.dumps(face_ids.tolist()), "none": none})
    layout = np.dtype([("measures", np.float64, len(Measures._fields)), ("cues", f"V{len(none)}")])
    table = np.fromiter(((row[:-1], row[-1]) for row in rows), layout, len(face_ids))
    cues = np.ascontiguousarray(table["cues"]).view(CUE_TYPE).reshape(-1, len(NO_CUES))
    return Observed(embeddings, table["measures"], cues)
