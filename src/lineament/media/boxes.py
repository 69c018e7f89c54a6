"""Tell which boxes, drawn by different programs or at different times, are around the same face."""

from collections.abc import Sequence

import numpy as np

from lineament.arrays import Floats
from lineament.results import Box

CORNERS = ("x1", "y1", "x2", "y2")

_SHEET = 100_000  # pixels; more than any picture's height


def overlaps(box: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """Each intersection with `box`, as a share of the union and of the smaller box."""
    sides = np.maximum(np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2]), 0)
    shared = sides[:, 0] * sides[:, 1]
    area = (box[2] - box[0]) * (box[3] - box[1])
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    return shared / (area + areas - shared), shared / np.minimum(area, areas)


def pair_boxes(first: Sequence[Box], second: Sequence[Box]) -> dict[int, int]:
    """Pair boxes one to one, as positions in `first` to those in `second`. One may be far looser than the other."""
    others, ranked = np.array(second, np.float64).reshape(-1, 4), []
    for one, box in enumerate(first):
        of_union, of_smaller = overlaps(np.array(box), others)
        near = np.flatnonzero((of_smaller > 0.5) & (of_union > 0.1)).tolist()
        ranked += [(of_union[other], one, other) for other in near]
    return one_to_one(ranked)


def one_to_one(ranked: list[tuple[float, int, int]]) -> dict[int, int]:
    """Match greedily from (merit, one, other), the best pairs first."""
    pairs: dict[int, int] = {}
    taken = set()
    for _, one, other in sorted(ranked, reverse=True):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def scaled(box: Box, x: float, y: float) -> Box:
    return box[0] * x, box[1] * y, box[2] * x, box[3] * y


def spot_of(box: Box, page: int | None, start: float | None) -> Box:
    """A box on a scroll of all a file's pages or moments, where it can overlap only those of its own."""
    down = _SHEET * ((page or 1) - 1 + round(100 * (start or 0)))
    return box[0], box[1] + down, box[2], box[3] + down
