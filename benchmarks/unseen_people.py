"""A search among CelebA-HQ's unseen people: each one's first photo is enrolled with `sface`, and three more are probes.

Probes are of one split. For the split `test`, the validation people fill the gallery too.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sizes import sized

from lineament.datasets.training_sets import Labelled, read_training_set
from lineament.jobs.job import Job
from lineament.media.output_files import cache_folder
from lineament.models.cards import SFACE
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.training.crop_store import CropStore

PROBES_EACH = sized(3, 1)


@dataclass(frozen=True)
class Trial:
    enrolled_photos: list[Labelled]
    enrolled: list[Crop]
    gallery: np.ndarray  # SFace's embeddings
    probe_photos: list[Labelled]
    probes: list[Crop]
    mates: np.ndarray  # each probe's row in the gallery

    def ranks(self, embedded: list[tuple], gallery: np.ndarray | None = None) -> np.ndarray:
        """How many others outscore each probe's mate, given what `Pipeline.embed` made of the first probes."""
        scores = np.array([embedding for embedding, _ in embedded]) @ (self.gallery if gallery is None else gallery).T
        return (scores > scores[np.arange(len(scores)), self.mates[: len(scores)], np.newaxis]).sum(axis=1)


def aligned(photos: list[Labelled]) -> tuple[CropStore, list[Labelled], np.ndarray]:
    """Training's cache of crops, the photos that show a face, and their ids in it."""
    store = CropStore(cache_folder() / "training" / "crops-2-five-point-112-central.sqlite")
    store.path.parent.mkdir(parents=True, exist_ok=True)
    outcomes = store.fill(photos, Pipeline.load(SFACE, threads=None, precision="auto"), "central", False, Job())
    used = [(photo, found) for photo, found in zip(photos, outcomes, strict=True) if isinstance(found, int)]
    return store, [photo for photo, _ in used], np.array([found for _, found in used])


def crops_by_person(data: Path, splits: set[str]) -> list[list[tuple[Labelled, Crop]]]:
    photos = [photo for photo in read_training_set("celeba", data / "mm-celeba-hq").photos if photo.split in splits]
    store, photos, ids = aligned(photos)
    people: dict[str, list[tuple[Labelled, Crop]]] = {}
    for photo, crop in zip(photos, store.read(ids), strict=True):
        people.setdefault(photo.person, []).append((photo, crop))
    return list(people.values())


def load_trial(data: Path, split: str) -> Trial:
    people = crops_by_person(data, {split, "validation"})
    enrolled_photos, enrolled = map(list, zip(*(theirs[0] for theirs in people), strict=True))
    probes = [(*one, row) for row, theirs in enumerate(people) for one in theirs[1 : 1 + PROBES_EACH]]
    probe_photos, crops, mates = map(list, zip(*(one for one in probes if one[0].split == split), strict=True))
    embedded = Pipeline.load(SFACE, threads=None, precision="auto").embed(enrolled)
    gallery = np.array([embedding for embedding, _ in embedded])
    return Trial(enrolled_photos, enrolled, gallery, probe_photos, crops, np.array(mates))
