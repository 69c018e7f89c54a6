"""Erase faces so that neither a rescan nor an undo brings them back.

What stays of a face is where it was in its photo, under one-way digests of the photo's content and of its path.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineament.faces.boxes import pair_boxes, scaled
from lineament.gallery.history import forget_steps
from lineament.gallery.photo_rows import faces_in
from lineament.results import Box


class Erased(NamedTuple):
    shares: list[Box]  # of the photo's width and height
    nobody_left: bool  # this very file was scanned, and all its faces were erased

    def among(self, boxes: Sequence[Box], width: int, height: int) -> set[int]:
        """The positions of the boxes that are around an erased face."""
        return set(pair_boxes(boxes, [scaled(box, width, height) for box in self.shares]))


def erase_faces(connection: sqlite3.Connection, face_ids: Iterable[int], person_id: int | None = None) -> None:
    """With their crops, their unnamed twins in copies of the photo, and the photos that then hold nobody."""
    doomed = {twin for face_id in face_ids for twin in (face_id, *_unnamed_twins(connection, face_id))}
    forget_steps(connection, doomed, person_id)
    query = (
        "SELECT photos.id, sha256, path, stamp, x1 / width, y1 / height, x2 / width, y2 / height FROM faces "
        "JOIN photos ON photos.id = faces.photo_id LEFT JOIN scans ON scans.photo_id = photos.id WHERE faces.id = ?"
    )
    for face_id in doomed:
        photo_id, sha256, path, stamp, *shares = connection.execute(query, (face_id,)).fetchone()
        connection.execute("DELETE FROM faces WHERE id = ?", (face_id,))
        emptied = connection.execute(
            "DELETE FROM photos WHERE id = ? AND NOT EXISTS (SELECT 1 FROM faces WHERE photo_id = photos.id)",
            (photo_id,),
        ).rowcount
        remember(connection, sha256, path, Erased([tuple(shares)], bool(emptied and stamp)))


def erased_from(connection: sqlite3.Connection, sha256: bytes, path: bytes) -> Erased:
    rows = connection.execute(
        "SELECT x1, y1, x2, y2, max(nobody_left AND photo_key = :content) FROM erased "
        "WHERE photo_key IN (:content, :path) GROUP BY x1, y1, x2, y2",
        {"content": _key(sha256), "path": _key(path)},
    ).fetchall()
    return Erased([row[:4] for row in rows], any(row[4] for row in rows))


def remember(connection: sqlite3.Connection, sha256: bytes, path: bytes | None, erased: Erased) -> None:
    """Under both keys, so that the marks follow a file that is moved, and then edited."""
    rows = [(_key(key), *box, erased.nobody_left) for key in (sha256, path) if key for box in erased.shares]
    connection.executemany("INSERT OR REPLACE INTO erased VALUES (?, ?, ?, ?, ?, ?)", rows)


def is_remembered(connection: sqlite3.Connection, path: bytes) -> bool:
    return bool(connection.execute("SELECT 1 FROM erased WHERE photo_key = ?", (_key(path),)).fetchone())


def _unnamed_twins(connection: sqlite3.Connection, face_id: int) -> list[int]:
    query = "SELECT sha256, x1, y1, x2, y2 FROM faces JOIN photos ON photos.id = photo_id WHERE faces.id = ?"
    sha256, *box = connection.execute(query, (face_id,)).fetchone()
    twins = []
    for (photo_id,) in connection.execute("SELECT id FROM photos WHERE sha256 = ?", (sha256,)).fetchall():
        faces = faces_in(connection, photo_id)
        same = [faces[other] for other in pair_boxes([tuple(box)], [face.box for face in faces]).values()]
        twins += [face.id for face in same if face.name is None]
    return twins


def _key(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16, person=b"erased").digest()
