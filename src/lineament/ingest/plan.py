"""The first step of a scan: what is new about each file. It only reads."""

import os
from dataclasses import replace
from pathlib import Path

from lineament.ingest.known import KnownFiles
from lineament.ingest.records import Copied, EarlierFace, Edited, Moved, MovedAfterErasure, New, Postponed, Task
from lineament.media.files import file_sha256, stamp_of
from lineament.media.folders import Roots
from lineament.media.kinds import kind_of
from lineament.media.pictures import sequence_kind
from lineament.media.regions import sidecars_of
from lineament.results import Scanned
from lineament.storage.database import Connection, Database
from lineament.storage.queries import photos
from lineament.storage.queries.embeddings import embeddings_of
from lineament.storage.queries.erasure import erased_from, is_remembered
from lineament.storage.queries.faces import faces_in
from lineament.storage.records import Erased, PhotoRow

READER = "4 "  # raised when more is read from a file, so that the next scan reads it again
AGAIN = f"{READER}bad"  # in place of the sidecars' stamps, so that the next scan looks at them again


class Planner:
    def __init__(self, database: Database, roots: Roots, dimensions: int, *, crops: bool) -> None:
        self._database, self._roots, self._dimensions, self._crops = database, roots, dimensions, crops
        # Most files of a rescan are unchanged, and one query serves them all.
        with database.reading() as connection:
            counts, rows = photos.face_counts(connection), photos.all_photos(connection)
            self.known = KnownFiles(connection, rows)
        self._scanned = {
            (row.path, row.stamp, row.sidecars): (counts.get(row.id, 0), row.unread) for row in rows if not row.missing
        }

    def unchanged(self, photo: str) -> Scanned | None:
        """The result for a file that is as it was last scanned, with its sidecars."""
        if not (known := self._scanned.get(_stamps(photo))):
            return None
        faces, unread = known
        return Scanned(photo=photo, status="unchanged", faces=faces, notes=(f"{photo}: {unread}",) * bool(unread))

    def __call__(self, photo: str, *, may_postpone: bool) -> Task | Scanned | Postponed | MovedAfterErasure:
        path, stamp, sidecars = _stamps(photo)
        sha256 = file_sha256(photo)
        task = Task(photo, path, self._roots.folder_of(path), sha256, stamp, sidecars, Erased([]), self._crops, New())
        if self.known.lacks(sha256, path):
            return task
        with self._database.reading() as connection:
            same, erased = photos.with_content(connection, sha256), erased_from(connection, sha256, path)
            outdated = frozenset(row.id for row in same if row.stamp and _was_misread(connection, row, photo))
            same = [row for row in same if row.id not in outdated]
            task = replace(task, erased=erased)
            if erased.nobody_left and not same and not erased.lacks_prints:
                followed = is_remembered(connection, path, erased)
                return Scanned(photo=photo, status="unchanged", faces=0) if followed else MovedAfterErasure(task)
            change = self._change(connection, path, same, outdated)
        if isinstance(change, Edited) and may_postpone:
            return Postponed(photo)
        return replace(task, change=change, outdated=outdated)

    def _change(
        self, connection: Connection, path: bytes, same: list[PhotoRow], outdated: frozenset[int]
    ) -> New | Copied | Edited:
        """Tell what happened to a file, from the records at its path and those with the `same` content."""
        here = photos.at_path(connection, path)
        if here and (not same or any(row.id in outdated for row in here)):
            before = faces_in(connection, (previous := min(here, key=lambda row: row.missing)).id)
            embeddings = embeddings_of(connection, self._dimensions, [face.id for face in before])
            faces = [
                EarlierFace(one.id, one.box, one.page, embeddings[one.id]) for one in before if one.id in embeddings
            ]
            return Edited(previous, faces)
        vacated = [] if any(row.path == path for row in same) else [row for row in same if not row.is_in_place()]
        vacated.sort(key=lambda row: -len(set(Path(os.fsdecode(row.path)).parts) & set(Path(os.fsdecode(path)).parts)))
        if not (twin := max((row for row in same if row.stamp), key=lambda row: row.path == path, default=None)):
            return New(vacated)
        held, prints = faces_in(connection, twin.id), None
        if photos.was_searched_for_prints(connection, twin.id):
            prints = photos.prints_of(connection, [twin.id]).get(twin.id, [])
        known = twin, [face.box for face in held], [face.page for face in held], prints
        return Moved(*known, vacated) if vacated else Copied(*known)


def _stamps(photo: str) -> tuple[bytes, str, str]:
    sidecars = (f"{source} {stamp_of(file)}" for source, file in sidecars_of(photo).items() if os.path.exists(file))
    return os.fsencode(os.path.abspath(photo)), stamp_of(photo), READER + " ".join(sidecars)


def _was_misread(connection: Connection, row: PhotoRow, photo: str) -> bool:
    """Whether an earlier release may have missed faces that are now found, so that the file is scanned as if edited."""
    if (reader := (row.sidecars or "")[:2]) in ("3 ", READER) or (kind := kind_of(photo)) == "still":
        return False
    # The first reader took a TIFF's first page, and a raw file's thumbnail. The second found nobody in a scrambled
    # TIFF, a PDF's stamp or sideways film.
    return (reader != "2 " and (kind == "raw" or bool(sequence_kind(photo)))) or not faces_in(connection, row.id)
