"""Benchmarks that list pairs of photos: LFW, CALFW, CPLFW, CFP, and flat lists."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lineament.arrays import Integers
from lineament.datasets.layout import (
    LayoutError,
    Line,
    find_photo_folder,
    is_whole,
    read_lines,
    read_rows,
    require_list,
)
from lineament.datasets.records import Benchmark, Sample, contiguous_folds
from lineament.errors import LineamentError


class Listed(NamedTuple):
    name: str  # relative to the folder of photos
    origin: str


ListedPair = tuple[Listed, Listed, bool]


def build(
    source: Path,
    root: Path,
    pairs: list[ListedPair],
    folds: Integers | None = None,
    preferred: Sequence[str] = (),
    depth: int = 2,
) -> Benchmark:
    if not pairs:
        raise LineamentError(f"{source}: the list has no pairs")
    folder = find_photo_folder(
        root, (side.name.replace("\\", "/") for pair in pairs for side in pair[:2]), preferred, depth
    )
    benchmark = Benchmark(str(source))
    benchmark.photo_folder = str(folder)

    def template(side: Listed) -> int:
        return benchmark.single(Sample(os.path.normpath(folder / side.name.replace("\\", "/")), origin=side.origin))

    benchmark.set_pairs([(template(a), template(b), same) for a, b, same in pairs], folds)
    return benchmark


def read_lfw(root: Path) -> Benchmark:
    source = require_list(root, "pairs.txt")
    expected = "`name n1 n2` or `name1 n1 name2 n2`"
    lines = read_lines(source, fields=(3, 4), expected=expected)
    counts = [int(field) for field in lines.pop(0).fields] if all(map(is_whole, lines[0].fields)) else []

    def photo(line: Line, name: int, number: int) -> Listed:
        return Listed(f"{line.fields[name]}/{line.fields[name]}_{line.whole(number, expected):04}.jpg", line.origin)

    pairs = []
    for line in lines:
        if len(line.fields) not in (3, 4):
            raise line.malformed(expected)
        same = len(line.fields) == 3
        pairs.append((photo(line, 0, 1), photo(line, 0, 2) if same else photo(line, 2, 3), same))
    if len(counts) == 2 and 2 * counts[0] * counts[1] != len(pairs):
        raise LineamentError(
            f"{source}: its header promises {2 * counts[0] * counts[1]} pairs, but it has {len(pairs)}"
        )
    folds = contiguous_folds(len(pairs), counts[0]) if len(counts) == 2 and pairs else None
    return build(source, root, pairs, folds, preferred=("lfw",))


def read_cross(root: Path, name: str) -> Benchmark:
    """Read CALFW or CPLFW: two lines a pair, with all the pairs of one person first."""
    source = require_list(root, f"pairs_{name}.txt")
    expected = "`file label`"
    lines = read_rows(source, (2,), expected)
    if len(lines) % 2:
        raise LineamentError(f"{lines[-1].origin}: the last pair lacks its second line")
    pairs = []
    for first, second in zip(lines[::2], lines[1::2], strict=True):
        same = first.whole(1, expected) != 0
        if same != (second.whole(1, expected) != 0):
            raise second.malformed("the same label as on the line before")
        pairs.append((Listed(first.fields[0], first.origin), Listed(second.fields[0], second.origin), same))
    labels = np.array([same for *_, same in pairs])
    folds = np.empty(len(pairs), dtype=np.int64)
    for label in (labels, ~labels):
        folds[label] = contiguous_folds(int(label.sum()))
    # CALFW's archive has `aligned images` on top, and its originals in images&landmarks/images&landmarks/images.
    return build(source, root, pairs, folds, preferred=("images",), depth=4)


def read_cfp(root: Path, protocol: str) -> Benchmark:
    """Read CFP's pairs. `protocol` is FF or FP."""
    frontal_list = require_list(root, "Pair_list_F.txt", "image_list_F.txt")
    frontal = other = _cfp_photos(frontal_list)
    if protocol == "FP":
        other = _cfp_photos(frontal_list.with_name(frontal_list.name.replace("_F.", "_P.")))
    splits = next((path for path in (frontal_list.parent / "Split", root / "Protocol/Split") if path.is_dir()), None)
    fold_folders = sorted(splits.glob(f"{protocol}/[0-9]*")) if splits else []
    if not fold_folders:
        raise LayoutError(f"found no Split/{protocol}/01")

    pairs, folds = [], []
    expected = "two numbers from the lists of photos"
    for fold, folder in enumerate(fold_folders):
        for name in ("same.txt", "diff.txt"):
            for line in read_rows(folder / name, (2,), expected):
                a, b = line.whole(0, expected), line.whole(1, expected)
                if a not in frontal or b not in other:
                    raise line.malformed(expected)
                pairs.append((frontal[a], other[b], name == "same.txt"))
                folds.append(fold)
    return build(fold_folders[0].parent, frontal_list, pairs, np.array(folds))


def _cfp_photos(path: Path) -> dict[int, Listed]:
    expected = "`number path`"
    return {line.whole(0, expected): Listed(line.fields[1], line.origin) for line in read_rows(path, (2,), expected)}


_LABELS = {"1": True, "true": True, "0": False, "-1": False, "false": False}
_LABELS |= {f"{number}.0": number > 0 for number in (1, 0, -1)}


def read_flat(source: Path) -> Benchmark:
    """Read lines of `path1 path2 label` or `label path1 path2`. A fourth field is the fold; else there are ten."""
    if not source.is_file():
        raise LayoutError("not a file")
    expected = "`path1 path2 label` or `label path1 path2`, with the label 1, 0 or -1"
    pairs, lines = [], _below_header(read_lines(source, fields=(3, 4)))
    folds = [line.fields[3] for line in lines if len(line.fields) == 4 and line.fields[3].isdecimal()]
    has_folds = 2 * len(folds) > len(lines)
    for line in lines:
        if has_folds and not (len(line.fields) == 4 and line.fields[3].isdecimal()):
            raise line.malformed("a fold's number as the fourth field, as the other lines have")
        fields = line.fields[:3] if has_folds else line.fields
        *names, label = fields[1:] + fields[:1] if fields[0].lower() in _LABELS else fields
        if len(names) != 2 or label.lower() not in _LABELS:
            raise line.malformed(expected)
        pairs.append((Listed(names[0], line.origin), Listed(names[1], line.origin), _LABELS[label.lower()]))
    return build(source, source, pairs, np.unique([*map(int, folds)], return_inverse=True)[1] if has_folds else None)


def _below_header(lines: list[Line]) -> list[Line]:
    """Drop the header and any title: the lines above the first pair that have no file name or label."""
    start = 0
    for number, line in enumerate(lines, start=1):
        labelled = any(field.lower() in _LABELS for field in line.fields)
        if labelled and len(line.fields) in (3, 4):
            break
        if not labelled and not any("." in field for field in line.fields):
            start = number
    return lines[start:]
