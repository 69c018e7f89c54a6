"""One pass of the YuNet detector over one picture."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.align import transform
from lineament.models.cards import DetectorCard
from lineament.models.runtime import Network


@dataclass(frozen=True, eq=False)
class Detection:
    xyxy: Floats  # may reach beyond the photo
    landmarks: Floats  # 5 x 2
    confidence: float
    seen_at: float = 0  # its size in the picture that the detector was shown

    @property
    def centre(self) -> Floats:
        return (self.xyxy[:2] + self.xyxy[2:]) / 2

    @property
    def size(self) -> float:
        """The side of a square of the box's area."""
        x1, y1, x2, y2 = self.xyxy.tolist()
        return float(((x2 - x1) * (y2 - y1)) ** 0.5)

    @property
    def tilt(self) -> float:
        """Degrees clockwise from upright, by the line from mouth to eyes."""
        x, y = (self.landmarks[0] + self.landmarks[1] - self.landmarks[3] - self.landmarks[4]).tolist()
        return math.degrees(math.atan2(x, -y))

    def moved(self, matrix: Floats) -> "Detection":
        """The same face after a change of scale, a shift and a turn. The box keeps its area and stays level."""
        points = transform(np.vstack([self.centre, self.landmarks]), matrix)
        halves = np.sqrt(matrix[:, :2] ** 2 @ (self.xyxy[2:] - self.xyxy[:2]) ** 2) / 2
        xyxy = np.concatenate([points[0] - halves, points[0] + halves])
        return Detection(xyxy, points[1:], self.confidence, self.seen_at or self.size)


def overlaps(box: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """Each intersection with `box`, as a share of the union and of the smaller box."""
    sides = np.maximum(np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2]), 0)
    shared = sides[:, 0] * sides[:, 1]
    area = (box[2] - box[0]) * (box[3] - box[1])
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    return shared / (area + areas - shared), shared / np.minimum(area, areas)


class YuNet:
    """`load(side)` compiles the model. Pictures that fit one of `fixed_sides` get a quicker network of their own."""

    def __init__(self, card: DetectorCard, load: Callable[[int | None], Network], fixed_sides: tuple[int, ...]) -> None:
        self._strides = card.strides
        self._load = load
        self._fixed = {side: load(side) for side in sorted(fixed_sides)}
        self._flexible: Network | None = None
        self._loading = threading.Lock()

    def __call__(self, image: Pixels, least_confidence: float) -> list[Detection]:
        """The faces in `image`, most confident first."""
        network, height, width = self._network_for(*image.shape[:2])
        if image.shape[:2] != (height, width):
            padded = np.zeros((height, width, 3), np.uint8)
            padded[: image.shape[0], : image.shape[1]] = image
            image = padded
        cells = network(image[np.newaxis])[0]
        squared = cells[:, 0] * cells[:, 1]
        chosen = np.flatnonzero(squared >= least_confidence**2)
        if not len(chosen):
            return []
        chosen = chosen[np.argsort(-squared[chosen], kind="stable")]
        cells, grid = cells[chosen], _grid(height, width, self._strides)[chosen]
        centres, halves = cells[:, 2:4], np.exp(cells[:, 4:6]) / 2
        offsets = np.concatenate([centres - halves, centres + halves, cells[:, 6:]], axis=1, dtype=np.float64)
        points = (offsets.reshape(-1, 7, 2) + grid[:, np.newaxis, :2]).reshape(-1, 14) * grid[:, 2:]
        return _vote(points, np.sqrt(squared[chosen]))

    def _network_for(self, height: int, width: int) -> tuple[Network, int, int]:
        for side, network in self._fixed.items():
            if max(height, width) <= side:
                return network, side, side
        with self._loading:
            self._flexible = self._flexible or self._load(None)
        multiple = self._strides[-1]
        return self._flexible, height + -height % multiple, width + -width % multiple


@lru_cache(maxsize=16)
def _grid(height: int, width: int, strides: tuple[int, ...]) -> Floats:
    """Each cell's column, row and stride."""
    levels = []
    for stride in strides:
        rows, columns = np.divmod(np.arange(height * width // stride**2), width // stride)
        levels.append(np.column_stack([columns, rows, np.full_like(rows, stride)]))
    return np.concatenate(levels, dtype=np.float32)


def _vote(points: Floats, confidences: Floats) -> list[Detection]:
    """Merge the cells that saw one face. Their mean places landmarks more steadily than the best cell does."""
    found = []
    while len(points):
        union_share, _ = overlaps(points[0, :4], points[:, :4])
        weights = confidences**8 * (union_share > 0.6)
        mean = weights @ points / weights.sum()
        found.append(Detection(mean[:4], mean[4:].reshape(5, 2), float(confidences[0])))
        others = union_share <= 0.3
        points, confidences = points[others], confidences[others]
    return found
