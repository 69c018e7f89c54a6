"""What a calibration really gives on labelled faces."""

import math
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.evaluation.calibrating import impostor_blocks
from lineament.evaluation.metrics import Estimate, proportion
from lineament.matching.quality import UNUSABLE, qualities
from lineament.matching.thresholds import Thresholds
from lineament.models.calibration import Calibration


@dataclass(frozen=True)
class Realised:
    stated_fmr: float
    false_matches: int
    impostor_pairs: int
    fmr: Estimate
    genuine_pairs: int
    true_match_rate: Estimate | None


def realised_rates(
    calibration: Calibration, people: Integers, embeddings: Floats, measures: Floats, rates: tuple[float, ...]
) -> list[Realised]:
    """Decide every pair as `verify` would, at each rate."""
    quality = qualities(calibration.quality, measures, embeddings)
    thresholds = Thresholds(calibration.table)
    persons = int(people.max()) + 1
    # For each rate, the matches that each person takes part in: with others, and with themselves.
    false, true = np.zeros((2, len(rates), persons))
    for rows, columns, different in impostor_blocks(people, ordered=False):
        scores = embeddings[rows] @ embeddings[columns].T
        usable = np.triu(np.minimum.outer(quality[rows], quality[columns]) >= UNUSABLE, 1)
        for position, rate in enumerate(rates):
            matched = usable & (scores >= thresholds.matrix(quality[rows], quality[columns], rate))
            wrong = matched & different
            false[position] += np.bincount(people[rows], wrong.sum(axis=1), persons)
            false[position] += np.bincount(people[columns], wrong.sum(axis=0), persons)
            true[position] += np.bincount(people[rows], (matched & ~different).sum(axis=1), persons)

    photos = np.bincount(people, minlength=persons)
    with_others, with_self = photos * (len(people) - photos), photos * (photos - 1) // 2
    return [
        Realised(
            stated_fmr=rate,
            false_matches=int(wrong.sum()) // 2,
            impostor_pairs=int(with_others.sum()) // 2,
            fmr=share_by_person(wrong, with_others, people_in_a_pair=2),
            genuine_pairs=int(with_self.sum()),
            true_match_rate=share_by_person(right, with_self, people_in_a_pair=1) if with_self.any() else None,
        )
        for rate, wrong, right in zip(rates, false, true, strict=True)
    ]


def share_by_person(hits: Floats, pairs: Integers, people_in_a_pair: int) -> Estimate:
    """A share of pairs. Errors cluster on certain people, so the interval counts only as many pairs as that leaves."""
    total, share = pairs.sum() / people_in_a_pair, hits.sum() / pairs.sum()
    variance = ((hits - share * pairs) ** 2).sum() / total**2
    effective = total if math.isclose(variance, 0, abs_tol=1e-30) else min(total, share * (1 - share) / variance)
    return proportion(float(share * effective), float(effective))
