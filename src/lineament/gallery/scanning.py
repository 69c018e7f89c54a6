"""Record a collection's faces. Each photo is stored whole or not at all, so a killed scan goes on where it stopped."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial

from lineament.errors import PhotoError
from lineament.faces.boxes import pair_boxes
from lineament.gallery.database import Database, insert
from lineament.gallery.erasure import erased_from, remember
from lineament.gallery.face_rows import FACE_COLUMNS
from lineament.gallery.inspecting import Inspection, Inspector, Postponed
from lineament.gallery.photo_rows import faces_in, mark_missing, photo_rows
from lineament.gallery.tagging import take_names
from lineament.parallel import in_batches, map_photos
from lineament.recognizer import Recognizer
from lineament.results import Scanned, ScanStatus

_COMMIT_EVERY_SECONDS = 0.5
# What hangs on a face, and so goes to its twin in a copy of the photo.
_BELONGINGS = {
    "crops": "alignment, png",
    "details": "detector, cues",
    "placements": "group_id, pinned, not_a_face",
    "bars": "group_id",
    "tags": "source, digest",
}


def scan_photos(database: Database, recognizer: Recognizer, photos: Sequence[str], *, crops: bool) -> Iterator[Scanned]:
    """A result a photo, once it is saved. Those whose content changed come last."""
    inspect, postponed = Inspector(database, recognizer, crops=crops), list[str]()
    for some, may_postpone in ((photos, True), (postponed, False)):
        results = map_photos(partial(inspect, may_postpone=may_postpone), some, recognizer._pipeline.workers)
        for batch in in_batches(results, _COMMIT_EVERY_SECONDS):
            stored = {}
            if news := [result for _, result in batch if isinstance(result, Inspection)]:
                with database.writing() as connection:
                    stored = {seen: _store(connection, seen) for seen in news}
            for photo, result in batch:
                if isinstance(result, Postponed):
                    postponed.append(photo)
                elif isinstance(result, PhotoError):
                    yield Scanned(photo=photo, status="failed", faces=0, notes=(str(result),))
                else:
                    yield stored[result] if isinstance(result, Inspection) else result


def mark_missing_photos(database: Database) -> list[Scanned]:
    """Every recorded photo whose file is not there, whichever folder was scanned. Nothing of it is deleted."""
    with database.reading() as connection:
        rows = photo_rows(connection, "1")[::-1]
    gone = [row for row in rows if _is_gone(row.path)]
    with (database.reading if all(row.missing for row in gone) else database.writing)() as connection:
        for row in gone:
            if not row.missing:
                mark_missing(connection, row.id)
        return [
            Scanned(photo=os.fsdecode(row.path), status="missing", faces=len(faces_in(connection, row.id)))
            for row in gone
        ]


def _is_gone(path: bytes) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False


def _store(connection: sqlite3.Connection, seen: Inspection) -> Scanned:
    erased = erased_from(connection, seen.sha256, seen.path)  # someone may have been forgotten meanwhile
    placed = _place(connection, seen)
    if placed is None:
        return Scanned(
            photo=seen.photo, status="failed", faces=0, notes=(f"{seen.photo}: its record changed; scan again",)
        )
    photo_id, status = placed
    boxes = [row.face.box for row in seen.rows]
    unwanted = erased.among(boxes, *seen.size) - seen.successors.keys()
    unwanted |= pair_boxes(boxes, [face.box for face in faces_in(connection, photo_id)]).keys()
    inheritable = {face.id for face in faces_in(connection, seen.previous.id)} if seen.previous else set()
    for one, row in enumerate(seen.rows):
        predecessor = seen.successors.get(one)
        if one not in unwanted and (predecessor is None or predecessor in inheritable):
            row.store(connection, photo_id, in_place_of=predecessor)
    for other in photo_rows(connection, "path = ? AND id != ?", seen.path, photo_id):
        mark_missing(connection, other.id)
    notes = seen.problems + (_retire(connection, seen.previous.id, seen.photo) if seen.previous else [])
    named, disagreements = take_names(connection, photo_id, seen.tags)

    sidecars = None if seen.problems else seen.sidecars  # so that a bad sidecar is named at every scan
    connection.execute("INSERT OR REPLACE INTO scans VALUES (?, ?, ?, 0)", (photo_id, seen.stamp, sidecars))
    faces = len(faces_in(connection, photo_id))
    remember(connection, seen.sha256, seen.path, erased._replace(nobody_left=not faces))
    if erased.shares and not faces:  # its path may well hold the forgotten name
        connection.execute("DELETE FROM photos WHERE id = ?", (photo_id,))
    notes += [f"{seen.photo}: {text}" for text in disagreements]
    poor = {reason for one, row in enumerate(seen.rows) if one not in unwanted for reason in row.face.reasons}
    return Scanned(
        photo=seen.photo, status=status, faces=faces, named=named, reasons=tuple(sorted(poor)), notes=tuple(notes)
    )


def _place(connection: sqlite3.Connection, seen: Inspection) -> tuple[int, ScanStatus] | None:
    """The photo's record. None if the one that it was to share faces with has been erased."""
    same = photo_rows(connection, "sha256 = ?", seen.sha256)
    usable = [row for row in same if row.stamp or seen.searched]
    if here := next((row for row in usable if row.path == seen.path), None):
        return here.id, "unchanged" if here.stamp else "new"
    unmoved = {(row.id, row.path) for row in usable}
    if vacated := next((row for row in seen.vacated if (row.id, row.path) in unmoved), None):
        connection.execute("UPDATE photos SET path = ? WHERE id = ?", (seen.path, vacated.id))
        return vacated.id, "moved"
    twin = next((row for row in same if row.stamp), None)
    if not twin and not seen.searched:
        return None
    enrolled = next((row.id for row in same if row.path == seen.path), None)
    photo_id = enrolled or insert(
        connection, "photos (path, sha256, width, height)", seen.path, seen.sha256, *seen.size
    )
    if not twin:
        return photo_id, "changed" if seen.previous else "new"
    faces = faces_in(connection, twin.id)
    held = pair_boxes([face.box for face in faces], [face.box for face in faces_in(connection, photo_id)])
    for face in (face for one, face in enumerate(faces) if one not in held):
        columns = f"person_id, {FACE_COLUMNS}"
        copy = f"INSERT INTO faces (photo_id, {columns}) SELECT ?, {columns} FROM faces WHERE id = ?"
        face_id = connection.execute(copy, (photo_id, face.id)).lastrowid
        for table, columns in _BELONGINGS.items():
            connection.execute(
                f"INSERT INTO {table} SELECT ?, {columns} FROM {table} WHERE face_id = ?", (face_id, face.id)
            )
    return photo_id, "copied"


def _retire(connection: sqlite3.Connection, photo_id: int, photo: str) -> list[str]:
    """Of a photo that was overwritten, keep only the faces that someone named or corrected."""
    connection.execute(
        "DELETE FROM faces WHERE photo_id = ? AND person_id IS NULL "
        "AND NOT EXISTS (SELECT 1 FROM placements WHERE face_id = faces.id AND (pinned OR not_a_face)) "
        "AND NOT EXISTS (SELECT 1 FROM bars WHERE face_id = faces.id)",
        (photo_id,),
    )
    connection.execute("UPDATE scans SET stamp = NULL WHERE photo_id = ?", (photo_id,))
    if not (left := faces_in(connection, photo_id)):
        connection.execute("DELETE FROM photos WHERE id = ?", (photo_id,))
    return [
        f"{photo}: no longer shows {face.name}; face {face.id} is kept, marked missing" for face in left if face.name
    ]
