"""The last step of a scan: store what was found. The gallery may have changed since the plan, so it is read again."""

from dataclasses import replace

from lineament.ingest.known import KnownFiles
from lineament.ingest.plan import AGAIN
from lineament.ingest.records import Analysis, Copied, Edited, Moved, MovedAfterErasure, New
from lineament.ingest.tags import take_names
from lineament.media.boxes import pair_boxes
from lineament.results import Scanned, ScanStatus
from lineament.storage.database import Connection
from lineament.storage.forgotten import follow_photo, photo_keys
from lineament.storage.history.tracking import Step
from lineament.storage.queries import photos
from lineament.storage.queries.entries import move_entries
from lineament.storage.queries.erasure import erased_from, remember
from lineament.storage.queries.faces import (
    copy_face,
    drop_untouched_faces,
    faces_in,
    found_by_scan,
    place_on_prints,
    store_face,
)
from lineament.storage.records import Erased, FaceRow


def commit_each(
    step: Step, analyses: list[Analysis | MovedAfterErasure], known: KnownFiles
) -> dict[Analysis | MovedAfterErasure, Scanned]:
    """Store files' analyses, in the one transaction that `step` is within."""
    known.follow(step.connection)
    stored = dict[Analysis | MovedAfterErasure, Scanned]()
    for seen in analyses:
        is_fresh = isinstance(seen.task.change, New) and known.lacks(seen.task.sha256, seen.task.path)
        known.add(seen.task.sha256, seen.task.path)
        if is_fresh and isinstance(seen, Analysis) and not seen.sources:
            stored[seen] = _commit_fresh(step.connection, seen)
        else:
            stored[seen] = commit(step, seen)
    return stored


def _commit_fresh(connection: Connection, seen: Analysis) -> Scanned:
    """What `commit` comes to for a file with no XMP that the gallery has no record of, in a third of the statements."""
    task = seen.task
    photo_id = photos.add_photo(connection, task.path, task.sha256, seen.size, task.root, seen.date)
    for row in seen.rows:
        store_face(connection, row, photo_id)
    _mark_scanned(connection, photo_id, seen)
    return _result(seen, "new", seen.rows, len(seen.rows))


def commit(step: Step, seen: Analysis | MovedAfterErasure) -> Scanned:
    """Store one file's analysis. Names from its XMP are part of the `step`."""
    task, connection = seen.task, step.connection
    barred = follow_photo(connection, photo_keys(task.sha256, task.path))
    if isinstance(seen, MovedAfterErasure):
        remember(connection, task.sha256, task.path, task.erased)
        return Scanned(photo=task.photo, status="unchanged", faces=0)
    erased = erased_from(connection, task.sha256, task.path)  # someone may have been forgotten meanwhile
    erased = Erased([*{mark.shares: mark for mark in erased.marks + seen.erased}.values()])
    if (placed := _place(connection, seen)) is None:
        return Scanned(
            photo=task.photo, status="failed", faces=0, notes=(f"{task.photo}: its record changed; scan again",)
        )
    photo_id, status = placed
    previous = task.change.previous if isinstance(task.change, Edited) else None
    boxes, held = [row.spot for row in seen.rows], faces_in(connection, photo_id)
    already = pair_boxes(boxes, [face.spot for face in held])
    unwanted = (erased.among(boxes, *seen.size) - seen.successors.keys()) | already.keys()
    for one in already.values():
        found_by_scan(connection, held[one].id)
    inheritable = {face.id for face in faces_in(connection, previous.id)} if previous else set()
    for one, row in enumerate(seen.rows):
        predecessor = seen.successors.get(one)
        if one not in unwanted and (predecessor is None or predecessor in inheritable):
            store_face(connection, row, photo_id, in_place_of=predecessor)
    for other in photos.at_path(connection, task.path):
        if other.id != photo_id:
            photos.mark_missing(connection, other.id)
    if previous and seen.successors:
        move_entries(connection, previous.id, photo_id)
    retired = _retire(connection, previous.id, task.photo) if previous else []
    named, disagreements, date = take_names(step, photo_id, seen.sources, barred)
    photos.set_date(connection, photo_id, date or seen.date)

    _mark_scanned(connection, photo_id, seen)
    faces = len(faces_in(connection, photo_id))
    remember(connection, task.sha256, task.path, erased._replace(nobody_left=not faces))
    if erased.marks:
        photos.drop_if_faceless(connection, photo_id, unless_listed=True)  # its path may well hold the forgotten name
    done = _result(seen, status, [row for one, row in enumerate(seen.rows) if one not in unwanted], faces)
    return replace(
        done, named=named, notes=(*done.notes, *retired, *(f"{task.photo}: {text}" for text in disagreements))
    )


def _mark_scanned(connection: Connection, photo_id: int, seen: Analysis) -> None:
    sidecars = AGAIN if seen.problems else seen.task.sidecars
    photos.mark_scanned(connection, photo_id, seen.task.stamp, sidecars, seen.unread, seen.prints)
    if seen.prints or isinstance(seen.task.change, Edited):  # a face that follows an edit may have been on a print
        place_on_prints(connection, photo_id, seen.prints)


def _result(seen: Analysis, status: ScanStatus, added: list[FaceRow], faces: int) -> Scanned:
    photo, poor = seen.task.photo, {reason for row in added for reason in row.face.reasons}
    notes = seen.problems + [f"{photo}: {seen.unread}"] * bool(seen.unread)
    return Scanned(photo=photo, status=status, faces=faces, reasons=tuple(sorted(poor)), notes=tuple(notes))


def _place(connection: Connection, seen: Analysis) -> tuple[int, ScanStatus] | None:
    """Find or add the photo's record. None if the one that it was to share faces with has been erased."""
    task, change = seen.task, seen.task.change
    searched, is_edit = not isinstance(change, Copied), isinstance(change, Edited)
    same = [row for row in photos.with_content(connection, task.sha256) if row.id not in task.outdated]
    usable = [row for row in same if row.stamp or searched]
    if here := next((row for row in usable if row.path == task.path), None):
        return here.id, "unchanged" if here.stamp else "new"
    unmoved = {(row.id, row.path) for row in usable}
    candidates = change.vacated if isinstance(change, New | Moved) else ()
    if vacated := next((row for row in candidates if (row.id, row.path) in unmoved), None):
        photos.move_photo(connection, vacated.id, task.path, task.root)
        photos.drop_empty_roots(connection)
        return vacated.id, "moved"
    twin = next((row for row in same if row.stamp and not is_edit), None)
    if not twin and not searched:
        return None
    enrolled = next((row.id for row in same if row.path == task.path), None)
    photo_id = enrolled or photos.add_photo(connection, task.path, task.sha256, seen.size, task.root)
    if not twin:
        return photo_id, "changed" if is_edit else "new"
    faces = faces_in(connection, twin.id)
    held = pair_boxes([face.spot for face in faces], [face.spot for face in faces_in(connection, photo_id)])
    for face in (face for one, face in enumerate(faces) if one not in held):
        copy_face(connection, face.id, photo_id)
    return photo_id, "copied"


def _retire(connection: Connection, photo_id: int, photo: str) -> list[str]:
    """Drop an overwritten photo's faces, but for those that someone named or corrected."""
    drop_untouched_faces(connection, photo_id)
    photos.mark_unscanned(connection, photo_id)
    photos.drop_if_faceless(connection, photo_id)
    named = (face for face in faces_in(connection, photo_id) if face.name)
    return [f"{photo}: no longer shows {face.name}; that face is kept, marked missing" for face in named]
