"""Write the model folder of a standalone model: its detector, its trunk and its head."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from lineament.errors import LineamentError
from lineament.faces.align import CROP_SIDE
from lineament.faces.damage import poor_photo
from lineament.models.cards import BUILTIN, SFACE, TRUNK_OUTPUT, YUNET, Blocks, DetectorCard, StandaloneCard
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.models.folders import save_file
from lineament.models.graph import read_graph, usual_ranges
from lineament.models.openvino_import import ov
from lineament.models.registry import encoder_card
from lineament.nn.yunet import STRIDES, YuNetwork
from lineament.training.description import describe_detector, describe_standalone
from lineament.training.model_folder import CHECKED_CROPS, calibrated, check_agreement, sample_crops
from lineament.training.onnx_files import convert, fold_weights, head_file, trunk_file
from lineament.training.reporting import Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare_validation
from lineament.training.standalone.encoder_task import build_standalone
from lineament.training.standalone.recipe import DetectorRecipe, StandaloneRecipe

_DETECTOR_FILE = "detector.onnx"
_OUTPUTS = [f"{head}_{stride}" for head in YUNET.heads for stride in STRIDES]


def export_standalone(
    run: RunFolder, recipe: StandaloneRecipe, name: str, draft: Path, half: bool, reporter: Reporter
) -> StandaloneCard:
    detector = _export_detector(recipe.model.detector, name, draft)
    network = build_standalone(recipe.model)
    run.load_into(network)
    fold_weights(network)
    faces, random = prepare_validation(recipe, reporter), np.random.default_rng(0)
    sample = sample_crops(faces, run.path, random)
    crops = [poor_photo(crop, random) if number % 2 else crop for number, crop in enumerate(sample)]

    pixels = torch.zeros(1, 3, CROP_SIDE, CROP_SIDE)
    trunk = trunk_file(network.backbone, pixels, half)
    head = head_file(nn.Sequential(), network.head, network.backbone(pixels), half)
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
    check_agreement(name, encoder(checked), network(torch.from_numpy(np.stack(checked))), half, reporter)
    ranges = usual_ranges(core, read_graph(core, card, paths[0], CROP_SIDE), crops)
    return calibrated(card.model_copy(update={"int8_ranges": ranges}), recipe, faces, draft, reporter)


class _Scoring(nn.Module):
    def __init__(self, network: YuNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(pixels)
        return tuple(
            outputs[name].sigmoid() if name.startswith(YUNET.heads[:2]) else outputs[name] for name in _OUTPUTS
        )


def _export_detector(path: Path | None, name: str, draft: Path) -> DetectorCard:
    if path is None:
        shipped = encoder_card(BUILTIN).detector_card
        return shipped.model_copy(
            update={"file": save_file(draft, _DETECTOR_FILE, obtain(shipped.files)[0].read_bytes())}
        )
    run, network = RunFolder(path), YuNetwork()
    if not isinstance(recipe := run.read_recipe(), DetectorRecipe):
        raise LineamentError(f"{path}: model.detector must be a run of the method detector")
    run.load_into(network)
    content = _for_any_size(convert(_Scoring(network), {"input": torch.zeros(1, 3, 64, 64)}, _OUTPUTS, half=False))
    # It was taught YuNet's scores, so they mean the same.
    own = {"name": f"{name}-detector", "file": save_file(draft, _DETECTOR_FILE, content)}
    return YUNET.model_copy(update=describe_detector(recipe) | own)


def _for_any_size(content: bytes) -> bytes:
    """The exporter fixes each output's number of cells at its example's."""
    model = onnx.load_from_string(content)
    shapes = {node.input[1] for node in model.graph.node if node.op_type == "Reshape"}
    for stored in model.graph.initializer:
        if stored.name in shapes:
            batch, _, width = onnx.numpy_helper.to_array(stored)
            stored.CopyFrom(onnx.numpy_helper.from_array(np.array([batch, -1, width]), stored.name))
    return bytes(model.SerializeToString())
