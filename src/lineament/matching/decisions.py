"""Turn scores into verdicts that keep to an error rate."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats
from lineament.matching import wording
from lineament.matching.quality import POOR, UNUSABLE, qualities, reasons_for
from lineament.matching.thresholds import Thresholds, rate_for_any, rate_for_each
from lineament.models.calibration import Calibration
from lineament.results import Face, Measures, Reason, Verdict, Verification


@dataclass(frozen=True)
class Decision:
    """A face against the faces of one person. The figures are for the best of them that passes, or else the best."""

    verdict: Verdict
    score: float
    threshold: float
    rate_at_score: float
    least_observed: float
    extrapolated: bool
    other_quality: float
    other_reasons: tuple[Reason, ...]


class Judge:
    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.thresholds = Thresholds(calibration.table)

    def quality(self, measures: Measures, embedding: Floats) -> tuple[float, tuple[Reason, ...]]:
        quality = float(qualities(self.calibration.quality, np.array([measures]), embedding[np.newaxis])[0])
        return quality, reasons_for(quality, measures)

    def decide(
        self,
        face: Face,
        embeddings: Floats,
        measures: Floats,
        rate: float,
        comparisons: int,
        scores: Floats | None = None,
    ) -> Decision:
        """`rate` is shared among `comparisons`, each of which is one more chance of a false match.

        `scores` take the place of the embeddings' cosines.
        """
        others = qualities(self.calibration.quality, measures, embeddings)
        scores = np.clip(embeddings @ face.embedding if scores is None else scores, -1, 1)
        each = rate_for_each(rate, comparisons)
        thresholds = self.thresholds.matrix(np.array([face.quality]), others, each)[0]
        usable = np.minimum(others, face.quality) >= UNUSABLE
        passed = usable & (scores >= thresholds)
        best = int(np.lexsort((scores, usable, passed))[-1])

        verdict: Verdict = "same"
        if not passed[best]:
            verdict = "inconclusive" if min(face.quality, others.max()) < POOR else "different"
        score, quality = float(scores[best]), float(others[best])
        curve = self.thresholds.curve(face.quality, quality)
        return Decision(
            verdict=verdict,
            score=score,
            threshold=float(thresholds[best]),
            rate_at_score=rate_for_any(curve.rate(score), comparisons) if usable[best] else 1.0,
            least_observed=rate_for_any(curve.least_observed, comparisons),
            extrapolated=each < curve.least_observed,
            other_quality=quality,
            other_reasons=reasons_for(quality, Measures(*measures[best].tolist())),
        )

    def verify(
        self, face: Face, embeddings: Floats, measures: Floats, fmr: float, scores: Floats | None = None
    ) -> Verification:
        decision = self.decide(face, embeddings, measures, fmr, len(embeddings), scores)
        if decision.verdict == "inconclusive":
            meaning = wording.too_poor({"first": face.reasons, "second": decision.other_reasons})
        elif not self.calibration.measured:
            meaning = wording.uncalibrated("Match" if decision.verdict == "same" else "No match")
        else:
            meaning = wording.compared(decision.verdict == "same", decision.rate_at_score, decision.least_observed, fmr)
        return Verification(
            match=decision.verdict == "same",
            verdict=decision.verdict,
            score=decision.score,
            threshold=decision.threshold,
            fmr=fmr,
            fmr_at_score=decision.rate_at_score,
            extrapolated=decision.extrapolated,
            calibrated=self.calibration.measured,
            model=self.calibration.model,
            quality_a=face.quality,
            quality_b=decision.other_quality,
            reasons_a=face.reasons,
            reasons_b=decision.other_reasons,
            meaning=meaning + wording.EXTRAPOLATED * (decision.extrapolated and self.calibration.measured),
        )
