"""Rebuild a model's built-in calibration from CelebA's training people.

usage: python scripts/rebuild_calibration.py DATA WORK [MODEL]

WORK keeps the embeddings, so that a second run only fits. Delete it after any change to the pipeline.
"""

import sys
from dataclasses import replace
from pathlib import Path

import celeba
import numpy as np

from lineament.evaluation.calibrating import SFACE_SCORES, LabelledFaces, fit_quality, fit_table, impostor_blocks
from lineament.evaluation.hardships import HARDSHIPS
from lineament.faces.pipeline import Pipeline
from lineament.models.calibration import BUILT_IN_FOLDER, FORMAT_VERSION, PIXEL_QUALITY, Calibration
from lineament.models.cards import SFACE
from lineament.models.registry import encoder_card

# CelebA lists some people twice and files some photos under the wrong person. Left in, those pairs would be taken
# for false matches. Above this score there are far more pairs than the tail of true strangers leads up to.
SAME_PERSON = 0.62


def without_mislabelled(faces: LabelledFaces) -> LabelledFaces:
    """The same faces, with people merged wherever two of their photos are plainly of one person."""
    people = faces.people.copy()
    for rows, columns, different in impostor_blocks(faces.people, ordered=False):
        scores = faces.embeddings[0, rows] @ faces.embeddings[0, columns].T
        for row, column in np.argwhere(different & (scores > SAME_PERSON)):
            people[people == people[columns.start + column]] = people[rows.start + row]
    print(f"merged {len(set(faces.people)) - len(set(people))} of {len(set(faces.people))} people")
    return replace(faces, people=people)


def main(data: Path, work: Path, model: str = "sface") -> None:
    card = encoder_card(model)
    pipeline = Pipeline.load(card, threads=None, precision="auto")
    hq = celeba.first_of_each(celeba.hq_portraits(data, "train"), 2)
    in_hq = {portrait.original for portrait in hq}
    small = celeba.first_of_each([p for p in celeba.small_portraits(data, "train") if p.original not in in_hq], 1)
    portraits, everyone = celeba.embed(pipeline, hq + small, HARDSHIPS, work / f"{model}-train.npz")
    quality = fit_quality(everyone, SFACE_SCORES)
    # Faces of one source are more alike than those of two, and a user's photos are mostly of one.
    chosen = np.array([portrait.original in in_hq for portrait in portraits])
    faces = LabelledFaces(everyone.people[chosen], everyone.embeddings[:, chosen], everyone.measures[:, chosen])
    calibration = Calibration(
        lineament_calibration=FORMAT_VERSION,
        model=card.name,
        embedding_space=card.embedding_space,
        source=card.calibration_source,
        people=len(set(faces.people)),
        photos=len(faces.people),
        quality=quality,
        table=fit_table(without_mislabelled(faces), quality, prior=None),
    )
    ((card.folder or BUILT_IN_FOLDER) / card.calibration).write_text(calibration.model_dump_json() + "\n")
    if card == SFACE:  # what uncalibrated models borrow
        weights = fit_quality(everyone, SFACE_SCORES, pixels_only=True).weights
        (BUILT_IN_FOLDER / PIXEL_QUALITY).write_text(weights.model_dump_json() + "\n")
    print(f"{calibration.photos} photos of {calibration.people} people; quality weights: {quality.weights}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
