"""Many faces on one sheet, each with its id, its name and its file."""

import os
from collections.abc import Callable, Sequence

from PIL import Image, ImageDraw

from lineament.arrays import Pixels
from lineament.drawing.boxes import AMBER, GREEN, GREY
from lineament.drawing.fonts import font_of_size
from lineament.media.subtitles import moment_of
from lineament.results import Sighting

MOST_FACES = 400
_FACE, _GAP, _LINE, _TOP, _COLUMNS = 140, 14, 17, 46, 8


def draw_contact_sheet(title: str, faces: Sequence[Sighting], crop_of: Callable[[int], Pixels | None]) -> Image.Image:
    shown, cell_width, cell_height = (
        faces[:MOST_FACES],
        _FACE + _GAP,
        _FACE + (3 + any(map(moment_of, faces[:MOST_FACES]))) * _LINE + _GAP + 4,
    )
    columns = min(max(len(shown), 4), _COLUMNS)
    sheet = Image.new(
        "RGB", (_GAP + columns * cell_width, _TOP + max(1, -(-len(shown) // columns)) * cell_height), "white"
    )
    pen = ImageDraw.Draw(sheet)

    def write(text: str, left: int, top: int, colour: str, size: int = 13, width: int = _FACE) -> None:
        font, text = font_of_size(size), " ".join(text.encode(errors="replace").decode().split())
        if pen.textlength(text, font) > width:
            # Cut in the middle, since files' names often differ only near the end.
            cuts = (f"{text[:kept]}...{text[-kept:]}" for kept in range(min(len(text) // 2, 100), 0, -1))
            text = next((cut for cut in cuts if pen.textlength(cut, font) <= width), "...")
        pen.text((left, top), text, colour, font)

    cut = f" (the first {MOST_FACES} of {len(faces):,})" * (len(faces) > MOST_FACES)
    write(title + cut, _GAP, _GAP - 2, "black", 18, sheet.width - 2 * _GAP)
    for number, face in enumerate(shown):
        left, top = _GAP + number % columns * cell_width, _TOP + number // columns * cell_height
        if (crop := crop_of(face.face_id)) is None:
            pen.rectangle((left, top, left + _FACE - 1, top + _FACE - 1), "#e8e8e8")
            write("No picture", left + 36, top + _FACE // 2 - 8, GREY)
        else:
            sheet.paste(Image.fromarray(crop).resize((_FACE, _FACE)), (left, top))
        top += _FACE + 4
        score = "" if face.score is None else f"  {face.score:.2f}{' match' * bool(face.match)}"
        write(f"Face {face.face_id}{score}", left, top, GREEN if face.match else "black")
        name = face.person or (face.suggested and f"{face.suggested}?") or "No name"
        write(name, left, top + _LINE, GREEN if face.person else AMBER if face.suggested else GREY)
        write("Missing: " * face.missing + os.path.basename(face.photo or ""), left, top + 2 * _LINE, GREY)
        write(moment_of(face), left, top + 3 * _LINE, GREY)
    return sheet
