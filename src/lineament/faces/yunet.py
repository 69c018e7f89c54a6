"""One pass over one picture, for detectors of YuNet's design."""

import threading
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.detection import Detection, Survey
from lineament.media.boxes import overlaps
from lineament.models.cards import DetectorCard
from lineament.models.runtime import Network

_SMALL_FACE = 50  # pixels. A larger face leaves a plainer trace, and a large, faint box is mostly an edge


class YuNet:
    """The detector. `load(side)` compiles it, and pictures that fit one of `fixed_sides` get a quicker network."""

    def __init__(self, card: DetectorCard, load: Callable[[int | None], Network], fixed_sides: tuple[int, ...]) -> None:
        self.card, self._strides = card, card.strides
        self._load = load
        self._fixed = {side: load(side) for side in sorted(fixed_sides)}
        self._flexible: Network | None = None
        self._loading = threading.Lock()

    def __call__(self, image: Pixels, least_confidence: float) -> list[Detection]:
        """The faces in `image`, most confident first."""
        return _vote(*self._cells(image, least_confidence))

    def survey(self, image: Pixels) -> Survey:
        """The candidates in `image`, and the traces of any others."""
        levels = self.card.confidences
        points, confidences = self._cells(image, least := levels.trace or levels.candidate)
        likely, areas = confidences >= levels.candidate, (points[:, 2:4] - points[:, :2]).prod(axis=1)
        traced = confidences >= least * areas / _SMALL_FACE**2
        return Survey(_vote(points[likely], confidences[likely]), points[traced, :4])

    def _cells(self, image: Pixels, least_confidence: float) -> tuple[Floats, Floats]:
        """Each cell's box and landmarks, and its confidence, highest first."""
        network, height, width = self._network_for(*image.shape[:2])
        if image.shape[:2] != (height, width):
            padded = np.zeros((height, width, 3), np.uint8)
            padded[: image.shape[0], : image.shape[1]] = image
            image = padded
        cells = network(image[np.newaxis])[0]
        squared = cells[:, 0] * cells[:, 1]
        chosen = np.flatnonzero(squared >= least_confidence**2)
        chosen = chosen[np.argsort(-squared[chosen], kind="stable")]
        cells, grid = cells[chosen], _grid(height, width, self._strides)[chosen]
        centres, halves = cells[:, 2:4], np.exp(cells[:, 4:6]) / 2
        offsets = np.concatenate([centres - halves, centres + halves, cells[:, 6:]], axis=1, dtype=np.float64)
        points = (offsets.reshape(-1, 7, 2) + grid[:, np.newaxis, :2]).reshape(-1, 14) * grid[:, 2:]
        return points, np.sqrt(squared[chosen])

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
