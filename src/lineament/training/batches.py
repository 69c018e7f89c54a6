"""Identity-balanced batches. A batch depends only on the seed and its step, so a run resumes exactly."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lineament.arrays import Floats, Integers, Pixels
from lineament.degradations.degrade import misplaced
from lineament.jobs.job import Job
from lineament.jobs.parallel import usable_cores
from lineament.models.cards import SFACE
from lineament.models.files import obtain
from lineament.models.runtime import image_network
from lineament.pipeline.crops import Crop
from lineament.training.array_cache import cached_array
from lineament.training.recipe import BaseRecipe
from lineament.training.splits import Faces, least_photos

Draw = tuple[Integers, Floats]  # rows of a `Faces`, and for each a number from 0 to 1 that picks its version
Batch = tuple[Tensor, ...]

_CACHING_BATCH = 4


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws the batches of the steps from `start` on. Each process gets its part of the same batch."""

    recipe: BaseRecipe
    people: Integers
    start: int = 0
    rank: int = 0
    processes: int = 1

    def __iter__(self) -> Iterator[Draw]:
        batch, sizes = self.recipe.batch, np.bincount(self.people)
        firsts = sizes.cumsum() - sizes
        # People are drawn by their number of photos, so that each photo is seen about equally often.
        chances = sizes * (sizes >= least_photos(self.recipe))
        for step in itertools.count(self.start):
            random = np.random.default_rng([self.recipe.seed, step])
            drawn = random.choice(len(sizes), batch.people, replace=False, p=chances / chances.sum())
            rows = np.concatenate(
                [firsts[one] + np.resize(random.permutation(sizes[one]), batch.photos) for one in drawn]
            )
            yield rows[self.rank :: self.processes], random.random(len(rows))[self.rank :: self.processes]


class Inputs(Dataset[Batch]):
    """A draw's crops and people. `cached` holds the decoded crops, or features to give in their place."""

    def __init__(self, faces: Faces, mirror: bool, cached: Path | None = None, *, slip: float = 0) -> None:
        self.faces, self._mirror, self._cached, self._slip = faces, mirror, cached, slip

    def __getitem__(self, draw: Draw) -> Batch:
        rows, mirrored = draw[0], (draw[1] < 0.5) & self._mirror
        people = torch.from_numpy(self.faces.people[rows])
        held = np.load(self._cached, mmap_mode="r") if self._cached else None
        if held is not None and held.dtype != np.uint8:
            return torch.from_numpy(held[rows, mirrored.astype(int)]).permute(0, 3, 1, 2), people
        crops = [crop.pixels for crop in self.faces.crops(rows)] if held is None else held[rows]
        views = [cv2.flip(crop, 1) if mirror else crop for crop, mirror in zip(crops, mirrored, strict=True)]
        if self._slip:
            random = np.random.default_rng([*rows, *(draw[1] * 2**32).astype(int)])
            views = [misplaced(np.asarray(view), random, slip=self._slip) for view in views]
        return torch.from_numpy(np.stack(views)), people


class Batches(LightningDataModule):
    def __init__(self, recipe: BaseRecipe, inputs: Dataset[Batch], people: Integers, start: int) -> None:
        super().__init__()
        self._recipe, self._inputs, self._people, self._start = recipe, inputs, people, start

    def train_dataloader(self) -> DataLoader[Batch]:
        assert self.trainer
        rank, processes = self.trainer.global_rank, self.trainer.world_size
        draws = Draws(self._recipe, self._people, self._start, rank, processes)
        return DataLoader(
            self._inputs,
            batch_size=None,
            sampler=draws,
            num_workers=self._recipe.machine.workers,
            pin_memory=self.trainer.strategy.root_device.type == "cuda",
        )


def decoded_crops(faces: Faces, job: Job) -> Path | None:
    """Decode the crops once, into a file that the system keeps in memory."""

    def pixels() -> Iterator[Pixels]:
        return faces.map(lambda crops: np.stack([crop.pixels for crop in crops]), 256, job, "Decoding")

    return cached_array(faces, "pixels", faces.store.fingerprint(faces.ids), len(faces), pixels) if len(faces) else None


def cached_inputs(faces: Faces, tensor: str, mirror: bool, job: Job) -> Inputs:
    """Run SFace as far as `tensor` once, in the product's runtime, which is several times quicker than PyTorch."""
    if not len(faces):
        return Inputs(faces, mirror)

    def features() -> Iterator[Floats]:
        (model,), cores, views = obtain([SFACE.file]), usable_cores(), 1 + mirror
        trunk = image_network(SFACE, model, side=112, threads=cores, precision="auto", batch=views, outputs=[tensor])

        def work(crops: list[Crop]) -> Floats:
            pairs = (np.stack([crop.pixels, crop.pixels[:, ::-1]][:views]) for crop in crops)
            return np.stack([trunk(pair).transpose(0, 2, 3, 1) for pair in pairs])

        return faces.map(work, _CACHING_BATCH, job, "Caching features")

    key = faces.store.fingerprint(faces.ids) + f"{tensor} {mirror}".encode()
    return Inputs(faces, mirror, cached_array(faces, "features", key, len(faces), features))
