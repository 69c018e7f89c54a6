"""How many decisions a reviewer needs to name 95% of the faces of 200 people: with the queue, and with the lists.

usage: python benchmarks/review_queue.py DATA SPLIT

The reviewer is simulated and never errs. An answer, a name or an unticked face is one decision each.
"""

import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from sizes import sized
from unseen_people import crops_by_person

from lineament import Gallery, Recognizer
from lineament.degradations.degrade import preset
from lineament.storage.queries.faces import store_face
from lineament.storage.queries.photos import add_photo
from lineament.storage.records import FaceRow

PEOPLE, SHARE = sized(200, 3), 0.95
DAMAGE = ("small-28", "small-40", "blur-3", "noise-25")
ARCHIVES = {"Clean": 0, "Half of the faces poor": 0.5}


def build(path: Path, people: list, poor: float, recognizer: Recognizer) -> dict[int, str]:
    chance, truth = np.random.default_rng(0), {}
    with Gallery(path, recognizer) as gallery, gallery.parts.database.writing() as connection:
        for number, theirs in enumerate(people):
            crops = [
                crop.degraded(preset(chance.choice(DAMAGE)), chance) if chance.random() < poor else crop
                for _, crop in theirs
            ]
            for face in recognizer.engine.embed(crops):
                photo = add_photo(connection, None, chance.bytes(32), (256, 256))
                row = FaceRow.of(replace(face, box=(0, 0, 99, 99)), recognizer.engine.card, crop=False)
                truth[store_face(connection, row, photo)] = f"Person {number}"
    return truth


def settle(gallery: Gallery, faces: list, truth: dict[int, str], asked: str | None = None) -> tuple[int, int]:
    """The decisions that one heap takes, and the faces that get their name."""
    counts = Counter(truth[face.face_id] for face in faces)
    name, right = counts.most_common(1)[0]
    if asked and counts[asked] >= right:
        name = asked
    yes, no = (
        [face.face_id for face in faces if (truth[face.face_id] == name) == is_right] for is_right in (True, False)
    )
    gallery.correct.answer(name, yes, no)
    return 1 + len(no), right


def with_queue(gallery: Gallery, truth: dict[int, str]) -> int:
    decisions, named = 0, len(gallery.faces())
    while named < SHARE * len(truth):
        question = gallery.browse.question()
        cost, gained = settle(gallery, question.faces, truth, question.person)
        decisions, named = decisions + cost, named + gained
    return decisions


def with_lists(gallery: Gallery, truth: dict[int, str]) -> tuple[int, int]:
    """The largest group or person's suggestions first, as one decision; and if each suggestion took its own."""
    decisions, singly, named = 0, 0, len(gallery.faces())
    heaps = sorted(
        ([face for face in gallery.sightings(group=one.group) if not face.person] for one in gallery.groups()), key=len
    )
    for faces in filter(None, heaps[::-1]):
        if named < SHARE * len(truth):
            cost, gained = settle(gallery, faces, truth, faces[0].suggested)
            decisions, singly, named = (
                decisions + cost,
                singly + (len(faces) if faces[0].suggested else cost),
                named + gained,
            )
    alone = max(0, int(np.ceil(SHARE * len(truth))) - named)
    return decisions + alone, singly + alone


def main(data: Path, split: str, work: Path) -> None:
    people, recognizer, rows = sorted(crops_by_person(data, {split}), key=len)[-PEOPLE:], Recognizer(), []
    for title, poor in ARCHIVES.items():
        truth = build(built := work / f"{poor}.db", people, poor, recognizer)
        for start in ("no names", "one named face each"):
            with Gallery(built, recognizer) as gallery:
                for name, face_id in {name: face_id for face_id, name in truth.items() if start != "no names"}.items():
                    gallery.correct.name_faces([face_id], name)
                gallery.group()
            results = []
            for review in (with_queue, with_lists):
                with Gallery(shutil.copy(built, work / "copy.db"), recognizer) as gallery:
                    results.append(review(gallery, truth))
            queue, (lists, singly) = results
            rows.append(
                [
                    f"{title}, {start}",
                    f"{len(truth):,}",
                    str(queue),
                    f"{lists} ({queue / lists:.2f})",
                    f"{singly} ({queue / singly:.2f})",
                ]
            )
    print_table(["Archive", "Faces", "Queue", "Lists, with Accept all", "Lists, a suggestion at a time"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2], Path(folder))
