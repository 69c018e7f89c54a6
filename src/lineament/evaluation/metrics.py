"""Verification and identification metrics, each with a 95% interval. Higher scores mean more alike."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, Integers

_Z = 1.959964
_BLOCK = 1_000_000  # scores
# Student's t for 1 to 9 degrees of freedom. For more folds, the last errs on the wide side.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)
# InsightFace tries squared distances of 0, 0.01, ... 3.99, and the published figures were made that way.
_FOLD_THRESHOLDS = 1 - np.arange(400) / 200


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    std: float | None = None  # across folds or splits


def proportion(hits: float, total: float) -> Estimate:
    """Estimate a share, with Wilson's interval."""
    share, pull = hits / total, _Z**2 / total
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(0.0, min(centre - half, share)), min(1.0, max(centre + half, share)))


def mean_of_splits(estimates: list[Estimate]) -> Estimate:
    """Average the splits' estimates. They share people, so that does not narrow the interval."""
    value, low, high = np.mean([(each.value, each.low, each.high) for each in estimates], axis=0).tolist()
    std = float(np.std([each.value for each in estimates])) if len(estimates) > 1 else estimates[0].std
    return Estimate(value, low, high, std)


def fold_accuracy(scores: Floats, same: Flags, folds: Integers) -> Estimate:
    """Cross-validate the accuracy: each fold is judged at the threshold that is best on the others."""
    correct, sizes = [], []
    for fold in np.unique(folds):
        genuine, impostor = (np.sort(scores[(folds == fold) & label]) for label in (same, ~same))
        rejected = [np.searchsorted(side, _FOLD_THRESHOLDS, side="right") for side in (genuine, impostor)]
        correct.append(len(genuine) - rejected[0] + rejected[1])
        sizes.append(len(genuine) + len(impostor))
    table = np.array(correct)
    chosen = (table.sum(axis=0) - table).argmax(axis=1)
    accuracies = table[np.arange(len(table)), chosen] / sizes
    mean = float(accuracies.mean())
    half = _T[min(len(table) - 2, len(_T) - 1)] * float(accuracies.std(ddof=1)) / math.sqrt(len(table))
    # Folds that happen to agree do not make a small test certain.
    counted = proportion(mean * len(scores), len(scores))
    low, high = max(0.0, min(mean - half, counted.low)), min(1.0, max(mean + half, counted.high))
    return Estimate(mean, low, high, float(accuracies.std()))


class Roc:
    """Scores that should be accepted against scores that should not."""

    def __init__(self, genuine: Floats, impostor: Floats) -> None:
        self.genuine, self.impostor = np.sort(genuine), np.sort(impostor)

    def threshold(self, far: float) -> float:
        """The threshold, strictly above which the false accept rate is at most `far`."""
        return self._impostor_at(math.floor(far * len(self.impostor) + 1e-9))

    def tar(self, far: float) -> Estimate | None:
        """The true accept rate, or None if impostors are too few for one false accept. Its interval is of both."""
        count = len(self.impostor)
        if far * count + 1e-9 < 1:
            return None
        spread = _Z * math.sqrt(count * far * (1 - far))
        strict, lenient = (
            self._impostor_at(n) for n in (math.floor(far * count - spread), math.ceil(far * count + spread))
        )
        at, below, above = (
            proportion(_above(self.genuine, threshold), len(self.genuine))
            for threshold in (self.threshold(far), strict, lenient)
        )
        low = at.value - math.hypot(at.value - at.low, at.value - below.value)
        high = at.value + math.hypot(at.high - at.value, above.value - at.value)
        return Estimate(at.value, max(low, 0.0), min(high, 1.0))

    def eer(self) -> Estimate:
        """The equal error rate, on the ROC with straight lines between its points."""

        def crossed(threshold: float) -> bool:
            far, frr = self.errors(threshold)
            return far <= frr

        firsts = [
            side[index]
            for side in (self.genuine, self.impostor)
            if (index := bisect_left(side, True, key=crossed)) < len(side)
        ]
        crossing = min(firsts)
        (far_0, frr_0), (far_1, frr_1) = self.errors(np.nextafter(crossing, crossing - 1)), self.errors(crossing)
        rate = far_0 + (far_1 - far_0) * (far_0 - frr_0) / ((far_0 - frr_0) - (far_1 - frr_1))
        fewer = min(len(self.genuine), len(self.impostor))
        return proportion(rate * fewer, fewer)

    def auc(self) -> Estimate:
        """The area under the ROC, where ties count one half. The interval is DeLong's."""
        area = float(_share_below(self.genuine, self.impostor).mean())
        variance = 0.0
        for side, other, mean in ((self.genuine, self.impostor, area), (self.impostor, self.genuine, 1 - area)):
            blocks = np.array_split(side, 1 + len(side) // _BLOCK)
            squares = sum(float(np.square(_share_below(block, other) - mean).sum()) for block in blocks)
            variance += squares / len(side) / max(len(side) - 1, 1)
        half = _Z * math.sqrt(variance)
        return Estimate(area, max(0.0, area - half), min(1.0, area + half))

    def errors(self, threshold: float) -> tuple[float, float]:
        """The false accept and false reject rates."""
        return (
            _above(self.impostor, threshold) / len(self.impostor),
            1 - _above(self.genuine, threshold) / len(self.genuine),
        )

    def _impostor_at(self, accepted: int) -> float:
        return float(self.impostor[-1 - min(max(accepted, 0), len(self.impostor) - 1)])


@dataclass(frozen=True, eq=False)
class Searched:
    """The outcome of searching one gallery."""

    ranks: Integers  # of each mated probe's mate, from 1; ties count against the probe
    mate_scores: Floats
    stranger_scores: Floats  # the best score of each probe that has no mate

    def rank(self, top: int) -> Estimate | None:
        return proportion(int((self.ranks <= top).sum()), len(self.ranks)) if len(self.ranks) else None

    def tpir(self, fpir: float) -> Estimate | None:
        if not len(self.ranks) or not len(self.stranger_scores):
            return None
        return Roc(np.where(self.ranks == 1, self.mate_scores, -np.inf), self.stranger_scores).tar(fpir)


def _above(ordered: Floats, threshold: float) -> int:
    # In the array's own type, or NumPy would convert the whole array.
    return len(ordered) - int(np.searchsorted(ordered, ordered.dtype.type(threshold), side="right"))


def _share_below(scores: Floats, ordered: Floats) -> Floats:
    places = np.searchsorted(ordered, scores, side="left")
    places += np.searchsorted(ordered, scores, side="right")
    return places / (2 * len(ordered))
