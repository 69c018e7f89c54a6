"""What all bulk commands do alike: name each file that they cannot use, carry on, and fail if they used none."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

import typer

from lineament.cli.advice import PoorFaces
from lineament.cli.output import complain, count, progress
from lineament.errors import LineamentError, NoFaceError, PhotoError

if TYPE_CHECKING:
    from lineament.folders import Listing
    from lineament.results import Face, Identification

Result = TypeVar("Result", "Face", "Identification")


def find_photos(paths: list[str]) -> list[str]:
    from lineament.folders import list_photos

    listing = list_photos(paths)
    if not listing.photos:
        raise listing.passed_over[0] if listing.passed_over else LineamentError(f"{', '.join(paths)}: no photos found")
    report_passed_over(listing)
    return listing.photos


def report_passed_over(listing: "Listing") -> None:
    for error in listing.passed_over:
        complain(str(error))
    if others := listing.other_files:
        # One line for all: an archive may have a sidecar beside every photo.
        names = ", ".join(others[:5]) + (", ..." if len(others) > 5 else "")
        complain(f"passed over {count(len(others), 'file that is not a photo', 'files that are not photos')}: {names}")


def with_faces(
    results: Iterable[tuple[str, list[Result] | PhotoError]], total: int, label: str, model: str
) -> Iterator[tuple[str, list[Result]]]:
    """The photos that gave a result."""
    used, poor = False, PoorFaces(model)
    for photo, result in progress(results, total, label):
        if isinstance(result, PhotoError) or not result:
            complain(str(result or NoFaceError(photo, "no face found")))
        else:
            used = True
            poor.notice(reason for face in result for reason in face.reasons)
            yield photo, result
    if not used:
        raise typer.Exit(2)
