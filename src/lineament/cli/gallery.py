"""Commands on a gallery: enroll, people, rename, forget and reembed."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.bulk import find_photos, report_passed_over
from lineament.cli.output import box_text, complain, count, progress, say, say_json, say_result
from lineament.errors import LineamentError, PhotoError

if TYPE_CHECKING:
    from lineament.gallery.people import People
    from lineament.results import Enrolment


def enroll(
    gallery: options.GalleryPath,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help=options.NAME_HELP)] = None,
    photos: Annotated[list[str] | None, typer.Argument(metavar="[PHOTO...]", help="Their photos, or folders.")] = None,
    folder: Annotated[str | None, typer.Option(metavar="DIR", help="A folder with a subfolder a person.")] = None,
    table: Annotated[
        str | None, typer.Option("--csv", metavar="FILE", help="A table: photo, person, optional description.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Start a new person, though the name is taken.")] = False,
    no_crops: options.NoCrops = False,
    min_quality: Annotated[float, typer.Option(min=0, max=1, metavar="Q", help="Refuse poorer faces.")] = 0.0,
    face: options.SingleFace = "dominant",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Add people to a gallery, and create it if need be."""
    options.limit_threads(threads)
    entries = _entries(name, photos, folder, table)
    with (
        options.kept_only_if_used(gallery),
        options.open_gallery(gallery, model, threads, precision, calibration, device, create=True) as opened,
    ):
        choice = options.face_choice(face)
        outcomes = opened.enroll_each(
            entries, new=new, face=choice, aligned=aligned, crops=not no_crops, min_quality=min_quality
        )
        _report_enrolments(
            progress(outcomes, len(entries), "Enrolling"), gallery, as_json, PoorFaces(opened._card.name)
        )


def _entries(
    name: str | None, photos: list[str] | None, folder: str | None, table: str | None
) -> list[tuple[str, str, str | None]]:
    from lineament.folders import list_people
    from lineament.gallery.people import parse_key

    if name is not None and photos and folder is None and table is None:
        parse_key(name)
        return [(name, photo, None) for photo in find_photos(photos)]
    if name is None and folder is not None and table is None:
        labelled, listing = list_people(folder)
        report_passed_over(listing)
        return [(person, photo, None) for person, photo in labelled]
    if name is None and folder is None and table is not None:
        return _table_entries(table)
    raise LineamentError("enroll takes one of: NAME PHOTO..., --folder DIR, --csv FILE")


def _table_entries(table: str) -> list[tuple[str, str, str | None]]:
    from lineament.tables import photo_path, read_table

    entries, incomplete = [], []
    for row in read_table(table, required=("photo", "person"), optional=("description",)):
        if empty := [column for column in ("photo", "person") if not row.cells[column]]:
            incomplete.append(f"{table}, line {row.line}: no {' and no '.join(empty)}")
        else:
            entries.append(
                (row.cells["person"], photo_path(table, row.cells["photo"]), row.cells["description"] or None)
            )
    if not entries:
        raise LineamentError(incomplete[0] if incomplete else f"{table}: no rows under the header")
    for complaint in incomplete:
        complain(complaint)
    return entries


def _report_enrolments(
    outcomes: Iterable["Enrolment | PhotoError"], gallery: str, as_json: bool, poor: PoorFaces
) -> None:
    from lineament.matching.wording import faults
    from lineament.results import to_json

    added, held, failed, people = 0, 0, 0, set()
    for outcome in outcomes:
        if isinstance(outcome, PhotoError):
            complain(str(outcome))
            failed += 1
            continue
        if outcome.added:
            added += 1
            people.add(outcome.person_id)
            if outcome.reasons:
                complain(
                    f"{outcome.photo}: enrolled, but poor: {faults(outcome.reasons)}, quality {outcome.quality:.2f}"
                )
                poor.notice(outcome.reasons)
        else:
            held += 1
        if as_json:
            say_json(to_json(outcome))
    if not added + held:
        raise typer.Exit(2)
    if not as_json:
        parts = [f"Added {count(added, 'face')} of {count(len(people), 'person', 'people')} to {gallery}"]
        parts += [f"{held:,} already there"] * bool(held) + [f"{count(failed, 'photo')} not used"] * bool(failed)
        say("; ".join(parts))


def people(
    gallery: options.GalleryPath,
    faces: Annotated[bool, typer.Option("--faces", help="List each face, with its id and photo.")] = False,
    as_json: options.Json = False,
) -> None:
    """List a gallery's people."""

    with _people_of(gallery) as everyone:
        lines: list[tuple[object, str]]
        if faces:
            lines = [
                (face, f"{face.person} (id:{face.person_id})  face {face.face_id}  {face.photo}  {box_text(face.box)}")
                for face in everyone.faces(None)
            ]
        else:
            lines = [(one, f"{one.person} (id:{one.person_id})  {count(one.faces, 'face')}") for one in everyone.all()]
    for record, text in lines:
        say_result(record, text, as_json)
    if not lines and not as_json:
        say(f"{gallery} holds no faces; `lineament enroll` adds them")


def rename(
    gallery: options.GalleryPath,
    old: Annotated[str, typer.Argument(metavar="OLD", help=options.NAME_HELP)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Their new name.")],
    as_json: options.Json = False,
) -> None:
    """Change a person's name. It never merges two people."""

    with _people_of(gallery) as everyone:
        person = everyone.rename(old, new)
        namesakes = [f"id:{one.person_id}" for one in everyone.all() if one.person == person.person]
    if len(namesakes) > 1:
        complain(f"{len(namesakes)} people are now named {person.person}; they stay apart as {' and '.join(namesakes)}")
    say_result(person, f"Renamed {old} to {person.person}", as_json)


def forget(
    gallery: options.GalleryPath,
    name: Annotated[str, typer.Argument(metavar="NAME", help=options.NAME_HELP)],
    face_id: Annotated[
        int | None, typer.Option(metavar="ID", help="Erase only this face of theirs. `people --faces` lists the ids.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Erase a person, or one of their faces, for good."""
    with _people_of(gallery) as everyone:
        if face_id is None:
            suggested = everyone.suggestions(name)
            erased = everyone.forget(name).faces
            if suggested:
                complain(
                    f"{count(len(suggested), 'face')} that nobody had confirmed as them stay, with no name; "
                    f"to erase those too, name group {suggested[0].group} and forget that name"
                )
        else:
            everyone.remove_face(face_id, owner=name)
            erased = 1
    if as_json:
        say_json({"person": name, "faces_erased": erased})
    else:
        say(f"Erased {name} and {count(erased, 'face')}" if face_id is None else f"Erased face {face_id} of {name}")


def reembed(
    gallery: options.GalleryPath,
    model: Annotated[str, typer.Option(metavar="NAME", help="The encoder or model folder to move to.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NEW", help="The gallery to make.")],
    as_json: options.Json = False,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Copy a gallery for another model, from its stored crops. The original stays as it is."""
    options.limit_threads(threads)
    from lineament.gallery.database import Database
    from lineament.gallery.reembedding import Reembedding

    with closing(Database(gallery, create_for=None)) as source:
        recognizer = options.load_recognizer(model, threads, precision, None, device)
        job = Reembedding(source, recognizer, output)
        done = sum(1 for _ in progress(job.run(), job.faces, "Embedding"))
    if as_json:
        say_json({"output": str(output), "faces": done, "model": recognizer.model})
    else:
        say(f"Saved {count(done, 'face')} for {recognizer.model} in {output}; {gallery} is unchanged")


def _people_of(gallery: str) -> "closing[People]":
    from lineament.gallery.database import Database
    from lineament.gallery.people import People

    return closing(People(Database(gallery, create_for=None)))
