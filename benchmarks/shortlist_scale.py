"""Time shortlists on galleries of generated embeddings, where one person in two is named and every photo is dated.

usage: python benchmarks/shortlist_scale.py WORK

Each step is a process of its own. The peer is the least that ranking costs: NumPy's product of every face with every
named person, and its largest.
"""

import json
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from gallery_scale import best_seconds, embeddings_of, generate
from markdown_tables import print_table
from measuring import run_python
from sizes import sized

from lineament import Gallery

SIZES, FACES_EACH = sized((10_000, 100_000), (100, 1000)), 20


def make(path: Path, size: int) -> None:
    path.unlink(missing_ok=True)
    people, named = np.arange(size) % (size // FACES_EACH), range(1, size // FACES_EACH // 2 + 1)
    generate(path, people, named=False)
    with closing(sqlite3.connect(path)) as connection, connection:
        rows = [(one, f"Person {one}", str(1900 + one % 50)) for one in named]
        connection.executemany("INSERT INTO people (id, name, born) VALUES (?, ?, ?)", rows)
        connection.execute("UPDATE faces SET person_id = id WHERE id <= ?", [len(named)])
        connection.execute("UPDATE photos SET taken = 1950 + id % 40")


def name(path: str) -> None:
    with Gallery(path) as gallery:
        first = best_seconds(gallery.parts.shortlister.current, 1)
        last, seconds = gallery.browse.overview().faces, []
        for number in range(3):
            start = time.perf_counter()
            gallery.correct.name_faces([last - number], f"New {number}")
            (other,) = gallery.shortlisted([gallery.browse.face(last - number - last // FACES_EACH)])
            seconds.append(time.perf_counter() - start)
            assert other.shortlist[0].person == f"New {number}"
        Path(f"{path}.json").write_text(json.dumps([first, np.median(seconds)]))


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    rows = []
    for size in SIZES:
        make(path := work / "shortlists.db", size)
        grouping = run_python("-m", "lineament", "group", "--gallery", path)
        naming, listing = run_python(__file__, "--name", path), run_python("-m", "lineament", "faces", path, "--json")
        first, again = json.loads(Path(f"{path}.json").read_text())
        faces = embeddings_of(np.arange(size), 1)
        parts, people = np.array_split(faces, size // 1000 + 1), faces[: size // FACES_EACH // 2]
        least = best_seconds(lambda parts=parts, people=people: [(part @ people.T).argmax(axis=1) for part in parts])
        rows.append([*grouping, first, again, naming.megabytes, *listing, least])
    head = [
        "Faces",
        "`group`, s",
        "MB",
        "First shortlist, s",
        "After a new name, s",
        "MB",
        "`faces --json`, s",
        "MB",
        "NumPy, s",
    ]
    cells = [[f"{size:,}", *(f"{one:.3g}" for one in row)] for size, row in zip(SIZES, rows, strict=True)]
    print_table(head, [*cells, ["Ten times the faces", *(f"{one:.1f}x" for one in np.divide(*rows[::-1]))]])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    name(sys.argv[2]) if sys.argv[1] == "--name" else main(Path(sys.argv[1]))
