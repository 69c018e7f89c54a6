"""`eval captions`: a model of CGFR beside its controls."""

from pathlib import Path
from typing import TYPE_CHECKING

from lineament.cli.output import complain, progress, say, say_json
from lineament.errors import LineamentError, PhotoError

if TYPE_CHECKING:
    from lineament.evaluation.embedding import Settings
    from lineament.evaluation.outcome import Figure
    from lineament.recognizer import Recognizer

_PAIRS = {
    False: "True pairs are two photos of one person, each with its own caption.",
    True: "SAME-PHOTO PROTOCOL, as in the paper: a true pair is one photo twice, so its captions leak the answer.",
}
_CONTROLS = {
    False: "The constant caption is given to the same model; --control takes one that was trained with it.",
    True: "The constant caption is given to the control model.",
}


def evaluate_captions(
    root: Path,
    recognizer: "Recognizer",
    control: "Recognizer | None",
    settings: "Settings",
    *,
    probes_only: bool,
    same_photo: bool,
    as_json: bool,
) -> None:
    import numpy as np

    from lineament.datasets.training_sets import read_training_set
    from lineament.evaluation.captions import ROWS, CaptionTrial, draw_captions, judge_captions, resampled_caption_eer
    from lineament.evaluation.outcome import figures_to_json

    if not (listed := [photo for photo in read_training_set("celeba", root).photos if photo.split == "test"]):
        raise LineamentError(f"{root}: no test people; list them in splits.csv, as person,test")
    photos = draw_captions(listed, settings.seed)
    trial = CaptionTrial(
        recognizer._pipeline,
        recognizer._fuser,
        control._fuser if control else None,
        *(settings.face, settings.aligned, settings.degrade, probes_only, same_photo, settings.seed),
    )
    people, embedded = [], []
    for entry, result in progress(trial.each(photos), len(photos), "Embedding"):
        if isinstance(result, PhotoError):
            complain(str(result))
        else:
            people.append(entry.photo.person)
            embedded.append(result)
    names, numbers = np.unique(people, return_inverse=True)
    if len(names) < 2:
        raise LineamentError(f"{root}: fewer than two test people have a usable photo")
    rows = {row: np.array([each[row] for each in embedded]) for row in ROWS}
    figures = {row: judge_captions(rows[row], numbers, same_photo=same_photo) for row in ROWS}
    without, worded = (
        resampled_caption_eer(rows[row], numbers, same_photo=same_photo) for row in ("constant_caption", "fused")
    )
    gain = (without - worded).estimate

    facts = {"protocol": "captions", "model": recognizer.model, "same_photo": same_photo}
    facts |= {"photos": len(people), "people": len(names), "photos_unusable": len(photos) - len(people)}
    facts |= {"degrade": settings.degrade, "probes_only": probes_only, "seed": settings.seed}
    if as_json:
        results = {row: figures_to_json(found) for row, found in figures.items()}
        facts |= {"eer_gain": gain.value, "eer_gain_interval": [gain.low, gain.high]}
        say_json(facts | results.pop("fused") | {"control_model": control and control.model, "controls": results})
        return
    degraded = f", {'probes ' * probes_only}degraded as {settings.degrade}" if settings.degrade else ""
    say(f"captions with {recognizer.model}{degraded}: {len(people):,} photos of {len(names):,} test people")
    say(_PAIRS[same_photo])
    say(" " * 26 + "".join(f"{figure.label:>19}" for figure in figures["fused"]))
    for row, found in figures.items():
        say(f"{ROWS[row]:<26}" + "".join(f"{_cell(figure):>19}" for figure in found))
    say(f"In percent, with 95% intervals. {_CONTROLS[control is not None]}")
    say(
        f"The constant caption's EER less the model's: {100 * gain.value:.1f} points "
        f"(95% interval {100 * gain.low:.1f} to {100 * gain.high:.1f}, paired by person)"
    )


def _cell(figure: "Figure") -> str:
    if estimate := figure.estimate:
        return f"{100 * estimate.value:.1f} ({100 * estimate.low:.1f}-{100 * estimate.high:.1f})"
    return "too few"
