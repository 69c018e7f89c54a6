"""The shipped cgfr's realised false match rates, among test people who look alike and share a description.

usage: python scripts/cgfr_error_rates.py DATA WORK
"""

import sys
from pathlib import Path

import numpy as np
from described_faces import load
from measure_descriptions import describe

from lineament import Recognizer
from lineament.evaluation.described_strangers import Groups
from lineament.faces.degrade import preset
from lineament.matching.quality import UNUSABLE
from lineament.matching.thresholds import Thresholds

RATES = (1e-2, 1e-3, 1e-4)
DEGRADATIONS = {name: preset(name) for name in ("small-28", "small-20")}


def main(data: Path, work: Path) -> None:
    test, recognizer = load(data, "test", work), Recognizer("cgfr")
    calibration, people = recognizer._judge.calibration, test.faces.people
    groups = Groups.around(test.attributes, people, [each.text for each in describe(test.attributes, unseen=True)])
    crops = (test.store.read(one)[0] for one in test.ids[groups.rows, np.newaxis])
    gathered = groups.gather(list(groups.embed(crops, recognizer._pipeline, recognizer._fuser, DEGRADATIONS)), people)
    thresholds = Thresholds(calibration.table)
    for version, name in enumerate(["clean", *DEGRADATIONS]):
        passed = []
        for faces, fused in gathered:
            quality, pairs = faces.qualities(calibration.quality)[version], np.triu_indices(len(faces.people), 1)
            scores = np.where(np.minimum.outer(quality, quality) >= UNUSABLE, fused[version] @ fused[version].T, -1)
            passed.append([(scores >= thresholds.matrix(quality, quality, rate))[pairs] for rate in RATES])
        realised = np.hstack(passed)
        print(
            f"| {name}, {realised.shape[1]:,} pairs | {' | '.join(f'{rate:.1e}' for rate in realised.mean(axis=1))} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
