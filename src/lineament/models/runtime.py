"""Run a model on the CPU, from any number of threads."""

import platform
import threading
from pathlib import Path
from queue import LifoQueue
from typing import Literal

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.models.cards import Card
from lineament.models.compiled import compile_cached
from lineament.models.graph import quantise, read_graph, unfuse_prelu
from lineament.models.openvino_import import ov

Precision = Literal["auto", "int8", "bfloat16", "float32"]

# OpenVINO's binding can deadlock when two threads make the process's first call together.
_first_call = threading.Lock()


class Network:
    """A compiled model for `batch` square images of one `side`, or for any size if that is None, which is slower.

    Each call uses one core, and at most `threads` calls run at once.
    """

    def __init__(
        self, card: Card, path: Path, *, side: int | None, threads: int, precision: Precision, batch: int = 1
    ) -> None:
        core = ov.Core()
        has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        floats = "bfloat16" if has_bfloat16 and precision != "float32" else "float32"
        on_x86 = platform.machine().lower() in ("x86_64", "amd64")
        use_int8 = bool(card.int8_ranges) and (precision == "int8" or (precision == "auto" and on_x86))
        self.precision = "int8" if use_int8 else floats

        # Older CPUs add pairs of products in 16 bits, which 8-bit weights would overflow.
        weight_limit = 127 if has_bfloat16 else 63

        def build() -> ov.Model:
            graph = read_graph(core, card, path, side, batch)
            unfuse_prelu(graph)
            if use_int8:
                quantise(graph, card.int8_ranges, weight_limit)
            return graph

        config: dict[str, object] = {
            "INFERENCE_PRECISION_HINT": {"bfloat16": "bf16", "float32": "f32"}[floats],
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
            # A kernel is kept for each layer and input size, so photos of many shapes would fill the memory.
            "CPU_RUNTIME_CACHE_CAPACITY": 600,
        }
        compiled = compile_cached(core, build, f"{card!r} {side} {batch} {self.precision} {weight_limit}", config)
        self._idle: LifoQueue[ov.InferRequest] = LifoQueue()
        for _ in range(threads):
            self._idle.put(compiled.create_infer_request())
        with _first_call:
            self(np.zeros((batch, side or 32, side or 32, 3), np.uint8))

    def __call__(self, images: Pixels) -> Floats:
        request = self._idle.get()
        try:
            (output,) = request.infer(ov.Tensor(np.ascontiguousarray(images))).values()
        finally:
            self._idle.put(request)
        return np.asarray(output)
