"""Say in plain words what a result means. A rate is always about strangers, never the chance that a match is right."""

from lineament.results import Reason, Verdict, Verification

OUTCOMES: dict[Verdict, str] = {"same": "Match", "different": "No match", "inconclusive": "Inconclusive"}
EXTRAPOLATED = " The rate asked for is extrapolated: the calibration had too few pairs to observe it."
BORDERLINE = " The score is so near the threshold that saving either photo again could change the result."
SAME_PICTURE = " These look like two copies of one picture, so their likeness is no evidence of who is in it."
UNDECIDED = (
    " Both faces are clear. The score is too low for a match, but not low enough to rule one out: one person's photos"
    " can score as low, such as across many years or in another pose."
)
MIXED = (
    "Inconclusive: the pooled score is high enough, but it rests on too few of one side's photos, which may show"
    " different people. Compare them one at a time."
)
CROWDED = " Many faces in this gallery resemble this one, so the threshold was raised."

WORDS_COUNTED = " The two descriptions affected this verdict; the rate is for strangers who are described alike."
CUT = "the description is too long for the text model, so its end was not read"

_FAULTS: dict[Reason, str] = {
    "too_small": "too small",
    "blurred": "blurred",
    "noisy": "noisy",
    "turned_away": "turned away",
    "blank": "blank",
    "unclear": "unclear (perhaps covered or badly lit)",
    "shaken": "shaken",
    "covered": "partly covered",
    "unfamiliar": "unlike any in the calibration",
    "not_a_face": "more like noise, a texture or a drawing than a photographed face",
}


def one_in(rate: float) -> str:
    if rate > 0.5:
        return f"{round(10 * rate)} in 10"
    return f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def faults(reasons: tuple[Reason, ...]) -> str:
    return " and ".join(_FAULTS[reason] for reason in reasons)


def compared(verdict: Verdict, rate_at_score: float, rate_is_bound: bool, fmr: float) -> str:
    how_often = f"{'fewer than' if rate_is_bound else 'about'} {one_in(rate_at_score)}"
    return (
        f"{OUTCOMES[verdict]}: in faces of this kind, {how_often} pairs of different people score this high, "
        f"and the limit is {one_in(fmr)}."
    )


def weighed(ratio: float, is_bound: bool) -> str:
    if 0.5 < ratio < 2:
        return " Such a result is about as common for one person's photos as for two people's."
    likelier, other = ("one person's photos", "two people's") if ratio > 1 else ("two people's photos", "one person's")
    times = f"{'at least' if is_bound else 'about'} {float(f'{max(ratio, 1 / ratio):.2g}'):,.0f} times"
    return f" Such a result is {times} as common for {likelier} as for {other}."


def strangers(who: str) -> str:
    return f" The strangers were {who}; relatives score higher."


def poor_faces(reasons_by_face: dict[str, tuple[Reason, ...]]) -> str:
    return ", and ".join(f"the {face} face is {faults(found)}" for face, found in reasons_by_face.items() if found)


def too_poor(causes: str) -> str:
    return f"Too poor to tell: {causes}. This does not show that they are different people."


def identified(
    named: bool, reasons: tuple[Reason, ...], enrolled: tuple[Reason, ...], fpir: float, duplicate: bool
) -> str:
    theirs = f" The first candidate's enrolled face is {faults(enrolled)}; enrol a better photo." * bool(enrolled)
    if named:
        twice = " Another face in this photo has the same name, so check both." * duplicate
        return f"Named, at a threshold that is set to name {one_in(fpir)} strangers by mistake.{twice}{theirs}"
    if reasons:
        return f"Too poor to tell: the face is {faults(reasons)}. The person may still be in the gallery.{theirs}"
    return f"Unknown: nobody in the gallery is alike enough to be named.{theirs}"


def also_passing(names: list[str]) -> str:
    return f" Also passing, so perhaps the same person or a relative: {', '.join(names)}." * bool(names)


def description_note(words_used: tuple[str, ...], cut: bool, otherwise: str) -> str | None:
    useless = f"the description says nothing that can be checked against a face, {otherwise}"
    return "; ".join([CUT] * cut + [useless] * (not words_used)) or None


def ratio_in_words(result: Verification) -> str:
    """The likelihood ratio as a sentence, or nothing where it says nothing."""
    is_silent = result.same_picture or result.likelihood_ratio == 1
    return "" if is_silent else weighed(result.likelihood_ratio, "likelihood_ratio" in result.beyond_data).strip()
