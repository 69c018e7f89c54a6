"""Pairwise precision and recall of `group` on CelebA-HQ's test and validation people.

usage: python scripts/measure_grouping.py DATA

The grouping's settings were chosen on the training people.
"""

import sys
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from sklearn.metrics import pair_confusion_matrix
from unseen_people import crops_by_person

from lineament import Recognizer
from lineament.evaluation.hardships import HARDSHIPS
from lineament.matching.clustering import group_faces


def precision_and_recall(people: np.ndarray, groups: list[int | None]) -> list[str]:
    labels = [group or -row for row, group in enumerate(groups)]
    (_, wrong), (missed, right) = pair_confusion_matrix(people, labels)
    return [f"{right / (right + wrong):.3f}", f"{right / (right + missed):.3f}"]


def main(data: Path) -> None:
    everyone = crops_by_person(data, {"test", "validation"})
    people = np.array([person for person, theirs in enumerate(everyone) for _ in theirs])
    crops, random, hardships = (
        [crop for theirs in everyone for _, crop in theirs],
        np.random.default_rng(0),
        [*HARDSHIPS.values()],
    )
    poor = {row: crop.degraded(random.choice(hardships), random) for row, crop in enumerate(crops) if row % 3 == 0}
    print(f"{len(crops):,} photos of {len(everyone):,} people")

    def rows():
        for model in ("sface", "sface-lowres"):
            recognizer = Recognizer(model)
            clean, degraded = (
                recognizer._describe(crops),
                dict(zip(poor, recognizer._describe([*poor.values()]), strict=True)),
            )
            for name, changed in (("As they are", {}), ("One in three degraded", degraded)):
                photos = (("", [changed.get(row, face)]) for row, face in enumerate(clean))
                groups = [face.group for face in group_faces(photos, recognizer._judge.thresholds)]
                yield [name, f"`{model}`", *precision_and_recall(people, groups)]

    print_table(["Photos", "Model", "Precision", "Recall"], rows())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
