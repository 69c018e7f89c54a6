"""Open a shot's original, and describe the shot for a page."""

import os
from collections.abc import Callable, Sequence

from PIL import Image

from lineament.drawing.album import views
from lineament.drawing.album.pictures import FACE, LARGE, cut, fitted, head_around
from lineament.drawing.album.words import spelt_date
from lineament.gallery.sharing.cast import Cast
from lineament.gallery.sharing.shots import Shot, Spot
from lineament.media.files import check_in_place
from lineament.media.pictures import picture_at
from lineament.results import Box


class Original:
    """A shot's photo, page or frame. One that is gone, changed or damaged raises `PhotoError`."""

    def __init__(self, shot: Shot) -> None:
        self._photo, self._covered = picture_at(path_of(shot), shot.page, shot.moment), shot.covered
        self.size = self._photo.width, self._photo.height
        self._frame = frame_of(shot, self.size)

    def whole(self, side: int = LARGE) -> Image.Image:
        return cut(self._photo, self._frame, side, self._covered)

    def portrait(self, face: Spot) -> Image.Image:
        return cut(self._photo, head_around(face.box, self._frame), FACE, self._covered)


def path_of(shot: Shot) -> str:
    """The path of a shot's file, if that is still as it was scanned."""
    return check_in_place(os.fsdecode(shot.path), shot.stamp, shot.sha256)


def frame_of(shot: Shot, size: Sequence[int]) -> Box:
    return shot.frame or (0, 0, size[0], size[1])


def photo_view(
    shot: Shot, size: Sequence[int], image: str, cast: Cast, href: Callable[[int], str | None] = lambda _: None
) -> views.Photo:
    """A shot with its confirmed names. Only those who have an `href` have their age told."""
    frame = frame_of(shot, size)
    tags = [
        views.Tag(place_in(frame, face), None, None, "")
        if (one := face.person_id) is None
        else views.Tag(place_in(frame, face), cast.names[one], to := href(one), cast.age(one, shot.date) if to else "")
        for face in shot.faces
    ]
    also = [views.Link(href(one), cast.names[one]) for one in shot.also]
    return views.Photo(
        image, fitted(frame, LARGE), spelt_date(shot.date), shot.place, shot.caption, part_of(shot), tags, also
    )


def place_in(frame: Box, face: Spot) -> views.Place:
    left, top, right, bottom = frame
    across, down, (x1, y1, x2, y2) = 1000 / (right - left), 1000 / (bottom - top), face.box
    x1, y1 = min(max(round((x1 - left) * across), 0), 999), min(max(round((y1 - top) * down), 0), 999)
    return x1, y1, min(max(round((x2 - left) * across), x1 + 1), 1000), min(max(round((y2 - top) * down), y1 + 1), 1000)


def part_of(shot: Shot) -> str:
    if shot.moment is not None:
        return "Film, at {}:{:02}".format(*divmod(int(shot.moment), 60))
    return f"Page {shot.page}" if shot.page else ""
