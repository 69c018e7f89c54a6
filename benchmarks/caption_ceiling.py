"""How much could any use of two descriptions lower the EER of two 20 px faces?

usage: python benchmarks/caption_ceiling.py DATA TWIN

TWIN is a model folder that was trained with data.wording=constant. Its score is joined, by a logistic regression on
validation people, with whether two photos agree in each word of their captions, or in each of their true attributes.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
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


def observe(root: Path, split: str, twin: Recognizer) -> tuple[np.ndarray, np.ndarray, dict[str, list[set[str]]]]:
    drawn = {
        one.photo: one
        for one in draw_captions([p for p in read_training_set("celeba", root).photos if p.split == split], 0)
    }
    store, photos, ids = aligned(list(drawn))
    fuser, words = twin.engine.fuser, twin.engine.fuser.hear(CONSTANT_CAPTION)
    poor = (crop.degraded(preset("small-20"), generator_for(crop.pixels.tobytes(), 0)) for crop in store.read(ids))
    units = np.array([fuser.fuse(fuser.see(crop.pixels), words).embedding for crop in poor])
    said = {
        "One caption's words": [set(re.findall("[a-z]+", drawn[photo].own[0].lower())) for photo in photos],
        "All 40 true attributes": read_attributes(root, photos),
    }
    return units @ units.T, np.unique([photo.person for photo in photos], return_inverse=True)[1], said


def main(data: Path, twin: str) -> None:
    model = Recognizer(twin)
    (scores, people, said), (unseen, others, told) = (
        observe(data / "mm-celeba-hq", each, model) for each in ("validation", "test")
    )
    same, counted = others[:, np.newaxis] == others, np.tri(len(others), k=-1, dtype=bool)
    alone = resampled_eer(unseen, same & counted, ~same & counted, others)
    a, b = np.nonzero(
        np.tril((people[:, np.newaxis] == people) | (np.random.default_rng(0).random(scores.shape) < 0.05), -1)
    )
    rows = [["Nothing", with_interval(alone), ""]]
    for name in said:
        terms = [
            term
            for term, times in Counter(term for each in said[name] for term in each).items()
            if times > sized(20, 1)
        ]
        x, y = (
            np.array([[term in each for term in terms] for each in sets[name]], np.float32) for sets in (said, told)
        )
        features = np.column_stack([10 * scores[a, b], x[a] * x[b], x[a] + x[b]])
        weights = LogisticRegression(C=0.1, max_iter=500).fit(features, people[a] == people[b]).coef_[0]
        both, either = np.split(weights[1:], 2)
        joined = 10 * weights[0] * unseen + (y * both) @ y.T + (y @ either)[:, np.newaxis] + y @ either
        eer = resampled_eer(joined, same & counted, ~same & counted, others)
        rows.append([name, with_interval(eer), with_interval(alone - eer)])
    print_table(["Added to the twin's score", "EER", "Gain"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
