"""Keep what a frozen network gives for the training faces, beside their crops."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from lineament.arrays import Floats
from lineament.media.output_files import replacing
from lineament.training.splits import Faces


def cached_array(faces: Faces, name: str, key: bytes, length: int, parts: Callable[[], Iterable[Floats]]) -> Path:
    """The path of a float16 array of `length` rows. If `key` is new, `parts` gives them, some at a time."""
    path = faces.store.path.with_name(f"{name}-2-{hashlib.sha256(key).hexdigest()[:16]}.npy")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with replacing(path) as file:
                for values in parts():
                    if file.tell() == 0:
                        header = {"descr": "<f2", "fortran_order": False, "shape": (length, *values.shape[1:])}
                        np.lib.format.write_array_header_1_0(file, header)
                    file.write(torch.from_numpy(values).half().numpy().tobytes())  # NumPy's own cast is far slower
    return path
