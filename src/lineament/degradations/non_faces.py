"""Pictures that a detector or a caller may take for a face: noise, textures and drawings. One `style` looks alike."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

from lineament.arrays import Pixels
from lineament.degradations import reproduction
from lineament.degradations.degrade import between, to_bytes
from lineament.faces.align import CROP_SIDE, TEMPLATE

_FINENESS = 3  # drawn large and shrunk, because Pillow's lines are jagged


def noise(crop: Pixels, random: np.random.Generator, *, style: int) -> Pixels:
    chosen = np.random.default_rng(style)
    cells, channels = round(between(chosen, 3, CROP_SIDE)), chosen.choice([1, 3, 3])
    kernel = int(chosen.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_CUBIC]))
    low, high = (0, 255) if chosen.random() < 0.6 else chosen.uniform(0, 255, (2, 3))
    grain = cv2.resize(random.random((cells, cells, channels)), crop.shape[:2], interpolation=kernel)
    return to_bytes(low + np.atleast_3d(grain) * (high - low) * np.ones(3))


def texture(crop: Pixels, random: np.random.Generator, *, style: int) -> Pixels:
    """Clouds, cloth, brick or scribble."""
    chosen = np.random.default_rng(style)
    slope, tint, contrast = chosen.uniform(0, 1.2), chosen.uniform(60, 220, 3), between(chosen, 8, 70)
    octaves = (
        cv2.resize(random.standard_normal((cells, cells)), crop.shape[:2], interpolation=cv2.INTER_CUBIC) / cells**slope
        for cells in (3, 6, 12, 24, 48, 96)
    )
    clouds = np.sum(list(octaves), axis=0)
    picture = to_bytes(tint + (contrast * clouds / clouds.std())[..., np.newaxis])
    if (kind := chosen.integers(3)) == 1:
        angles = chosen.choice([0, chosen.uniform(0, np.pi)]) + np.array([np.pi / 2, 0][: chosen.integers(1, 3)])
        pitch, edge = between(chosen, 4, 40), between(chosen, 1, 10)
        return reproduction.striped(picture, random, pitch=pitch, angles=angles, depth=0.7, edge=edge)
    return reproduction.scratched(picture, random, count=30, shade=int(tint[0]) ^ 128, width=2) if kind else picture


def drawing(crop: Pixels, random: np.random.Generator, *, style: int) -> Pixels:
    """A cartoon's face, in flat colours."""
    chosen = np.random.default_rng(style)

    def has(chance: float) -> bool:
        return chosen.random() < chance

    def size(low: float, high: float) -> float:
        return chosen.uniform(low, high) * random.uniform(0.85, 1.15)

    def colour(usual: tuple[float, ...] | None = None) -> tuple[int, ...]:
        base = chosen.uniform(0, 255, 3) if usual is None or has(0.2) else np.array(usual) * chosen.uniform(0.6, 1.1)
        return tuple(to_bytes((base + random.normal(0, 12, 3)) * random.uniform(0.8, 1.1)).tolist())

    def box(x: float, y: float, half_width: float, half_height: float) -> list[float]:
        return [_FINENESS * edge for edge in (x - half_width, y - half_height, x + half_width, y + half_height)]

    picture = Image.new("RGB", (_FINENESS * CROP_SIDE,) * 2, colour((240, 240, 240) if has(0.5) else None))
    pen, line, ink, hair = ImageDraw.Draw(picture), round(size(2, 8)), (25, 20, 20), colour((90, 60, 30))
    outline, head = ink if has(0.6) else None, box(56, size(56, 66), size(36, 56), size(46, 60))
    if has(0.5):
        pen.ellipse(box(56, 45, size(46, 60), size(45, 65)), hair, outline, line)
    pen.ellipse(head, colour((255, 215, 60) if has(0.25) else (245, 205, 170)), outline, line)
    if has(0.5):
        pen.chord(head, 180 + (fringe := size(10, 45)), 360 - fringe, hair)
    white, wide, tall, pupil, brows = has(0.7), size(5, 13), size(3, 11), size(2, 5), has(0.6)
    iris, blush = colour((60, 70, 110)), has(0.2)
    for x, y in (TEMPLATE[:2] + random.normal(0, 1.5, 2)).tolist():
        if white:
            pen.ellipse(box(x, y, wide, tall), "white", outline, line // 2)
            pen.ellipse(box(x, y, min(1.5 * pupil, tall), min(1.5 * pupil, tall)), iris)
        pen.ellipse(box(x, y, pupil, pupil) if white else box(x, y, 1.3 * pupil, 0.7 * tall + 2), ink)
        if brows:
            pen.arc(box(x, y - tall, wide + 3, 7), 215, 325, ink, line + 2)
        if blush:
            pen.ellipse(box(x + (x - 56) / 2, 74, 8, 5), (240, 150, 150))
    if (nose := chosen.integers(4)) == 1:
        pen.ellipse(box(56, 70, size(2, 7), size(2, 7)), colour((200, 140, 120)), outline, line // 2)
    elif nose:
        points = [(56, size(52, 62)), (56 - size(3, 8), 73), (56 + size(1, 8), 73)]
        pen.line(
            [(_FINENESS * x, _FINENESS * y) for x, y in points], ink if nose == 2 else colour((190, 130, 110)), line
        )
    mouth, lips = box(56, size(82, 92), size(9, 24), size(2, 13)), colour((170, 50, 50) if has(0.6) else ink)
    if (shape := chosen.integers(3)) == 0:
        pen.arc(mouth, 10, 170, lips, line + 3)
    else:
        pen.chord(mouth, 0, 180 * int(shape), lips, outline, line // 2)
    return np.asarray(picture.resize(crop.shape[:2], Image.Resampling.LANCZOS))
