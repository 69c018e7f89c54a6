"""Cut an album's pictures from a photo. They are made of its pixels alone, so none of its metadata comes along."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw

from lineament.media.photos import Photo
from lineament.results import Box

LARGE, SMALL, FACE = 1800, 560, 320  # the longest side, in pixels
_HEAD = 1.9  # a portrait's side, in faces
_COVER, _COVER_COLOUR = 0.3, "#8c867e"  # it reaches so much of a face past its box, to hide the hair too


def fitted(box: Box, side: int) -> tuple[int, int]:
    """The size of a box when it is at most `side` long."""
    width, height = box[2] - box[0], box[3] - box[1]
    scale = min(1, side / max(width, height))
    return max(round(width * scale), 1), max(round(height * scale), 1)


def head_around(face: Box, frame: Box) -> Box:
    """A square with room for the hair, which stays within the `frame`."""
    left, top, right, bottom = frame
    side = min(_HEAD * max(face[2] - face[0], face[3] - face[1], 1), right - left, bottom - top)
    x = min(max((face[0] + face[2] - side) / 2, left), right - side)
    y = min(max((face[1] + face[3] - 1.08 * side) / 2, top), bottom - side)
    return x, y, x + side, y + side


def cut(photo: Photo, box: Box, side: int, covered: Sequence[Box]) -> Image.Image:
    """A part of a photo, at most `side` long, with the `covered` faces painted out."""
    size = fitted(box, side)
    photo.decode_for(scale := size[0] / (box[2] - box[0]))
    pixels, (left, top, step_x, step_y) = photo.region(box, scale)
    image = Image.fromarray(pixels)

    def within(x1: float, y1: float, x2: float, y2: float) -> Box:
        x1, x2 = (min(max((x - left) / step_x, 0), image.width) for x in (x1, x2))
        y1, y2 = (min(max((y - top) / step_y, 0), image.height) for y in (y1, y2))
        return x1, y1, x2, y2

    for x1, y1, x2, y2 in covered:
        across, down = _COVER * (x2 - x1), _COVER * (y2 - y1)
        cover = within(x1 - across, y1 - down, x2 + across, y2 + down)
        if cover[0] < cover[2] and cover[1] < cover[3]:
            ImageDraw.Draw(image).rectangle(cover, _COVER_COLOUR)
    return image.resize(size, Image.Resampling.BICUBIC, within(*box))


def smaller(image: Image.Image, side: int) -> Image.Image:
    return image.resize(fitted((0, 0, *image.size), side), Image.Resampling.BICUBIC)


def as_jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
