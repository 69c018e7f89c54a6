"""Pictures of a gallery's faces."""

import numpy as np

from lineament.arrays import Pixels
from lineament.errors import PhotoError
from lineament.faces.align import FIVE_POINT
from lineament.gallery.database import Database
from lineament.gallery.face_rows import EMBEDDING_TYPE
from lineament.gallery.photo_rows import photo_rows
from lineament.photos import Photo


def photo_of(database: Database, photo_id: int) -> Photo | None:
    """None if the file is gone, or is no longer the one that was recorded."""
    with database.reading() as connection:
        rows = photo_rows(connection, "id = ?", photo_id)
    try:
        return Photo(rows[0].check_in_place()) if rows else None
    except PhotoError:
        return None


def crop_of(database: Database, face_id: int) -> Pixels | None:
    """The stored crop, or else one cut from the photo, if that is still there."""
    with database.reading() as connection:
        query = "SELECT png, landmarks, photo_id FROM faces LEFT JOIN crops ON face_id = id WHERE id = ?"
        png, landmarks, photo_id = connection.execute(query, (face_id,)).fetchone() or (None, b"", 0)
    if png:
        return Photo(png).resized(FIVE_POINT.side, FIVE_POINT.side)
    if (photo := photo_of(database, photo_id)) is None:
        return None
    return FIVE_POINT.cut(photo, np.frombuffer(landmarks, EMBEDDING_TYPE).reshape(5, 2).astype(np.float64))
