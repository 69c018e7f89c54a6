"""Aligned training faces, cut once by the product's own pipeline and kept in SQLite. An interrupted fill goes on."""

import hashlib
import io
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image

from lineament.arrays import Integers
from lineament.datasets.recordio import read_image
from lineament.datasets.training_sets import Labelled
from lineament.errors import LineamentError, PhotoError, reason
from lineament.faces.choose import OneFace
from lineament.faces.detection import Detection
from lineament.faces.pipeline import Crop, Pipeline
from lineament.parallel import map_photos
from lineament.photos import Photo
from lineament.training.reporting import Reporter

_COMMIT_EVERY = 500
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS crops (id INTEGER PRIMARY KEY, key BLOB UNIQUE, cause TEXT, geometry BLOB, png BLOB)"
)


class CropStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def fill(
        self, photos: Sequence[Labelled], pipeline: Pipeline, face: OneFace, aligned: bool, reporter: Reporter
    ) -> list[int | PhotoError]:
        """The id of each photo's crop, or why it has none."""

        def cut(entry: tuple[bytes, Labelled]) -> tuple[bytes, bytes]:
            path, offset = entry[1].path, entry[1].offset
            (crop,) = pipeline.crops(Photo(path if offset is None else read_image(path, offset)), face, aligned=aligned)
            png = io.BytesIO()
            Image.fromarray(crop.pixels).save(png, "PNG", compress_level=1)
            return np.array([crop.size, *crop.detection.xyxy, *crop.detection.landmarks.flat]).tobytes(), png.getvalue()

        keys = [_key(photo) for photo in photos]
        # The processes of one run all come this way.
        with FileLock(self.path.with_suffix(".lock")), self._connect() as connection:
            connection.execute(_SCHEMA)
            held = {key for (key,) in connection.execute("SELECT key FROM crops")}
            wanted = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in held}
            results = reporter.progress(map_photos(cut, wanted.items(), pipeline.workers), len(wanted), "Aligning")
            for done, ((key, _), result) in enumerate(results, start=1):
                row = (result.cause, None, None) if isinstance(result, PhotoError) else (None, *result)
                connection.execute("INSERT INTO crops VALUES (NULL, ?, ?, ?, ?)", (key, *row))
                if done % _COMMIT_EVERY == 0:
                    connection.commit()
            outcomes = {key: cause or row for row, key, cause in connection.execute("SELECT id, key, cause FROM crops")}
        return [
            PhotoError(photo.path, outcomes[key]) if isinstance(outcomes[key], str) else outcomes[key]
            for key, photo in zip(keys, photos, strict=True)
        ]

    def read(self, ids: Integers) -> list[Crop]:
        """Opens its own connection, so any thread or loader process may call it."""
        crops = []
        with self._connect() as connection:
            for row in ids.tolist():
                geometry, png = connection.execute("SELECT geometry, png FROM crops WHERE id = ?", (row,)).fetchone()
                values = np.frombuffer(geometry)
                detection = Detection(values[1:5], values[5:].reshape(5, 2), 1.0)
                crops.append(Crop(np.asarray(Image.open(io.BytesIO(png), formats=["PNG"])), values[0], detection))
        return crops

    def fingerprint(self, ids: Integers) -> bytes:
        """Differs whenever the photos behind the ids do."""
        digest = hashlib.sha256(self.path.name.encode())
        with self._connect() as connection:
            for row in ids.tolist():
                digest.update(connection.execute("SELECT key FROM crops WHERE id = ?", (row,)).fetchone()[0])
        return digest.digest()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, 600)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            raise LineamentError(f"{self.path}: cannot use the cache ({reason(error)}); see machine.cache") from error


def _key(photo: Labelled) -> bytes:
    """Changes when the file does."""
    try:
        status = os.stat(photo.path)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_mode}"
    except OSError:
        stamp = "missing"
    return os.fsencode(f"{stamp} {photo.offset} {os.path.abspath(photo.path)}")
