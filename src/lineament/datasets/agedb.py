"""AgeDB-30, from its official MATLAB file, a flat list or an InsightFace pack."""

from pathlib import Path
from typing import Any

import numpy as np

from lineament.datasets.layout import require_list
from lineament.datasets.packs import read_pack
from lineament.datasets.pair_lists import Listed, build, read_flat
from lineament.datasets.records import Benchmark
from lineament.errors import LineamentError, reason, require_extra


def read_agedb(root: Path) -> Benchmark:
    names = ("04_FINAL_protocol_30_years.mat", "agedb_30_pair.txt", "agedb_30_ann.txt", "agedb_30.bin")
    source = require_list(root, *names)
    if source.suffix.lower() != ".mat":
        return read_pack(source) if source.suffix.lower() == ".bin" else read_flat(source)
    require_extra("agedb", "scipy", f"{source}: reading it")
    from scipy.io import loadmat

    pairs, folds = [], []
    try:
        for fold, split in enumerate(loadmat(source)["splits"].ravel()):
            photos, labels = _struct_fields(split)[:2]
            for position, (a, b, label) in enumerate(zip(*photos, labels.ravel(), strict=True)):
                origin = f"{source}, split {fold + 1}, pair {position + 1}"
                pairs.append((Listed(_file_name(a), origin), Listed(_file_name(b), origin), bool(label == 1)))
                folds.append(fold)
    except Exception as error:  # SciPy reports damage with many exception types
        raise LineamentError(f"{source}: not AgeDB's protocol file ({reason(error)})") from error
    return build(source, root, pairs, np.array(folds), preferred=("03_Protocol_Images",))


def _struct_fields(value: Any) -> list[Any]:
    """Read a MATLAB struct's fields by position, since their names are not published."""
    while isinstance(value, np.ndarray):
        value = value.flat[0]
    return list(value)


def _file_name(record: Any) -> str:
    while not isinstance(record, str):
        record = record[0]
    return f"{record}.jpg"
