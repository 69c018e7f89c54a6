"""The examples of the networks that see traits: faces, with their attributes as targets."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lineament.arrays import Floats, Pixels
from lineament.datasets.captions import read_attributes
from lineament.datasets.wording.traits import TRAITS, traits_of
from lineament.datasets.wording.writer import choose_senses
from lineament.faces.align import thumbnail
from lineament.jobs.job import Job
from lineament.models.cards import SFACE
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.training.splits import Faces

_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class TraitedFaces:
    embeddings: Tensor  # SFace's, of unit length
    thumbnails: Tensor
    targets: Tensor  # face x (this photo, the person's other photos) x trait; NaN where there is no other photo
    stored: Tensor  # face x (traits stated, then denied) in a description that might be stored with it

    @classmethod
    def of(cls, faces: Faces, root: Path, job: Job) -> Self:
        traits = [traits_of(held) for held in read_attributes(root, faces.photos)]
        pipeline = Pipeline.load(SFACE, threads=None, precision="auto")

        def look(crops: list[Crop]) -> tuple[Floats, Pixels]:
            return pipeline.observe(crops)[0], np.stack([thumbnail(crop.pixels) for crop in crops])

        seen = faces.map(look, _AT_ONCE, job, "Encoding faces")
        embeddings, thumbnails = (torch.from_numpy(np.concatenate(part)) for part in zip(*seen, strict=True))
        return cls(embeddings, thumbnails, _targets(traits, torch.from_numpy(faces.people)), _stored(traits))


def _targets(traits: list[dict[str, bool]], people: Tensor) -> Tensor:
    own = torch.tensor([list(each.values()) for each in traits]).float()
    totals = torch.zeros_like(own).index_add(0, people, own)
    others = (totals[people] - own) / (people.bincount()[people, None] - 1)
    return torch.stack([own, others], dim=1)


def _stored(all_traits: list[dict[str, bool]]) -> Tensor:
    """Simulate stored descriptions, in which a tenth of what is said is wrong and a fifth is left out."""
    random, stated = Random(0), np.zeros((len(all_traits), len(TRAITS)))
    for row, traits in zip(stated, all_traits, strict=True):
        senses = choose_senses(traits, random, count=random.randint(0, 5), denied=random.randint(0, 2))
        senses += [trait if traits[trait] else f"-{trait}" for trait in random.sample(TRAITS, 2)]
        for sense in senses:
            wrong = random.random() < (0.02 if "male" in sense else 0.1)
            sign = 1 if sense.startswith("-") == wrong else -1
            row[TRAITS.index(sense.removeprefix("-"))] = sign * (random.random() < 0.8)
    return torch.from_numpy(np.hstack([stated > 0, stated < 0])).float()


def worn(thumbnails: Tensor) -> Tensor:
    """Soften, fade and shift thumbnails, since CelebA-HQ is sharp, bright and in colour, and users' photos are not."""
    count, side = len(thumbnails), thumbnails.shape[1]

    def uniform(low: float, high: float, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(count, 1, 1, channels)

    pictures = thumbnails.float()
    soft = count // 3
    small = functional.interpolate(pictures[:soft].permute(0, 3, 1, 2), int(torch.randint(20, 44, ())), mode="area")
    pictures[:soft] = functional.interpolate(small, side, mode="bilinear").permute(0, 2, 3, 1)
    grey = pictures.mean(dim=3, keepdim=True)
    pictures = grey + (pictures - grey) * uniform(0.6, 1.25) * (uniform(0, 1) > 0.12)
    pictures = (pictures - 120) * uniform(0.7, 1.15) * uniform(0.95, 1.05, 3) + 120 * uniform(0.85, 1.12)
    pictures = pictures.roll(torch.randint(-1, 2, (2,)).tolist(), dims=(1, 2))
    return (pictures.flip(2) if torch.rand(()) < 0.5 else pictures).clamp(0, 255)
