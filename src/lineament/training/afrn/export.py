"""Write a backbone and a head as a model folder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lineament.arrays import Pixels
from lineament.faces.align import ALIGNMENTS
from lineament.jobs.job import Job
from lineament.models.cards import SFACE, TRUNK_OUTPUT, Blocks, EncoderCard
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.models.folders import save_file
from lineament.nn.face_network import FaceNetwork
from lineament.training.afrn.networks import build_network, sface_tensor
from lineament.training.afrn.recipe import Losses, Model, Recipe
from lineament.training.model_folder import CHECKED_CROPS, calibrated, check_agreement, licence_terms
from lineament.training.onnx_files import fold_weights, head_file, trunk_file
from lineament.training.recipe import Batch, Schedule
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare_validation

_HEADS = {"linear": "A linear head", "unitary": "Unitary attention", "co-attention": "Co-attention"}


def export_afrn(run: RunFolder, recipe: Recipe, name: str, draft: Path, half: bool, job: Job) -> EncoderCard:
    network = build_network(recipe.model, load_weights=False)
    run.load_into(network)
    faces = prepare_validation(recipe, job)
    crops = [crop.pixels for crop in faces.store.read(faces.ids[:CHECKED_CROPS])]
    card = write_network(network, recipe.model, describe(recipe, half) | {"name": name}, draft, half, crops, job)
    return calibrated(card, recipe, faces, draft, job)


def write_network(
    network: FaceNetwork,
    model: Model,
    facts: dict[str, Any],
    draft: Path,
    half: bool,
    crops: Sequence[Pixels],
    job: Job,
) -> EncoderCard:
    fold_weights(network)
    side = ALIGNMENTS[model.alignment].side
    crops = crops or list(np.random.default_rng(0).integers(0, 256, (CHECKED_CROPS, side, side, 3), np.uint8))
    pixels = torch.from_numpy(np.stack(crops[:1])).permute(0, 3, 1, 2).float()
    if model.backbone == "sface" and network.frozen_stages:  # store only what was changed
        trunk, rest, tensor = network.frozen, network.tuned, sface_tensor(network.frozen_stages)
        start: dict[str, Any] = {"file": SFACE.file, "input_name": SFACE.input_name, "int8_ranges": SFACE.int8_ranges}
    else:
        trunk, rest, tensor = network.backbone, torch.nn.Sequential(), TRUNK_OUTPUT
        start = {"file": save_file(draft, "trunk.onnx", trunk_file(trunk, pixels, half))}
    head = save_file(draft, "head.onnx", head_file(rest, network.head, trunk(pixels), half))
    digest = hashlib.sha256((start["file"].sha256 + head.sha256).encode()).hexdigest()
    facts = {"embedding_space": f"{facts['name']}-{digest[:12]}", **facts, **start}
    card = EncoderCard(
        **facts,
        channel_order="RGB",
        alignment=model.alignment,
        dimensions=network.head.dimensions,
        blocks=Blocks(tensor=tensor, grid=round(model.blocks**0.5)),
        head=head,
    )

    encoder = CardEncoder(card, obtain(card.files), side=side, threads=1, precision="float32")
    check_agreement(card.name, encoder(crops), network(torch.from_numpy(np.stack(crops))), half, job)
    return card


def describe(recipe: Recipe, half: bool) -> dict[str, Any]:
    model = recipe.model
    head = _HEADS.get(model.head, f"AFRN's model {model.head} (Kang et al. 2019)")
    return licence_terms(recipe) | {
        "summary": f"{head} on the trunk of {model.backbone}",
        "departures": () if model.head == "linear" else _departures(recipe) + ("Stored as float16",) * half,
    }


def _departures(recipe: Recipe) -> tuple[str, ...]:
    """List how a recipe departs from the AFRN paper, whose settings are the defaults."""
    model, losses, schedule, paper = recipe.model, recipe.losses, recipe.schedule, Model()
    tuned = {None: "trained throughout", 0: "frozen"}.get(model.tuned_stages, f"last {model.tuned_stages} stages tuned")
    sizes = ("attention_rank", "rank", "width", "dimensions")
    weights = losses.model_dump(include={"triplet_ratio", "pairwise", "identity", "distillation"})
    length = f"{schedule.steps:,} steps" if schedule.steps else f"{schedule.epochs} epochs"
    departures = [
        (model.backbone != paper.backbone, f"Backbone: {model.backbone} ({tuned}), not ResNet-101"),
        (model.alignment != paper.alignment, f"Alignment: {model.alignment}, not the paper's 140 px"),
        (
            model.head == "C" and model.kept_pairs != paper.kept_pairs,
            f"K: {model.kept_pairs} of the {model.blocks**2:,} pairs of {model.blocks} blocks, not 442 of 6,561",
        ),
        (
            any(getattr(model, name) != getattr(paper, name) for name in sizes),
            f"Sizes: {', '.join(f'{name} {getattr(model, name)}' for name in sizes)}, not 1,024 each",
        ),
        (model.positions, "A learned position vector is added to each block"),
        (model.gates, "Each block's values are multiplied by a learned vector"),
        (model.start_as_mean and model.head != "A", "The head starts as the mean of the blocks"),
        (model.head == "C" and model.selection == "by-block", "Each block keeps an equal part of the K pairs"),
        (losses.cosine_scale is not None, "The identity loss is CosFace's"),
        (recipe.views.slip > 0, "The crops are turned, scaled and shifted at random"),
        (model.pooled_gain != 1, f"The pooled vector is multiplied by {model.pooled_gain:g}"),
        (schedule.warm_up > 0, f"The rate warms up over {schedule.warm_up:,} steps"),
        (model.head == "C" and schedule.narrowing > 0, "K falls from all pairs early in training"),
        (losses != Losses(), f"Losses: {', '.join(f'{name} {weight:g}' for name, weight in weights.items())}"),
        (losses.distillation > 0, "Distilled from SFace's embedding"),
        (
            (schedule.model_copy(update={"warm_up": 0, "narrowing": 0}), recipe.batch) != (Schedule(), Batch()),
            f"Schedule: {schedule.optimiser}, {length}, batches of {recipe.batch.size}",
        ),
        (model.start_from is not None, f"Continued from the run {model.start_from and model.start_from.name}"),
        (recipe.data.layout != "vggface2", "Not trained on VGGFace2"),
    ]
    return tuple(text for applies, text in departures if applies)
