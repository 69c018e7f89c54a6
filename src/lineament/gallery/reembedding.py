"""Copy a gallery into another model's embedding space, from its stored crops. The original is only read."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from lineament.errors import GalleryError, PhotoError
from lineament.faces.align import ALIGNMENTS, transform
from lineament.faces.detection import Detection
from lineament.faces.pipeline import Crop
from lineament.gallery.database import Database, write_model
from lineament.gallery.face_rows import CUE_TYPE, EMBEDDING_TYPE, MEASURE_COLUMNS, png_of
from lineament.models.cards import AlignmentName
from lineament.output_files import drafted
from lineament.parallel import map_photos
from lineament.photos import Photo
from lineament.recognizer import Recognizer

_Stored = tuple[int, bytes, float, AlignmentName, bytes]  # id, landmarks, size, and the crop's alignment and PNG


class Reembedding:
    """Refuses at once what it could not finish. People, descriptions, photos and ids are all kept."""

    def __init__(self, source: Database, recognizer: Recognizer, target: Path) -> None:
        self._source, self._recognizer, self._target = source, recognizer, target
        if os.path.lexists(target):
            raise GalleryError(f"{target}: already exists, and was left alone; give a new file with -o")
        with source.reading() as connection:
            self.faces = self._check(connection)

    def run(self) -> Iterator[int]:
        """Yields each face's id as it is done. The new gallery appears after the last."""
        with drafted(self._target) as draft:
            self._source.copy_to(draft)
            copy = Database(draft, create_for=None)
            copy.name = os.fspath(self._target)  # for its messages
            with closing(copy), copy.writing() as connection:
                self._check(connection)  # someone may have enrolled meanwhile
                write_model(connection, self._recognizer._card)
                yield from self._embed_all(connection)

    def _check(self, connection: sqlite3.Connection) -> int:
        query = "SELECT alignment, count(*) FROM faces LEFT JOIN crops ON face_id = id GROUP BY alignment"
        counts, card = dict(connection.execute(query)), self._recognizer._card
        if None in counts:
            raise GalleryError(
                f"{self._source.name}: no crop was kept of {counts[None]:,} of its {sum(counts.values()):,} faces, "
                f"because of --no-crops; enrol the photos again with --model {card.name}"
            )
        if card.alignment == "afrn-140" and counts.keys() - {card.alignment}:
            raise GalleryError(
                f"{self._source.name}: its crops lack the margin that {card.name} needs; enrol the photos again with it"
            )
        return int(sum(counts.values()))

    def _embed_all(self, connection: sqlite3.Connection) -> Iterator[int]:
        card, pipeline = self._recognizer._card, self._recognizer._pipeline

        def embed(stored: _Stored) -> tuple[tuple[object, ...], bytes, bytes | None]:
            _, points, size, alignment, png = stored
            landmarks, photo = np.frombuffer(points, EMBEDDING_TYPE).reshape(5, 2).astype(np.float64), Photo(png)
            if alignment == card.alignment:
                pixels, new_png = photo.resized(photo.width, photo.height), None
            else:
                pixels = pipeline.alignment.cut(photo, transform(landmarks, ALIGNMENTS[alignment].fit(landmarks)))
                new_png = png_of(pixels)
            (embedding,), (measures,), (cues,) = pipeline.observe(
                [Crop(pixels, size, Detection(np.zeros(4), landmarks, 1))]
            )
            return (
                (*measures.tolist(), embedding.astype(EMBEDDING_TYPE).tobytes()),
                cues.astype(CUE_TYPE).tobytes(),
                new_png,
            )

        query = "SELECT id, landmarks, size, alignment, png FROM faces JOIN crops ON face_id = id WHERE id = ?"
        ids = connection.execute("SELECT id FROM faces").fetchall()
        rows = (connection.execute(query, one).fetchone() for one in ids)
        for (face_id, *_), result in map_photos(embed, rows, pipeline.workers):
            if isinstance(result, PhotoError):
                raise GalleryError(f"{self._source.name}: damaged gallery: the crop of face {face_id} cannot be read")
            values, cues, png = result
            places = ", ".join("?" * (len(values) + 1))
            update = f"UPDATE faces SET (model, {MEASURE_COLUMNS}, embedding) = ({places}) WHERE id = ?"
            connection.execute(update, (card.name, *values, face_id))
            upsert = "INSERT INTO details VALUES (?, NULL, ?) ON CONFLICT (face_id) DO UPDATE SET cues = excluded.cues"
            connection.execute(upsert, (face_id, cues))
            if png:
                update = "UPDATE crops SET alignment = ?, png = ? WHERE face_id = ?"
                connection.execute(update, (card.alignment, png, face_id))
            yield face_id
