"""The rewrites of a graph, int8, and work on several threads."""

import subprocess
import sys

import numpy as np
import pytest
from scenes import HOPPER, couple

from lineament import Recognizer
from lineament.arrays import dot_products
from lineament.models.cards import SFACE, YUNET
from lineament.models.files import obtain
from lineament.models.graph import read_graph
from lineament.models.openvino_import import ops, ov
from lineament.models.other_encoders import BUFFALO_S
from lineament.models.registry import encoder_card
from lineament.models.rewrites import speed_up

FIRST_USE_TOGETHER = """
import sys, threading
import numpy as np
from lineament.models.openvino_import import ops, ov
sys.setswitchinterval(1e-6)
barrier = threading.Barrier(2)
other = threading.Thread(target=lambda: (barrier.wait(), ops.constant(np.zeros(3, "f")).get_data()))
other.start(), barrier.wait(), ov.Type.f32.to_dtype(), other.join()
"""


def output_of(graph, values):
    return ov.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(values)[0]


def convolutions(graph):
    return sum("Convolution" in node.get_type_name() for node in graph.get_ops())


@pytest.mark.parametrize("card", [YUNET, encoder_card("builtin").detector_card], ids=["yunet", "builtin"])
def test_a_detectors_merged_heads_give_the_same_cells(card):
    graph, picture = read_graph(ov.Core(), card, obtain([card.file])[0], None), np.array(couple())[None, :256, :544]
    before, layers = output_of(graph, picture), convolutions(graph)
    speed_up(graph, avx2_alone=True)
    assert layers - convolutions(graph) == 18  # six of each stride's eight
    assert (before[0, :, 0] * before[0, :, 1]).max() > 0.7
    np.testing.assert_allclose(output_of(graph, picture), before, atol=1e-4)


@pytest.mark.parametrize(("avx2_alone", "rewritten"), [(False, "PRelu"), (True, "MatMul")])
def test_a_rewritten_encoder_gives_the_same_embedding(recognizer, avx2_alone, rewritten):
    graph, crop = read_graph(ov.Core(), SFACE, obtain([SFACE.file])[0], 112), recognizer.faces(HOPPER)[0].crop[None]
    before = output_of(graph, crop.copy())
    speed_up(graph, avx2_alone=avx2_alone)
    assert rewritten not in {node.get_type_name() for node in graph.get_ops()}
    np.testing.assert_allclose(output_of(graph, crop.copy()), before, atol=1e-3)


@pytest.mark.parametrize(
    ("groups", "outputs", "inputs", "left"), [(8, 2, 2, 2), (4, 3, 4, 2), (6, 2, 2, 6), (8, 1, 1, 8)]
)
def test_narrow_groups_are_widened_and_give_the_same_maps(groups, outputs, inputs, left):
    random = np.random.default_rng(0)
    maps = random.standard_normal((1, groups * inputs, 6, 6), np.float32)
    weights, given = (
        random.standard_normal((groups, outputs, inputs, 3, 3), np.float32),
        ops.parameter(maps.shape, np.float32),
    )
    graph = ov.Model([layer := ops.group_convolution(given, weights, [2, 2], [1, 1], [1, 1], [1, 1])], [given])
    before = output_of(graph, maps)
    speed_up(graph, avx2_alone=True)
    assert layer.get_input_shape(1)[0] == left
    np.testing.assert_allclose(output_of(graph, maps), before, atol=1e-4)


def test_buffalo_s_in_int8_agrees_with_float32(shared, monkeypatch):
    monkeypatch.setenv("LINEAMENT_MODELS", str(shared / "models"))
    photos = sorted(shared.glob("photos/people/*/*.jpg"))[::8]
    exact, quick = (
        np.array([faces[0].embedding for _, faces in recognizer.faces_of_each(photos, face="central")])
        for recognizer in (Recognizer(BUFFALO_S.name, precision=precision) for precision in ("float32", "int8"))
    )
    assert 0.99 < np.vecdot(exact, quick).mean() < 0.9999


@pytest.mark.parametrize("count", [0, 1, 32, 33])
def test_dot_products_are_those_of_a_plain_loop(count):
    random = np.random.default_rng(0)
    rows, others = random.standard_normal((count, 9)), random.standard_normal((5, 9))
    expected = [[sum(a * b for a, b in zip(row, other, strict=True)) for other in others] for row in rows]
    np.testing.assert_allclose(dot_products(rows, others), np.reshape(expected, (count, 5)))


def test_two_threads_may_make_the_bindings_first_call_together():
    for _ in range(6):  # unguarded, about every other try never ends
        assert subprocess.run([sys.executable, "-c", FIRST_USE_TOGETHER], timeout=60).returncode == 0
