"""How much could any use of two descriptions lower the EER of two 20 px faces?

usage: python benchmarks/caption_ceiling.py DATA MODEL

MODEL, such as cgfr, is given one caption for all. Its score is joined, by a logistic regression on validation people,
with whether two photos agree in each word of their captions, in each trait that the describer reads in a full
description, or in each of their true attributes.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from full_descriptions import descriptions_of
from markdown_tables import print_table, with_interval
from sizes import sized
from sklearn.linear_model import LogisticRegression
from unseen_people import aligned

from lineament import Recognizer
from lineament.datasets.captions import CONSTANT_CAPTION, read_attributes
from lineament.datasets.training_sets import read_training_set
from lineament.degradations.degrade import generator_for, preset
from lineament.evaluation.captions import draw_captions
from lineament.evaluation.resampling import resampled_eer
from lineament.jobs.parallel import usable_cores
from lineament.models.describer import Describer


def observe(root: Path, split: str, model: Recognizer) -> tuple[np.ndarray, np.ndarray, dict[str, list[set[str]]]]:
    drawn = {
        one.photo: one
        for one in draw_captions([p for p in read_training_set("celeba", root).photos if p.split == split], 0)
    }
    store, photos, ids = aligned(list(drawn))
    fuser, words = model.engine.fuser, model.engine.fuser.hear(CONSTANT_CAPTION)
    poor = (crop.degraded(preset("small-20"), generator_for(crop.pixels.tobytes(), 0)) for crop in store.read(ids))
    units = np.array([fuser.fuse(fuser.see(crop.pixels), words).embedding for crop in poor])
    attributes = read_attributes(root, photos)
    read = (marks.max(axis=0)[:-2] > 0 for _, marks in Describer(usable_cores()).marks(descriptions_of(attributes)))
    said = {
        "One caption's words": [set(re.findall("[a-z]+", drawn[photo].own[0].lower())) for photo in photos],
        "The traits read in a full description": [{*map(str, np.flatnonzero(stated))} for stated in read],
        "All 40 true attributes": attributes,
    }
    return units @ units.T, np.unique([photo.person for photo in photos], return_inverse=True)[1], said


def main(data: Path, name: str) -> None:
    model = Recognizer(name)
    (scores, people, said), (unseen, others, told) = (
        observe(data / "mm-celeba-hq", each, model) for each in ("validation", "test")
    )
    same, counted = others[:, np.newaxis] == others, np.tri(len(others), k=-1, dtype=bool)
    alone = resampled_eer(unseen, same & counted, ~same & counted, others)
    a, b = np.nonzero(
        np.tril((people[:, np.newaxis] == people) | (np.random.default_rng(0).random(scores.shape) < 0.05), -1)
    )
    rows = [["Nothing", with_interval(alone), ""]]
    for kind in said:
        terms = [
            term
            for term, times in Counter(term for each in said[kind] for term in each).items()
            if times > sized(20, 1)
        ]
        x, y = (
            np.array([[term in each for term in terms] for each in sets[kind]], np.float32) for sets in (said, told)
        )
        features = np.column_stack([10 * scores[a, b], x[a] * x[b], x[a] + x[b]])
        weights = LogisticRegression(C=0.1, max_iter=500).fit(features, people[a] == people[b]).coef_[0]
        both, either = np.split(weights[1:], 2)
        joined = 10 * weights[0] * unseen + (y * both) @ y.T + (y @ either)[:, np.newaxis] + y @ either
        eer = resampled_eer(joined, same & counted, ~same & counted, others)
        rows.append([kind, with_interval(eer), with_interval(alone - eer)])
    print_table(["Added to the faces' score", "EER", "Gain"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
