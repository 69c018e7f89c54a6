"""Read a card's ONNX file, make its graph take RGB bytes, and quantise it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lineament.arrays import Pixels
from lineament.models.cards import Card, DetectorCard
from lineament.models.openvino_import import ops, ov, passes

# The share of values clipped at each end. More harms sharp faces; less coarsens the steps, which harms blurred ones.
_CLIPPED = 2e-5


class Tail(NamedTuple):
    """What follows the tensor `start` in another file."""

    path: Path
    start: str


def read_graph(
    core: ov.Core,
    card: Card,
    path: Path,
    side: int | None,
    batch: int = 1,
    outputs: Sequence[str | None] = (None,),
    tail: Tail | None = None,
) -> ov.Model:
    """A float graph for `batch` uint8 RGB images, `side` pixels square, or of any size if that is None.

    It ends at the tensors `outputs`, where None is the file's own end. With a `tail`, it goes on there.
    """
    graph = read_file(core, path)
    ends = [_joined_cells(graph, card)] if isinstance(card, DetectorCard) else [find_tensor(graph, o) for o in outputs]
    if tail:
        rest = read_file(core, tail.path)
        end = find_tensor(rest, None)
        find_tensor(rest, tail.start).replace(ends[0])
        ends = [end]
    # SFace's file also lists stale weight names as inputs.
    graph = ov.Model(ends, [graph.input(card.input_name or 0).get_node()])
    graph.reshape([batch, 3, side or -1, side or -1])

    steps = ov.preprocess.PrePostProcessor(graph)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32)
    if card.channel_order == "BGR":
        steps.input().preprocess().reverse_channels()
    if (card.pixel_mean, card.pixel_scale) != (0, 1):
        steps.input().preprocess().mean(card.pixel_mean).scale(card.pixel_scale)
    graph = steps.build()

    folding = passes.Manager()  # turns block-quantised weights into plain constants
    folding.register_pass(passes.ConstantFolding())
    folding.run_passes(graph)
    return graph


def read_file(core: ov.Core, path: Path) -> ov.Model:
    return core.read_model(path.read_bytes())  # OpenVINO cannot open every path that Python can


def find_tensor(graph: ov.Model, name: str | None) -> ov.Output:
    """Find a tensor by its name, or else the first output."""
    return (graph.output(0) if name is None else graph.add_outputs(name)[0]).get_node().input_value(0)


def read_tail(core: ov.Core, path: Path, start: str, shape: tuple[int, ...]) -> ov.Model:
    """What follows the tensor `start`, as a graph of its own."""
    graph = read_file(core, path)
    end, features = find_tensor(graph, None), ops.parameter(shape, np.float32)
    find_tensor(graph, start).replace(features.output(0))
    return ov.Model([end], [features])


def read_text_graph(core: ov.Core, path: Path, outputs: Sequence[str]) -> ov.Model:
    """A BERT that takes token ids alone: of one segment, with no padding."""
    graph = read_file(core, path)
    ends, ids = [find_tensor(graph, name) for name in outputs], graph.input("input_ids").get_node()
    for name, value in (("attention_mask", 1), ("token_type_ids", 0)):
        filled = ops.broadcast(ops.constant(np.int64(value)), ops.shape_of(ids))
        graph.input(name).get_node().output(0).replace(filled.output(0))
    return ov.Model(ends, [ids])


def _joined_cells(graph: ov.Model, card: DetectorCard) -> ov.Output:
    """A detector's many outputs as one table, a row a cell, finest stride first: class, object, box, landmarks."""
    levels = [
        ops.concat([graph.output(f"{head}_{stride}").get_node().input_value(0) for head in card.heads], axis=2)
        for stride in card.strides
    ]
    return ops.concat(levels, axis=1).output(0)


def dense_layers(graph: ov.Model) -> list[ov.Node]:
    """The layers worth running in int8: those that mix channels, but for the first, which reads the pixels."""
    return [node for node in graph.get_ordered_ops() if node.get_type_name() in ("Convolution", "MatMul")][1:]


def usual_ranges(core: ov.Core, graph: ov.Model, crops: Sequence[Pixels]) -> tuple[tuple[float, float], ...]:
    """What `quantise` needs: the range of each dense layer's input over some crops."""
    inputs = ov.Model([layer.input_value(0) for layer in dense_layers(graph)], graph.get_parameters())
    probe = core.compile_model(inputs, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    layers = zip(*(probe(crop[np.newaxis]).to_tuple() for crop in crops), strict=True)
    ends = (np.quantile(layer, [_CLIPPED, 1 - _CLIPPED]).tolist() for layer in layers)
    return tuple((round(low, 2), round(high, 2)) for low, high in ends)


def quantise(graph: ov.Model, ranges: tuple[tuple[float, float], ...], weight_limit: int) -> None:
    """Run the dense layers in int8, with weights scaled per output channel to within `weight_limit`."""
    layers = dense_layers(graph)
    for layer, (low, high) in zip(layers, ranges[: len(layers)], strict=True):
        step = (high - low) / 255
        zero = round(-low / step)  # zero must be one of the levels
        limits = np.float32(-zero * step), np.float32((255 - zero) * step)
        layer.input(0).replace_source_output(ops.fake_quantize(layer.input_value(0), *limits, *limits, 256).output(0))

        weights = layer.input_value(1).get_node().get_data()
        largest = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
        scales = largest.clip(min=1e-12) / np.float32(weight_limit)
        levels = ops.constant(np.rint(weights / scales).astype(np.int8))
        layer.input(1).replace_source_output(ops.multiply(ops.convert(levels, "f32"), scales).output(0))
