"""Draw labelled boxes on a copy of a photo."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from lineament.media.output_files import replacing
from lineament.media.photos import Photo
from lineament.media.pictures import picture_at
from lineament.results import Box, Face

GREEN, AMBER, GREY = "#0b7a3e", "#a85d00", "#4a5160"
_SMALLEST_SIDE, _LARGEST_SIDE = 640, 2400


def draw_boxes(photo: Photo, boxes: Iterable[tuple[Box, str, str]]) -> Image.Image:
    """The photo at a size fit to look at, with each (box, label, colour) on it."""
    long_side = max(photo.width, photo.height)
    scale = min(max(long_side, _SMALLEST_SIDE), _LARGEST_SIDE) / long_side
    picture = Image.fromarray(photo.resized(max(1, round(photo.width * scale)), max(1, round(photo.height * scale))))
    pen = ImageDraw.Draw(picture)
    size = max(16, max(picture.size) // 70)
    font, gap = ImageFont.load_default(size), size // 4
    for box, label, colour in boxes:
        x1, y1, x2, y2 = (edge * scale for edge in box)
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=max(3, size // 8))
        if not label:
            continue
        width, height = pen.textlength(label, font) + 2 * gap, size + 2 * gap
        left, top = max(0, min(x1, picture.width - width)), max(0, y1 - height)
        pen.rectangle((left, top, left + width, top + height), fill=colour)
        pen.text((left + gap, top + height / 2), label, "white", font, anchor="lm")
    return picture


class DrawingFolder:
    """A folder of copies with numbered boxes. Photos of one name from different folders do not overwrite each other."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        self._times_used: dict[str, int] = {}

    def add(self, photo: str, faces: list[Face]) -> Path:
        """Save a copy of the photo with its faces numbered, or of each page or frame that has one. Gives the first."""
        stem = Path(photo).stem[:56]  # at four bytes a letter, still a legal name
        repeat = self._times_used[stem.casefold()] = self._times_used.get(stem.casefold(), 0) + 1
        pictures, paths = defaultdict(list), []
        for number, face in enumerate(faces, 1):
            pictures[face.page, face.moment].append((face.box, str(number), AMBER if face.reasons else GREEN))
        for (page, moment), boxes in pictures.items() or [((None, None), [])]:
            where = f".page{page}" if page else "" if moment is None else f".{moment:.2f}s"
            paths.append(self._folder / f"{stem}.faces{f'-{repeat}' if repeat > 1 else ''}{where}.jpg")
            with replacing(paths[-1], make_folder=True) as file:
                draw_boxes(picture_at(photo, page, moment), boxes).save(file, "JPEG", quality=90)
        return paths[0]
