"""The eval command: run a benchmark."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.output import TERMINAL, say, say_json

_PROTOCOLS = "lfw, calfw, cplfw, cfp-ff, cfp-fp, agedb-30, ytf, ijb-a, ijb-b, ijb-c, bin, pairs, folder or captions."
_PAIRS = {
    False: "True pairs are two photos of one person, each with its own caption.",
    True: "SAME-PHOTO PROTOCOL, as in the paper: a true pair is one photo twice, so its captions leak the answer.",
}
_CONTROLS = {
    False: "The constant caption is given to the same model; --control takes one that was trained with it.",
    True: "The constant caption is given to the control model.",
}


@options.configured()
def evaluate(
    config: Config,
    protocol: Annotated[str, typer.Argument(metavar="PROTOCOL", help=_PROTOCOLS)],
    root: Annotated[Path, typer.Argument(metavar="ROOT", help="The benchmark's folder, or its list or pack.")],
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write curves and the worst errors.")] = None,
    face: options.SingleFace = "central",
    aligned: options.Aligned = False,
    mirror: Annotated[bool, typer.Option("--mirror", help="Add the mirrored crop's embedding.")] = False,
    degrade: Annotated[str | None, typer.Option(metavar="PRESET", help="small-N, blur-N, noise-N or cgfr.")] = None,
    probes_only: Annotated[
        bool, typer.Option("--probes-only", help="Degrade only probes and the second face of each pair.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds the degradation.")] = 0,
    max_frames: Annotated[int | None, typer.Option(min=1, metavar="N", help="Frames to use of each YTF video.")] = None,
    same_photo: Annotated[
        bool, typer.Option("--same-photo", help="For captions: the paper's pairs, which are one photo twice.")
    ] = False,
    control: Annotated[
        str | None, typer.Option(metavar="MODEL", help="For captions: a model trained with a constant caption.")
    ] = None,
    allow_missing: Annotated[bool, typer.Option("--allow-missing", help="Score missing photos as no face.")] = False,
    cache: Annotated[Path | None, typer.Option(metavar="DIR", help="Where embeddings are kept between runs.")] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep embeddings.")] = False,
    as_json: options.Json = False,
) -> None:
    """Run a benchmark through the product's own pipeline."""
    choice = lineament.inputs.parse_choice(face)
    shared: dict[str, Any] = {
        "face": choice,
        "aligned": aligned,
        "degrade": degrade,
        "probes_only": probes_only,
        "seed": seed,
    }
    if protocol.lower() == "captions":
        if report or mirror or max_frames:
            raise LineamentError("the protocol captions takes no --report, --mirror or --max-frames")
        judged = lineament.Recognizer(replace(config, model=config.model or "cgfr"))
        twin = lineament.Recognizer(replace(config, model=control, calibration=None)) if control else None
        trial = lineament.evaluate_captions(root, judged, twin, same_photo=same_photo, job=TERMINAL, **shared)
        return say_json(trial.to_json()) if as_json else _say_trial(trial)
    if same_photo or control:
        raise LineamentError("--same-photo and --control apply only to the protocol captions")
    shared |= {"mirror": mirror, "max_frames": max_frames, "allow_missing": allow_missing, "report": report}
    outcome = lineament.evaluate(protocol, root, config, cache=not no_cache and (cache or True), job=TERMINAL, **shared)
    return say_json(outcome.to_json()) if as_json else _say_outcome(outcome, report)


def _say_outcome(outcome: "lineament.Evaluation", report: Path | None) -> None:
    facts = outcome.facts
    degraded = f", degraded as {facts['degrade']}" if "degrade" in facts else ""
    say(f"{facts['protocol']} with {facts['model']}{degraded}, from {facts['source']}")
    within = f" in {facts['photo_folder']}" if "photo_folder" in facts else ""
    say(f"{facts['photos']:,} photos{within}, {facts['pairs']:,} pairs, {facts['probes']:,} probes")
    say(f"No face in {facts['faces_missed']}, {facts['photos_unusable']} unusable; their pairs count as different")
    for figure in outcome.figures:
        if estimate := figure.estimate:
            std = "" if estimate.std is None else f", deviation {100 * estimate.std:.2f}"
            interval = f"95% interval {100 * estimate.low:.2f} to {100 * estimate.high:.2f}"
            say(f"  {figure.label:<19}{estimate.value:8.2%}  ({interval}{std})")
        else:
            say(f"  {figure.label:<19} too few to measure")
    if report:
        say(f"Saved the report as {report}")


def _say_trial(trial: "lineament.CaptionEvaluation") -> None:
    facts, gain = trial.facts, trial.eer_gain
    degraded = f", {'probes ' * facts['probes_only']}degraded as {facts['degrade']}" if facts["degrade"] else ""
    say(f"captions with {facts['model']}{degraded}: {facts['photos']:,} photos of {facts['people']:,} test people")
    say(_PAIRS[facts["same_photo"]])
    say(" " * 26 + "".join(f"{figure.label:>19}" for figure in trial.figures))
    for row, figures in ({"faces with their captions": trial.figures} | trial.controls).items():
        estimates = (figure.estimate for figure in figures)
        cells = (
            f"{100 * one.value:.1f} ({100 * one.low:.1f}-{100 * one.high:.1f})" if one else "too few"
            for one in estimates
        )
        say(f"{row.replace('_', ' ').capitalize():<26}" + "".join(f"{cell:>19}" for cell in cells))
    say(f"In percent, with 95% intervals. {_CONTROLS[bool(facts['control_model'])]}")
    say(
        f"The constant caption's EER less the model's: {100 * gain.value:.1f} points "
        f"(95% interval {100 * gain.low:.1f} to {100 * gain.high:.1f}, paired by person)"
    )
