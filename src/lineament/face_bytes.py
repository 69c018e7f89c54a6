"""A face as bytes: a mark, a version, and then compressed JSON and arrays. docs/formats.md has the layout."""

import zlib
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from lineament.errors import LineamentError, reason

FORMAT_VERSION = 1
_MARK = b"LMFACE"
_MOST_BYTES = 1_000_000  # unpacked; the largest crop takes 60 kB
_ARRAYS = {"embedding": "<f4", "crop": "u1", "cues": "<f4"}
_Length = Annotated[int, Field(ge=1, le=_MOST_BYTES)]


class _Header(BaseModel):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    landmarks: Annotated[tuple[tuple[FiniteFloat, FiniteFloat], ...], Field(min_length=5, max_length=5)]
    confidence: FiniteFloat
    quality: FiniteFloat
    reasons: tuple[str, ...]
    measures: Annotated[tuple[FiniteFloat, ...], Field(min_length=6, max_length=6)]
    detector: str | None
    model: str | None
    embedding_space: str | None
    page: int | None = None
    start: FiniteFloat | None = None
    end: FiniteFloat | None = None
    moment: FiniteFloat | None = None
    agreement: Annotated[float, Field(gt=0, le=1)] | None = None
    embedding: tuple[_Length]  # each array's shape
    crop: tuple[_Length, _Length, _Length]
    cues: tuple[_Length] | None


def pack(face: dict[str, Any]) -> bytes:
    arrays = {name: np.asarray(face[name], kind) for name, kind in _ARRAYS.items() if face[name] is not None}
    header = (
        _Header.model_validate(face | {name: array.shape for name, array in arrays.items()}).model_dump_json().encode()
    )
    content = b"".join([header, b"\n", *(array.tobytes() for array in arrays.values())])
    return _MARK + bytes([FORMAT_VERSION]) + zlib.compress(content, 1)


def unpack(stored: bytes) -> dict[str, Any]:
    """The face's fields."""
    if (
        not isinstance(stored, bytes | bytearray | memoryview)
        or stored[: len(_MARK)] != _MARK
        or len(stored) == len(_MARK)
    ):
        raise LineamentError("not a stored face: give the bytes that `Face.to_bytes` made")
    if (version := stored[len(_MARK)]) > FORMAT_VERSION:
        raise LineamentError(
            f"face format {version} is newer than this release reads; upgrade Lineament", code="newer_format"
        )
    try:
        stream = zlib.decompressobj()
        header, _, rest = stream.decompress(stored[len(_MARK) + 1 :], _MOST_BYTES).partition(b"\n")
        if not stream.eof or stream.unused_data:
            raise ValueError("it is cut short, or too long")
        face, start = dict(_Header.model_validate_json(header)), 0
        for name, kind in _ARRAYS.items():
            if shape := face[name]:
                face[name] = np.frombuffer(rest, kind, np.prod(shape), start).reshape(shape)
                start += face[name].nbytes
    except (zlib.error, ValueError) as error:
        raise LineamentError(f"damaged stored face: {reason(error)}") from error
    return face
