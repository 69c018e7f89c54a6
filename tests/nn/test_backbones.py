"""Pretrained backbones, and the cards of the larger encoders, whose real weights are not at hand."""

import hashlib
import io
import os
import shutil
import warnings

import numpy as np
import onnx
import pytest
import torch
from published_layouts import random_model
from safetensors.torch import save
from scenes import COLLINS, HOPPER

from lineament import ModelError, Recognizer
from lineament.models import cuda, other_encoders, registry
from lineament.training.afrn.networks import build_network
from lineament.training.afrn.recipe import Model


@pytest.fixture(scope="module")
def crops(recognizer):
    return np.stack([recognizer.faces(photo)[0].crop for photo in (HOPPER, COLLINS)])


@torch.no_grad()
def in_pytorch(crops, backbone, weights=None):
    model = Model(backbone=backbone, weights=weights, alignment="five-point-112", head="linear")
    return torch.nn.functional.normalize(build_network(model).eval()(torch.tensor(crops))).numpy()


def in_product(crops, model, **options):
    recognizer = Recognizer(model, precision="float32", **options)
    return np.stack([recognizer.faces(crop, aligned=True)[0].embedding for crop in crops])


def prefixed(prefix, weights):
    return {prefix + key: value for key, value in weights.items()}


@pytest.fixture
def supply(tmp_path, monkeypatch, models):
    """Puts other bytes in the place of a larger encoder's published file."""
    monkeypatch.setenv("LINEAMENT_MODELS", str(folder := shutil.copytree(models, tmp_path / "models")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def put(name, content):
        (card,) = (card for card in other_encoders.LARGER if card.name == name)
        (folder / card.file.name).write_bytes(content)
        file = card.file.model_copy(update={"sha256": hashlib.sha256(content).hexdigest()})
        for module in (other_encoders, registry):
            monkeypatch.setattr(module, "LARGER", (card.model_copy(update={"file": file}),))

    return put


def test_sface_in_pytorch_agrees_with_its_onnx_file(crops):
    assert (in_pytorch(crops, "sface") * in_product(crops, "sface")).sum(axis=1).min() > 0.999


@pytest.mark.parametrize(("family", "depth"), [("adaface", 18), ("adaface", 101), ("arcface", 18), ("arcface", 50)])
def test_a_checkpoint_computes_what_its_layout_says(tmp_path, crops, family, depth):
    weights, expected = random_model(family, depth, crops[:1])
    torch.save(prefixed("model.net." * (family == "adaface"), weights), path := tmp_path / "weights.pth")
    np.testing.assert_allclose(in_pytorch(crops[:1], f"{family}-ir{depth}", path), expected, atol=1e-5)


def test_a_checkpoint_of_the_original_adaface_repository_takes_bgr(tmp_path, crops):
    weights, expected = random_model("adaface", 18, crops[..., ::-1].copy())
    state = prefixed("model.", weights) | {"head.kernel": torch.zeros(512, 9)}
    torch.save({"state_dict": state}, path := tmp_path / "adaface.ckpt")
    np.testing.assert_allclose(in_pytorch(crops, "adaface-ir18", path), expected, atol=1e-5)


def test_a_named_checkpoint_is_exported_once_and_then_runs_by_name(cli, supply, crops):
    weights, expected = random_model("adaface", 18, crops)
    supply("adaface-ir18", save(prefixed("model.net.", weights)))
    assert cli("verify", HOPPER, COLLINS, "--model", "adaface-ir18").refused("`lineament export adaface-ir18`")
    assert cli("export", "adaface-ir18").code == 0
    np.testing.assert_allclose(in_product(crops, "adaface-ir18"), expected, atol=1e-4)
    (listed,) = (line for line in cli("models", "--json").lines if line["name"] == "adaface-ir18")
    assert (listed["status"], listed["tested"], listed["calibrated"]) == ("ready", False, False)


@pytest.mark.parametrize("name", ["auraface", "buffalo-l"])
def test_an_onnx_encoder_loads_directly_and_promises_no_rate(cli, supply, monkeypatch, crops, name):
    matrix = np.random.default_rng(0).standard_normal((3 * 49, 512), np.float32)
    graph = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        encoder (float[1, 3, 112, 112] image) => (float[1, 512] embedding) {
            pooled = AveragePool <kernel_shape = [16, 16], strides = [16, 16]> (image)
            flat = Flatten(pooled)
            embedding = MatMul(flat, matrix)
        }"""
    )
    graph.graph.initializer.append(onnx.numpy_helper.from_array(matrix, "matrix"))
    supply(name, graph.SerializeToString())
    pooled = ((crops - 127.5) / 127.5).reshape(2, 7, 16, 7, 16, 3).mean(axis=(2, 4)).transpose(0, 3, 1, 2)
    expected = pooled.reshape(2, -1) @ matrix
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(in_product(crops, name), expected, atol=1e-4)
    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    np.testing.assert_allclose(in_product(crops, name, device="cuda"), expected, atol=1e-4)
    assert cli("verify", HOPPER, HOPPER, "--model", name).refused(name, "no calibration")


@pytest.mark.parametrize("model", ["sface", "afrn", "builtin"])
def test_the_cuda_code_gives_the_same_embeddings_on_the_cpu_provider(monkeypatch, crops, model):
    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    assert (in_product(crops, model, device="cuda") * in_product(crops, model)).sum(axis=1).min() > 0.999


def test_cuda_is_never_replaced_by_the_cpu_in_silence(monkeypatch):
    monkeypatch.setattr(cuda, "PROVIDER", "AbsentExecutionProvider")
    with pytest.raises(ModelError, match=r"has no CUDA.*\[gpu\]"):
        Recognizer(device="cuda")


def test_a_library_that_cuda_lacks_is_named(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcublas.so.13: no such file"))
    with warnings.catch_warnings(action="ignore"), pytest.raises(ModelError, match=r"libcublas\.so\.13.*\[gpu\]"):
        Recognizer(device="cuda")


def test_a_gpu_that_is_hidden_is_named_in_cudas_words(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    def session(*arguments, **options):
        raise RuntimeError(
            "cuda_call.cc:154 std::conditional_t<THRW, void> CudaCall(ERRTYPE) [with ERRTYPE = cudaError; bool THRW] "
            "CUDA failure 100: no CUDA-capable device is detected ; GPU=-1 ; hostname=vm ; line=390"
        )

    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    monkeypatch.setattr(cuda, "_preload_libraries", lambda runtime: "")
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    with pytest.raises(ModelError, match=r"on the GPU: CUDA failure 100: no CUDA-capable device is detected$"):
        Recognizer(device="cuda")


def test_a_checkpoint_of_another_layout_is_named_and_leaves_no_folder(cli, crops):
    torch.save(random_model("arcface", 18, crops[:1])[0], "r18.pth")
    for backbone, missing in (("adaface-ir18", "input_layer.0.weight"), ("arcface-ir50", "layer1.2.bn1.weight")):
        assert cli("export", "r18.pth", "--backbone", backbone, "-o", "out").refused("r18.pth", backbone, missing)
    assert os.listdir() == ["r18.pth"]


def test_code_in_a_checkpoint_never_runs(cli):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"conv1.weight": Trap()}, "trap.pth")
    torch.save({"conv1.weight": torch.zeros(999)}, whole := io.BytesIO())
    with open("cut.pth", "wb") as file:
        file.write(whole.getvalue()[:2000])
    assert cli("export", "trap.pth", "--backbone", "arcface-ir18", "-o", "out").refused("trap.pth", "weights only")
    assert cli("export", "cut.pth", "--backbone", "arcface-ir18", "-o", "out").refused("cut.pth", "cannot read")
    assert sorted(os.listdir()) == ["cut.pth", "trap.pth"]
