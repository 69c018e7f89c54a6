"""Run an encoder on an NVIDIA GPU, through ONNX Runtime."""

import ctypes
import io
import os
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.errors import ModelError, reason, require_extra
from lineament.models.cards import EncoderCard
from lineament.models.graph import Tail

PROVIDER = "CUDAExecutionProvider"
_CHECK_DRIVER = "check that `nvidia-smi` shows a GPU, with a driver that is new enough for this CUDA"
_DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"


class CudaEncoder:
    """Embeds crops on a GPU. `paths` are those of the card's files."""

    def __init__(self, card: EncoderCard, paths: Sequence[Path], tail: Tail | None = None) -> None:
        self._card = card
        self._trunk = _session(paths[0], card.input_name, card.blocks.tensor if card.head and card.blocks else None)
        self._head = _session(paths[1], None, "embedding") if card.head else None
        self._tail = _session(tail.path, tail.start, None) if tail else None
        self.fingerprint = f"{card.model_dump_json()} {PROVIDER}"

    def __call__(self, crops: Sequence[Pixels]) -> list[Floats]:
        return [self._embed(crop) for crop in crops]  # published files fix their batch at one

    def _embed(self, crop: Pixels) -> Floats:
        card = self._card
        planes = crop.transpose(2, 0, 1)[np.newaxis, :: 1 if card.channel_order == "RGB" else -1]
        values = (planes.astype(np.float32) - card.pixel_mean) / card.pixel_scale
        for session in filter(None, (self._trunk, self._head, self._tail)):
            try:
                (values,) = session.run(None, {session.get_inputs()[0].name: values})
            except Exception as error:  # cuDNN is loaded only now, and the message then names its file
                raise ModelError(f"the device cuda: {_cause(error)}") from error
        return np.asarray(values[0])


def _session(path: Path, input_name: str | None, output: str | None) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when it starts
    require_extra("gpu", "onnxruntime onnx", "the device cuda", ModelError)
    import onnx
    import onnxruntime

    if PROVIDER not in onnxruntime.get_available_providers():
        raise ModelError('the device cuda: this ONNX Runtime has no CUDA; uninstall it and run `pip install ".[gpu]"`')
    missing = _preload_libraries(onnxruntime)

    model = onnx.load_from_string(path.read_bytes())
    graph = model.graph
    inner = onnx.helper.make_tensor_value_info(input_name or "", onnx.TensorProto.FLOAT, None)
    kept_input = next((item for item in graph.input if input_name in (None, item.name)), inner)
    graph.ClearField("input")  # SFace's file also lists stale weight names
    graph.input.append(kept_input)
    end = onnx.ValueInfoProto(name=output or graph.output[0].name)
    needed, nodes = {end.name}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output) and kept_input.name not in node.output:
            needed.update(node.input)
            nodes.append(node)
    graph.ClearField("output")
    graph.output.append(end)
    graph.ClearField("node")
    graph.node.extend(reversed(nodes))

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # a failure becomes our own one line
    options.add_session_config_entry("session.disable_quant_qdq", "1")  # so that quantised weights are unpacked once
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, [PROVIDER], enable_fallback=0)
    except Exception as error:  # its errors share no base class
        raise ModelError(f"{path}: cannot run on the GPU: {missing or _cause(error)}") from error
    if PROVIDER not in session.get_providers():  # it would go on in silence, on the CPU
        raise ModelError(f"the device cuda: ONNX Runtime could not start CUDA; {missing or _CHECK_DRIVER}")
    return session


def _cause(error: Exception) -> str:
    """CUDA's own words, which ONNX Runtime buries among C++ signatures."""
    failure = re.search(r"CU[A-Z]+ failure \d+: .*?(?= ; )", str(error))
    return failure[0] if failure else reason(error)


def _preload_libraries(onnxruntime: Any) -> str:
    """Load the CUDA and cuDNN that pip installed. Says what is missing, if anything is."""
    with redirect_stdout(io.StringIO()) as printed:  # it reports by printing
        onnxruntime.preload_dlls()
    if names := re.findall(r"Failed to load (\S+?):", printed.getvalue()):
        return f'cannot load {", ".join(names)}; run `pip install ".[gpu]"` in the clone'
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        return f"cannot load {_DRIVER}, which comes with NVIDIA's driver"
    return ""
