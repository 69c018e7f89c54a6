"""Say what a comparison found: of one face with another, of two templates, or of many with many."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from lineament.arrays import Flags
from lineament.calibration.decisions import Judge, best_of_each
from lineament.calibration.profiles import Profiles
from lineament.calibration.templates import SURELY_COPIES, pooled, shares_of
from lineament.errors import LineamentError
from lineament.matching import wording
from lineament.matching.copies import are_copies
from lineament.matching.pools import odd_ones
from lineament.results import Comparison, Face, Verdict, Verification

MAX_PAIRS = 100_000_000
_UNSTEADY = 0.025  # how far a score moves when a photo is resized and saved again
_PAIRS_AT_ONCE = 2**18


def verify_faces(judge: Judge, first: Sequence[Face], second: Sequence[Face], fmr: float) -> Verification:
    a, b = judge.profiles_of(first), judge.profiles_of(second)
    scores = a.raw @ b.raw.T
    row, column = divmod(int(scores.argmax()), len(second))
    copies = are_copies(float(scores[row, column]), first[row].crop, second[column].crop)
    result = verify_profiles(judge, pooled(a), pooled(b), fmr, same_picture=copies)
    if len(a) == len(b) == 1:
        return result
    kept_a, kept_b = _of_one_person(judge, a, fmr), _of_one_person(judge, b, fmr)
    if result.match and not _most_match(judge, a, b, kept_a, kept_b, fmr):
        result = replace(result, match=False, verdict="inconclusive", likelihood_ratio=1.0, meaning=wording.MIXED)
    notes = _about_template("first", a, kept_a) + _about_template("second", b, kept_b)
    return replace(result, photos_a=len(a), photos_b=len(b), note="; ".join(notes) or None)


def verify_profiles(
    judge: Judge, a: Profiles, b: Profiles, fmr: float, same_picture: bool | None = None
) -> Verification:
    """Judge one face against those of one person, each of which is one more chance of a false match."""
    found, calibration = judge.decide(a, b, fmr, len(b)), judge.calibration
    best = 0, int(best_of_each(found)[0]) if len(b) > 1 else 0
    score, threshold, match = float(found.score[best]), float(found.threshold[best]), bool(found.match[best])
    verdict: Verdict = "same" if match else "different" if found.different[best] else "inconclusive"
    rate, ratio, usable = (
        float(found.rate_at_score[best]),
        float(found.likelihood_ratio[best]),
        bool(found.usable[best]),
    )
    (quality_a, reasons_a), (quality_b, reasons_b) = a.appraised()[0], b.appraised()[best[1]]
    beyond = {
        "threshold": found.extrapolated,
        "fmr_at_score": found.rate_is_bound,
        "likelihood_ratio": found.ratio_is_bound,
    }
    beyond_data = tuple(name for name, flags in beyond.items() if flags[best])
    borderline = usable and abs(score - threshold) < _UNSTEADY
    same_picture = usable and (score >= SURELY_COPIES if same_picture is None else same_picture)

    poor = wording.poor_faces({"first": reasons_a, "second": reasons_b})
    if too_poor := verdict == "inconclusive" and bool(poor):
        meaning = wording.too_poor(poor)
    else:
        meaning = wording.compared(verdict, rate, "fmr_at_score" in beyond_data, fmr)
        meaning += wording.UNDECIDED * (verdict == "inconclusive")
    if usable:
        meaning += wording.weighed(ratio, "likelihood_ratio" in beyond_data) * (not same_picture)
        meaning += wording.strangers(calibration.who) + wording.EXTRAPOLATED * ("threshold" in beyond_data)
    meaning += f" Note that {poor}." * bool(poor and not too_poor)
    return Verification(
        match=match,
        verdict=verdict,
        score=score,
        threshold=threshold,
        fmr=fmr,
        fmr_at_score=rate,
        extrapolated="threshold" in beyond_data,
        calibrated=True,
        model=calibration.model,
        quality_a=quality_a,
        quality_b=quality_b,
        reasons_a=reasons_a,
        reasons_b=reasons_b,
        meaning=meaning + wording.BORDERLINE * borderline + wording.SAME_PICTURE * same_picture,
        likelihood_ratio=ratio,
        beyond_data=beyond_data,
        borderline=borderline,
        same_picture=same_picture,
    )


def _about_template(side: str, faces: Profiles, kept: Flags) -> list[str]:
    facts = (
        (shares_of(faces) == 0, "too poor to use, and left out"),
        (~kept, "unlike the others, and may show someone else"),
    )
    return [
        f"on the {side} side, photo {', '.join(str(row + 1) for row in np.flatnonzero(flags))} is {text}"
        for flags, text in facts
        if flags.any()
    ]


def _of_one_person(judge: Judge, faces: Profiles, fmr: float) -> Flags:
    """All but the faces that are plainly of someone else than the rest."""
    odd = odd_ones(judge, faces, fmr, attrgetter("different"))
    return np.isin(np.arange(len(faces)), [row for row, _ in odd], invert=True)


def _most_match(judge: Judge, a: Profiles, b: Profiles, kept_a: Flags, kept_b: Flags, fmr: float) -> bool:
    """Whether the kept faces match without the others, and most of each side's speak for that one by one."""
    pool_a, pool_b = pooled(a[kept_a]), pooled(b[kept_b])
    for faces, kept, other in ((a, kept_a, pool_b), (b, kept_b, pool_a)):
        found = judge.decide(faces, other, fmr)
        in_favour = kept & (found.match | (found.likelihood_ratio > 1))[:, 0]
        if 2 * in_favour.sum() <= faces.usable.sum():
            return False
    return bool(judge.decide(pool_a, pool_b, fmr).match.all())


def compare_faces(judge: Judge, first: Sequence[Face], second: Sequence[Face], fmr: float) -> Comparison:
    shape = len(first), len(second)
    if shape[0] * shape[1] > MAX_PAIRS:
        raise LineamentError(
            f"{shape[0]:,} x {shape[1]:,} faces is over the limit of {MAX_PAIRS:,} pairs; compare parts"
        )
    match, different = np.zeros((2, *shape), bool)
    score, threshold, rate, ratio = np.zeros((4, *shape), np.float32)
    if all(shape):
        a, b, step = judge.profiles_of(first), judge.profiles_of(second), max(1, _PAIRS_AT_ONCE // shape[1])
        for rows in (slice(start, start + step) for start in range(0, len(a), step)):
            found = judge.decide(a[rows], b, fmr)
            match[rows], different[rows], score[rows] = found.match, found.different, found.score
            threshold[rows], rate[rows], ratio[rows] = found.threshold, found.rate_at_score, found.likelihood_ratio
    return Comparison(
        match=match,
        different=different,
        score=score,
        threshold=threshold,
        fmr_at_score=rate,
        likelihood_ratio=ratio,
        fmr=fmr,
        calibrated=True,
        model=judge.calibration.model,
    )
