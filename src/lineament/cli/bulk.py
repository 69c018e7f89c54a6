"""What all bulk commands do alike: name each file that they cannot use, carry on, and fail if they used none."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import typer

import lineament
from lineament import LineamentError, NoFaceError, PhotoError
from lineament.cli.advice import PoorFaces
from lineament.cli.output import TERMINAL, complain

Result = TypeVar("Result", "lineament.Face", "lineament.Identification")


def find_photos(paths: list[str]) -> list[str]:
    listing = lineament.inputs.list_photos(paths)
    if not listing.photos:
        raise listing.passed_over[0] if listing.passed_over else LineamentError(f"{', '.join(paths)}: no photos found")
    listing.report(TERMINAL)
    return listing.photos


def with_faces(
    results: Iterable[tuple[str, list[Result] | PhotoError]], total: int, label: str, model: str
) -> Iterator[tuple[str, list[Result]]]:
    """The photos that gave a result."""
    used, poor = False, PoorFaces(model)
    for photo, result in TERMINAL.progress(results, total, label):
        if isinstance(result, PhotoError) or not result:
            complain(result if isinstance(result, PhotoError) else NoFaceError(photo, "no face found"))
        else:
            used = True
            poor.notice(reason for face in result for reason in face.reasons)
            yield photo, result
    if not used:
        raise typer.Exit(2)
