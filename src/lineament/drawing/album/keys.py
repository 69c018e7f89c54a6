"""Number a photo's faces row by row, as a yearbook does, and find room for their names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lineament.clustering.rows import rows_of_faces
from lineament.drawing.album.views import Tag

_LABEL_HEIGHT, _WIDEST, _LOWEST = 50, 400, 1000  # in thousandths of the picture


class Label(NamedTuple):
    number: int
    tag: Tag
    left: float  # in percent, like the next two
    top: float
    room: float  # its width, up to the neighbours' labels and faces


def key_of(tags: Sequence[Tag]) -> list[tuple[str, list[Label]]]:
    """The rows from the back, each with its heading and its faces from the left."""
    if not tags:
        return []
    boxes = np.array([tag.place for tag in tags], np.float64)
    middles, chins = (boxes[:, 0] + boxes[:, 2]) / 2, np.minimum(boxes[:, 3], _LOWEST)
    eyes = boxes[:, 1] + (boxes[:, 3] - boxes[:, 1]) / 3
    is_in_the_way = (eyes < chins[:, np.newaxis] + _LABEL_HEIGHT) & (chins > chins[:, np.newaxis] - _LABEL_HEIGHT)
    np.fill_diagonal(is_in_the_way, False)
    rooms = np.where(is_in_the_way, np.abs(middles - middles[:, np.newaxis]), _WIDEST).min(axis=1, initial=_WIDEST)
    rooms = np.minimum(rooms, 2 * np.minimum(middles, 1000 - middles).clip(0))
    rows, numbers = rows_of_faces(boxes), iter(range(1, len(tags) + 1))
    return [
        (
            _heading(at, len(rows)) * (len(tags) > 1),
            [
                Label(next(numbers), tags[one], (middles[one] - rooms[one] / 2) / 10, chins[one] / 10, rooms[one] / 10)
                for one in row
            ],
        )
        for at, row in enumerate(rows)
    ]


def _heading(at: int, rows: int) -> str:
    if rows == 1:
        return "From the left"
    row = {0: "Back row", rows - 1: "Front row"}.get(at, "Middle row" if rows == 3 else f"Row {at + 1} from the back")
    return f"{row}, from the left"
