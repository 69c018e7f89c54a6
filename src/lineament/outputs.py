"""Turn results into JSON, words, files and pictures, as the commands do."""

import os
from collections.abc import Sequence
from pathlib import Path

from lineament.drawing.boxes import DrawingFolder
from lineament.drawing.saving import write_explanation, write_identified
from lineament.matching.wording import faults, ratio_in_words
from lineament.media.dates import in_words as date_in_words
from lineament.media.embeddings_file import write_embeddings
from lineament.media.output_files import replacing, scratch_file
from lineament.media.photos import PhotoSource
from lineament.media.pictures import preview
from lineament.media.subtitles import moment_of, write_webvtt
from lineament.pipeline.provenance import provenance
from lineament.recognizer import Recognizer
from lineament.results import Face, Verification, printed_fields, to_json

__all__ = [
    "DrawingFolder",
    "date_in_words",
    "faults",
    "moment_of",
    "preview",
    "printed_fields",
    "ratio_in_words",
    "scratch_file",
    "to_json",
    "write_embeddings",
    "write_explanation",
    "write_identified",
    "write_report",
    "write_webvtt",
]


def write_report(
    path: str | os.PathLike[str],
    recognizer: Recognizer,
    result: Verification,
    sides: tuple[Sequence[tuple[PhotoSource, Face]], Sequence[tuple[PhotoSource, Face]]],
    descriptions: tuple[str | None, str | None] = (None, None),
) -> None:
    """Write one printable HTML page on a comparison. Each of its `sides` is what `Recognizer.side` gave."""
    from lineament.drawing.report import render_comparison

    described = {f"Description of {side}": text for side, text in zip("AB", descriptions, strict=True) if text}
    with replacing(Path(path)) as file:
        file.write(render_comparison(result, sides, provenance(recognizer.engine) | described))
