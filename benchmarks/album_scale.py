"""Time an album: writing it, writing it again after one new name, and its pages in Chromium, from disk.

usage: python benchmarks/album_scale.py WORK [PHOTOS...]

Each generated photo has two faces. It is small, since a large one would only make the first writing slower. The peer
is a plain loop in one thread that makes the same three sizes of picture with Pillow, and no page.
"""

import os
import shutil
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

from large_galleries import archive
from markdown_tables import print_table
from measuring import run_python
from PIL import Image
from playwright.sync_api import sync_playwright
from sizes import sized

from lineament import Gallery
from lineament.drawing.demo_scene import portraits
from lineament.media.files import file_sha256, stamp_of

SIZE, BOXES = (500, 250), ((85, 50, 175, 165), (335, 50, 420, 150))
PEER_PHOTOS, VISITS = sized(300, 2), sized(5, 1)
PAINTED = "performance.getEntriesByName('first-contentful-paint').length > 0"


def lay_out(folder: Path, photos: int) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "photos").mkdir(parents=True)
    picture = Image.new("RGB", SIZE)
    for at, (portrait, box) in enumerate(
        zip(portraits().values(), ((10, 0, 510, 500), (105, 0, 345, 240)), strict=True)
    ):
        picture.paste(Image.open(portrait).crop(box).resize((250, 250)), (250 * at, 0))
    picture.save(first := folder / "first.jpg", quality=90)
    archive(gallery := folder / "archive.db", 2 * photos)
    with closing(sqlite3.connect(gallery)) as connection, connection:
        connection.execute("UPDATE photos SET sha256 = ?, width = ?, height = ?", [file_sha256(first), *SIZE])
        for side, box in enumerate(BOXES):
            connection.execute(
                "UPDATE faces SET x1 = ?, y1 = ?, x2 = ?, y2 = ? WHERE (id > ?) = ?", [*box, photos, side]
            )
        for number in range(1, photos + 1):
            path = os.fspath(shutil.copy(first, folder / "photos" / f"{number}.jpg"))
            connection.execute("UPDATE photos SET path = ? WHERE id = ?", [os.fsencode(path), number])
            connection.execute("UPDATE scans SET stamp = ? WHERE photo_id = ?", [stamp_of(path), number])
    return gallery


def plain_loop(folder: Path) -> float:
    """Its seconds a photo."""
    start = time.perf_counter()
    for number in range(PEER_PHOTOS):
        picture = Image.open(folder / "first.jpg")
        for name, made in {"large": picture, "small": picture.copy(), "face": picture.crop((20, 0, 240, 220))}.items():
            made.save(folder / "photos" / f"{name}-{number}.jpg", quality=85)
    return (time.perf_counter() - start) / PEER_PHOTOS


def seconds_to_show(pages: list[Path]) -> list[float]:
    """Each page's median time until it has loaded and is painted, in a new tab with no cache."""
    with sync_playwright() as playwright:
        browser, medians = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        for path in pages:
            times = []
            for _ in range(VISITS):
                with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
                    page = context.new_page()
                    start = time.perf_counter()
                    page.goto(path.as_uri())
                    page.wait_for_function(PAINTED)
                    times.append(time.perf_counter() - start)
            medians.append(statistics.median(times))
    return medians


def main(work: Path, sizes: list[int]) -> None:
    rows = []
    for photos in sizes:
        gallery = lay_out(folder := work.absolute() / f"album-{photos}", photos)
        command = ("-m", "lineament", "album", gallery, "-o", album := folder / "album")
        first = run_python(*command)
        with Gallery(gallery) as opened:
            opened.correct.name_faces([opened.browse.faces(alone=True, limit=1).items[0].face_id], "Someone New")
        again, peer = run_python(*command), plain_loop(folder)
        shown = seconds_to_show([album / name for name in ("index.html", "people.html", "people/1.html")])
        cells = [
            f"{first.seconds:.1f}",
            f"{1000 * first.seconds / photos:.1f}",
            f"{first.seconds / photos / peer:.1f}x",
        ]
        cells += [f"{first.megabytes:.0f}", f"{again.seconds:.1f}", f"{again.seconds / first.seconds:.3f}"]
        rows.append([f"{photos:,}", *cells, " / ".join(f"{one:.2f}" for one in shown)])
    head = ["Photos", "First, s", "A photo, ms", "Of the loop's", "Peak MB", "Again, s", "Of the first"]
    print_table([*head, "First page / people / a life, s"], rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [*map(int, sys.argv[2:])] or sized([1000, 10_000], [20]))
