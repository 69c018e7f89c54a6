"""Save a result as a picture."""

import os
from collections.abc import Iterable
from pathlib import Path

from lineament.drawing.boxes import AMBER, GREEN, GREY, draw_boxes
from lineament.media.output_files import save_picture
from lineament.media.photos import Photo, PhotoSource
from lineament.results import Identification, Verification

_Path = str | os.PathLike[str]


def write_identified(path: _Path, photo: PhotoSource, found: Iterable[Identification]) -> None:
    """Draw each face's name on a copy of the photo."""
    unnamed = {True: ("too poor to tell", AMBER), False: ("unknown", GREY)}
    boxes = [(one.box, *((one.person, GREEN) if one.person else unnamed[bool(one.reasons)])) for one in found]
    save_picture(draw_boxes(Photo(photo), boxes), Path(path))


def write_explanation(path: _Path, result: Verification) -> None:
    """Draw which parts of two faces made the score, from `verify` with `explain`."""
    from lineament.drawing.explanation import draw_explanation

    save_picture(draw_explanation(result), Path(path))
