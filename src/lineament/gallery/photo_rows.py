"""What the gallery holds of one photo, and whether its file is still the same."""

import os
import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

from lineament.errors import PhotoError, reason
from lineament.photos import file_sha256
from lineament.results import Box


class HeldFace(NamedTuple):
    id: int
    name: str | None
    box: Box


@dataclass(frozen=True)
class PhotoRow:
    id: int
    path: bytes
    sha256: bytes
    width: int
    height: int
    stamp: str | None  # None until all its faces have been looked for
    sidecars: str | None  # their stamps, when their names were last read
    missing: bool

    def is_in_place(self) -> bool:
        path = os.fsdecode(self.path)
        try:
            return (not self.missing and stamp_of(path) == self.stamp) or file_sha256(path) == self.sha256
        except PhotoError:
            return False

    def check_in_place(self) -> str:
        """Its path."""
        if not self.is_in_place():
            raise PhotoError(os.fsdecode(self.path), "missing, or changed since it was recorded; scan it again")
        return os.fsdecode(self.path)


def photo_rows(connection: sqlite3.Connection, condition: str, *parameters: object) -> list[PhotoRow]:
    """Those with a path that meet a condition, the newest first."""
    query = (
        "SELECT id, path, sha256, width, height, stamp, sidecars, ifnull(missing, 0) FROM photos "
        f"LEFT JOIN scans ON photo_id = id WHERE path IS NOT NULL AND {condition} ORDER BY id DESC"
    )
    return [PhotoRow(*row) for row in connection.execute(query, parameters)]


def faces_in(connection: sqlite3.Connection, photo_id: int) -> list[HeldFace]:
    query = (
        "SELECT faces.id, name, x1, y1, x2, y2 FROM faces LEFT JOIN people ON people.id = person_id "
        "WHERE photo_id = ? ORDER BY faces.id"
    )
    return [HeldFace(row[0], row[1], row[2:]) for row in connection.execute(query, (photo_id,))]


def mark_missing(connection: sqlite3.Connection, photo_id: int) -> None:
    connection.execute(
        "INSERT INTO scans (photo_id, missing) SELECT id, 1 FROM photos WHERE id = ? "
        "ON CONFLICT DO UPDATE SET missing = 1",
        (photo_id,),
    )


def stamp_of(path: str) -> str:
    """Changes when the file does, even by a program that puts its date back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        raise PhotoError(path, reason(error)) from error
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
