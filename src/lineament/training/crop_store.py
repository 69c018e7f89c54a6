"""Aligned training faces, cut once by the product's own pipeline and kept in SQLite. An interrupted fill goes on."""

import hashlib
import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image

from lineament.arrays import Integers
from lineament.datasets.recordio import read_image
from lineament.datasets.training_sets import Labelled
from lineament.errors import PhotoError
from lineament.faces.choose import OneFace
from lineament.faces.detection import Detection
from lineament.jobs.job import Job
from lineament.jobs.parallel import map_photos
from lineament.media.photos import Photo
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.storage.cache import Cache
from lineament.storage.records import png_of

_GEOMETRY = 15 * 8  # bytes before the PNG: the size, the box and the landmarks


class CropStore:
    def __init__(self, path: Path) -> None:
        self.path, self._cache = path, Cache(path)

    def fill(
        self, photos: Sequence[Labelled], pipeline: Pipeline, face: OneFace, aligned: bool, job: Job
    ) -> list[int | PhotoError]:
        """The id of each photo's crop, or why it has none."""

        def cut(entry: tuple[bytes, Labelled]) -> bytes:
            path, offset = entry[1].path, entry[1].offset
            (crop,) = pipeline.crops(Photo(path if offset is None else read_image(path, offset)), face, aligned=aligned)
            geometry = np.array([crop.size, *crop.detection.xyxy, *crop.detection.landmarks.flat])
            return geometry.tobytes() + png_of(crop.pixels)

        keys = [_key(photo) for photo in photos]
        # The processes of one run all come this way.
        with FileLock(self.path.with_suffix(".lock")):
            held = self._cache.outcomes()
            wanted = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in held}
            results = job.progress(map_photos(cut, wanted.items(), pipeline.workers), len(wanted), "Aligning")
            self._cache.fill((key, made.cause if isinstance(made, PhotoError) else made) for (key, _), made in results)
            outcomes = self._cache.outcomes() if wanted else held
        found = ((photo, outcomes[key]) for key, photo in zip(keys, photos, strict=True))
        return [PhotoError(photo.path, outcome) if isinstance(outcome, str) else outcome for photo, outcome in found]

    def read(self, ids: Integers) -> list[Crop]:
        """Decode these crops. Any thread or loader process may call it."""
        crops = []
        for stored in self._cache.read(ids.tolist()):
            values, png = np.frombuffer(stored[:_GEOMETRY]), stored[_GEOMETRY:]
            detection = Detection(values[1:5], values[5:].reshape(5, 2), 1.0)
            crops.append(Crop(np.asarray(Image.open(io.BytesIO(png), formats=["PNG"])), values[0], detection))
        return crops

    def fingerprint(self, ids: Integers) -> bytes:
        """A hash that differs whenever the photos behind the ids do."""
        return hashlib.sha256(b"".join([self.path.name.encode(), *self._cache.read(ids.tolist(), "key")])).digest()


def _key(photo: Labelled) -> bytes:
    """A key that changes when the file does."""
    try:
        status = os.stat(photo.path)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_mode}"
    except OSError:
        stamp = "missing"
    return os.fsencode(f"{stamp} {photo.offset} {os.path.abspath(photo.path)}")
