"""An array of many numbers in JSON: its shape, and its values as float16 in base64."""

import base64
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PlainSerializer, PlainValidator

from lineament.arrays import Floats

_STORED = np.dtype("<f2")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Stored(BaseModel):
    shape: tuple[NonNegativeInt, ...]
    float16: str


def unpack(value: object) -> Floats:
    """Read a stored array. A new one is rounded as it will be stored, so that saving changes no result."""
    if not isinstance(value, np.ndarray):
        stored = _Stored.model_validate(value)
        value = np.frombuffer(base64.b64decode(stored.float16, validate=True), _STORED).reshape(stored.shape)
    array = value.astype(_STORED).astype(np.float32)
    if not np.isfinite(array).all():
        raise ValueError("its values must be finite")
    return array


def _pack(array: Floats) -> dict[str, Any]:
    return {"shape": array.shape, "float16": base64.b64encode(array.astype(_STORED).tobytes()).decode()}


Packed = Annotated[Floats, PlainValidator(unpack), PlainSerializer(_pack)]
