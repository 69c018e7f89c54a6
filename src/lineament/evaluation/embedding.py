"""Embed a benchmark's samples through the product's own pipeline."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from lineament.arrays import Floats
from lineament.datasets.records import Sample
from lineament.degradations.degrade import generator_for, preset
from lineament.errors import NoFaceError, PhotoError
from lineament.faces.align import mirrored
from lineament.faces.choose import OneFace
from lineament.faces.detection import Detection
from lineament.jobs.parallel import in_batches, map_photos
from lineament.media.files import file_sha256
from lineament.media.photos import Photo
from lineament.models.cards import YUNET
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.storage.cache import Cache

_BOX_SIDE = 160  # pixels that a listed box is given when its face is looked for


@dataclass(frozen=True)
class Settings:
    face: OneFace = "central"
    aligned: bool = False
    mirror: bool = False
    degrade: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class SampleEmbedder:
    pipeline: Pipeline
    settings: Settings
    cache: Cache | None = None

    def each(self, samples: list[Sample]) -> Iterator[tuple[Sample, Floats | PhotoError]]:
        """Unit embeddings, in order. One of no values means that no face was found."""
        for batch in in_batches(map_photos(self._cached, samples, self.pipeline.workers), 1):
            if self.cache:
                self.cache.fill(one[1] for _, one in batch if isinstance(one, tuple) and one[1])
            yield from ((sample, one[0] if isinstance(one, tuple) else one) for sample, one in batch)

    def crop(self, sample: Sample) -> Crop:
        photo = Photo(sample.photo)
        if sample.landmarks:
            landmarks = np.reshape(sample.landmarks, (5, 2))
            box = np.concatenate([landmarks.min(axis=0), landmarks.max(axis=0)])
            if (box[2:] - box[:2]).max() < 1:
                raise NoFaceError(photo.name, "its landmarks coincide")
            crop = Crop.of(photo, Detection(box, landmarks, 1.0), self.pipeline.alignment)
        elif sample.box:
            crop = self.pipeline.crop(photo, self._face_in(photo, np.array(sample.box)))
        else:
            (crop,) = self.pipeline.crops(photo, self.settings.face, aligned=self.settings.aligned)
        if self.settings.degrade:
            random = generator_for(file_sha256(sample.photo) + repr(sample.box).encode(), self.settings.seed)
            crop = crop.degraded(preset(self.settings.degrade), random)
        return crop

    def _face_in(self, photo: Photo, box: Floats) -> Detection:
        """Search around the box alone, so that a small face in a large frame is seen close up."""
        side = max(float((box[2:] - box[:2]).max()), 1)
        photo.decode_for(_BOX_SIDE / side)
        x1, y1, x2, y2 = (box + np.array([-1, -1, 1, 1]) * side / 3).tolist()
        pixels, (left, top, step_x, step_y) = photo.region((x1, y1, x2, y2), _BOX_SIDE / side)
        to_photo = np.array([[step_x, 0, left + (step_x - 1) / 2], [0, step_y, top + (step_y - 1) / 2]])
        faces = [face.moved(to_photo) for face in self.pipeline.finder(Photo(pixels))]
        inside = [face for face in faces if (box[:2] <= face.centre).all() and (face.centre <= box[2:]).all()]
        if not inside:
            raise NoFaceError(photo.name, "no face found")
        return inside[0]

    def _embed(self, sample: Sample) -> Floats:
        try:
            crop = self.crop(sample)
        except NoFaceError:
            return np.empty(0, np.float32)
        if not self.settings.mirror:
            return self.pipeline.embed([crop])[0][0]
        twin = replace(crop, pixels=mirrored(crop.pixels))
        total = np.sum([embedding * measures.norm for embedding, measures in self.pipeline.embed([crop, twin])], axis=0)
        return np.asarray(total / np.linalg.norm(total))

    def _cached(self, sample: Sample) -> tuple[Floats, tuple[bytes, bytes] | None]:
        """The embedding, and the entry to save if it is new to the cache."""
        if self.cache is None:
            return self._embed(sample), None
        recipe = (_code_fingerprint(), self.pipeline.encoder.fingerprint, self.settings, sample.box, sample.landmarks)
        key = hashlib.sha256(file_sha256(sample.photo) + repr(recipe).encode()).digest()
        if (value := self.cache.get(key)) is not None:
            return np.frombuffer(value, "<f4"), None
        return (embedding := self._embed(sample)), (key, embedding.astype("<f4").tobytes())


def missing(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if isinstance(sample.photo, str) and not os.path.isfile(sample.photo)]


@cache
def _code_fingerprint() -> str:
    """A hash of the code between a file and its embedding, so that a stale result is never reused."""
    package = Path(__file__).parents[1]
    sources = [package / "media/photos.py", Path(__file__)]
    for name in ("degradations", "faces", "models", "pipeline"):
        sources += sorted(package.glob(f"{name}/*.py"))
    return hashlib.sha256(YUNET.file.sha256.encode() + b"".join(path.read_bytes() for path in sources)).hexdigest()
