"""From a recipe's data to aligned faces: those to train on, held-out photos of the same people, and unseen people."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from lineament.arrays import Integers
from lineament.datasets.training_sets import Labelled, read_training_set, read_unlabelled
from lineament.errors import LineamentError, PhotoError
from lineament.faces.align import ALIGNMENTS
from lineament.jobs.job import Job
from lineament.jobs.parallel import Workers, usable_cores
from lineament.media.output_files import cache_folder
from lineament.models.cards import SFACE
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.training.crop_store import CropStore
from lineament.training.recipe import BaseRecipe, Data

_Result = TypeVar("_Result")
_ByPerson = dict[str, list[Labelled]]


@dataclass(frozen=True, eq=False)
class Faces:
    store: CropStore
    ids: Integers  # in the store
    people: Integers  # from 0, and rising
    photos: list[Labelled]

    def __len__(self) -> int:
        return len(self.ids)

    def crops(self, rows: Integers) -> list[Crop]:
        return self.store.read(self.ids[rows])

    def map(self, work: Callable[[list[Crop]], _Result], size: int, job: Job, stage: str) -> Iterator[_Result]:
        """Do `work` on `size` crops at a time, in order, on every core."""
        parts = np.split(self.ids, range(size, len(self), size))
        with Workers(usable_cores() + 1) as workers:
            results = workers.map(lambda ids: work(self.store.read(ids)), parts)
            yield from (result for _, result in job.progress(results, len(parts), stage))

    def take(self, rows: Integers) -> Self:
        return replace(self, ids=self.ids[rows], people=self.people[rows], photos=[self.photos[row] for row in rows])


@dataclass(frozen=True)
class Splits:
    train: Faces
    held_out: Faces
    validation: Faces


def prepare(recipe: BaseRecipe, job: Job) -> Splits:
    train, validation, unreadable = _choose(recipe.data)
    _check_enough(recipe, [len(photos) for photos in train.values()])
    seen, unseen = _align(recipe, [train, validation], unreadable, job)
    if recipe.photos_are_classes:
        seen = replace(seen, people=np.arange(len(seen)))

    # Each person's last photos are held out.
    sizes = np.bincount(seen.people)
    from_end = sizes.cumsum()[seen.people] - np.arange(len(seen))
    held = from_end <= np.minimum(recipe.held_out_share * sizes, sizes - 2)[seen.people]
    _check_enough(recipe, np.bincount(seen.people[~held]).tolist())
    sample = np.flatnonzero(held)
    sample = np.sort(np.random.default_rng(0).permutation(sample)[: recipe.data.validation_photos])
    return Splits(seen.take(np.flatnonzero(~held)), seen.take(sample), unseen)


def prepare_validation(recipe: BaseRecipe, job: Job) -> Faces:
    return _align(recipe, [_choose(recipe.data)[1]], [], job)[0]


def align_photos(recipe: BaseRecipe, photos: list[Labelled], job: Job) -> Faces:
    """Align photos, and keep those that show a face, by person."""
    by_person: _ByPerson = defaultdict(list)
    for photo in photos:
        by_person[photo.person].append(photo)
    return _align(recipe, [by_person], [], job)[0]


def least_photos(recipe: BaseRecipe) -> int:
    """What a person needs to be drawn for a batch."""
    return 1 if recipe.photos_are_classes else min(recipe.batch.photos, 2)


def _choose(data: Data) -> tuple[_ByPerson, _ByPerson, list[PhotoError]]:
    found = read_training_set(data.layout, data.root)
    splits: dict[str, _ByPerson] = {name: defaultdict(list) for name in ("train", "validation", "test")}
    for photo in found.photos:
        splits[photo.split][photo.person].append(photo)
    train, validation = splits["train"], splits[data.validation_split]
    if not validation:
        repeated = sorted((person for person in train if len(train[person]) > 1), key=_shuffled)
        validation |= {person: train.pop(person) for person in repeated[: round(data.validation_share * len(repeated))]}
    for folder in data.more_folders:
        more = read_training_set("folder", data.root / folder)
        found.unreadable += more.unreadable
        for photo in more.photos:
            if photo.person not in splits["validation"] and photo.person not in splits["test"]:
                train[photo.person].append(photo)
    for folder in data.unlabelled_folders:
        more = read_unlabelled(data.root / folder)
        found.unreadable += more.unreadable
        train |= {photo.person: [photo] for photo in more.photos}

    richest = sorted(train, key=lambda person: (-len(train[person]), person))[: data.people]
    # As many people as the limit allows, with a few photos of each.
    each = max(8, data.validation_photos // max(len(validation), 1))
    sample: _ByPerson = {}
    room = data.validation_photos
    for person in sorted(validation, key=_shuffled):
        if room > 0:
            sample[person] = validation[person][: min(each, room)]
            room -= len(sample[person])
    return {person: train[person][: data.photos_per_person] for person in richest}, sample, found.unreadable


def _shuffled(person: str) -> bytes:
    """An order that does not depend on the run's seed, or on who else there is."""
    return hashlib.sha256(person.encode(errors="backslashreplace")).digest()


def _check_enough(recipe: BaseRecipe, sizes: list[int]) -> None:
    least = least_photos(recipe)
    if (usable := sum(size >= least for size in sizes)) < recipe.batch.people:
        raise LineamentError(
            f"{recipe.data.root}: a batch needs {recipe.batch.people} people with {least} or more usable photos, and "
            f"{usable} are left for training; add people or lower batch.people"
        )


def _align(recipe: BaseRecipe, groups: list[_ByPerson], skipped: list[PhotoError], job: Job) -> list[Faces]:
    folder = recipe.machine.cache or cache_folder() / "training"
    alignment, face = recipe.alignment, "aligned" if recipe.aligned else recipe.data.face
    store = CropStore(folder / f"crops-2-{alignment}-{face}.sqlite")
    pipeline = replace(Pipeline.load(SFACE, threads=None, precision="auto"), alignment=ALIGNMENTS[alignment])
    photos = [photo for group in groups for theirs in group.values() for photo in theirs]
    outcomes = iter(store.fill(photos, pipeline, recipe.data.face, recipe.aligned, job))

    results = []
    for group in groups:
        rows, used = [], []
        for number, theirs in enumerate(group.values()):
            for photo, outcome in zip(theirs, outcomes, strict=False):
                if isinstance(outcome, PhotoError):
                    skipped.append(outcome)
                else:
                    rows.append((outcome, number))
                    used.append(photo)
        ids, people = np.array(rows, np.int64).reshape(-1, 2).T
        results.append(Faces(store, ids, np.unique(people, return_inverse=True)[1], used))
    if skipped:
        examples = "; ".join(map(str, skipped[:3])) + "; ..." * (len(skipped) > 3)
        job.note(f"skipped {len(skipped):,} unusable photo{'s' * (len(skipped) > 1)}: {examples}")
    return results
