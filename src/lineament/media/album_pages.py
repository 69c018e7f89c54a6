"""Find the prints on an album's page: rectangles that lie apart on plain paper."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from lineament.arrays import Floats
from lineament.media.boxes import scaled
from lineament.media.photos import Photo
from lineament.results import Box

_SIDE, _RIM = 640, 3  # pixels
_TONE, _PLAIN_RIM = 20, 0.6  # how far the paper's shade may wander, and the share of the rim that must be paper
_LEAST_CONTRAST, _LEAST_EDGE, _GRAINS = 9, 14, 4  # in levels of Lab, and as a multiple of the paper's own grain
_LEAST_AREA, _LARGEST, _NARROWEST = 0.004, 0.6, 0.3  # of the page, twice; of a print's length
_SMALLEST, _MOST_OF_IT = 0.05, 0.5  # of the largest print's area; of all that is not paper
_FILLED, _STRAIGHT = 0.88, 0.7  # of its rectangle's area, and of its outline
_WRITING = np.ones((7, 7), np.uint8)  # anything thinner is not a print


class AlbumPrint(NamedTuple):
    page: int | None
    box: Box


def find_prints(page: Photo) -> list[Box]:
    """The prints' boxes, in reading order. A picture with fewer than two has none."""
    pixels = page.fitted(_SIDE)
    tones: Any = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 0.8)
    found = _rectangles(tones)
    if len(found) == 1:  # it may be the page itself, on a scanner's bed
        inset = 0.02 * (found[0][2:] - found[0][:2])
        left, top, right, bottom = map(int, found[0] + np.append(inset, -inset))
        found = [box + np.tile([left, top], 2) for box in _rectangles(tones[top:bottom, left:right])]
    across, down = page.width / pixels.shape[1], page.height / pixels.shape[0]
    return [scaled(tuple(box.tolist()), across, down) for box in _in_reading_order(found)] if len(found) > 1 else []


def print_at(prints: Sequence[AlbumPrint], page: int | None, box: Box) -> int | None:
    """The number of the print that a face is on. The boxes of tilted prints may overlap, so the nearest counts."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    around = [
        (max(abs(2 * x - x1 - x2) / (x2 - x1), abs(2 * y - y1 - y2) / (y2 - y1)), number)
        for number, (its_page, (x1, y1, x2, y2)) in enumerate(prints, 1)
        if its_page == page and x1 <= x <= x2 and y1 <= y <= y2
    ]
    return min(around)[1] if around else None


def _rectangles(tones: Floats) -> list[Floats]:
    if min(tones.shape[:2]) < 10 * _RIM or (marked := _off_the_paper(tones)) is None:
        return []
    outlines = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    solid = cv2.morphologyEx(cv2.drawContours(marked.copy(), outlines, -1, (1,), cv2.FILLED), cv2.MORPH_OPEN, _WRITING)
    near, found = cv2.dilate(marked, _WRITING), list[Floats]()
    # Without its thin parts a print is free of the writing beside it. With them, one as pale as the paper is whole.
    for shape in (*outlines, *cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]):
        x, y, width, height = cv2.boundingRect(shape)
        is_new = not any(x1 < x + width / 2 < x2 and y1 < y + height / 2 < y2 for x1, y1, x2, y2 in found)
        if is_new and width * height >= _LEAST_AREA * marked.size and _is_rectangle(shape, near):
            found.append(np.array([x, y, x + width, y + height], float))
    # In an ordinary photo they are scraps of its background, beside one large shape.
    areas = [(x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in found]
    kept = [box for box, area in zip(found, areas, strict=True) if area >= _SMALLEST * max(areas)]
    is_page = sum(areas) >= _MOST_OF_IT * solid.sum() and max(areas, default=0) <= _LARGEST * solid.size
    return kept if is_page or len(kept) == 1 else []


def _off_the_paper(tones: Floats) -> Any:
    """Mark what differs from the paper, whose shade may slope and curve. None if the rim is not mostly paper."""
    shades = _rim_of(tones)
    plain = _largest(np.abs(shades - np.median(shades, axis=0))) < _TONE
    if plain.mean() < _PLAIN_RIM:
        return None
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in tones.shape[:2])
    terms = cv2.merge(np.broadcast_arrays(np.float32(1), x, y[:, None], x * x + y[:, None] ** 2))
    paper = cv2.transform(terms, np.linalg.lstsq(_rim_of(terms)[plain], shades[plain])[0].T)
    off = _largest(cv2.absdiff(tones, paper))
    edges = _largest(cv2.magnitude(*(cv2.Sobel(tones, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))))
    contrast, edge = (_GRAINS * np.median(_rim_of(each)[plain]) for each in (off, edges))
    return ((off > max(_LEAST_CONTRAST, contrast)) | (edges > max(_LEAST_EDGE, edge))).astype(np.uint8)


def _rim_of(picture: Any) -> Any:
    sides = picture[:_RIM], picture[-_RIM:], picture[_RIM:-_RIM, :_RIM], picture[_RIM:-_RIM, -_RIM:]
    return np.concatenate([side.reshape(-1, *picture.shape[2:]) for side in sides])


def _largest(colours: Any) -> Any:
    """The largest of each pixel's three channels. NumPy's `max` is very slow along so short an axis."""
    return np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])


def _is_rectangle(shape: Any, near: Any) -> bool:
    _, sides, _ = rectangle = cv2.minAreaRect(shape)
    if min(sides) < _NARROWEST * max(sides) or cv2.contourArea(cv2.convexHull(shape)) < _FILLED * sides[0] * sides[1]:
        return False
    corners = cv2.boxPoints(rectangle)
    x, y = np.linspace(corners, np.roll(corners, 1, axis=0), 50).round().astype(int).T
    return bool(near[y.clip(0, len(near) - 1), x.clip(0, near.shape[1] - 1)].mean() >= _STRAIGHT)


def _in_reading_order(boxes: list[Floats]) -> list[Floats]:
    lines: list[list[Floats]] = []
    for box in sorted(boxes, key=lambda box: box[1] + box[3]):
        if not lines or (box[1] + box[3]) / 2 > lines[-1][0][3]:
            lines.append([])
        lines[-1].append(box)
    return [box for line in lines for box in sorted(line, key=lambda box: box[0])]
