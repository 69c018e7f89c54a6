"""How many decisions a reviewer needs to name 95% of the family prints from no names, against another commit's source.

usage: python benchmarks/family_queue.py DATA WORK OTHER_SRC

The reviewer is simulated, never errs, knows no dates, and names each question after most of its faces. On the page the
doubtful faces start unticked, and one that is left so is not refused. A program refuses every wrong face, and is
counted as if all started ticked. The queue's constants were chosen on the first half of the people.
"""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from markdown_tables import print_table

from lineament import Gallery

SHARE = 0.95
PARTS = {"First half": slice(0, None, 2), "Second half": slice(1, None, 2), "All": slice(None)}
COUNTS = ["Page: answers", "and ticks changed", "Program: answers", "and faces refused"]


def whose(gallery: Gallery) -> dict[int, str]:
    """A print's largest face is of its folder's person, and any other of someone else."""
    faces = sorted(gallery.sightings(), key=lambda face: face.box[2] - face.box[0])
    largest = {face.photo: face.face_id for face in faces}
    others = {face.face_id: f"Bystander {face.face_id}" for face in faces}
    return others | {face_id: Path(photo).parent.name for photo, face_id in largest.items()}


def review(gallery: Gallery, *, on_page: bool) -> tuple[int, int]:
    """The answers that it takes, and those together with the ticks that are changed."""
    truth, named, answers, changes = whose(gallery), 0, 0, 0
    while named < SHARE * len(truth):
        question = gallery.browse.question()
        shown = [face.face_id for face in question.faces]
        ticked = {*shown} - {*question.doubtful} if on_page else {*shown}
        counts = Counter(truth[face_id] for face_id in shown)
        name = max(counts, key=lambda one: (counts[one], one == question.person))
        yes = {face_id for face_id in shown if truth[face_id] == name}
        gallery.correct.answer(name, sorted(yes), sorted(ticked - yes))
        named, answers, changes = named + len(yes), answers + 1, changes + len(yes ^ ticked)
    return answers, answers + changes


def reviews(folders: list[Path], work: Path) -> list[int]:
    (scanned := work / "family.db").unlink(missing_ok=True)
    with Gallery(scanned) as gallery:
        gallery.scan(folders)
        gallery.group()
    counts = []
    for on_page in (True, False):
        with Gallery(shutil.copy(scanned, work / "reviewed.db")) as gallery:
            counts += review(gallery, on_page=on_page)
    return counts


def main(data: Path, work: Path, other: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    everyone, rows = sorted(path for path in (data / "family").iterdir() if path.is_dir()), []
    for title, part in PARTS.items():
        line, environment = [sys.executable, __file__, "--review", work, *everyone[part]], {"PYTHONPATH": str(other)}
        theirs = json.loads(subprocess.check_output(line, env=os.environ | environment))
        both = zip(reviews(everyone[part], work), theirs, strict=True)
        rows.append([f"{title}, {len(everyone[part])}", *(f"{ours} / {old} ({ours / old:.2f})" for ours, old in both)])
    print_table(["People", *COUNTS], rows)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    if sys.argv[1] == "--review":
        print(reviews([*map(Path, sys.argv[3:])], Path(sys.argv[2])))
    else:
        main(*map(Path, sys.argv[1:4]))
