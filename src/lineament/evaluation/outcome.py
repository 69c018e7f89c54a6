"""Score an embedded benchmark, and gather its figures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from lineament.arrays import Floats
from lineament.datasets.records import Benchmark
from lineament.evaluation.metrics import Estimate, Roc, Searched, fold_accuracy, mean_of_splits
from lineament.evaluation.scoring import pool, run_search, score_pairs

FARS = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
RANKS = (1, 5, 10)
FPIRS = (1e-1, 1e-2)

_LABELS = {
    "accuracy": "Accuracy",
    "eer": "EER",
    "auc": "AUC",
    "tar_at_far": "TAR at FAR {:g}",
    "rank": "Rank-{:g}",
    "tpir_at_fpir": "TPIR at FPIR {:g}",
}
_Split = TypeVar("_Split")


@dataclass(frozen=True)
class Figure:
    metric: str
    at: float | None
    estimate: Estimate | None  # None where the benchmark is too small to show it

    @property
    def label(self) -> str:
        return _LABELS[self.metric].format(self.at)


@dataclass(frozen=True, eq=False)
class Outcome:
    scores: list[Floats]  # for each split of pairs
    rocs: list[Roc]
    searches: list[Searched]
    figures: list[Figure]


def figures_to_json(figures: list[Figure]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for figure in figures:
        estimate = figure.estimate
        parts = {"": estimate and estimate.value, "_interval": estimate and [estimate.low, estimate.high]}
        if estimate and estimate.std is not None:
            parts["_std"] = estimate.std
        for suffix, value in parts.items():
            if figure.at is None:
                result[figure.metric + suffix] = value
            else:
                result.setdefault(figure.metric + suffix, {})[f"{figure.at:g}"] = value
    return result


def judge_benchmark(benchmark: Benchmark, enrolled: Floats, probing: Floats) -> Outcome:
    """Work out a benchmark's figures. One array serves galleries and the left of pairs; the other, the rest."""
    left = pool(enrolled, benchmark.members)
    right = left if probing is enrolled else pool(probing, benchmark.members)
    scores = [score_pairs(left, right, pairs) for pairs in benchmark.pairs]
    scored = list(zip(scores, benchmark.pairs, strict=True))
    rocs = [] if benchmark.one_sided else [Roc(split[pairs.same], split[~pairs.same]) for split, pairs in scored]
    searches = [run_search(left, right, search) for search in benchmark.searches]

    figures = [
        Figure("accuracy", None, fold_accuracy(split, pairs.same, pairs.folds) if np.ptp(pairs.folds) else None)
        for split, pairs in scored
        if pairs.folds is not None
    ]
    if scored:
        figures += [Figure("eer", None, _over(rocs, Roc.eer)), Figure("auc", None, _over(rocs, Roc.auc))]
        figures += [Figure("tar_at_far", far, _over(rocs, partial(Roc.tar, far=far))) for far in FARS]
    if searches:
        figures += [Figure("rank", top, _over(searches, partial(Searched.rank, top=top))) for top in RANKS]
        figures += [Figure("tpir_at_fpir", fpir, _over(searches, partial(Searched.tpir, fpir=fpir))) for fpir in FPIRS]
    return Outcome(scores, rocs, searches, figures)


def _over(splits: list[_Split], metric: Callable[[_Split], Estimate | None]) -> Estimate | None:
    estimates = [estimate for split in splits if (estimate := metric(split))]
    return mean_of_splits(estimates) if splits and len(estimates) == len(splits) else None
