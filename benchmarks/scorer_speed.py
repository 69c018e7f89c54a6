"""What the scorer adds to a comparison's time: the shipped calibration, against the same one with no scorer.

usage: python benchmarks/scorer_speed.py LFW_PHOTOS
"""

import statistics
import sys
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

from markdown_tables import print_table
from sizes import sized

from lineament import Recognizer

FACES, PHOTO_PAIRS, FACE_PAIRS, ROUNDS = sized((500, 20, 200, 11), (4, 1, 2, 1))


def main(folder: Path) -> None:
    scored, photos = Recognizer(), sorted(folder.glob("*/*.jpg"))[:FACES]
    with tempfile.TemporaryDirectory() as work:
        (path := Path(work, "plain.json")).write_bytes(
            scored.engine.judge.calibration.model_copy(update={"scorer": None}).to_bytes()
        )
        plain = Recognizer(calibration=path)
    faces = [found[0] for _, found in scored.faces_of_each(photos, face="central")]
    jobs = {
        "`verify` of two photos": lambda model: [
            model.verify(*photos[n : n + 2], face_a="central", face_b="central") for n in range(PHOTO_PAIRS)
        ],
        "`verify` of two stored faces": lambda model: [
            model.verify(*map(replace, faces[n : n + 2])) for n in range(FACE_PAIRS)
        ],
        f"`compare` of {FACES} faces with {FACES}": lambda model: model.compare(fresh := [*map(replace, faces)], fresh),
    }

    def ratio(job) -> float:
        return timeit.timeit(lambda: job(scored), number=1) / timeit.timeit(lambda: job(plain), number=1)

    rows = ([name, f"{statistics.median(ratio(job) for _ in range(ROUNDS)):.2f}x"] for name, job in jobs.items())
    print_table(["", "Time with the scorer"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
