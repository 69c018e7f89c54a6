"""Commands on a whole collection: scan, group, faces and find."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.bulk import find_photos, report_passed_over, with_faces
from lineament.cli.output import box_text, complain, count, progress, say, say_json, say_result
from lineament.errors import LineamentError

if TYPE_CHECKING:
    from lineament.gallery.gallery import Gallery
    from lineament.results import GroupedFace, Scanned, Sighting

_Sheet = Annotated[Path | None, typer.Option(metavar="OUT.png", help="Also draw the faces on a contact sheet.")]


def scan(
    gallery: options.GalleryPath,
    paths: options.Paths,
    no_crops: options.NoCrops = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Record a collection's faces and XMP names. Repeat it to resume, or to pick up changes."""
    options.limit_threads(threads)
    from lineament.folders import list_photos
    from lineament.gallery.scanning import mark_missing_photos, scan_photos

    listing = list_photos(paths)
    listing.other_files = [path for path in listing.other_files if not path.lower().endswith(".xmp")]
    report_passed_over(listing)
    with (
        options.kept_only_if_used(gallery),
        options.open_gallery(gallery, model, threads, precision, calibration, device, create=True) as opened,
    ):
        results = scan_photos(opened._database, opened._loaded(), listing.photos, crops=not no_crops)
        tally = _report_scan(progress(results, len(listing.photos), "Scanning"), PoorFaces(opened._card.name), as_json)
        tally += _report_scan(mark_missing_photos(opened._database), PoorFaces(""), as_json)
        used = len(listing.photos) - tally["failed"]
        if tally["missing"]:
            complain(f"{count(tally['missing'], 'photo is', 'photos are')} missing; their faces and names are kept")
        if not listing.photos:
            raise LineamentError(f"{', '.join(paths)}: no photos found")
        if not used:
            raise typer.Exit(2)
    if not as_json:
        kinds = (
            f"{tally[kind]:,} {kind}" for kind in ("new", "changed", "moved", "copied", "unchanged") if tally[kind]
        )
        parts = [f"Scanned {count(used, 'photo')} ({', '.join(kinds)}) with {count(tally['faces'], 'face')}"]
        parts += [f"{count(tally['named'], 'name')} taken from XMP"] * bool(tally["named"])
        say("; ".join(parts + [f"{count(tally['failed'], 'file')} not used"] * bool(tally["failed"])))


def _report_scan(results: Iterable["Scanned"], poor: PoorFaces, as_json: bool) -> Counter[str]:
    from lineament.results import to_json

    tally = Counter[str]()
    for result in results:
        tally.update({result.status: 1, "named": result.named, "faces": result.faces * (result.status != "missing")})
        poor.notice(result.reasons)
        for note in result.notes:
            complain(note)
        if as_json and result.status != "failed":
            say_json(to_json(result))
    return tally


def group(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH...]", help="Photos, or folders.")] = None,
    gallery: Annotated[
        str | None, typer.Option(metavar="FILE", help="Group this gallery, and keep the groups.")
    ] = None,
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Sort faces into groups of one person each."""
    options.limit_threads(threads)
    from lineament.matching.clustering import group_faces
    from lineament.results import to_json

    if bool(paths) == (gallery is not None):
        raise LineamentError("group takes one of: PATH..., --gallery FILE")
    faces: Sequence[GroupedFace | Sighting]
    names: dict[int, str] = {}
    if gallery is None:
        photos = find_photos(paths or [])
        recognizer = options.load_recognizer(model, threads, precision, calibration, device)
        results = recognizer.faces_of_each(photos, face=options.face_choice(face), aligned=aligned)
        faces = group_faces(with_faces(results, len(photos), "Embedding", recognizer.model), recognizer._judge)
    else:
        with options.open_gallery(gallery, model, threads, precision, calibration, device, lazy=True) as opened:
            for one in opened.group():
                if one.person:
                    names[one.group] = (
                        f"{one.person} ({one.confirmed:,} confirmed, {one.faces - one.confirmed:,} suggested)"
                    )
            faces = sorted(opened.sightings(), key=lambda found: found.face_id)
    if as_json:
        for found in faces:
            say_json(to_json(found))
        return
    members: dict[int | None, list[GroupedFace | Sighting]] = {}
    for found in faces:
        members.setdefault(found.group, []).append(found)
    alone = members.pop(None, [])
    for number, theirs in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
        about = names.get(number or 0) or f"as in {theirs[0].photo}"
        say(f"Group {number}: {count(len(theirs), 'face')}" + (f", {about}" if gallery else ""))
        for found in () if gallery else theirs:
            say(f"  {found.photo}  {box_text(found.box)}")
    say(f"{count(len(members), 'group')}, and {count(len(alone), 'face')} alone")


def faces(
    gallery: options.GalleryPath,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Save a table.")] = None,
    xmp: Annotated[bool, typer.Option("--xmp", help="Write confirmed names to sidecars, such as a.jpg.xmp.")] = False,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's faces.")] = None,
    number: Annotated[int | None, typer.Option("--group", metavar="N", help="Only this group's faces.")] = None,
    suggested: Annotated[bool, typer.Option("--suggested", help="Only faces with a suggested name.")] = False,
    sheet: _Sheet = None,
    as_json: options.Json = False,
) -> None:
    """List who is in which photo, or write it to a table or to sidecars."""
    from lineament.gallery.spreadsheet import write_spreadsheet

    if xmp and (person is not None or number is not None or suggested):
        raise LineamentError("--xmp writes every confirmed name, so it takes no --person, --group or --suggested")
    with options.open_gallery(gallery, lazy=True) as opened:
        found = opened.sightings(person=person, group=number, suggested=suggested)
        if output:
            opened._check_output(output)
            write_spreadsheet(found, output)
            say_result(
                {"output": str(output), "faces": len(found)}, f"Saved {count(len(found), 'face')} in {output}", as_json
            )
        if xmp:
            _write_sidecars(opened, as_json)
        if not output and not xmp:
            _say_sightings(found, as_json)
        if sheet:
            title = person or (f"Group {number}" if number else "Suggested names" if suggested else "All faces")
            _save_sheet(opened, title, found, sheet, as_json)


def _write_sidecars(opened: "Gallery", as_json: bool) -> None:
    from lineament.gallery.tagging import write_sidecars
    from lineament.results import to_json

    tally = Counter[str]()
    for result in write_sidecars(opened._database):
        tally[result.status] += 1
        for note in result.notes:
            complain(note)
        if as_json and result.status != "skipped":
            say_json(to_json(result))
    if tally and tally.total() == tally["skipped"]:
        raise typer.Exit(2)
    if not as_json:
        others = (f"{tally[kind]:,} {kind}" for kind in ("unchanged", "skipped") if tally[kind])
        say("; ".join(chain([f"Wrote {count(tally['written'], 'sidecar')}"], others)))


def find(
    gallery: options.GalleryPath,
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A photo of the face.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many faces to list.")] = 20,
    fpir: Annotated[float, typer.Option(metavar="RATE", help="How often a stranger may get a match.")] = 0.01,
    sheet: _Sheet = None,
    face: options.SingleFace = "dominant",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Find where else a face appears, among named and unnamed faces alike."""
    options.limit_threads(threads)
    if sheet and sheet.exists() and os.path.exists(photo) and sheet.samefile(photo):
        raise LineamentError(f"{sheet}: is the photo, so it was left alone")
    with options.open_gallery(gallery, model, threads, precision, calibration, device) as opened:
        probe = opened._loaded()._one_face(photo, options.face_choice(face), aligned)
        found = opened.find(probe, top=top, fpir=fpir)
        PoorFaces(opened._card.name).notice(probe.reasons)
        _say_sightings(found, as_json)
        if sheet:
            _save_sheet(opened, f"Most like {os.path.basename(photo)}", found, sheet, as_json)


def _say_sightings(found: list["Sighting"], as_json: bool) -> None:
    for face in found:
        who = face.person or (f"perhaps {face.suggested}" if face.suggested else "no name")
        cells = [f"face {face.face_id}", who, f"group {face.group}" if face.group else "no group"]
        cells += [f"{face.photo}{' (missing)' * face.missing}", box_text(face.box)]
        score = [] if face.score is None else [f"{face.score:.2f} {'match' if face.match else 'no match'}"]
        say_result(face, "  ".join(score + cells), as_json)
    if not found and not as_json:
        say("No faces")


def _save_sheet(opened: "Gallery", title: str, found: list["Sighting"], path: Path, as_json: bool) -> None:
    from lineament.drawing.contact_sheet import draw_contact_sheet
    from lineament.gallery.pictures import crop_of
    from lineament.output_files import save_picture

    opened._check_output(path)
    save_picture(draw_contact_sheet(title, found, partial(crop_of, opened._database)), path)
    if not as_json:
        say(f"Saved the contact sheet as {path}")
