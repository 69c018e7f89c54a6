"""Turn results into JSON, words, files and pictures, as the commands do."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from lineament.arrays import Pixels
from lineament.drawing.boxes import AMBER, GREEN, GREY, DrawingFolder, draw_boxes
from lineament.matching.wording import faults, weighed
from lineament.media.embeddings_file import write_embeddings
from lineament.media.photos import Photo, PhotoSource
from lineament.media.pictures import picture_of
from lineament.media.subtitles import moment_of, write_webvtt
from lineament.models.runtime import arithmetic
from lineament.output_files import replacing, save_picture
from lineament.recognizer import Recognizer
from lineament.results import Face, Identification, Verification, printed_fields, to_json

__all__ = [
    "DrawingFolder",
    "faults",
    "moment_of",
    "preview",
    "printed_fields",
    "ratio_in_words",
    "to_json",
    "write_embeddings",
    "write_explanation",
    "write_identified",
    "write_report",
    "write_webvtt",
]

_Path = str | os.PathLike[str]
_Exhibits = Sequence[tuple[PhotoSource, Face]]


def ratio_in_words(result: Verification) -> str:
    """The likelihood ratio as a sentence, or nothing where it says nothing."""
    is_silent = result.same_picture or result.likelihood_ratio == 1
    return "" if is_silent else weighed(result.likelihood_ratio, "likelihood_ratio" in result.beyond_data).strip()


def preview(photo: PhotoSource, side: int, face: Face | None = None) -> tuple[Pixels, tuple[int, int]]:
    """The upright photo, or a `face`'s page or frame, as RGB at most `side` pixels long; and its full size."""
    picture = picture_of(photo, face)
    return picture.fitted(side), (picture.width, picture.height)


def write_identified(path: _Path, photo: PhotoSource, found: Iterable[Identification]) -> None:
    """Draw each face's name on a copy of the photo."""
    unnamed = {True: ("too poor to tell", AMBER), False: ("unknown", GREY)}
    boxes = [(one.box, *((one.person, GREEN) if one.person else unnamed[bool(one.reasons)])) for one in found]
    save_picture(draw_boxes(Photo(photo), boxes), Path(path))


def write_explanation(path: _Path, result: Verification) -> None:
    """Draw which parts of two faces made the score, from `verify` with `explain`."""
    from lineament.drawing.explanation import draw_explanation

    save_picture(draw_explanation(result), Path(path))


def write_report(
    path: _Path,
    recognizer: Recognizer,
    result: Verification,
    sides: tuple[_Exhibits, _Exhibits],
    descriptions: tuple[str | None, str | None] = (None, None),
) -> None:
    """One printable HTML page on a comparison. Each of its `sides` is what `Recognizer.side` gave."""
    from lineament.drawing.report import render_comparison

    described = {f"Description of {side}": text for side, text in zip("AB", descriptions, strict=True) if text}
    with replacing(Path(path)) as file:
        file.write(render_comparison(result, sides, _method(recognizer) | described))


def _method(recognizer: Recognizer) -> dict[str, object]:
    """What someone needs to repeat the comparison."""
    card, calibration, path = recognizer._card, recognizer._judge.calibration, recognizer.config.calibration
    files = "; ".join(f"{file.name} {file.sha256[:16]}" for file in (*card.files, *card.detector_card.files))
    digest = hashlib.sha256(Path(path).read_bytes() if path else calibration.to_bytes()).hexdigest()
    origin = os.path.basename(path) if path else "The model's own"
    fitted = f"{origin} ({digest[:16]}). {calibration.source}; {calibration.photos:,} photos"
    return {
        "Made": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}, by Lineament version {version('lineament')}",
        "Model": f"{card.name}, with the detector {card.detector_card.name}. Their SHA-256s begin: {files}",
        "Calibration": fitted,
        "Precision": f"{arithmetic(card, recognizer._precision)}, on the {recognizer.config.device.upper()}",
    }
