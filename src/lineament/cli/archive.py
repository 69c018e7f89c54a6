"""Commands on a whole collection: scan, group, faces and find."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.advice import PoorFaces
from lineament.cli.bulk import find_photos, with_faces
from lineament.cli.output import TERMINAL, complain, count, place_text, say, say_json, say_result

_Sheet = Annotated[Path | None, typer.Option(metavar="OUT.png", help="Also draw the faces on a contact sheet.")]


@options.configured()
def scan(
    config: Config,
    gallery: options.GalleryPath,
    paths: options.Paths,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Analyse on a Ray cluster, or start a local one.")
    ] = None,
    no_crops: options.NoCrops = False,
    as_json: options.Json = False,
) -> None:
    """Record a collection's faces and XMP names. Repeat it to resume, or to pick up changes."""
    listing = lineament.inputs.list_photos(paths)
    listing.other_files = [path for path in listing.other_files if not path.lower().endswith(".xmp")]
    listing.report(TERMINAL)
    with options.gallery_to_fill(gallery, config) as opened:
        results = opened.scan_each(replace(listing, passed_over=[]), crops=not no_crops, ray=ray, job=TERMINAL)
        tally = _report_scan(results, PoorFaces(opened.recognizer.model), as_json)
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


def _report_scan(results: Iterable["lineament.Scanned"], poor: PoorFaces, as_json: bool) -> Counter[str]:
    tally = Counter[str]()
    for result in results:
        tally.update({result.status: 1, "named": result.named, "faces": result.faces * (result.status != "missing")})
        poor.notice(result.reasons)
        for note in result.notes:
            complain(note)
        if as_json and (result.status != "failed" or lineament.inputs.is_other_media(result.photo)):
            say_json(result)
    return tally


@options.configured()
def group(
    config: Config,
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH...]", help="Photos, or folders.")] = None,
    gallery: Annotated[
        str | None, typer.Option(metavar="FILE", help="Group this gallery, and keep the groups.")
    ] = None,
    face: options.AnyFaces = "all",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """Sort faces into groups of one person each."""
    if bool(paths) == (gallery is not None):
        raise LineamentError("group takes one of: PATH..., --gallery FILE")
    faces: Sequence[lineament.GroupedFace | lineament.Sighting]
    names: dict[int, str] = {}
    numbered: dict[int | None, lineament.Group] = {}
    if gallery is None:
        photos = find_photos(paths or [])
        recognizer = lineament.Recognizer(config)
        results = recognizer.faces_of_each(photos, face=lineament.inputs.parse_choice(face), aligned=aligned)
        faces = recognizer.group_found(with_faces(results, len(photos), "Embedding", recognizer.model))
    else:
        with options.open_gallery(gallery, config) as opened:
            for one in opened.group(job=TERMINAL):
                numbered[one.group] = one
                if one.person:
                    names[one.group] = (
                        f"{one.person} ({one.confirmed:,} confirmed, {one.faces - one.confirmed:,} suggested)"
                    )
            faces = sorted(opened.sightings(shortlists=as_json), key=lambda found: found.face_id)
    if as_json:
        for found in faces:
            its_group = numbered.get(found.group)
            clashes = its_group and isinstance(found, lineament.Sighting) and found.face_id in its_group.clashes
            more = {"nearest": its_group and its_group.nearest, "clash": clashes}
            say_json(
                lineament.outputs.to_json(found)
                | {key: lineament.outputs.to_json(value) for key, value in more.items() if value}
            )
        return
    members: dict[int | None, list[lineament.GroupedFace | lineament.Sighting]] = {}
    for found in faces:
        members.setdefault(found.group, []).append(found)
    alone = members.pop(None, [])
    for number, theirs in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
        about = names.get(number or 0) or f"as in {theirs[0].photo}"
        say(f"Group {number}: {count(len(theirs), 'face')}" + (f", {about}" if gallery else ""))
        if (its_group := numbered.get(number)) and (nearest := its_group.nearest):
            say(f"  Nearest named person: {nearest.person}, with a score of {nearest.score:.2f}")
        if its_group and its_group.clashes:
            say(f"  Check faces {', '.join(map(str, its_group.clashes))}: each shares a photo with another of them")
        for found in () if gallery else theirs:
            say(f"  {found.photo}  {place_text(found)}")
    say(f"{count(len(members), 'group')}, and {count(len(alone), 'face')} alone")


def faces(
    gallery: options.GalleryPath,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Save a table.")] = None,
    xmp: Annotated[bool, typer.Option("--xmp", help="Write names, dates and notes to sidecars, as a.jpg.xmp.")] = False,
    person: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this person's faces. Repeatable.")
    ] = None,
    number: Annotated[int | None, typer.Option("--group", metavar="N", help="Only this group's faces.")] = None,
    suggested: Annotated[bool, typer.Option("--suggested", help="Only faces with a suggested name.")] = False,
    conflicts: Annotated[bool, typer.Option("--conflicts", help="Only faces that the dates do not fit.")] = False,
    sheet: _Sheet = None,
    as_json: options.Json = False,
) -> None:
    """List who is in which photo, or write it to a table or to sidecars."""
    if xmp and (person or number is not None or suggested or conflicts):
        raise LineamentError(
            "--xmp writes every confirmed name, so it takes no --person, --group, --suggested or --conflicts"
        )
    with options.open_gallery(gallery) as opened:
        theirs = (
            opened.sightings(person=key, group=number, suggested=suggested, shortlists=False)
            for key in options.each_or_all(person)
        )
        found = list(dict.fromkeys(chain.from_iterable(theirs)))
        if conflicts or not (output or xmp):
            found = [face for face in opened.shortlisted(found) if face.conflict or not conflicts]
        if output:
            opened.write_csv(output, found)
            say_result(
                {"output": str(output), "faces": len(found)}, f"Saved {count(len(found), 'face')} in {output}", as_json
            )
        if xmp:
            _write_sidecars(opened, as_json)
        if not output and not xmp:
            _say_sightings(found, as_json)
        if sheet:
            title = ", ".join(person or ()) or (
                f"Group {number}" if number else "Suggested names" if suggested else "All faces"
            )
            _save_sheet(opened, title, found, sheet, as_json)


def _write_sidecars(opened: "lineament.Gallery", as_json: bool) -> None:
    tally = Counter[str]()
    for result in opened.write_xmp(job=TERMINAL):
        tally[result.status] += 1
        for note in result.notes:
            complain(note)
        if as_json and result.status != "skipped":
            say_json(result)
    if tally and tally.total() == tally["skipped"]:
        raise typer.Exit(2)
    if not as_json:
        others = (f"{tally[kind]:,} {kind}" for kind in ("unchanged", "skipped") if tally[kind])
        say("; ".join(chain([f"Wrote {count(tally['written'], 'sidecar')}"], others)))


@options.configured()
def find(
    config: Config,
    gallery: options.GalleryPath,
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A photo of the face.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many faces to list.")] = 20,
    fpir: Annotated[float, typer.Option(metavar="RATE", help="How often a stranger may get a match.")] = 0.01,
    sheet: _Sheet = None,
    face: options.SingleFace = "dominant",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """Find where else a face appears, among named and unnamed faces alike."""
    if sheet and sheet.exists() and os.path.exists(photo) and sheet.samefile(photo):
        raise LineamentError(f"{sheet}: is the photo, so it was left alone")
    with options.open_gallery(gallery, config) as opened:
        ((_, probe),) = opened.recognizer.side(
            _a_file(photo), face=lineament.inputs.parse_choice(face), aligned=aligned
        )
        found = opened.find(probe, top=top, fpir=fpir)
        PoorFaces(opened.recognizer.model).notice(probe.reasons)
        _say_sightings(found, as_json)
        if sheet:
            _save_sheet(opened, f"Most like {os.path.basename(photo)}", found, sheet, as_json)


def _a_file(photo: str) -> str:
    if os.path.isdir(photo):
        raise LineamentError(f"{photo}: is a folder, not a photo")
    return photo


def _say_sightings(found: list["lineament.Sighting"], as_json: bool) -> None:
    for face in found:
        who = face.person or (f"perhaps {face.suggested}" if face.suggested else "no name")
        cells = [f"face {face.face_id}", who, f"group {face.group}" if face.group else "no group"]
        cells += [
            f"{face.photo}{' (missing)' * face.missing}",
            f"print {face.print}  " * bool(face.print) + place_text(face),
        ]
        cells += [f"({face.reason})"] * bool(face.reason)
        chances = (
            f"{one.person} {min(one.probability, 0.99):.0%}"
            for one in (face.shortlist or ())[:3]
            if one.probability >= 0.01
        )
        cells += filter(None, [", ".join(chances), face.conflict and f"(but {face.conflict})"])
        score = [] if face.score is None else [f"{face.score:.2f} {'match' if face.match else 'no match'}"]
        say_result(face, "  ".join(score + cells), as_json)
    if not found and not as_json:
        say("No faces")


def _save_sheet(
    opened: "lineament.Gallery", title: str, found: list["lineament.Sighting"], path: Path, as_json: bool
) -> None:
    opened.write_sheet(path, found, title)
    if not as_json:
        say(f"Saved the contact sheet as {path}")
