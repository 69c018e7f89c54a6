"""Say in plain words what a result means. A rate is always about strangers, never the chance that a match is right."""

from lineament.results import Reason

EXTRAPOLATED = " The rate asked for is extrapolated: the calibration had too few pairs to observe it."

UNCALIBRATED = "This model is uncalibrated, so no error rate can be stated; `lineament calibrate` measures one."

MAX_DESCRIPTION_LENGTH = 10_000
WORDS_COUNTED = " The two descriptions affected this verdict; the rate is for strangers who are described alike."
CUT = "the description is too long for the text model, so its end was not read"

_FAULTS: dict[Reason, str] = {
    "too_small": "too small",
    "blurred": "blurred",
    "noisy": "noisy",
    "turned_away": "turned away",
    "blank": "blank",
    "unclear": "unclear (perhaps covered or badly lit)",
}


def one_in(rate: float) -> str:
    if rate > 0.5:
        return f"{round(10 * rate)} in 10"
    return f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def faults(reasons: tuple[Reason, ...]) -> str:
    return " and ".join(_FAULTS[reason] for reason in reasons)


def compared(same: bool, rate_at_score: float, least_observed: float, fmr: float) -> str:
    how_often = f"about {one_in(rate_at_score)}"
    if rate_at_score < least_observed:
        how_often = f"fewer than {one_in(least_observed)}"
    return (
        f"{'Match' if same else 'No match'}: in photos of this quality, {how_often} pairs of different people "
        f"score this high, and the limit is {one_in(fmr)}."
    )


def uncalibrated(outcome: str) -> str:
    return f"{outcome}, by another model's threshold. {UNCALIBRATED}"


def too_poor(reasons_by_face: dict[str, tuple[Reason, ...]]) -> str:
    causes = ", and ".join(f"the {face} face is {faults(found)}" for face, found in reasons_by_face.items() if found)
    return f"Too poor to tell: {causes}. This is no evidence that they are different people."


def identified(named: bool, reasons: tuple[Reason, ...], fpir: float, duplicate: bool) -> str:
    if named:
        twice = " Another face in this photo has the same name, so check both." * duplicate
        return f"Named, at a threshold that is set to name {one_in(fpir)} strangers by mistake.{twice}"
    if reasons:
        return f"Too poor to tell: the face is {faults(reasons)}. The person may still be in the gallery."
    return "Unknown: nobody in the gallery is alike enough to be named."


def too_long(description: str) -> str:
    return f"a description has at most {MAX_DESCRIPTION_LENGTH:,} characters, and this one has {len(description):,}"


def description_note(words_used: tuple[str, ...], cut: bool, otherwise: str) -> str | None:
    useless = f"the description says nothing that can be checked against a face, {otherwise}"
    return "; ".join([CUT] * cut + [useless] * (not words_used)) or None
