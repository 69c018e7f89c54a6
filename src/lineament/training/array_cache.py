"""Keep the training faces' pixels, or what a frozen network gives for them, beside their crops."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from lineament.arrays import Floats, Pixels
from lineament.media.output_files import replacing
from lineament.training.splits import Faces


def cached_array(
    faces: Faces, name: str, key: bytes, length: int, parts: Callable[[], Iterable[Floats | Pixels]]
) -> Path:
    """The path of an array of `length` rows, with floats as float16. If `key` is new, `parts` gives the rows."""
    path = faces.store.path.with_name(f"{name}-2-{hashlib.sha256(key).hexdigest()[:16]}.npy")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with replacing(path) as file:
                for part in map(torch.from_numpy, parts()):
                    values = (part.half() if part.is_floating_point() else part).numpy()  # NumPy's cast is far slower
                    if file.tell() == 0:
                        shape = length, *values.shape[1:]
                        header = {"descr": values.dtype.str, "fortran_order": False, "shape": shape}
                        np.lib.format.write_array_header_1_0(file, header)
                    file.write(values.tobytes())
    return path
