"""Identity-balanced batches. A batch depends only on the seed and its step, so a run resumes exactly."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from filelock import FileLock
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lineament.arrays import Floats, Integers
from lineament.models.cards import SFACE
from lineament.models.files import obtain
from lineament.models.runtime import image_network
from lineament.output_files import replacing
from lineament.parallel import Workers, usable_cores
from lineament.training.recipe import BaseRecipe
from lineament.training.reporting import Reporter
from lineament.training.splits import Faces, least_photos

Draw = tuple[Integers, Floats]  # rows of a `Faces`, and for each a number from 0 to 1 that picks its version
Batch = tuple[Tensor, ...]

_CACHING_BATCH = 4


@dataclass(frozen=True, eq=False)
class Draws:
    """The steps from `start` on. Each process gets its part of the same batch."""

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
    """A draw's crops and people; or in place of the crops, the features kept in `cached`."""

    def __init__(self, faces: Faces, mirror: bool, cached: Path | None = None, *, in_memory: bool = False) -> None:
        self.faces, self._mirror, self._cached = faces, mirror, cached
        self._crops = faces.store.read(faces.ids) if in_memory else None

    def __getitem__(self, draw: Draw) -> Batch:
        rows, mirrored = draw[0], (draw[1] < 0.5) & self._mirror
        people = torch.from_numpy(self.faces.people[rows])
        if self._cached:
            features = np.load(self._cached, mmap_mode="r")[rows, mirrored.astype(int)]
            return torch.from_numpy(features).permute(0, 3, 1, 2), people
        crops = [self._crops[row] for row in rows] if self._crops else self.faces.crops(rows)
        views = [
            cv2.flip(crop.pixels, 1) if mirror else crop.pixels for crop, mirror in zip(crops, mirrored, strict=True)
        ]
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


def cached_inputs(faces: Faces, tensor: str, mirror: bool, reporter: Reporter) -> Inputs:
    """Run SFace as far as `tensor` once, in the product's runtime, which is several times quicker than PyTorch."""
    if not len(faces):
        return Inputs(faces, mirror)
    key = hashlib.sha256(faces.store.fingerprint(faces.ids) + f"{tensor} {mirror}".encode()).hexdigest()
    path = faces.store.path.with_name(f"features-1-{key[:16]}.npy")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _write_features(faces, tensor, 1 + mirror, path, reporter)
    return Inputs(faces, mirror, path)


def _write_features(faces: Faces, tensor: str, views: int, path: Path, reporter: Reporter) -> None:
    (model,), cores = obtain([SFACE.file]), usable_cores()
    trunk = image_network(SFACE, model, side=112, threads=cores, precision="auto", batch=views, outputs=[tensor])

    def work(ids: Integers) -> Tensor:
        pairs = (np.stack([crop.pixels, crop.pixels[:, ::-1]][:views]) for crop in faces.store.read(ids))
        features = torch.from_numpy(np.stack([trunk(pair) for pair in pairs]))
        return features.permute(0, 1, 3, 4, 2).to(torch.float16, memory_format=torch.contiguous_format)

    parts = np.array_split(faces.ids, -(-len(faces) // _CACHING_BATCH))
    with replacing(path) as file, Workers(cores + 1) as workers:
        for _, features in reporter.progress(workers.map(work, parts), len(parts), "Caching features"):
            if file.tell() == 0:
                header = {"descr": "<f2", "fortran_order": False, "shape": (len(faces), *features.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(features.numpy().tobytes())
