"""Commands that correct a gallery's groups and names. `undo` takes any of them back."""

from collections.abc import Callable
from typing import Annotated

import typer

import lineament
from lineament import LineamentError
from lineament.cli import options
from lineament.cli.lives import report_conflicts
from lineament.cli.output import count, say_result

_FaceIds = Annotated[list[int], typer.Argument(metavar="FACE...", help="Face ids, as `lineament faces` lists them.")]


def _correct(
    gallery: str, as_json: bool, verb: str, action: "Callable[[lineament.Gallery], lineament.Correction]"
) -> None:
    with options.open_gallery(gallery) as opened:
        done = action(opened)
        if done.person or done.action == "accept":
            report_conflicts(opened, done.face_ids)
    where = f" as {done.person}" if done.person else f" into group {done.group}" if done.group else ""
    faces = f"face {done.face_ids[0]}" if len(done.face_ids) == 1 else count(len(done.face_ids), "face")
    say_result(done, f"{verb} {faces}{where}", as_json)


def name(
    gallery: options.GalleryPath,
    person: Annotated[str, typer.Argument(metavar="NAME", help=options.NAME_HELP)],
    face_ids: Annotated[list[int] | None, typer.Argument(metavar="[FACE...]", help="Face ids.")] = None,
    group: Annotated[int | None, typer.Option(metavar="N", help="A whole group, in place of faces.")] = None,
    as_json: options.Json = False,
) -> None:
    """Confirm a group, or some faces, as one person."""
    if bool(face_ids) == (group is not None):
        raise LineamentError("name takes one of: FACE..., --group N")
    _correct(
        gallery,
        as_json,
        "Confirmed",
        lambda opened: (
            opened.correct.name_faces(face_ids or [], person)
            if group is None
            else opened.correct.name_group(group, person)
        ),
    )


def merge(
    gallery: options.GalleryPath,
    which: Annotated[list[str], typer.Argument(metavar="GROUP...", help="Group numbers; with --people, two names.")],
    people: Annotated[bool, typer.Option("--people", help="Merge two people. The first name stays.")] = False,
    as_json: options.Json = False,
) -> None:
    """Make one group, or one person, of several."""
    if people and len(which) == 2:
        _correct(gallery, as_json, "Merged", lambda opened: opened.correct.merge_people(*which))
    elif not people and all(text.isascii() and text.isdigit() and len(text) < 19 for text in which):
        _correct(gallery, as_json, "Merged", lambda opened: opened.correct.merge(map(int, which)))
    else:
        raise LineamentError("merge takes one of: group numbers, two names with --people")


def split(gallery: options.GalleryPath, face_ids: _FaceIds, as_json: options.Json = False) -> None:
    """Move faces to a new group of their own."""
    _correct(gallery, as_json, "Moved", lambda opened: opened.correct.split(face_ids))


def take_out(gallery: options.GalleryPath, face_ids: _FaceIds, as_json: options.Json = False) -> None:
    """Take faces out of their group, and off their person."""
    _correct(gallery, as_json, "Took out", lambda opened: opened.correct.take_out(face_ids))


def not_a_face(gallery: options.GalleryPath, face_ids: _FaceIds, as_json: options.Json = False) -> None:
    """Set aside finds that are not faces."""
    _correct(gallery, as_json, "Set aside", lambda opened: opened.correct.not_a_face(face_ids))


def accept(
    gallery: options.GalleryPath,
    face_ids: Annotated[list[int] | None, typer.Argument(metavar="[FACE...]", help="Face ids.")] = None,
    person: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Every suggestion of this person.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every suggestion.")] = False,
    as_json: options.Json = False,
) -> None:
    """Confirm the names that are suggested for faces."""
    if bool(face_ids) + bool(person) + everyone != 1:
        raise LineamentError("accept takes one of: FACE..., --person NAME, --all")

    def action(opened: "lineament.Gallery") -> "lineament.Correction":
        suggested = (
            face
            for key in options.each_or_all(person)
            for face in opened.sightings(person=key, suggested=True, shortlists=False)
        )
        if not (ids := face_ids or [face.face_id for face in suggested]):
            raise LineamentError(f"{gallery}: there is no such suggestion to accept")
        return opened.correct.accept(ids)

    _correct(gallery, as_json, "Confirmed", action)


def reject(gallery: options.GalleryPath, face_ids: _FaceIds, as_json: options.Json = False) -> None:
    """Refuse the names that are suggested for faces."""
    _correct(gallery, as_json, "Refused the suggestion for", lambda opened: opened.correct.reject(face_ids))


def add_face(
    gallery: options.GalleryPath,
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A scanned photo.")],
    box: Annotated[
        tuple[float, float, float, float], typer.Argument(metavar="X1 Y1 X2 Y2", help="In the upright photo.")
    ],
    person: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Who it is.")] = None,
    page: Annotated[int | None, typer.Option(min=1, metavar="N", help="Its page, in a document.")] = None,
    no_crops: options.NoCrops = False,
    as_json: options.Json = False,
) -> None:
    """Add a face that the scan missed, by its box."""
    _correct(
        gallery,
        as_json,
        "Added",
        lambda opened: opened.correct.add_face(photo, box, person, crop=not no_crops, page=page),
    )
