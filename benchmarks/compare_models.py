"""Whether explanations are faithful, for each model.

usage: python benchmarks/compare_models.py DATA MODEL...

Each test person's second photo is explained against their first, and a sixth of its regions is filled with grey.
"""

import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from sizes import sized

from lineament import Face, Recognizer
from lineament.datasets.training_sets import read_training_set
from lineament.evaluation.metrics import proportion

PHOTOS = 4
EXPLAINED = sized(200, 2)


def share(hits: list[bool]) -> str:
    estimate = proportion(sum(hits), len(hits))
    return f"{estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%}) of {len(hits):,}"


def faces_by_person(recognizer: Recognizer, data: Path, split: str) -> list[list[Face]]:
    listed, faces = defaultdict(list), defaultdict(list)
    for photo in read_training_set("celeba", data / "mm-celeba-hq").photos:
        if photo.split == split:
            listed[photo.person].append(photo)
    portraits = [photo for theirs in listed.values() for photo in theirs[:PHOTOS]]
    results = recognizer.faces_of_each([portrait.path for portrait in portraits], face="central")
    for portrait, (_, found) in zip(portraits, results, strict=True):
        if isinstance(found, list):
            faces[portrait.person] += found
    return list(faces.values())


def explanation_checks(recognizer: Recognizer, probe: Face, enrolled: Face) -> tuple[float, float, float]:
    """The fall of the score without the top sixth and without the bottom sixth, and how far the sum is from it."""
    result = recognizer.verify(probe, enrolled, explain=True)
    grid = np.array(result.explanation.regions_a)
    order, sixth, cell = grid.argsort(axis=None), round(grid.size / 6), len(probe.crop) // len(grid)
    falls = []
    for cells in (order[-sixth:], order[:sixth]):
        hidden = np.kron(np.isin(np.arange(grid.size), cells).reshape(grid.shape), np.ones((cell, cell), bool))
        greyed = np.where(hidden[..., np.newaxis], np.uint8(128), probe.crop)
        falls.append(result.score - recognizer.verify(greyed, enrolled, aligned=True).score)
    return *falls, abs(grid.sum() + result.explanation.offset - result.score)


def shared_selection(recognizer: Recognizer, a: Face, b: Face) -> float:
    """The share of the pairs that attention selects in one face that it also selects in the other."""
    why = recognizer.verify(a, b, explain=True).explanation
    first, second = ({(pair.first, pair.second) for pair in pairs} for pairs in (why.attended_a, why.attended_b))
    return len(first & second) / max(len(first), 1)


def main(data: Path, models: list[str]) -> None:
    for model in models:
        recognizer = Recognizer(model)
        test = faces_by_person(recognizer, data, "test")
        print(model)
        pairs = [(faces[1], faces[0]) for faces in test if len(faces) > 1][:EXPLAINED]
        top, bottom, gaps = np.array([explanation_checks(recognizer, *pair) for pair in pairs]).T
        print(f"  the top sixth costs more in {share((top > bottom).tolist())}")
        print(f"  mean fall {top.mean():.2f} against {bottom.mean():.2f}; largest error of a sum {gaps.max():.1e}")
        strangers = pairwise(faces[0] for faces in test[:EXPLAINED])
        if shared := np.mean([shared_selection(recognizer, a, b) for a, b in strangers]):
            print(f"  two strangers share {shared:.1%} of their selected pairs")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
