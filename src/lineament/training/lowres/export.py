"""Write the model folder of a run that adapted SFace. It holds the tuned trunk, and nothing of SFace's own."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lineament.errors import LineamentError
from lineament.faces.align import CROP_SIDE
from lineament.faces.blend import load_both
from lineament.faces.damage import poor_photo
from lineament.models.cards import SFACE, LowresCard
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.models.folders import save_file
from lineament.models.graph import read_graph, usual_ranges
from lineament.models.openvino_import import ov
from lineament.training.description import describe_lowres
from lineament.training.lowres.recipe import LowresRecipe
from lineament.training.lowres.task import build_lowres
from lineament.training.model_folder import CHECKED_CROPS, calibrated, check_agreement, sample_crops
from lineament.training.onnx_files import trunk_file
from lineament.training.reporting import Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare_validation


def export_lowres(
    run: RunFolder, recipe: LowresRecipe, name: str, draft: Path, half: bool, reporter: Reporter
) -> LowresCard:
    if recipe.model.pair_head:
        raise LineamentError(f"{run.path}: model.pair_head is for comparison, and has no export")
    network = build_lowres(recipe.model)
    run.load_into(network)
    network.requires_grad_(False).eval()
    faces, random = prepare_validation(recipe, reporter), np.random.default_rng(0)
    crops = [poor_photo(crop, random) for crop in sample_crops(faces, run.path, random)]

    trunk = save_file(draft, "trunk.onnx", trunk_file(network.trunk, torch.zeros(1, 3, CROP_SIDE, CROP_SIDE), half))
    inherited: dict[str, Any] = dict(SFACE) | {"calibration": None, "calibration_source": "None", "name": name}
    card = LowresCard(**inherited | describe_lowres(recipe), trunk=trunk, trunk_int8_ranges=())
    paths, core = obtain(card.files), ov.Core()
    _, tuned = load_both(card, paths, partial(CardEncoder, side=CROP_SIDE, threads=1, precision="float32"))
    checked = crops[:CHECKED_CROPS]
    check_agreement(name, tuned(checked), network(torch.from_numpy(np.stack(checked))), half, reporter)

    _, graph = load_both(
        card, paths, lambda card, paths, *, tail: read_graph(core, card, paths[0], CROP_SIDE, tail=tail)
    )
    card = card.model_copy(update={"trunk_int8_ranges": usual_ranges(core, graph, crops)})
    return calibrated(card, recipe, faces, draft, reporter)
