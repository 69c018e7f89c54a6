"""Turn a network into the two ONNX files of a model folder: a trunk, and a head that also splits its embedding."""

import logging
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn.utils import parametrize

from lineament.models.cards import TRUNK_OUTPUT
from lineament.nn.head import Head

_LEAST_HALVED = 4096  # values; batch norms and biases are small, and some need their precision


class _SplittingHead(nn.Module):
    def __init__(self, stages: nn.Sequential, head: Head) -> None:
        super().__init__()
        self.stages, self.head = stages, head

    def forward(self, blocks: Tensor) -> tuple[Tensor, ...]:
        features = self.stages(blocks)
        return self.head(features), *(part for part in self.head.parts(features) if part is not None)


def trunk_file(stages: nn.Sequential, pixels: Tensor, half: bool) -> bytes:
    """RGB values of 0 to 255, B x 3 x H x W -> `TRUNK_OUTPUT`."""
    return convert(stages, {"pixels": pixels}, [TRUNK_OUTPUT], half, free_axis=0)


def head_file(stages: nn.Sequential, head: Head, blocks: Tensor, half: bool) -> bytes:
    """One face's `TRUNK_OUTPUT` -> embedding, regions, bias, and attention if it has any."""
    module = _SplittingHead(stages, head).eval()
    outputs = ["embedding", "regions", "bias", "attention"][: len(module(blocks))]
    return convert(module, {TRUNK_OUTPUT: blocks}, outputs, half)


def fold_weights(network: nn.Module) -> None:
    """Replace each weight norm by its result. The network can no longer be trained."""
    for layer in list(network.modules()):
        if parametrize.is_parametrized(layer):
            parametrize.remove_parametrizations(layer, "weight")
    network.requires_grad_(False).eval()


def convert(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], half: bool, free_axis: int | None = None
) -> bytes:
    """Export a module to ONNX. `inputs` are examples, whose shapes are fixed but for `free_axis`."""
    copies = 1 if free_axis is None else 2  # the exporter takes a length of one for a constant
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(torch.cat([example] * copies, free_axis or 0).contiguous() for example in inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=None if free_axis is None else ({free_axis: "free"},) * len(inputs),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    items: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for item in items:
        item.ClearField("metadata_props")  # stack traces, with the trainer's own paths
    graph.ClearField("value_info")
    if half:
        _store_halved(graph)
    return bytes(model.SerializeToString())


def _store_halved(graph: onnx.GraphProto) -> None:
    casts = []
    for stored in graph.initializer:
        values, name = numpy_helper.to_array(stored), stored.name
        if values.dtype == np.float32 and values.size >= _LEAST_HALVED:
            stored.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            casts.append(onnx.helper.make_node("Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT))
    nodes = [*casts, *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
