"""Commands on photos: verify, detect and embed."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.bulk import find_photos, with_faces
from lineament.cli.output import box_text, complain, count, progress, say, say_json
from lineament.errors import LineamentError, PhotoError

if TYPE_CHECKING:
    from lineament.results import Verification


def verify(
    a: Annotated[str, typer.Argument(metavar="A", help="A photo.")],
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="Another photo, unless --person is given.")] = None,
    gallery: Annotated[str | None, typer.Option(metavar="FILE", help="The gallery that holds --person.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Compare A with this enrolled person.")] = None,
    fmr: Annotated[float, typer.Option(metavar="RATE", help="How often different people may match.")] = 1e-4,
    explain: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw which parts of the faces made the score.")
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

    Exits 0 on a match, 1 on none or if a face is too poor to tell, and 2 if it could not compare them.
    """
    options.limit_threads(threads)
    from lineament.results import to_json

    first, second = options.face_choice(face_a or face), options.face_choice(face_b or face)
    if b is not None and gallery is None and person is None:
        recognizer = options.load_recognizer(model, threads, precision, calibration, device, captions=True)
        result = recognizer.verify(
            a,
            b,
            fmr=fmr,
            face_a=first,
            face_b=second,
            aligned=aligned,
            explain=bool(explain),
            describe_a=describe_a,
            describe_b=describe_b,
        )
        if result.note:
            complain(result.note)
        if explain:
            _save_explanation(result, explain, (a, b))
    elif explain or describe_a is not None or describe_b is not None:
        raise LineamentError(f"{'--explain' if explain else 'a description'} takes two photos, and no gallery")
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
        if explain:
            say(f"Saved the explanation as {explain}")
    raise typer.Exit(0 if result.match else 1)


def _save_explanation(result: "Verification", path: Path, photos: tuple[str, str]) -> None:
    from lineament.drawing.explanation import draw_explanation
    from lineament.output_files import save_picture

    if path.exists() and any(map(path.samefile, photos)):
        raise LineamentError(f"{path}: is one of the photos, so it was left alone")
    save_picture(draw_explanation(result), path)


def detect(
    paths: options.Paths,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save copies with numbered boxes here.")] = None,
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """List the faces in photos, largest first."""
    options.limit_threads(threads)
    from lineament.drawing.boxes import DrawingFolder
    from lineament.matching.wording import faults
    from lineament.results import to_json

    photos = find_photos(paths)
    recognizer = options.load_recognizer(model, threads, precision, calibration, device)
    drawings = draw and DrawingFolder(draw)
    results = recognizer.faces_of_each(photos, face=options.face_choice(face), aligned=aligned)
    used, poor = False, PoorFaces(recognizer.model)
    for photo, faces in progress(results, len(photos), "Detecting"):
        if isinstance(faces, PhotoError):
            complain(str(faces))
            if as_json:
                say_json({"photo": photo, "error": faces.cause})
            continue
        used = True
        poor.notice(reason for found in faces for reason in found.reasons)
        drawn = drawings and drawings.add(photo, faces)
        if as_json:
            say_json({"photo": photo, "faces": to_json(faces)} | ({"drawing": str(drawn)} if drawn else {}))
            continue
        say(f"{photo}: {count(len(faces), 'face')}" + (f", drawn in {drawn}" if drawn else ""))
        for number, found in enumerate(faces, start=1):
            why = f" ({faults(found.reasons)})" if found.reasons else ""
            scores = f"confidence {found.confidence:.2f}  quality {found.quality:.2f}"
            say(f"  {number}. {box_text(found.box)}  {scores}{why}")
    raise typer.Exit(0 if used else 2)


def embed(
    paths: options.Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.npz", help="The file to write.")],
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Save faces' embeddings in a NumPy file."""
    options.limit_threads(threads)
    from lineament.embeddings_file import write_embeddings

    photos = find_photos(paths)
    recognizer = options.load_recognizer(model, threads, precision, calibration, device)
    results = recognizer.faces_of_each(photos, face=options.face_choice(face), aligned=aligned)
    rows = (
        (photo, found)
        for photo, faces in with_faces(results, len(photos), "Embedding", recognizer.model)
        for found in faces
    )
    written = write_embeddings(output, rows, recognizer.model)
    if as_json:
        say_json({"output": str(output), "faces": written, "model": recognizer.model})
    else:
        say(f"Saved {count(written, 'face')} in {output}")
