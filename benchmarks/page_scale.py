"""How long each view of the page takes in Chromium with 100,000 generated faces, against 1,000.

usage: python benchmarks/page_scale.py WORK
"""

import shutil
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from gallery_scale import generate
from measuring import serving
from playwright.sync_api import sync_playwright
from sizes import sized

SIZES, ROUNDS, PAUSE = sized(((1000, 100_000), 3, 500), ((100, 200), 1, 0))
VIEWS = (
    "review",
    "photos",
    "history",
    "collection",
    "review/unnamed",
    "review/unnamed/1",
    "review/suggested",
    "review/alone",
    "people",
    "people/1",
)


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


def seconds_to_draw(page, view: str) -> float:
    page.evaluate("location.hash = '/compare'")
    page.wait_for_selector(".picker")
    start = time.perf_counter()
    page.evaluate("view => { location.hash = `/${view}` }", view)
    page.wait_for_function(
        "() => !document.querySelector('.picker') && document.querySelector('main :is(.grid li, .card)')"
    )
    return time.perf_counter() - start


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    times: dict[str, list[float]] = {view: [] for view in VIEWS}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for size in SIZES:
            (path := work / f"page-{size}.db").unlink(missing_ok=True)
            prepare(path, size)
            with serving(path) as port:
                page.goto(f"http://127.0.0.1:{port}/")
                for view in VIEWS:
                    runs = []
                    for _ in range(ROUNDS):
                        runs.append(seconds_to_draw(page, view))
                        page.wait_for_timeout(PAUSE)  # for its pictures
                    times[view].append(statistics.median(runs))
    for view, (small, large) in times.items():
        print(f"{view}: {large:.2f} s against {small:.2f}, or {large / small:.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
