"""What a calibration really gives on labelled faces."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Profiles
from lineament.calibration.quality import POOR
from lineament.evaluation.metrics import Estimate, proportion

_BLOCK = 256


@dataclass(frozen=True)
class Realised:
    stated_fmr: float
    false_matches: int
    impostor_pairs: int
    fmr: Estimate
    genuine_pairs: int
    true_match_rate: Estimate | None


def impostor_blocks(people: Integers) -> Iterator[tuple[slice, slice, Flags]]:
    """Rows and columns of the table of all pairs, a block at a time, and each pair of different people once."""
    for start in range(0, len(people), _BLOCK):
        rows, columns = slice(start, start + _BLOCK), slice(start, None)
        yield rows, columns, np.triu(people[rows, np.newaxis] != people[columns], 1)


def most_alike_strangers(people: Integers, faces: Profiles, above: float) -> list[tuple[int, int, float]]:
    """Up to five pairs of good photos, labelled as different people, that may be of one: (photo, photo, score)."""
    embeddings, found = faces.raw * (faces.quality >= POOR)[:, np.newaxis], []
    for rows, columns, different in impostor_blocks(people):
        scores = embeddings[rows] @ embeddings[columns].T * different
        for row, column in enumerate(scores.argmax(axis=1).tolist()):
            if scores[row, column] > above:
                found.append((rows.start + row, columns.start + column, float(scores[row, column])))
    return sorted(found, key=lambda pair: -pair[2])[:5]


def realised_rates(judge: Judge, people: Integers, faces: Profiles, rates: tuple[float, ...]) -> list[Realised]:
    """Decide every pair as `verify` would, at each rate."""
    persons = int(people.max()) + 1
    # For each rate, the matches that each person takes part in: with others, and with themselves.
    false, true = np.zeros((2, len(rates), persons))
    for rows, columns, different in impostor_blocks(people):
        scores, pairs = (
            faces.scored[rows] @ faces.scored[columns].T,
            judge.thresholds.pairs(faces.terms[rows], faces.terms[columns]),
        )
        usable = np.triu(np.outer(faces.usable[rows], faces.usable[columns]), 1)
        for position, rate in enumerate(rates):
            matched = usable & (scores >= pairs.threshold(rate))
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
