"""Sort a group photo's faces into rows, by their gaps or by what its caption says."""

from collections.abc import Sequence

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.clustering.assigning import order_of_faces
from lineament.media.captions import BOTTOM, TOP, Line

_LEAST_GAP, _PLAIN_GAP = 0.5, 1  # between rows, in faces' heights: where a caption says that there are rows, or not
_SLOPES, _FOR_A_SLOPE = np.linspace(-0.12, 0.12, 9), 0.5  # a tilt must widen the gaps by so much to be believed
_STACKED = 0.35  # of a face's width


def faces_of_lines(boxes: Floats, lines: Sequence[Line]) -> list[list[int] | str]:
    """Each line's faces from the left, or else why they cannot be told."""
    if not len(boxes):
        return ["no face was found"] * len(lines)
    centres, counts = _centres(boxes), [len(line.names) for line in lines]
    if counts == [len(boxes)] and (order := order_of_faces(boxes)):
        return [order]
    heights, gaps = _levelled(centres, len(lines))
    rows = _cut(heights, int((gaps > _PLAIN_GAP).sum()) + 1)
    levels = [line.level for line in lines]
    if len(rows) > len(lines) and sum(counts) != len(boxes) and {*levels} <= {TOP, BOTTOM}:
        chosen: list[Integers] | None = [rows[0 if level == TOP else -1] for level in levels]  # it names only some rows
    elif len(lines) > 1 and (len(gaps) < len(lines) - 1 or gaps[len(lines) - 2] < _LEAST_GAP):
        return [f"the faces do not stand in {len(lines)} clear rows"] * len(lines)
    else:
        chosen = _matched(_cut(heights, len(lines)), lines)
    if chosen is None:
        return ["the caption does not say which of its rows is in front"] * len(lines)
    return [_from_the_left(centres, row, count) for row, count in zip(chosen, counts, strict=True)]


def rows_of_faces(boxes: Floats) -> list[Integers]:
    """The rows from the back, each from the left. There are as many as have plain gaps, once the tilt is taken out."""
    centres = _centres(boxes)
    rows: list[Integers] = [np.arange(len(boxes))]
    for count in range(2, len(boxes) + 1):
        heights, gaps = _levelled(centres, count)
        if gaps[count - 2] <= _PLAIN_GAP:
            break
        rows = _cut(heights, count)
    return [row[np.argsort(centres[row, 0], kind="stable")] for row in rows]


def _centres(boxes: Floats) -> Floats:
    """The boxes' centres, in faces' widths and heights."""
    centres: Floats = (boxes[:, :2] + boxes[:, 2:]) / 2 / np.median(boxes[:, 2:] - boxes[:, :2], axis=0)
    return centres


def _levelled(centres: Floats, rows: int) -> tuple[Floats, Floats]:
    """The faces' heights without the camera's tilt, and the gaps between them, the widest first."""
    tried = []
    for slope in _SLOPES if 1 < rows <= len(centres) / 2 else [0]:
        heights = centres[:, 1] - slope * centres[:, 0]
        gaps = -np.sort(-np.diff(np.sort(heights)))
        tried.append((gaps[rows - 2 : rows - 1].sum() - _FOR_A_SLOPE * (abs(slope) > 1e-6), heights, gaps))
    return max(tried, key=lambda one: one[0])[1:]


def _cut(heights: Floats, rows: int) -> list[Integers]:
    """Cut at the widest gaps. The top row is first."""
    order = np.argsort(heights)
    return list(np.split(order, np.sort(np.argsort(-np.diff(heights[order]))[: rows - 1]) + 1))


def _matched(rows: list[Integers], lines: Sequence[Line]) -> list[Integers] | None:
    """Give each line its row: by the labels, or else in whichever direction the counts agree."""
    levels = [line.level for line in lines if line.level is not None]
    if len({*levels}) == len(lines) or len(lines) == 1:
        return [rows[rank] for rank in np.argsort(np.argsort(levels or [0]))]
    first, last = lines[0].level, lines[-1].level
    if {first, last} & {TOP, BOTTOM}:
        return rows if first == TOP or last == BOTTOM else rows[::-1]
    if len({*levels}) > 1:
        return rows if levels[0] < levels[-1] else rows[::-1]
    fitting = [way for way in (rows, rows[::-1]) if [*map(len, way)] == [len(line.names) for line in lines]]
    return fitting[0] if len(fitting) == 1 else None


def _from_the_left(centres: Floats, row: Integers, names: int) -> list[int] | str:
    if len(row) != names:
        return f"it has {names} name{'s' * (names != 1)} for {len(row)} face{'s' * (len(row) != 1)}"
    row = row[np.argsort(centres[row, 0])]
    return "two of its faces are one above the other" if (np.diff(centres[row, 0]) < _STACKED).any() else row.tolist()
