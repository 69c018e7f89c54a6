"""Draw why two faces scored as they did."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lineament.arrays import Pixels
from lineament.drawing.boxes import AMBER, GREEN, GREY
from lineament.matching.wording import OUTCOMES
from lineament.results import AttendedPair, Cell, Explanation, Grid, Verification

_FINENESS = 2  # drawn large and shrunk, because Pillow's lines are jagged
_FACE, _MARGIN, _GAP, _LINE = 252, 24, 16, 22
_WIDTH = 2 * _MARGIN + 4 * _FACE + 4 * _GAP
_ROW, _RIGHT = _FACE + 3 * _LINE + 2 * _GAP, _MARGIN + 2 * _FACE + 3 * _GAP
_RAISED, _LOWERED, _LINK = (0, 114, 226), (240, 110, 0), (255, 214, 0)
_INK, _PAPER = "#1d2330", "white"
_COLOURS = {"same": GREEN, "different": GREY, "inconclusive": AMBER}

_Point = tuple[float, float]


def draw_explanation(result: Verification) -> Image.Image:
    why = result.explanation
    assert why is not None
    meaning = textwrap.wrap(result.meaning, 140)
    top = _MARGIN + 44 + _LINE * len(meaning) + _GAP
    sheet = _Sheet(top + _ROW * (1 + bool(why.attended_a)), len(why.regions_a))
    title = f"{headline(result)}: score {result.score:.2f}, threshold {result.threshold:.2f}"
    sheet.text((_MARGIN, _MARGIN), title, 28, _COLOURS[result.verdict])
    for number, line in enumerate(meaning):
        sheet.text((_MARGIN, _MARGIN + 44 + _LINE * number), line)

    _draw_pairs(sheet, why, (_MARGIN, top))
    _draw_regions(sheet, why, (_RIGHT, top))
    if why.attended_a:
        _draw_attention(sheet, why, (_MARGIN, top + _ROW))
    return sheet.image.reduce(_FINENESS)


def draw_regions(why: Explanation) -> Image.Image:
    """The two main panels, with no words on the verdict."""
    sheet = _Sheet(_ROW, len(why.regions_a))
    _draw_pairs(sheet, why, (_MARGIN, 0))
    _draw_regions(sheet, why, (_RIGHT, 0))
    return sheet.image


def headline(result: Verification) -> str:
    too_poor = result.verdict == "inconclusive" and (result.reasons_a or result.reasons_b)
    return "Too poor to tell" if too_poor else OUTCOMES[result.verdict]


class _Sheet:
    """The picture being drawn. It takes coordinates in the finished picture's pixels."""

    def __init__(self, height: int, grid: int) -> None:
        self.image = Image.new("RGB", (_WIDTH * _FINENESS, height * _FINENESS), _PAPER)
        self._pen = ImageDraw.Draw(self.image, "RGBA")
        self._cell = _FACE / grid

    def text(self, corner: _Point, words: str, size: int = 15, colour: str = _INK) -> None:
        self._pen.text(_fine(corner), words, colour, ImageFont.load_default(size * _FINENESS))

    def panel(self, corner: _Point, title: str, note: str, crops: tuple[Pixels, Pixels], *, grey: bool) -> list[_Point]:
        """Draw both faces under a title, and return their corners."""
        left, top = corner
        self.text(corner, title, 17)
        for number, line in enumerate(textwrap.wrap(note, 76)):
            self.text((left, top + _LINE + _FACE + 12 + 19 * number), line, 14, GREY)
        corners = [(left + position * (_FACE + _GAP), top + _LINE + 6) for position in (0, 1)]
        for (x, y), crop in zip(corners, crops, strict=True):
            face = Image.fromarray(crop).resize((_FACE * _FINENESS,) * 2, Image.Resampling.BICUBIC)
            self.image.paste(face.convert("L") if grey else face, (round(x * _FINENESS), round(y * _FINENESS)))
        return corners

    def centre(self, corner: _Point, cell: Cell) -> _Point:
        return corner[0] + (cell[1] + 0.5) * self._cell, corner[1] + (cell[0] + 0.5) * self._cell

    def tint(self, corner: _Point, cell: Cell, colour: tuple[int, int, int], strength: float) -> None:
        (x, y), half = self.centre(corner, cell), self._cell / 2
        self._pen.rectangle(
            [_fine((x - half, y - half)), _fine((x + half - 0.5, y + half - 0.5))], (*colour, round(190 * strength))
        )

    def link(self, start: _Point, end: _Point, width: float, opacity: float, bow: float = 0) -> None:
        """Draw a curve between two regions. `bow` lifts its middle, so that links along one row stay apart."""
        colour, along = (*_LINK, round(255 * opacity)), np.linspace(0, 1, 33 if bow else 2)
        path = np.linspace(start, end, len(along)) - np.outer(4 * along * (1 - along), (0, bow))
        self._pen.line([_fine(point) for point in path.tolist()], colour, max(1, round(width * _FINENESS)))
        for point in (start, end):
            self._pen.circle(_fine(point), (width + 1.5) * _FINENESS, colour)


def _fine(point: _Point) -> _Point:
    return point[0] * _FINENESS, point[1] * _FINENESS


def _draw_pairs(sheet: _Sheet, why: Explanation, corner: _Point) -> None:
    total = sum(pair.contribution for pair in why.pairs)
    note = f"These {len(why.pairs)} of {len(why.regions_a) ** 4:,} pairs add {total:.2f}. A thicker line adds more."
    a, b = sheet.panel(corner, "The strongest pairs of regions", note, (why.crop_a, why.crop_b), grey=False)
    for pair in reversed(why.pairs):
        width = 3 * pair.contribution / why.pairs[0].contribution
        sheet.link(sheet.centre(a, pair.a), sheet.centre(b, pair.b), width, 0.85, bow=16)


def _draw_regions(sheet: _Sheet, why: Explanation, corner: _Point) -> None:
    grids: tuple[Grid, Grid] = (why.regions_a, why.regions_b)
    # A floor, so that the faint noise between two strangers is not blown up to look like evidence.
    fullest = max(float(np.abs(grids).max()), 1.5 / len(why.regions_a) ** 2)
    note = (
        f"Full colour is {fullest:.3f}. Each face's regions, with an offset of {why.offset:+.3f}, add up to "
        "the score. A region also sees what lies around it."
    )
    title = "Regions that raised the score (blue) and lowered it (orange)"
    for face, grid in zip(sheet.panel(corner, title, note, (why.crop_a, why.crop_b), grey=True), grids, strict=True):
        for (row, column), value in np.ndenumerate(np.array(grid)):
            sheet.tint(face, (row, column), _RAISED if value > 0 else _LOWERED, abs(value) / fullest)


def _draw_attention(sheet: _Sheet, why: Explanation, corner: _Point) -> None:
    selections: tuple[tuple[AttendedPair, ...], ...] = (why.attended_a, why.attended_b)
    note = f"The {len(why.attended_a):,} pairs that make each embedding. A bolder line weighs more."
    faces = sheet.panel(corner, "The pairs that attention selected", note, (why.crop_a, why.crop_b), grey=True)
    for face, pairs in zip(faces, selections, strict=True):
        for pair in reversed(pairs):
            share = pair.weight / pairs[0].weight
            sheet.link(sheet.centre(face, pair.first), sheet.centre(face, pair.second), 0.5 + 1.5 * share, 0.8 * share)
