"""Time the queue on galleries of 100,000 generated faces: its first question, and each answer with the next question.

usage: python benchmarks/queue_scale.py WORK

The reviewer says yes to every face, and rests between answers. Each gallery is timed from its opening, while its first
plan is made in the background; then with that plan at hand; and then while the next is made.
"""

import statistics
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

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


GALLERIES = {"10,000 in one group, and the rest in fives": prepare, "Dated, twenty a person": dated}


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
