"""Commands on photos: detect and embed."""

from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, PhotoError
from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.bulk import find_photos, with_faces
from lineament.cli.output import TERMINAL, complain, count, place_text, say, say_json


@options.configured()
def detect(
    config: Config,
    paths: options.Paths,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save copies with numbered boxes here.")] = None,
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """List the faces in photos, largest first."""
    photos = find_photos(paths)
    recognizer = lineament.Recognizer(config)
    drawings = draw and lineament.outputs.DrawingFolder(draw)
    results = recognizer.faces_of_each(photos, face=lineament.inputs.parse_choice(face), aligned=aligned)
    used, poor = False, PoorFaces(recognizer.model)
    for photo, faces in TERMINAL.progress(results, len(photos), "Detecting"):
        if isinstance(faces, PhotoError):
            complain(faces)
            if as_json:
                say_json({"photo": photo, "error": faces.cause, "code": faces.code})
            continue
        used = True
        poor.notice(reason for found in faces for reason in found.reasons)
        drawn = drawings and drawings.add(photo, faces)
        if as_json:
            more = {"drawing": drawn and str(drawn), "notes": getattr(faces, "notes", ())}
            say_json(
                {"photo": photo, "faces": lineament.outputs.to_json(faces)}
                | {key: it for key, it in more.items() if it}
            )
            continue
        say(f"{photo}: {count(len(faces), 'face')}" + (f", drawn in {drawn}" if drawn else ""))
        for number, found in enumerate(faces, start=1):
            why = f" ({lineament.outputs.faults(found.reasons)})" if found.reasons else ""
            scores = f"confidence {found.confidence:.2f}  quality {found.quality:.2f}"
            say(f"  {number}. {place_text(found)}  {scores}{why}")
    raise typer.Exit(0 if used else 2)


@options.configured()
def embed(
    config: Config,
    paths: options.Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.npz", help="The file to write.")],
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """Save faces' embeddings in a NumPy file."""
    photos = find_photos(paths)
    recognizer = lineament.Recognizer(config)
    results = recognizer.faces_of_each(photos, face=lineament.inputs.parse_choice(face), aligned=aligned)
    rows = (
        (photo, found)
        for photo, faces in with_faces(results, len(photos), "Embedding", recognizer.model)
        for found in faces
    )
    written = lineament.outputs.write_embeddings(output, rows, recognizer.model)
    if as_json:
        say_json({"output": str(output), "faces": written, "model": recognizer.model})
    else:
        say(f"Saved {count(written, 'face')} in {output}")
