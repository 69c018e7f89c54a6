"""Write a distilled model's folder: a second trunk for SFace, or a detector, a trunk and a head."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from lineament.degradations.damage import poor_photo
from lineament.errors import LineamentError
from lineament.faces.align import CROP_SIDE
from lineament.faces.blend import load_both
from lineament.jobs.job import Job
from lineament.models.cards import SFACE, TRUNK_OUTPUT, Blocks, LowresCard, StandaloneCard
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.models.folders import save_file
from lineament.models.graph import read_graph, usual_ranges
from lineament.models.openvino_import import ov
from lineament.training.detector.export import export_detector
from lineament.training.distillation.recipe import BLOCKS, LowresRecipe, StandaloneRecipe
from lineament.training.distillation.students import build_student, trunk_of
from lineament.training.model_folder import CHECKED_CROPS, calibrated, check_agreement, licence_terms, sample_crops
from lineament.training.onnx_files import fold_weights, head_file, trunk_file
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare_validation


def export_standalone(
    run: RunFolder, recipe: StandaloneRecipe, name: str, draft: Path, half: bool, job: Job
) -> StandaloneCard:
    detector = export_detector(recipe.model.detector, name, draft)
    network = build_student(recipe.model)
    run.load_into(network)
    fold_weights(network)
    faces, random = prepare_validation(recipe, job), np.random.default_rng(0)
    sample = sample_crops(faces, run.path, random)
    crops = [poor_photo(crop, random) if number % 2 else crop for number, crop in enumerate(sample)]

    pixels = torch.zeros(1, 3, CROP_SIDE, CROP_SIDE)
    trunk = trunk_file(trunk_of(network), pixels, half)
    head = head_file(nn.Sequential(), network.head, trunk_of(network)(pixels), half)
    facts: dict[str, Any] = SFACE.model_dump(include={"channel_order", "alignment", "embedding_space", "dimensions"})
    card = StandaloneCard(
        **facts | describe_standalone(recipe, half),
        name=name,
        file=save_file(draft, "trunk.onnx", trunk),
        head=save_file(draft, "head.onnx", head),
        blocks=Blocks(tensor=TRUNK_OUTPUT, grid=7),
        detector=detector,
    )
    paths, core, checked = obtain(card.files), ov.Core(), crops[:CHECKED_CROPS]
    encoder = CardEncoder(card, paths, side=CROP_SIDE, threads=1, precision="float32")
    check_agreement(name, encoder(checked), network(torch.from_numpy(np.stack(checked))), half, job)
    ranges = usual_ranges(core, read_graph(core, card, paths[0], CROP_SIDE), crops)
    return calibrated(card.model_copy(update={"int8_ranges": ranges}), recipe, faces, draft, job)


def export_lowres(run: RunFolder, recipe: LowresRecipe, name: str, draft: Path, half: bool, job: Job) -> LowresCard:
    if recipe.model.pair_head:
        raise LineamentError(f"{run.path}: model.pair_head is for comparison, and has no export")
    network = build_student(recipe.model)
    run.load_into(network)
    network.requires_grad_(False).eval()
    faces, random = prepare_validation(recipe, job), np.random.default_rng(0)
    crops = [poor_photo(crop, random) for crop in sample_crops(faces, run.path, random)]

    trunk = save_file(draft, "trunk.onnx", trunk_file(trunk_of(network), torch.zeros(1, 3, CROP_SIDE, CROP_SIDE), half))
    inherited: dict[str, Any] = dict(SFACE) | {"calibration": None, "calibration_source": "None", "name": name}
    card = LowresCard(**inherited | describe_lowres(recipe), trunk=trunk, trunk_int8_ranges=())
    paths, core = obtain(card.files), ov.Core()
    _, tuned = load_both(card, paths, partial(CardEncoder, side=CROP_SIDE, threads=1, precision="float32"))
    checked = crops[:CHECKED_CROPS]
    check_agreement(name, tuned(checked), network(torch.from_numpy(np.stack(checked))), half, job)

    _, graph = load_both(
        card, paths, lambda card, paths, *, tail: read_graph(core, card, paths[0], CROP_SIDE, tail=tail)
    )
    card = card.model_copy(update={"trunk_int8_ranges": usual_ranges(core, graph, crops)})
    return calibrated(card, recipe, faces, draft, job)


def describe_lowres(recipe: LowresRecipe) -> dict[str, Any]:
    return licence_terms(recipe) | {
        "summary": "SFace with a second trunk for small and blurred faces; works on sface galleries"
    }


def describe_standalone(recipe: StandaloneRecipe, half: bool) -> dict[str, Any]:
    model = recipe.model
    sizes = f"Sizes: attention_rank {model.attention_rank}, rank {model.rank}"
    head, of_head = {
        "linear": ("a linear head", ()),
        "C": (
            "AFRN's pair head",
            (
                f"K: {model.top_pairs} of 2,401 pairs",
                f"{sizes}, width {model.width}, dimensions 128",
                "A learned position vector is added to each block",
            ),
        ),
        "local": (
            "a pair head after AFRN's",
            (
                f"K: each of the {BLOCKS} blocks keeps {model.partners} pairs, and the kept weights sum to one",
                f"{sizes}, dimensions 128",
                "Each block has a projection of its own, in place of the one P and the MLP, and starts as SFace's head",
                "A learned position vector is added to each block's attention",
            ),
        ),
    }[model.head]
    departures = (
        "Backbone: a MobileNet that starts from SFace's, on five-point crops of 112 px",
        *of_head,
        "Losses: distilled from SFace's embedding of the clean face, and a penalty for attending to covered blocks",
        *("Stored as float16",) * half,
    )
    return licence_terms(recipe) | {
        "summary": f"Its own detector and trunk, and {head}; needs no download, and works on sface galleries",
        "departures": departures if of_head else (),
    }
