"""Rewrites of a graph that leave what it computes as it is, and make it quicker on a CPU. Constants must be folded."""

from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats
from lineament.models.openvino_import import ops, ov

_LANES = 8  # floats in an AVX2 register


def speed_up(graph: ov.Model, *, avx2_alone: bool) -> None:
    rewrites = {"GroupConvolution": _widen_groups, "Concat": _merge_heads}
    rewrites |= {"MatMul": _as_convolution} if avx2_alone else {"PRelu": _unfuse_prelu}
    for node in graph.get_ordered_ops():
        if rewrite := rewrites.get(node.get_type_name()):
            rewrite(node)


def _unfuse_prelu(node: ov.Node) -> None:
    """Spell a PReLU out. With AVX-512, as one pass of its own it is much quicker than fused into its convolution."""
    if len(node.get_output_partial_shape(0)) == 4:
        features, slopes = node.input_value(0), _weights(node).reshape(1, -1, 1, 1)
        spelled_out = ops.add(ops.multiply(ops.relu(features), 1 - slopes), ops.multiply(features, slopes))
        node.output(0).replace(spelled_out.output(0))


def _as_convolution(node: ov.Node) -> None:
    """Make a dense layer a 1 x 1 convolution. With AVX2 alone, a product in int8 packs its weights on every call."""
    is_dense = _has_weights(node) and node.get_transpose_b() and not node.get_transpose_a()
    if is_dense and len(node.get_input_partial_shape(0)) == _weights(node).ndim == 2:
        outputs, inputs = (weights := _weights(node)).shape
        rows = ops.reshape(node.input_value(0), np.array([-1, inputs, 1, 1]), special_zero=False)
        mixed = ops.convolution(rows, weights.reshape(outputs, inputs, 1, 1), [1, 1], [0, 0], [0, 0], [1, 1])
        node.output(0).replace(ops.reshape(mixed, np.array([-1, outputs]), special_zero=False).output(0))


def _widen_groups(node: ov.Node) -> None:
    """Join a convolution's narrow groups, with zeros between them, until each fills a register."""
    if not _has_weights(node):
        return
    groups, outputs, inputs, *kernel = node.get_input_shape(1)
    joined = _LANES // inputs
    if inputs == 1 or joined < 2 or groups % joined:
        return
    narrow = _weights(node).reshape(-1, joined, outputs, inputs, *kernel)
    wide = np.einsum("gjoi...,jk->gjoki...", narrow, np.eye(joined, dtype=narrow.dtype))
    wide = np.ascontiguousarray(wide).reshape(-1, joined * outputs, joined * inputs, *kernel)
    node.input(1).replace_source_output(ops.constant(wide).output(0))
    node.validate_and_infer_types()


class _Head(NamedTuple):
    """One of YuNet's heads: a 1 x 1 convolution, and then a 3 x 3 one of each channel alone."""

    features: ov.Output
    weights: tuple[Floats, Floats, Floats, Floats]  # each convolution's kernel and bias, with the channels first
    is_score: bool


_HEAD_LAYERS = ("Reshape", "Transpose", "Add", "Convolution", "Add", "Convolution")  # from its end


def _head_before(end: ov.Output) -> _Head | None:
    node, layers = end.get_node(), []
    if is_score := node.get_type_name() == "Sigmoid":
        node = node.input_value(0).get_node()
    for kind in _HEAD_LAYERS:
        if not (node.get_type_name().endswith(kind) and _has_weights(node)):
            return None
        layers.append(node)
        node = node.input_value(0).get_node()
    second_bias, second, first_bias, first = map(_weights, layers[2:])
    if first.shape[2:] != (1, 1) or second.size != 9 * len(first):
        return None
    weights = first, first_bias.reshape(-1, 1, 1), second.reshape(-1, 1, 1, 3, 3), second_bias.reshape(-1, 1, 1)
    return _Head(layers[-1].input_value(0), weights, is_score)


def _merge_heads(node: ov.Node) -> None:
    """Run the heads of one stride as one. Apart, these thin layers take nearly half of a close-up's time."""
    heads = [head for head in map(_head_before, node.input_values()) if head]
    if len(heads) != node.get_input_size() or node.get_axis() != 2 or len({head.features for head in heads}) > 1:
        return
    first, first_bias, second, second_bias = map(np.concatenate, zip(*(head.weights for head in heads), strict=True))
    maps = ops.add(ops.convolution(heads[0].features, first, [1, 1], [0, 0], [0, 0], [1, 1]), first_bias[np.newaxis])
    maps = ops.add(ops.group_convolution(maps, second, [1, 1], [1, 1], [1, 1], [1, 1]), second_bias[np.newaxis])
    cells = ops.reshape(ops.transpose(maps, np.array([0, 2, 3, 1])), np.array([0, -1, len(first)]), special_zero=True)
    scores = np.repeat([head.is_score for head in heads], [len(head.weights[0]) for head in heads])
    node.output(0).replace(ops.select(ops.constant(scores), ops.sigmoid(cells), cells).output(0))


def _has_weights(node: ov.Node) -> bool:
    """A user's own encoder may compute a layer's second input."""
    return bool(node.input_value(1).get_node().get_type_name() == "Constant")


def _weights(node: ov.Node) -> Floats:
    return np.asarray(node.input_value(1).get_node().get_data())
