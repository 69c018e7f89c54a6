"""Commands on a gallery: enroll, people, rename, forget and reembed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, LineamentError, PhotoError
from lineament.cli import options
from lineament.cli.advice import PoorFaces, nobody_named
from lineament.cli.bulk import find_photos
from lineament.cli.output import TERMINAL, box_text, complain, count, say, say_json, say_result

_OF_ERASURE = ("suggested_in", "cleaned", "still_in", "remains")


@options.configured()
def enroll(
    config: Config,
    gallery: options.GalleryPath,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help=options.NAME_HELP)] = None,
    photos: Annotated[list[str] | None, typer.Argument(metavar="[PHOTO...]", help="Their photos, or folders.")] = None,
    folder: Annotated[str | None, typer.Option(metavar="DIR", help="A folder with a subfolder a person.")] = None,
    table: Annotated[
        str | None, typer.Option("--csv", metavar="FILE", help="A table: photo, person, optional description and page.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Start a new person, though the name is taken.")] = False,
    no_crops: options.NoCrops = False,
    min_quality: Annotated[float, typer.Option(min=0, max=1, metavar="Q", help="Refuse poorer faces.")] = 0.0,
    face: options.SingleFace = "dominant",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """Add people to a gallery, and create it if need be."""
    entries = _entries(name, photos, folder, table)
    source = table and Path(table).name
    with options.gallery_to_fill(gallery, config) as opened, lineament.acting(source=source):
        choice = lineament.inputs.parse_choice(face)
        outcomes = opened.enroll_each(
            entries, new=new, face=choice, aligned=aligned, crops=not no_crops, min_quality=min_quality
        )
        _report_enrolments(
            TERMINAL.progress(outcomes, len(entries), "Enrolling"), gallery, as_json, PoorFaces(opened.recognizer.model)
        )


def _entries(
    name: str | None, photos: list[str] | None, folder: str | None, table: str | None
) -> Sequence["lineament.inputs.TableEntry"]:
    if name is not None and photos and folder is None and table is None:
        lineament.inputs.parse_key(name)
        return [(name, photo, None, None) for photo in find_photos(photos)]
    if name is None and folder is not None and table is None:
        labelled, listing = lineament.inputs.list_people(folder)
        listing.report(TERMINAL)
        return [(person, photo, None, None) for person, photo in labelled]
    if name is None and folder is None and table is not None:
        return lineament.inputs.read_enrolments(table, job=TERMINAL)
    raise LineamentError("enroll takes one of: NAME PHOTO..., --folder DIR, --csv FILE")


def _report_enrolments(
    outcomes: Iterable["lineament.Enrolment | PhotoError"], gallery: str, as_json: bool, poor: PoorFaces
) -> None:
    added, held, failed, people = 0, 0, 0, set()
    for outcome in outcomes:
        if isinstance(outcome, PhotoError):
            complain(outcome)
            failed += 1
            continue
        if outcome.added:
            added += 1
            people.add(outcome.person_id)
            if outcome.reasons:
                faults = lineament.outputs.faults(outcome.reasons)
                complain(f"{outcome.photo}: enrolled, but poor: {faults}, quality {outcome.quality:.2f}")
                poor.notice(outcome.reasons)
        else:
            held += 1
        if as_json:
            say_json(outcome)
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
    with options.open_gallery(gallery) as opened:
        lines: list[tuple[object, str]]
        if faces:
            lines = [
                (face, f"{face.person} (id:{face.person_id})  face {face.face_id}  {face.photo}  {box_text(face.box)}")
                for face in opened.faces()
            ]
        else:
            lines = [(one, f"{one.person} (id:{one.person_id})  {count(one.faces, 'face')}") for one in opened.people()]
        unnamed = 0 if lines else opened.browse.overview().faces
    for record, text in lines:
        say_result(record, text, as_json)
    if not lines and not as_json:
        say(nobody_named(gallery, unnamed))


def rename(
    gallery: options.GalleryPath,
    old: Annotated[str, typer.Argument(metavar="OLD", help=options.NAME_HELP)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Their new name.")],
    as_json: options.Json = False,
) -> None:
    """Change a person's name. It never merges two people."""
    with options.open_gallery(gallery) as opened:
        person = opened.rename(old, new)
        namesakes = [f"id:{one.person_id}" for one in opened.people() if one.person == person.person]
    if len(namesakes) > 1:
        complain(f"{len(namesakes)} people are now named {person.person}; they stay apart as {' and '.join(namesakes)}")
    say_result(person, f"Renamed {old} to {person.person}", as_json)


def forget(
    gallery: options.GalleryPath,
    name: Annotated[str, typer.Argument(metavar="NAME", help=options.NAME_HELP)],
    face_id: Annotated[
        int | None, typer.Option(metavar="ID", help="Erase only this face of theirs. `people --faces` lists the ids.")
    ] = None,
    keep_suggested: Annotated[
        bool, typer.Option("--keep-suggested", help="Spare the faces that are only suggested for them.")
    ] = False,
    spare: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Spare this suggested face; repeat it for more.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Erase a person with their suggested faces, or one face, for good."""
    with options.open_gallery(gallery) as opened:
        finished = opened.finish_erasing()
        try:
            if face_id is None:
                erased = opened.forget(name, keep_suggested=keep_suggested, spare=spare or (), job=TERMINAL)
            else:
                opened.remove_face(face_id, person=name)
                erased = lineament.Person(person=name, person_id=0, faces=1, description=None)
        except lineament.NoSuchRecordError:
            if not finished:
                raise
            say_result(
                {"person": name, "faces_erased": 0},
                f"Finished the erasure that was cut short; {gallery} has nothing more to erase for {name}",
                as_json,
            )
            return
    for remnant in erased.remains or ():
        complain(f"{remnant.place}: {remnant.why}")
    if as_json:
        more = {key: value for key in _OF_ERASURE if (value := lineament.outputs.to_json(getattr(erased, key)))}
        say_json({"person": name, "faces_erased": erased.faces, **more})
    elif face_id is None:
        sidecars = f", and took the name out of {count(len(erased.cleaned or ()), 'sidecar')}" * bool(erased.cleaned)
        say(f"Erased {name} and {count(erased.faces, 'face')}{sidecars}")
        if erased.suggested_in:
            say("The faces in these photos were only suggested; `lineament add-face` restores a wrong one:")
        for photo in erased.suggested_in or ():
            say(f"  {photo}")
    else:
        say(f"Erased face {face_id} of {name}")


def copy(
    gallery: options.GalleryPath,
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="A new file, or the address of a database with no gallery.")
    ],
    as_json: options.Json = False,
) -> None:
    """Copy a gallery whole, between files and PostgreSQL. The original stays as it is."""
    with options.open_gallery(gallery) as source:
        faces = source.copy(new, job=TERMINAL)
    say_result(
        {"output": lineament.without_passwords(new), "faces": faces}, f"Copied {count(faces, 'face')} to {new}", as_json
    )


@options.configured("threads", "precision", "device")
def reembed(
    config: Config,
    gallery: options.GalleryPath,
    model: Annotated[str, typer.Option(metavar="NAME", help="The encoder or model folder to move to.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NEW", help="The gallery to make.")],
    as_json: options.Json = False,
) -> None:
    """Copy a gallery for another model, from its stored crops. The original stays as it is."""
    with options.open_gallery(gallery) as source:
        recognizer = lineament.Recognizer(replace(config, model=model))
        done = source.reembed(output, recognizer, job=TERMINAL)
    if as_json:
        say_json({"output": str(output), "faces": done, "model": recognizer.model})
    else:
        say(f"Saved {count(done, 'face')} for {recognizer.model} in {output}; {gallery} is unchanged")
