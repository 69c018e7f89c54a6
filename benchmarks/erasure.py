"""Measure how long `forget` holds up another writer, beside a VACUUM of the same file; and kill it at random moments.

usage: python benchmarks/erasure.py PHOTOS WORK [POSTGRES]
"""

import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from sizes import sized

from lineament import Config, Gallery, Recognizer
from lineament.storage.backends.sqlite import LARGE_BYTES
from lineament.storage.history.tracking import Step
from lineament.storage.queries import faces, people, photos
from lineament.storage.records import FaceRow

FACES, KILLS, THEIR_PHOTOS = sized((100_000, 50, 40), (20, 2, 2))
NAME = "Forgotten Person"


def fill(gallery: Gallery, portraits: list[Path], count: int) -> None:
    """Enrol people of four faces each. They share a few real crops, and have random embeddings."""
    recognizer, chance = gallery.recognizer, np.random.default_rng(0)
    found = (recognizer.faces(photo, face="central")[0] for photo in portraits[:20])
    rows = [FaceRow.of(face, recognizer.engine.card, crop=True) for face in found]
    with gallery.parts.database.writing() as connection:
        step = Step("enroll").within(connection)
        for number in range(count):
            if not number % 4:
                person = step.created("people", people.add_person(connection, f"Person {number // 4}"))
            row, direction = rows[number % len(rows)], chance.standard_normal(128, np.float32)
            row = replace(row, face=replace(row.face, embedding=direction / np.linalg.norm(direction)))
            photo = photos.add_photo(connection, b"/absent/%d.jpg" % number, chance.bytes(32), (250, 250), b"/absent/")
            step.created("faces", faces.store_face(connection, row, photo, person_id=person))


def keep_writing(path: str, started, stop, longest) -> None:
    with Gallery(path, Config()) as gallery:
        while not stop.wait(0.05):
            start = time.perf_counter()
            gallery.correct.describe("Person 0", str(start))
            longest.value = max(longest.value, time.perf_counter() - start) * started.is_set()
            started.set()


def longest_wait(path: str, work) -> tuple[float, float]:
    """How long the work takes, and the longest that a write in another process takes meanwhile."""
    context = multiprocessing.get_context("spawn")
    started, stop, longest = context.Event(), context.Event(), context.Value("d", 0)
    (writer := context.Process(target=keep_writing, args=(path, started, stop, longest), daemon=True)).start()
    started.wait()
    start = time.perf_counter()
    work()
    spent = time.perf_counter() - start
    stop.set(), writer.join()
    return spent, longest.value


def measure_waits(path: Path, portraits: list[Path], address: str | None) -> None:
    with Gallery(path) as gallery:
        fill(gallery, portraits, FACES)
        if address:
            gallery.copy(address)
    print(f"{FACES:,} faces with crops, {path.stat().st_size / 1e9:.1f} GB")
    for kind, target in {"SQLite": str(path), "PostgreSQL": address}.items():
        if target:
            with Gallery(target, Config()) as gallery:
                spent, wait = longest_wait(target, lambda: gallery.forget("Person 2"))
            print(f"{kind}: forget takes {spent:.1f} s, and a writer waits {wait:.2f} s at most")
    with closing(sqlite3.connect(path, 60)) as connection:
        print(
            f"SQLite's VACUUM: a writer waits {longest_wait(str(path), lambda: connection.execute('VACUUM'))[1]:.1f} s"
        )


def kill_at_random(work: Path, portraits: list[Path], recognizer: Recognizer) -> None:
    """Every other gallery is large enough to be cleared in place."""
    (folder := work / "photos").mkdir()
    theirs = [shutil.copy(photo, folder / f"{number}.jpg") for number, photo in enumerate(portraits[:THEIR_PHOTOS])]
    secrets = [NAME.encode(), b"their-own-id"]
    for size, others in (("small", 8), ("large", sized(LARGE_BYTES // 20_000, 8))):
        with Gallery(work / f"{size}.db", recognizer) as gallery:
            fill(gallery, portraits[-20:], others)
            gallery.enroll(NAME, theirs, external_id="their-own-id", face="central"), gallery.write_xmp()
    secrets += [recognizer.faces(photo, face="central")[0].embedding.tobytes()[:32] for photo in theirs]
    sidecars, path = {file: file.read_bytes() for file in folder.glob("*.xmp")}, work / "killed.db"
    # It says when it has started, since a kill while Python loads would show nothing.
    program = f"import lineament; g = lineament.Gallery({str(path)!r}, lineament.Config()); print(flush=True); "
    program += f"g.forget({NAME!r}); print(flush=True)"

    def run(size: str, delay: float | None) -> tuple[str, float]:
        shutil.copy(work / f"{size}.db", path)
        for file, content in sidecars.items():
            file.write_bytes(content)
        with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            start = time.perf_counter()
            process.stdout.readline() if delay is None else time.sleep(delay)
            process.kill()
            spent = time.perf_counter() - start
        with Gallery(path, Config()) as gallery:
            resumed, left = gallery.finish_erasing(), sum(one.faces for one in gallery.people() if one.person == NAME)
            others = len(gallery.faces()) - left
        with closing(sqlite3.connect(path)) as connection:
            is_whole = connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        held = b"".join(file.read_bytes() for file in (*work.glob("killed.db*"), *folder.iterdir()))
        if not is_whole or others != counts.setdefault(size, others):
            return "DAMAGED", spent
        if left == len(theirs) and all(file.read_bytes() == content for file, content in sidecars.items()):
            return "not begun, and all is as it was", spent
        if any(secret in held for secret in secrets):
            return "TRACES LEFT", spent
        return "finished by the next opening" if resumed else "finished already", spent

    counts, chance = {}, random.Random(0)
    whole = {size: run(size, None)[1] for size in ("small", "large")}
    outcomes = Counter(run(size, chance.uniform(0, whole[size]))[0] for size in [*whole] * (KILLS // 2))
    print(f"{KILLS} kills: " + "; ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


def main(root: Path, work: Path, address: str | None = None) -> None:
    portraits = sorted(root.rglob("*.jpg"))
    os.makedirs(work := work / "erasure")
    kill_at_random(work, portraits, Recognizer())
    measure_waits(work / "many.db", portraits, address)
    shutil.rmtree(work)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
