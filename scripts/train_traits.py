"""Train the networks that see traits in a face, on MM-CelebA-HQ's training people.

usage: python scripts/train_traits.py DATA WORK
"""

import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
import torch
from described_faces import DescribedFaces, load
from torch import Tensor
from torch.nn import functional

from lineament.datasets.wording.traits import TRAITS, traits_of
from lineament.datasets.wording.writer import choose_senses
from lineament.faces.align import thumbnail
from lineament.nn.describer import CropTraits, EmbeddingTraits

BATCH = 64
EMBEDDING_EPOCHS, CROP_EPOCHS, STORED_EPOCHS = 12, 12, 6


def targets_of(described: DescribedFaces) -> Tensor:
    """Face x (this photo, the person's other photos) x trait. NaN where there is no other photo."""
    own = torch.tensor([list(traits_of(held).values()) for held in described.attributes]).float()
    people = torch.from_numpy(described.faces.people)
    totals = torch.zeros(len(own), len(TRAITS)).index_add(0, people, own)
    others = (totals[people] - own) / (people.bincount()[people, None] - 1)
    return torch.stack([own, others], dim=1)


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return losses[targets.isfinite()].mean()


def fit(network: torch.nn.Module, logits: Callable[[Tensor], Tensor], targets: Tensor, epochs: int) -> None:
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(targets)).split(BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=len(batches), pct_start=0.1)
    for rows in batches:
        optimiser.zero_grad()
        loss_of(logits(rows), targets[rows]).backward()
        optimiser.step()
        schedule.step()
    network.eval().requires_grad_(False)


def thumbnails_of(described: DescribedFaces) -> Tensor:
    parts = np.array_split(np.arange(len(described.ids)), 50)
    return torch.from_numpy(np.stack([thumbnail(crop) for rows in parts for crop in described.crops(rows)]))


def worn(thumbnails: Tensor) -> Tensor:
    """CelebA-HQ is sharp, bright and in colour, and users' photos are not."""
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


def stored_descriptions(described: DescribedFaces) -> Tensor:
    """What might be stored at enrolment: +1 for a trait that is stated, -1 for one denied. A tenth are wrong."""
    random, stated = Random(0), torch.zeros(len(described.ids), len(TRAITS))
    for row, held in zip(stated, described.attributes, strict=True):
        traits = traits_of(held)
        senses = choose_senses(traits, random, count=random.randint(0, 5), denied=random.randint(0, 2))
        senses += [trait if traits[trait] else f"-{trait}" for trait in random.sample(TRAITS, 2)]
        for sense in senses:
            wrong = random.random() < (0.02 if "male" in sense else 0.1)
            row[TRAITS.index(sense.removeprefix("-"))] = (random.random() < 0.8) * (
                1 if (sense[0] == "-") == wrong else -1
            )
    return stated


def main(data: Path, work: Path) -> None:
    torch.manual_seed(0)
    train, validation = load(data, "train", work), load(data, "validation", work)
    targets, embeddings = targets_of(train), torch.from_numpy(train.faces.embeddings[0])
    by_embedding = EmbeddingTraits(embeddings.shape[1], len(TRAITS))
    fit(by_embedding, lambda rows: by_embedding(embeddings[rows]), targets, EMBEDDING_EPOCHS)
    logits = by_embedding(embeddings)

    stored, stated = torch.nn.Linear(2 * len(TRAITS), len(TRAITS), bias=False), stored_descriptions(train)
    senses = torch.cat([stated > 0, stated < 0], dim=1).float()
    torch.nn.init.zeros_(stored.weight)
    fit(stored, lambda rows: logits[rows, 1] + stored(senses[rows]), targets[:, 1], STORED_EPOCHS)

    by_crop, thumbnails = CropTraits(len(TRAITS)), thumbnails_of(train)
    fit(by_crop, lambda rows: by_crop(worn(thumbnails[rows]), logits[rows]), targets, CROP_EPOCHS)
    networks = {"embedding": by_embedding, "crop": by_crop, "stored": stored}
    weights = {name: network.state_dict() for name, network in networks.items()}
    torch.save(weights | {"shares": targets[:, 0].mean(dim=0)}, work / "traits.pt")

    unseen, expected = by_embedding(torch.from_numpy(validation.faces.embeddings[0])), targets_of(validation)
    for name, found in (("embedding", unseen), ("crop", by_crop(thumbnails_of(validation).float(), unseen))):
        own, others = (loss_of(found[:, side], expected[:, side]) for side in (0, 1))
        print(f"validation loss by the {name}: {own:.4f} in this photo, {others:.4f} in the person's others")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
