"""The order in which the faces of a group photo are read out."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.clustering.rows import _PLAIN_GAP, _cut, _levelled
from lineament.results import Sighting


def in_rows(faces: Sequence[Sighting]) -> list[list[int]]:
    """A file's face ids: picture by picture, row by row from the back, and from the left."""
    pictures = defaultdict(list)
    for face in faces:
        pictures[face.page or 0, face.print is None, face.print or 0, face.moment or 0].append(face)
    return [
        [theirs[at].face_id for at in row]
        for _, theirs in sorted(pictures.items())
        for row in _rows(np.array([face.box for face in theirs]))
    ]


def _rows(boxes: Floats) -> list[Integers]:
    """Cut into as many rows as have plain gaps between them, once the camera's tilt is taken out."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 / np.median(boxes[:, 2:] - boxes[:, :2], axis=0)
    rows: list[Integers] = [np.arange(len(boxes))]
    for count in range(2, len(boxes) + 1):
        heights, gaps = _levelled(centres, count)
        if gaps[count - 2] <= _PLAIN_GAP:
            break
        rows = _cut(heights, count)
    return [row[np.argsort(centres[row, 0], kind="stable")] for row in rows]
