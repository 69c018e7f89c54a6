"""A person's faces as tiles, and the few that stand for a whole life on one sheet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lineament.drawing.album.views import Tile
from lineament.drawing.album.words import spelt_date
from lineament.gallery.sharing.cast import Cast
from lineament.gallery.sharing.originals import part_of
from lineament.gallery.sharing.shots import Shot, Spot
from lineament.media.dates import plain_date

ON_A_SHEET = 20


class Appearance(NamedTuple):
    at: int  # on the shelf
    year: int  # 0 if it is not known
    merit: int


def year_of(date: str | None) -> int:
    return int(plain_date(date)[:4]) if date else 0


def face_of(shot: Shot, person_id: int) -> Spot | None:
    return max((face for face in shot.faces if face.person_id == person_id), key=lambda face: face.merit, default=None)


def face_tile(shot: Shot, person_id: int, cast: Cast, href: str | None, image: str) -> Tile:
    decade = f"{year_of(shot.date) // 10}0s" if shot.date else "Undated"
    age, where = cast.age(person_id, shot.date), shot.place or part_of(shot)
    return Tile(href, image, 100, spelt_date(shot.date) or "Undated", age or where, where if age else "", decade)


def spread(appearances: Sequence[Appearance], most: int = ON_A_SHEET) -> list[Appearance]:
    """The best faces of as many different years as there is room for, from the first to the last. The order stays."""
    turns, seen = dict[int, int](), dict[int, int]()
    for one in sorted(appearances, key=lambda one: -one.merit):
        turns[one.at] = seen[one.year] = seen.get(one.year, 0) + 1
    chosen = {one.at for one in appearances if one.year and turns[one.at] == 1}
    if len(chosen) > most:
        firsts = [one.at for one in appearances if one.at in chosen]
        chosen = {firsts[at] for at in np.linspace(0, len(firsts) - 1, most).round().astype(int)}
    rest = sorted((one for one in appearances if one.at not in chosen), key=lambda one: (not one.year, turns[one.at]))
    chosen |= {one.at for one in rest[: most - len(chosen)]}
    return [one for one in appearances if one.at in chosen]
