"""Write embeddings to an .npz file as they come, so that memory does not grow with their number."""

import json
import math
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np

from lineament.errors import LineamentError
from lineament.media.output_files import replacing
from lineament.results import Face


def write_embeddings(path: str | os.PathLike[str], rows: Iterable[tuple[str, Face]], model: str) -> int:
    """Save a row for each (photo, face) in an .npz file, and return how many there were."""
    path = Path(path)
    with replacing(path) as file, ExitStack() as stack:
        if path.is_file() and path.stat().st_size and path.suffix.lower() != ".npz" and not zipfile.is_zipfile(path):
            raise LineamentError(f"{path}: exists and is not an .npz file, so it was left alone")
        # An array's header states its length, so the values wait in temporary files until that is known.
        names, *spools = (stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for _ in range(6))
        count, dimensions, longest = 0, 0, 1
        for photo, face in rows:
            names.write(json.dumps(photo).encode() + b"\n")
            span = [math.nan if time is None else time for time in (face.start, face.end)]
            for spool, values in zip(
                spools, (face.embedding, face.box, face.quality, face.page or 0, span), strict=True
            ):
                spool.write(np.asarray(values, "<f4").tobytes())
            count, dimensions, longest = count + 1, len(face.embedding), max(longest, len(photo))

        with zipfile.ZipFile(file, "w") as archive:
            shapes = {
                "embeddings": (count, dimensions),
                "boxes": (count, 4),
                "quality": (count,),
                "pages": (count,),
                "times": (count, 2),
            }
            for (name, shape), spool in zip(shapes.items(), spools, strict=True):
                with _member(archive, name, "<f4", shape) as member:
                    spool.seek(0)
                    shutil.copyfileobj(spool, member)
            with _member(archive, "paths", f"<U{longest}", (count,)) as member:
                names.seek(0)
                for line in names:
                    member.write(np.array(json.loads(line), f"<U{longest}").tobytes())
            with archive.open("model.npy", "w") as member:
                np.save(member, np.array(model))
    return count


def _member(archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...]) -> IO[bytes]:
    member = archive.open(f"{name}.npy", "w", force_zip64=True)
    np.lib.format.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
    return member
