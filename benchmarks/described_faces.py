"""MM-CelebA-HQ's faces with their attributes, embedded once for the scripts on descriptions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lineament.datasets.captions import read_attributes
from lineament.datasets.training_sets import Labelled, read_training_set
from lineament.degradations.degrade import generator_for, preset
from lineament.jobs.job import Job
from lineament.jobs.parallel import Workers
from lineament.media.output_files import cache_folder
from lineament.models.cards import SFACE
from lineament.pipeline.embedding import Pipeline
from lineament.training.crop_store import CropStore

SIZES = (112, 28, 20, 14)  # of the versions of a validation or test face; the first is the photo as it is


@dataclass(frozen=True)
class Versions:
    people: np.ndarray  # photo
    embeddings: np.ndarray  # version x photo x dimension
    measures: np.ndarray  # version x photo x measure


def embed_versions(pipeline, crop, degradations) -> tuple[np.ndarray, np.ndarray]:
    random = generator_for(crop.pixels.tobytes(), seed=0)
    return pipeline.observe([crop, *(crop.degraded(degradation, random) for degradation in degradations.values())])[:2]


@dataclass(frozen=True)
class DescribedFaces:
    photos: list[Labelled]
    attributes: list[frozenset[str]]
    faces: Versions
    store: CropStore
    ids: np.ndarray

    def crops(self, rows) -> list[np.ndarray]:
        return [crop.pixels for crop in self.store.read(self.ids[rows])]


def load(data: Path, split: str, work: Path) -> DescribedFaces:
    root, kept = data / "mm-celeba-hq", work / f"described-{split}.npz"
    photos = [photo for photo in read_training_set("celeba", root).photos if photo.split == split]
    store = CropStore(cache_folder() / "training" / "crops-2-five-point-112-central.sqlite")
    if not kept.exists():
        for folder in (work, store.path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        pipeline = Pipeline.load(SFACE, threads=None, precision="auto")
        outcomes = store.fill(photos, pipeline, "central", False, Job())
        used, ids = np.array([(row, found) for row, found in enumerate(outcomes) if isinstance(found, int)]).T
        poor = {} if split == "train" else {size: preset(f"small-{size}") for size in SIZES[1:]}
        with Workers(pipeline.workers) as workers:
            results = workers.map(lambda one: embed_versions(pipeline, store.read(one)[0], poor), ids[:, np.newaxis])
            parts = [np.stack(part, axis=1) for part in zip(*(result for _, result in results), strict=True)]
        faces = Versions(np.unique([photos[row].person for row in used], return_inverse=True)[1], *parts)
        np.savez(kept, used=used, ids=ids, **vars(faces))
    stored = dict(np.load(kept))
    photos, ids = [photos[row] for row in stored.pop("used")], stored.pop("ids")
    return DescribedFaces(photos, read_attributes(root, photos), Versions(**stored), store, ids)
