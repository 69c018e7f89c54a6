"""Write a tuned detector into a standalone model's folder."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from lineament.errors import LineamentError
from lineament.jobs.job import Job
from lineament.models.cards import BUILTIN, YUNET, DetectorCard
from lineament.models.files import obtain
from lineament.models.folders import save_file
from lineament.models.registry import encoder_card
from lineament.nn.yunet import STRIDES, YuNetwork
from lineament.training.distillation.recipe import DetectorRecipe
from lineament.training.model_folder import licence_terms
from lineament.training.onnx_files import convert
from lineament.training.run_folder import RunFolder

_DETECTOR_FILE = "detector.onnx"
_OUTPUTS = [f"{head}_{stride}" for head in YUNET.heads for stride in STRIDES]


def export(run: RunFolder, recipe: DetectorRecipe, name: str, draft: Path, half: bool, job: Job) -> None:
    raise LineamentError(f"{run.path}: a detector is exported with its encoder; give it to that run as model.detector")


class _Scoring(nn.Module):
    def __init__(self, network: YuNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(pixels)
        return tuple(
            outputs[name].sigmoid() if name.startswith(YUNET.heads[:2]) else outputs[name] for name in _OUTPUTS
        )


def export_detector(path: Path | None, name: str, draft: Path) -> DetectorCard:
    """Save the detector of the run at `path`, or else builtin's."""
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
    # It was taught YuNet's scores, so they mean the same, but for the faintest.
    levels = YUNET.confidences.model_copy(update={"trace": None})
    summary = "Finds faces and five landmarks; YuNet, tuned on small and damaged faces"
    own = {"summary": summary, "name": f"{name}-detector", "file": save_file(draft, _DETECTOR_FILE, content)}
    return YUNET.model_copy(update=licence_terms(recipe) | own | {"confidences": levels})


def _for_any_size(content: bytes) -> bytes:
    """Free each output's number of cells, which the exporter fixes at its example's."""
    model = onnx.load_from_string(content)
    shapes = {node.input[1] for node in model.graph.node if node.op_type == "Reshape"}
    for stored in model.graph.initializer:
        if stored.name in shapes:
            batch, _, width = onnx.numpy_helper.to_array(stored)
            stored.CopyFrom(onnx.numpy_helper.from_array(np.array([batch, -1, width]), stored.name))
    return bytes(model.SerializeToString())
