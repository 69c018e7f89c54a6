"""Time the queue on galleries of 100,000 generated faces: its first question, and each answer with the next question.

usage: python benchmarks/queue_scale.py WORK

The reviewer says yes to every face, and rests between answers. Each gallery is timed from its opening, while its first
plan is made in the background; then with that plan at hand; and then while the next is made.
"""

import sqlite3
import statistics
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from gallery_scale import generate
from large_galleries import prepare
from markdown_tables import print_table
from shortlist_scale import make
from sizes import sized

from lineament import Gallery, Question
from lineament.gallery.planning import REST_SECONDS

SIZE, ANSWERS, PAUSE, REST = sized((100_000, 40, 0.2, REST_SECONDS), (200, 2, 0, 0))


def dated(path: Path, size: int) -> None:
    make(path, size)
    with Gallery(path) as gallery:
        gallery.group()


def family(path: Path, size: int) -> None:
    """Ten people have three tenths of the faces, and are named on two in three of theirs."""
    rows = np.arange(size)
    generate(path, np.where(rows < 0.3 * size, rows % 10, 10 + rows % (size // 30)), named=False)
    with closing(sqlite3.connect(path)) as connection, connection:
        people = [(one, f"Person {one}") for one in range(1, 11)]
        connection.executemany("INSERT INTO people (id, name, born, died) VALUES (?, ?, '1930', '1999')", people)
        connection.execute("UPDATE faces SET person_id = (id - 1) % 10 + 1 WHERE id <= ?", [size // 5])
        connection.execute("UPDATE photos SET taken = 1950 + id % 41")


GALLERIES = {
    "A tenth in one group, and the rest in fives": prepare,
    "Dated, twenty a person": dated,
    "Dated, ten people with 3,000 each": family,
}


def is_planning() -> bool:
    return any(thread.name == "lineament-queue" for thread in threading.enumerate())


def answer(gallery: Gallery, question: Question, goes_on: Callable[[int], bool]) -> tuple[Question, str]:
    """Answer while `goes_on` holds of their number. Gives the next question, and the median and worst in ms."""
    times = []
    while not times or goes_on(len(times)):
        time.sleep(PAUSE)
        start, ids = time.perf_counter(), [face.face_id for face in question.faces]
        gallery.correct.answer(question.person_id or f"New {ids[0]}", ids)
        question = gallery.browse.question()
        times.append(1000 * (time.perf_counter() - start))
    return question, f"{statistics.median(times):.0f} / {max(times):.0f}"


def timed(path: Path) -> list[str]:
    with Gallery(path) as gallery:
        start = time.perf_counter()
        question, first = gallery.browse.question(), time.perf_counter() - start
        question, pending = answer(gallery, question, lambda _: is_planning())
        planned = time.perf_counter() - start
        question, at_hand = answer(gallery, question, lambda answers: answers < ANSWERS)
        time.sleep(REST)
        _, replanning = answer(gallery, question, lambda _: is_planning())
    return [f"{1000 * first:.0f}", f"{planned:.0f}", pending, at_hand, replanning]


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    rows = []
    for title, build in GALLERIES.items():
        (path := work / "queue.db").unlink(missing_ok=True)
        build(path, SIZE)
        rows.append([title, *timed(path)])
    answers = [f"Answer {when}, median / worst ms" for when in ("meanwhile", "afterwards", "during a later plan")]
    print_table(["Gallery", "First question, ms", "First plan, s", *answers], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
