"""The verify command."""

from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.output import TERMINAL, complain, count, say, say_json


@options.configured()
def verify(
    config: Config,
    a: Annotated[str, typer.Argument(metavar="A", help="A photo, or a folder of one person's photos.")],
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="Another, unless --person is given.")] = None,
    gallery: Annotated[str | None, typer.Option(metavar="FILE", help="The gallery that holds --person.")] = None,
    people: Annotated[
        list[str] | None, typer.Option("--person", metavar="NAME", help="Compare A with this enrolled person.")
    ] = None,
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
) -> None:
    """Say whether two photos show one person.

    Exits 0 on a match, 1 on none or if it is inconclusive, and 2 if it could not compare them.
    """
    if len(people or ()) > 1:
        raise LineamentError("verify takes one --person; `identify` looks for several")
    person = people[0] if people else None
    first, second = lineament.inputs.parse_choice(face_a or face), lineament.inputs.parse_choice(face_b or face)
    if b is not None and gallery is None and person is None:
        recognizer = lineament.Recognizer(config)
        sides = recognizer.sides(a, b, face_a=first, face_b=second, aligned=aligned, job=TERMINAL)
        for output in filter(None, (explain, report)):
            if output.exists() and any(output.samefile(photo) for side in sides for photo, _ in side):
                raise LineamentError(f"{output}: is one of the photos, so it was left alone")
        result = recognizer.verify(
            [face for _, face in sides[0]],
            [face for _, face in sides[1]],
            fmr=fmr,
            explain=bool(
                explain
                or (report and recognizer.explains and not any(face.agreement for side in sides for _, face in side))
            ),
            describe_a=describe_a,
            describe_b=describe_b,
        )
        if result.note:
            complain(result.note)
        if explain:
            lineament.outputs.write_explanation(explain, result)
        if report:
            lineament.outputs.write_report(report, recognizer, result, sides, (describe_a, describe_b))
    elif explain or report or describe_a is not None or describe_b is not None:
        what = "--explain" if explain else "--report" if report else "a description"
        raise LineamentError(f"{what} takes two photos, and no gallery")
    elif b is None and gallery is not None and person is not None:
        with options.open_gallery(gallery, config) as opened:
            result = opened.verify(person, a, fmr=fmr, face=first, aligned=aligned)
    else:
        raise LineamentError("verify takes two photos, or one photo with --gallery FILE and --person NAME")
    PoorFaces(result.model).notice(result.reasons_a + result.reasons_b)
    if as_json:
        say_json(result)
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
