"""Commands that look for a gallery's people: identify, by a face; search, by words; and duplicates."""

from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.advice import nobody_named
from lineament.cli.bulk import find_photos, with_faces
from lineament.cli.output import TERMINAL, complain, count, place_text, say, say_json, say_result

_Top = Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to list.")]


@options.configured()
def identify(
    config: Config,
    gallery: options.GalleryPath,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Photos, or folders to search.")
    ] = None,
    describe: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the person looks like. It only reorders the candidates.")
    ] = None,
    table: Annotated[
        str | None, typer.Option("--csv", metavar="FILE", help="A table: photo, optional description.")
    ] = None,
    top: _Top = 5,
    fpir: Annotated[float, typer.Option(metavar="RATE", help="How often a stranger may be given a name.")] = 0.01,
    vtt: Annotated[Path | None, typer.Option(metavar="OUT.vtt", help="Save who appears when in a video.")] = None,
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """Look for a gallery's people in photos."""
    if bool(paths) == (table is not None) or (table is not None and describe is not None):
        raise LineamentError("identify takes one of: PATH... with an optional --describe, or --csv FILE")
    lineament.inputs.check_description(describe)
    with options.open_gallery(gallery, config) as opened:
        photos, texts = (find_photos(paths or []), describe) if table is None else _described_photos(table)
        if vtt and (len(photos) != 1 or (vtt.exists() and vtt.suffix.lower() != ".vtt")):
            raise LineamentError(f"{vtt}: --vtt takes one video, and overwrites only a .vtt file")
        choice = lineament.inputs.parse_choice(face)
        results = opened.identify_each(photos, top=top, fpir=fpir, face=choice, aligned=aligned, describe=texts)
        for photo, faces in with_faces(results, len(photos), "Identifying", opened.recognizer.model):
            if faces[0].note and faces[0].words_used is not None:  # one on the file alone came as a warning
                complain(f"{photo}: {faces[0].note}")
            if faces[0].words_used and len(faces) > 1:
                complain(f"{photo}: the description was applied to each of its {len(faces)} faces; --face N picks one")
            if not as_json:
                say(photo)
            for number, found in enumerate(faces, start=1):
                if as_json:
                    say_json(found)
                else:
                    say_identification(number, found)
            if vtt and faces[0].start is None:
                raise LineamentError(f"{photo}: is not a video, so no WebVTT was written")
            if vtt and (cues := count(lineament.outputs.write_webvtt(vtt, faces), "appearance")) and not as_json:
                say(f"Saved {cues} in {vtt}")


def _described_photos(table: str) -> tuple[list[str], list[str | None]]:
    rows = lineament.inputs.read_rows(table, ("photo",), ("description",), job=TERMINAL).values()
    texts = [row["description"] or None for row in rows]
    if any(texts) and None in texts:
        complain(f"{table}: no description in {count(texts.count(None), 'row')}, where the order is by the face alone")
    return [row["photo"] for row in rows], texts


def say_identification(number: int, found: "lineament.Identification") -> None:
    say(f"  {number}. {found.person or 'unknown'}  {place_text(found)}  quality {found.quality:.2f}")
    say(f"     {found.meaning}")
    if found.candidates:
        scores = ", ".join(f"{one.person} {one.score:.2f}{_move(one)}" for one in found.candidates)
        say(f"     Scores: {scores} (threshold {found.threshold:.2f})")
    if found.words_used:
        say(f"     Ordered by the face and these words, which name nobody: {', '.join(found.words_used)}")


def _move(candidate: "lineament.Candidate") -> str:
    return f" ({'up' if candidate.moved > 0 else 'down'} {abs(candidate.moved)})" if candidate.moved else ""


@options.configured("model", "calibration")
def duplicates(
    config: Config,
    gallery: options.GalleryPath,
    fpir: Annotated[float, typer.Option(metavar="RATE", help="How often a person may be listed by mistake.")] = 0.001,
    as_json: options.Json = False,
) -> None:
    """List the people who may be one person under several names."""
    with options.open_gallery(gallery, config) as opened:
        found = opened.duplicates(fpir=fpir, job=TERMINAL)
    for one in found:
        say_result(one, ", ".join(map("{} (id:{})".format, one.people, one.person_ids)), as_json)
    if not as_json:
        summary = f"{count(len(found), 'set')} of people whose faces match. Review each, since relatives can match too."
        say(summary if found else f"No two people in {gallery} have faces that match.")


@options.configured("model", "threads")
def search(
    config: Config,
    gallery: options.GalleryPath,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What the person looks like.")] = None,
    table: Annotated[str | None, typer.Option("--csv", metavar="FILE", help="A table: description.")] = None,
    top: _Top = 10,
    as_json: options.Json = False,
) -> None:
    """List the people who fit a description."""
    if (text is None) == (table is None):
        raise LineamentError("search takes one of: TEXT, --csv FILE")
    queries = [("", text or "")]
    if table is not None:
        rows = lineament.inputs.read_rows(table, ("description",))
        queries = [(f"{table}, line {line}: ", row["description"]) for line, row in rows.items()]
    with options.open_gallery(gallery, config) as opened:
        for place, description in TERMINAL.progress(queries, len(queries), "Searching"):
            found = opened.search(description, top=top)
            if found.note:
                complain(place + found.note)
            if as_json:
                say_json(found)
            else:
                _say_search(found, opened, several=table is not None)


def _say_search(found: "lineament.Search", opened: "lineament.Gallery", *, several: bool) -> None:
    if several:
        say(found.description)
    if found.candidates:
        say(f"Best fits, to review, for: {', '.join(found.words_used)}")
    elif found.words_used:
        say(nobody_named(opened.path, opened.browse.overview().faces))
    for number, one in enumerate(found.candidates, start=1):
        say(f"  {number}. {one.person} (id:{one.person_id})  face {one.face_id}  fit {one.score:+.1f}")
