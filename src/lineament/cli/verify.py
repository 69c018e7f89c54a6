"""The verify command."""

import hashlib
import os
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament import __version__
from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.bulk import report_passed_over
from lineament.cli.output import complain, count, progress, say, say_json
from lineament.errors import LineamentError, PhotoError

if TYPE_CHECKING:
    from lineament.faces.choose import OneFace
    from lineament.recognizer import Recognizer
    from lineament.results import Face


def verify(
    a: Annotated[str, typer.Argument(metavar="A", help="A photo, or a folder of one person's photos.")],
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="Another, unless --person is given.")] = None,
    gallery: Annotated[str | None, typer.Option(metavar="FILE", help="The gallery that holds --person.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Compare A with this enrolled person.")] = None,
    fmr: Annotated[float, typer.Option(metavar="RATE", help="How often different people may match.")] = 1e-4,
    explain: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw which parts of the faces made the score.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Write one printable page on the comparison.")
    ] = None,
    describe_a: Annotated[str | None, typer.Option(metavar="TEXT", help="What A looks like, for --model cgfr.")] = None,
    describe_b: Annotated[str | None, typer.Option(metavar="TEXT", help="What B looks like, for --model cgfr.")] = None,
    face: options.SingleFace = "dominant",
    face_a: Annotated[str | None, typer.Option(metavar="WHICH", help="As --face, for A alone.")] = None,
    face_b: Annotated[str | None, typer.Option(metavar="WHICH", help="As --face, for B alone.")] = None,
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Say whether two photos show one person.

    Exits 0 on a match, 1 on none or if it is inconclusive, and 2 if it could not compare them.
    """
    options.limit_threads(threads)
    from lineament.output_files import replacing, save_picture
    from lineament.results import to_json

    first, second = options.face_choice(face_a or face), options.face_choice(face_b or face)
    if b is not None and gallery is None and person is None:
        recognizer = options.load_recognizer(model, threads, precision, calibration, device, captions=True)
        sides = _read_side(recognizer, a, first, aligned), _read_side(recognizer, b, second, aligned)
        for output in filter(None, (explain, report)):
            if output.exists() and any(output.samefile(photo) for side in sides for photo, _ in side):
                raise LineamentError(f"{output}: is one of the photos, so it was left alone")
        explainable = bool(recognizer._card.blocks) and describe_a is None
        result = recognizer.verify(
            [face for _, face in sides[0]],
            [face for _, face in sides[1]],
            fmr=fmr,
            explain=bool(explain or (report and explainable)),
            describe_a=describe_a,
            describe_b=describe_b,
        )
        if result.note:
            complain(result.note)
        if explain:
            from lineament.drawing.explanation import draw_explanation

            save_picture(draw_explanation(result), explain)
        if report:
            from lineament.drawing.report import render_comparison

            described = {"Description of A": describe_a, "Description of B": describe_b} if describe_a else {}
            with replacing(report) as file:
                file.write(render_comparison(result, sides, _method(recognizer, calibration, device) | described))
    elif explain or report or describe_a is not None or describe_b is not None:
        what = "--explain" if explain else "--report" if report else "a description"
        raise LineamentError(f"{what} takes two photos, and no gallery")
    elif b is None and gallery is not None and person is not None:
        with options.open_gallery(gallery, model, threads, precision, calibration, device) as opened:
            result = opened.verify(person, a, fmr=fmr, face=first, aligned=aligned)
    else:
        raise LineamentError("verify takes two photos, or one photo with --gallery FILE and --person NAME")
    PoorFaces(result.model).notice(result.reasons_a + result.reasons_b)
    if as_json:
        say_json(to_json(result))
    else:
        say(result.meaning)
        say(
            f"verdict {result.verdict}, score {result.score:.3f}, threshold {result.threshold:.3f}, "
            f"quality {result.quality_a:.2f} and {result.quality_b:.2f}"
        )
        if result.photos_a + result.photos_b > 2 and gallery is None:
            say(f"pooled from {count(result.photos_a, 'photo')} and {count(result.photos_b, 'photo')}")
        for name, saved in (("explanation", explain), ("report", report)):
            if saved:
                say(f"Saved the {name} as {saved}")
    raise typer.Exit(0 if result.match else 1)


def _read_side(recognizer: "Recognizer", path: str, choice: "OneFace", aligned: bool) -> list[tuple[str, "Face"]]:
    """A folder's photos that cannot be used are named and left out."""
    from lineament.faces.choose import check_choice
    from lineament.folders import list_photos
    from lineament.matching.templates import check_side

    if not os.path.isdir(path):
        return [(path, recognizer._one_face(path, choice, aligned))]
    check_choice(choice, allow_all=False)
    listing, side = list_photos([path]), []
    report_passed_over(listing)
    photos = listing.photos
    check_side(path, len(photos))
    for photo, faces in progress(recognizer.faces_of_each(photos, face=choice, aligned=aligned), len(photos), path):
        if isinstance(faces, PhotoError):
            complain(str(faces))
        else:
            side.append((photo, faces[0]))
    if not side:
        raise LineamentError(f"{path}: none of its photos could be used")
    return side


def _method(recognizer: "Recognizer", path: str | None, device: str) -> dict[str, object]:
    """What someone needs to repeat the comparison."""
    from lineament.models.runtime import arithmetic

    card, calibration = recognizer._card, recognizer._judge.calibration
    files = "; ".join(f"{file.name} {file.sha256[:16]}" for file in (*card.files, *card.detector_card.files))
    fitted = "None, so no error rate is stated"
    if calibration.measured:
        digest = hashlib.sha256(Path(path).read_bytes() if path else calibration.to_bytes()).hexdigest()
        origin = os.path.basename(path) if path else "The model's own"
        fitted = f"{origin} ({digest[:16]}). {calibration.source}; {calibration.photos:,} photos"
    return {
        "Made": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}, by Lineament version {__version__}",
        "Model": f"{card.name}, with the detector {card.detector_card.name}. Their SHA-256s begin: {files}",
        "Calibration": fitted,
        "Precision": f"{arithmetic(card, recognizer._precision)}, on the {device.upper()}",
    }
