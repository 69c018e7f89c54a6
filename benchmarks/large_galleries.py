"""Generated galleries that are part of the way through their review."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from gallery_scale import generate
from PIL import Image

from lineament import Recognizer
from lineament.drawing.demo_scene import portraits


def prepare(path: Path, size: int) -> None:
    """A tenth of the faces in one group; then fives, of which half have a name and a suggestion; then faces alone."""
    rows = np.arange(size)
    generate(path, rows // 5, named=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in (
            f"UPDATE faces SET person_id = NULL WHERE id % 5 = 0 OR person_id % 2 = 0 OR id > {size * 8 // 10}",
            "DELETE FROM people WHERE id NOT IN (SELECT person_id FROM faces WHERE person_id IS NOT NULL)",
            "INSERT INTO groups VALUES (1, NULL)",
            "INSERT INTO groups SELECT faces.id + 1, people.id FROM faces LEFT JOIN people ON people.id = faces.id "
            f"LIMIT {size // 5}",
            "INSERT INTO placements (face_id, group_id) SELECT id, iif(id > :alone, 1, (id - 1) / 5 + 2) FROM faces "
            "WHERE person_id IS NULL AND id NOT BETWEEN :grouped AND :alone",
        ):
            connection.execute(statement, {"grouped": size * 8 // 10, "alone": size * 9 // 10})


def archive(path: Path, size: int) -> None:
    """Those with crops, two a photo, with dates, births, a catalogue, a long history, and a twentieth one person's."""
    Image.fromarray(Recognizer().faces(next(iter(portraits().values())))[0].crop).save(crop := io.BytesIO(), "PNG")
    path.unlink(missing_ok=True)
    prepare(path, size)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO crops SELECT id, 'five-point-112', ? FROM faces", [crop.getvalue()])
        connection.executescript(
            f"""
            UPDATE faces SET photo_id = (id - 1) % {size // 2} + 1;
            DELETE FROM photos WHERE id > {size // 2};
            INSERT INTO scans (photo_id, stamp, prints) SELECT id, '1', '[]' FROM photos;
            INSERT INTO details (face_id, detector) SELECT id, 'yunet' FROM faces;
            UPDATE faces SET person_id = 1 WHERE id BETWEEN {size * 8 // 10 + 1} AND {size * 85 // 100};
            UPDATE people SET born = 1900 + id % 40;
            UPDATE photos SET taken = date('1995-01-01', '+' || (id % 9000) || ' days');

            INSERT INTO steps (id, action, source) VALUES (1, 'catalogue', 'catalogue.csv');
            INSERT INTO entries (id, photo_id, step_id, place, date, ordered, location)
                SELECT id, id, 1, 'line ' || id, 1940 + id % 55, 0, 'Town ' || (id % 100) FROM photos WHERE id % 5;
            INSERT INTO listed (entry_id, name, person_id)
                SELECT entries.id, ifnull(name, 'Guest ' || (faces.id % 3000)), person_id
                FROM entries JOIN faces USING (photo_id) LEFT JOIN people ON people.id = person_id;
            INSERT INTO mentions SELECT 1, id FROM people;

            INSERT INTO steps (id, action) SELECT id + 1, 'name' FROM people;
            INSERT INTO mentions SELECT id + 1, id FROM people;
            INSERT INTO changes (step_id, face_id, target, key, before, after)
                SELECT person_id + 1, id, 'faces', json_array(id), '[null]', json_array(person_id)
                FROM faces WHERE person_id IS NOT NULL;
            """
        )
