"""How long the library takes to give what each view of the page shows, with 100,000 generated faces.

usage: python benchmarks/browse_scale.py WORK [POSTGRES_ADDRESS]

The gallery is that of page_scale.py as an archive: two faces a photo, dates, births, a catalogue, a long history, and
one person with a twentieth of the faces. The database at the address must be empty.
"""

import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from gallery_scale import best_seconds
from markdown_tables import print_table
from page_scale import prepare
from sizes import sized

from lineament import Gallery

SIZE, PAGE = sized(100_000, 200), 60
COMPANION = SIZE * 6 // 100 + 1  # shares a few photos with the first person
VIEWS: dict[str, Callable[[Gallery], object]] = {
    "overview": lambda gallery: gallery.browse.overview(),
    "people": lambda gallery: gallery.browse.people(limit=PAGE),
    "people, by name": lambda gallery: gallery.browse.people("son 12", limit=PAGE),
    "portraits": lambda gallery: gallery.browse.portraits(list(range(1, 2 * PAGE, 2))),
    "photos": lambda gallery: gallery.browse.photos(limit=PAGE),
    "photos of a person": lambda gallery: gallery.browse.photos(1, unconfirmed=True, limit=PAGE),
    "photos of two people": lambda gallery: gallery.browse.photos([1, COMPANION], unconfirmed=True, limit=PAGE),
    "photos of some years": lambda gallery: gallery.browse.photos(start=1960, end=1975, limit=PAGE),
    "groups, suggested": lambda gallery: gallery.browse.groups(suggested=True, limit=PAGE),
    "groups, unnamed": lambda gallery: gallery.browse.groups(limit=PAGE),
    "faces": lambda gallery: gallery.browse.faces(limit=PAGE),
    "faces, alone": lambda gallery: gallery.browse.faces(alone=True, limit=PAGE),
    "faces of a group": lambda gallery: gallery.browse.faces(group=1, limit=PAGE),
    "faces of a person": lambda gallery: gallery.browse.faces(person=1, limit=PAGE),
    "story": lambda gallery: gallery.browse.story(1, limit=PAGE),
    "photo, details and rows": lambda gallery: [
        gallery.browse.photo(9),
        gallery.browse.details(9),
        gallery.browse.rows(9),
    ],
    "history": lambda gallery: gallery.browse.history(limit=PAGE),
    "history of a person": lambda gallery: gallery.browse.history(person=1, limit=PAGE),
    "duplicates": lambda gallery: gallery.duplicates(),
}


def make(path: Path) -> None:
    path.unlink(missing_ok=True)
    prepare(path, SIZE)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(
            f"""
            UPDATE faces SET photo_id = (id - 1) % {SIZE // 2} + 1;
            DELETE FROM photos WHERE id > {SIZE // 2};
            INSERT INTO scans (photo_id, stamp, prints) SELECT id, '1', '[]' FROM photos;
            INSERT INTO details (face_id, detector) SELECT id, 'yunet' FROM faces;
            UPDATE faces SET person_id = 1 WHERE id BETWEEN {SIZE * 8 // 10 + 1} AND {SIZE * 85 // 100};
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


def seconds(address: Path | str, view: Callable[[Gallery], object]) -> tuple[float, float]:
    """The first call on a gallery that has just been opened, and the best of the next few."""
    with Gallery(address) as gallery:
        return best_seconds(lambda: view(gallery), 1), best_seconds(lambda: view(gallery), 3)


def main(work: Path, *postgres: str) -> None:
    work.mkdir(parents=True, exist_ok=True)
    make(path := work / "browse.db")
    for address in postgres:
        with Gallery(path) as gallery:
            gallery.copy(address)
    rows = (
        [name, *(f"{each:.3f}" for address in (path, *postgres) for each in seconds(address, view))]
        for name, view in VIEWS.items()
    )
    print_table(["Seconds", "First", "Again", *["PostgreSQL, first", "Again"] * len(postgres)], rows)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
