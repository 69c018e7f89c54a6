"""All that decides how faces are found, embedded and judged."""

import os
from dataclasses import dataclass
from typing import Literal

Precision = Literal["auto", "int8", "bfloat16", "float32"]
Device = Literal["cpu", "cuda"]


@dataclass(frozen=True)
class Config:
    """The choices behind a `Recognizer`. It loads nothing, and can be hashed and pickled.

    `model` is a name or a model folder; None means a gallery's own model, or else sface. `threads` limits the cores
    used. `calibration` is a file written by `calibrate`. With the `device` "cuda" the encoder runs on a GPU, and faces
    are still found on the CPU. With `bgr`, arrays are taken to be in OpenCV's channel order.
    """

    model: str | os.PathLike[str] | None = None
    threads: int | None = None
    precision: Precision = "auto"
    calibration: str | os.PathLike[str] | None = None
    device: Device = "cpu"
    bgr: bool = False
