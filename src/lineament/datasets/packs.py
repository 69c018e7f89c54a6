"""InsightFace's verification packs. They are pickles, so they are read with stand-ins that can only hold data."""

import io
import pickle
import pickletools
from pathlib import Path
from typing import Any

import numpy as np

from lineament.datasets.layout import LayoutError
from lineament.datasets.records import Benchmark, Sample
from lineament.errors import LineamentError, reason

MAX_BYTES = 4_000_000_000


class _Dtype:
    def __init__(self, code: str | bytes, *_: object) -> None:
        self.code = code.decode() if isinstance(code, bytes) else code
        if self.code not in ("b1", "u1", "i1", "i2", "i4", "i8", "f4", "f8"):
            raise ValueError(f"an array of type {self.code!r}")

    def __setstate__(self, state: object) -> None:
        """Ignore the stored state. It holds only a byte order, which neither bytes nor a zero label depend on."""


class _Array:
    def __init__(self, *_: object) -> None:
        self.values = np.empty(0, np.uint8)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.values = np.frombuffer(state[-1], state[-3].code)


def _from_buffer(data: bytes, dtype: _Dtype, *_: object) -> _Array:
    array = _Array()
    array.values = np.frombuffer(data, dtype.code)
    return array


def _scalar(dtype: _Dtype, data: bytes) -> object:
    return np.frombuffer(data, dtype.code).item()


def _encode(text: str, codec: str) -> bytes:
    if codec not in ("latin1", "latin-1"):
        raise ValueError(f"text in the codec {codec!r}")
    return text.encode("latin1")


_STAND_INS: dict[str, object] = {"numpy.ndarray": _Array, "numpy.dtype": _Dtype, "_codecs.encode": _encode}
for _core in ("numpy.core", "numpy._core"):
    _STAND_INS[f"{_core}.multiarray._reconstruct"] = _Array
    _STAND_INS[f"{_core}.multiarray.scalar"] = _scalar
    _STAND_INS[f"{_core}.numeric._frombuffer"] = _from_buffer


class _DataOnlyUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        if f"{module}.{name}" not in _STAND_INS:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is refused; none of its code was run")
        return _STAND_INS[f"{module}.{name}"]


def read_pack(source: Path) -> Benchmark:
    if not source.is_file():
        raise LayoutError("not a file")
    try:
        if source.stat().st_size > MAX_BYTES:
            raise ValueError(f"over the limit of {MAX_BYTES // 10**9} GB")
        images, labels = _unpickle(source.read_bytes())
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise LineamentError(f"{source}: not an InsightFace pack: {reason(error)}") from error

    benchmark = Benchmark(str(source), aligned=True)
    templates = [benchmark.single(Sample(image, origin=f"{source}, image {n}")) for n, image in enumerate(images, 1)]
    benchmark.set_pairs(list(zip(templates[::2], templates[1::2], labels, strict=True)))
    return benchmark


def _unpickle(data: bytes) -> tuple[list[bytes], list[bool]]:
    # The unpickler would set aside memory for any length or slot that a few bytes claim. This only reads.
    for position, (operation, argument, _) in enumerate(pickletools.genops(data)):
        if operation.name.endswith("PUT") and isinstance(argument, int) and argument > position + 1:
            raise ValueError("its objects are numbered out of order")
    images, labels = _DataOnlyUnpickler(io.BytesIO(data), encoding="bytes").load()
    labels = labels.values.tolist() if isinstance(labels, _Array) else labels
    if not all(isinstance(image, _Array | bytes) for image in images):
        raise ValueError("its first item is not a list of encoded images")
    if not all(isinstance(label, int | float) for label in labels):
        raise ValueError("its second item is not a list of labels")
    if not labels or len(images) != 2 * len(labels):
        raise ValueError(f"{len(images)} images for {len(labels)} pairs")
    # Each image once, however many times the pack refers to it.
    distinct = {id(image): image for image in images}
    encoded = {key: image.values.tobytes() if isinstance(image, _Array) else image for key, image in distinct.items()}
    return [encoded[id(image)] for image in images], [label > 0 for label in labels]
