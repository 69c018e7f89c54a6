"""Commands that look for a gallery's people: identify, by a face, and search, by words."""

from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.bulk import find_photos, with_faces
from lineament.cli.output import box_text, complain, count, progress, say, say_json
from lineament.errors import LineamentError

if TYPE_CHECKING:
    from lineament.results import Candidate, Identification, Search
    from lineament.tables import Row

_Top = Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to list.")]


def identify(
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
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Look for a gallery's people in photos."""
    options.limit_threads(threads)
    from lineament.gallery.people import check_description
    from lineament.results import to_json

    if bool(paths) == (table is not None) or (table is not None and describe is not None):
        raise LineamentError("identify takes one of: PATH... with an optional --describe, or --csv FILE")
    check_description(describe)
    with options.open_gallery(gallery, model, threads, precision, calibration, device) as opened:
        photos, texts = (find_photos(paths or []), describe) if table is None else _described_photos(table)
        choice = options.face_choice(face)
        results = opened.identify_each(photos, top=top, fpir=fpir, face=choice, aligned=aligned, describe=texts)
        for photo, faces in with_faces(results, len(photos), "Identifying", opened._card.name):
            if faces[0].note:
                complain(f"{photo}: {faces[0].note}")
            if faces[0].words_used and len(faces) > 1:
                complain(f"{photo}: the description was applied to each of its {len(faces)} faces; --face N picks one")
            if not as_json:
                say(photo)
            for number, found in enumerate(faces, start=1):
                if as_json:
                    say_json(to_json(found))
                else:
                    say_identification(number, found)


def _described_photos(table: str) -> tuple[list[str], list[str | None]]:
    from lineament.tables import photo_path, read_table

    rows = _checked(table, list(read_table(table, required=("photo",), optional=("description",))))
    usable = [row for row in rows if row.cells["photo"]]
    if not usable:
        raise LineamentError(f"{table}, line {rows[0].line}: no photo")
    for row in rows:
        if not row.cells["photo"]:
            complain(f"{table}, line {row.line}: no photo")
    texts = [row.cells["description"] or None for row in usable]
    if any(texts) and None in texts:
        complain(f"{table}: no description in {count(texts.count(None), 'row')}, where the order is by the face alone")
    return [photo_path(table, row.cells["photo"]) for row in usable], texts


def _checked(table: str, rows: list["Row"]) -> list["Row"]:
    from lineament.matching.wording import MAX_DESCRIPTION_LENGTH, too_long

    if not rows:
        raise LineamentError(f"{table}: no rows under the header")
    for row in rows:
        if len(row.cells["description"]) > MAX_DESCRIPTION_LENGTH:
            raise LineamentError(f"{table}, line {row.line}: {too_long(row.cells['description'])}")
    return rows


def say_identification(number: int, found: "Identification") -> None:
    say(f"  {number}. {found.person or 'unknown'}  {box_text(found.box)}  quality {found.quality:.2f}")
    say(f"     {found.meaning}")
    if found.candidates:
        scores = ", ".join(f"{one.person} {one.score:.2f}{_move(one)}" for one in found.candidates)
        say(f"     Scores: {scores} (threshold {found.threshold:.2f})")
    if found.words_used:
        say(f"     Ordered by the face and these words, which name nobody: {', '.join(found.words_used)}")


def _move(candidate: "Candidate") -> str:
    return f" ({'up' if candidate.moved > 0 else 'down'} {abs(candidate.moved)})" if candidate.moved else ""


def search(
    gallery: options.GalleryPath,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What the person looks like.")] = None,
    table: Annotated[str | None, typer.Option("--csv", metavar="FILE", help="A table: description.")] = None,
    top: _Top = 10,
    as_json: options.Json = False,
    model: options.Model = None,
    threads: options.Threads = None,
) -> None:
    """List the people who fit a description."""
    options.limit_threads(threads)
    from lineament.results import to_json
    from lineament.tables import read_table

    if (text is None) == (table is None):
        raise LineamentError("search takes one of: TEXT, --csv FILE")
    queries = [("", text or "")]
    if table is not None:
        rows = _checked(table, list(read_table(table, required=("description",))))
        queries = [(f"{table}, line {row.line}: ", row.cells["description"]) for row in rows]
    with options.open_gallery(gallery, model, threads, "auto", None, "cpu") as opened:
        for place, description in progress(queries, len(queries), "Searching"):
            found = opened.search(description, top=top)
            if found.note:
                complain(place + found.note)
            if as_json:
                say_json(to_json(found))
            else:
                _say_search(found, gallery, several=table is not None)


def _say_search(found: "Search", gallery: str, *, several: bool) -> None:
    if several:
        say(found.description)
    if found.candidates:
        say(f"Best fits, to review, for: {', '.join(found.words_used)}")
    elif found.words_used:
        say(f"{gallery} holds no faces; `lineament enroll` adds them")
    for number, one in enumerate(found.candidates, start=1):
        say(f"  {number}. {one.person} (id:{one.person_id})  face {one.face_id}  fit {one.score:+.1f}")
