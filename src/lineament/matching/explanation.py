"""Split a score exactly among the pairs of regions of two faces."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.models.splitter import Split
from lineament.results import AttendedPair, Explanation, Face, Grid, RegionPair

STRONGEST = 8


def pair_table(a: Split, b: Split) -> tuple[Floats, float]:
    """What each pair of blocks adds to the cosine, and what the two biases add together.

    A block also meets the other face's bias, which lies in no region. That term is spread evenly along its row, so
    that one offset completes the sums of both the rows and the columns.
    """
    scale = float(np.linalg.norm(a.regions.sum(axis=0) + a.bias) * np.linalg.norm(b.regions.sum(axis=0) + b.bias))
    table = a.regions @ b.regions.T + ((a.regions @ b.bias)[:, np.newaxis] + b.regions @ a.bias) / len(a.regions)
    return table / max(scale, 1e-12), float(a.bias @ b.bias) / max(scale, 1e-12)


def from_average(split: Split, average: Floats | None) -> Split:
    """Subtract what each region gives for the average face. The bias takes that up, and they nearly cancel."""
    if average is None:
        return split
    if split.attention is not None:  # it gives each block another share of each face, so none has an average of its own
        average = np.broadcast_to(average.mean(axis=0), average.shape)
    return replace(split, regions=split.regions - average, bias=split.bias + average.sum(axis=0))


def pooled_split(splits: Sequence[Split], shares: Floats) -> Split:
    """Pool the splits of a template's faces, and keep the attention of the one with the most weight."""
    weights = shares / [max(np.linalg.norm(each.regions.sum(axis=0) + each.bias), 1e-12) for each in splits]
    regions, bias = (
        np.einsum("i,i...", weights, [getattr(each, part) for each in splits]) for part in ("regions", "bias")
    )
    return Split(regions, bias, splits[int(shares.argmax())].attention)


def explain(first: Face, second: Face, a: Split, b: Split) -> Explanation:
    table, offset = pair_table(a, b)
    side = math.isqrt(len(table))

    def grid(values: Floats) -> Grid:
        return tuple(map(tuple, values.reshape(side, side).tolist()))

    def heaviest(pairs: Floats, count: int) -> list[tuple[tuple[int, int], tuple[int, int], float]]:
        places = (divmod(place, len(pairs)) for place in np.argsort(-pairs, axis=None, kind="stable")[:count].tolist())
        return [(divmod(i, side), divmod(j, side), float(pairs[i, j])) for i, j in places if pairs[i, j] > 0]

    def attended(split: Split) -> tuple[AttendedPair, ...]:
        pairs = [] if split.attention is None else heaviest(split.attention, split.attention.size)
        return tuple(AttendedPair(first=one, second=other, weight=weight) for one, other, weight in pairs)

    return Explanation(
        regions_a=grid(table.sum(axis=1)),
        regions_b=grid(table.sum(axis=0)),
        offset=offset,
        pairs=tuple(RegionPair(a=i, b=j, contribution=value) for i, j, value in heaviest(table, STRONGEST)),
        attended_a=attended(a),
        attended_b=attended(b),
        crop_a=first.crop,
        crop_b=second.crop,
    )
