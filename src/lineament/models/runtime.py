"""Run a model on the CPU, from any number of threads."""

import ctypes
import os
import platform
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from queue import LifoQueue
from weakref import WeakSet

import cv2
import numpy as np

from lineament.arrays import Floats, Integers
from lineament.config import Precision as Precision
from lineament.errors import ModelError
from lineament.models.cards import Card, ModelFile
from lineament.models.compiled import compile_cached
from lineament.models.graph import Tail, find_tensor, quantise, read_file, read_graph, read_tail
from lineament.models.openvino_import import ov
from lineament.models.rewrites import speed_up

_AVX2, _AVX_512 = 11, 13  # OpenCV's numbers for them, which its Python binding does not name

_restarting = threading.Lock()
_running: "WeakSet[Network]" = WeakSet()


class Network:
    """A compiled graph. Each call uses one core, and at most `threads` calls run at once.

    `recipe` must tell apart every graph that `build` could give.
    """

    def __init__(
        self,
        path: Path,
        build: Callable[[ov.Core], ov.Model],
        recipe: str,
        *,
        threads: int,
        bfloat16: bool = False,
    ) -> None:
        config: dict[str, object] = {
            "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32",
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
            # A kernel is kept for each layer and input size, so photos of many shapes would fill the memory.
            "CPU_RUNTIME_CACHE_CAPACITY": 600,
        }
        self.recipe = f"{recipe} {bfloat16}"
        self._path, self._threads = path, threads
        self._compile: Callable[[ov.Core], ov.CompiledModel] = lambda core: compile_cached(
            core, lambda: build(core), recipe, config
        )
        self.output_shape = tuple(side.get_max_length() for side in self._start().output(0).partial_shape)

    def __call__(self, *inputs: Integers | Floats) -> Floats:
        """The first output."""
        return self.outputs(*inputs)[0]

    def outputs(self, *inputs: Integers | Floats) -> list[Floats]:
        if self._pid != os.getpid():
            self._start_again()
        # By number, since a list sends the binding to look at the model's inputs on every call.
        tensors = {port: ov.Tensor(np.ascontiguousarray(each)) for port, each in enumerate(inputs)}
        request = self._idle.get()
        try:
            return list(request.infer(tensors).values())
        finally:
            self._idle.put(request)

    def leak(self) -> None:
        """Keep the model for good. Freeing it after a fork would wait for the parent's threads."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((self._compiled, self._idle)))

    def _start(self) -> ov.CompiledModel:
        try:
            compiled = self._compile(ov.Core())
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(
                f"{self._path}: does not fit its card, or is not a model that can run here: {cause}"
            ) from error
        self._idle: LifoQueue[ov.InferRequest] = LifoQueue()
        for _ in range(self._threads):
            self._idle.put(compiled.create_infer_request())
        self._compiled, self._pid = compiled, os.getpid()
        _running.add(self)
        return compiled

    def _start_again(self) -> None:
        """Compile again after a fork, which copies none of the threads that the parent's model runs on."""
        with _restarting:
            if self._pid != os.getpid():
                self._start()


def _after_fork() -> None:
    global _restarting
    _restarting = threading.Lock()
    for network in _running:
        network.leak()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _has_bfloat16() -> bool:
    return "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def arithmetic(card: Card, precision: Precision) -> Precision:
    """What most of a model's layers run in on this machine."""
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if card.int8_ranges and (precision == "int8" or (precision == "auto" and on_x86)):
        return "int8"
    return "bfloat16" if _has_bfloat16() and precision != "float32" else "float32"


def image_network(
    card: Card,
    path: Path,
    *,
    side: int | None,
    threads: int,
    precision: Precision,
    batch: int = 1,
    outputs: Sequence[str | None] = (None,),
    tail: Tail | None = None,
) -> Network:
    """Compile a network for `batch` square images of one `side`, or for any size if that is None, which is slower."""
    has_bfloat16, use_int8 = _has_bfloat16(), arithmetic(card, precision) == "int8"
    # Older CPUs add pairs of products in 16 bits, which 8-bit weights would overflow.
    weight_limit = 127 if has_bfloat16 else 63

    def build(core: ov.Core) -> ov.Model:
        graph = read_graph(core, card, path, side, batch, outputs, tail)
        speed_up(graph, avx2_alone=cv2.checkHardwareSupport(_AVX2) and not cv2.checkHardwareSupport(_AVX_512))
        if use_int8:
            quantise(graph, card.int8_ranges, weight_limit)
        return graph

    recipe = f"{card.model_dump_json()} {side} {batch} {outputs} {tail and tail.start} {use_int8} {weight_limit}"
    return Network(path, build, recipe, threads=threads, bfloat16=has_bfloat16 and precision != "float32")


def head_network(file: ModelFile, path: Path, *, threads: int, parts: bool) -> Network:
    """A model folder's head: its embedding, or else its parts. In float32, so that both select the same pairs."""

    def build(core: ov.Core) -> ov.Model:
        graph = read_file(core, path)
        has_attention = any("attention" in output.names for output in graph.outputs)
        names = ["regions", "bias", *["attention"] * has_attention] if parts else ["embedding"]
        return ov.Model([find_tensor(graph, name) for name in names], graph.get_parameters())

    return Network(path, build, f"{file.sha256} head {parts}", threads=threads)


def plain_network(file: ModelFile, path: Path, *, threads: int) -> Network:
    """Compile a file as it is, in float32."""
    return Network(path, lambda core: read_file(core, path), f"{file.sha256} plain", threads=threads)


def tail_network(file: ModelFile, path: Path, start: str, shape: tuple[int, ...]) -> Network:
    """The rest of a file, from the tensor `start` on."""
    return Network(path, lambda core: read_tail(core, path, start, shape), f"{file.sha256} {start} {shape}", threads=1)
