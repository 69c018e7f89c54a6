"""The calibrate command: check and refit thresholds on the user's own photos."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.bulk import report_passed_over
from lineament.cli.output import complain, count, progress, say, say_json
from lineament.errors import LineamentError, PhotoError

if TYPE_CHECKING:
    from lineament.evaluation.realised import Realised
    from lineament.faces.pipeline import Crop, Observation

MAX_PHOTOS = 50_000
_CHECKED_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
_SUSPICIOUS_SCORE = 0.65


def calibrate(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A folder with a subfolder a person.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save a calibration for --calibration.")
    ] = None,
    face: options.SingleFace = "dominant",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Measure the error rates on your own labelled photos, and fit thresholds to them.

    It checks the built-in calibration, or the one given with --calibration.
    """
    options.limit_threads(threads)
    from lineament.evaluation.adapting import SOURCE, WHO, adapt
    from lineament.evaluation.calibrating import fit_calibration
    from lineament.evaluation.realised import most_alike_strangers, realised_rates
    from lineament.evaluation.samples import COPIES_A_PHOTO, Photos, Samples, embed_groups, plan_groups
    from lineament.faces.choose import check_choice
    from lineament.folders import list_people
    from lineament.models.calibration import load_calibration
    from lineament.output_files import replacing
    from lineament.parallel import map_photos
    from lineament.photos import Photo

    check_choice(choice := options.face_choice(face), allow_all=False)
    labelled, listing = list_people(folder)
    _check_size(folder, labelled)
    if output and not os.path.isdir(output.parent):
        raise LineamentError(f"{output}: cannot write: no such folder")
    report_passed_over(listing)
    recognizer = options.load_recognizer(model, threads, precision, calibration, device)
    pipeline, judge, card = recognizer._pipeline, recognizer._judge, recognizer._card
    checked = judge.calibration
    prior = checked if checked.strangers else load_calibration(card)
    from_nothing = bool(output) and not prior.strangers  # then it must learn about damage too

    def read(entry: tuple[str, str]) -> tuple["Crop | None", "Observation"]:
        crops = pipeline.crops(Photo(entry[1]), choice, aligned=aligned)
        return crops[0] if from_nothing else None, pipeline.observe(crops)

    used, crops, observed = [], [], []
    for entry, result in progress(map_photos(read, labelled, pipeline.workers), len(labelled), "Embedding"):
        if isinstance(result, PhotoError):
            complain(str(result))
        else:
            used.append(entry)
            crops += [result[0]] if result[0] else []
            observed.append(result[1])
    _check_size(folder, used)
    photos = Photos.of(name for name, _ in used)
    faces = Samples.as_they_are(photos, observed)
    profiles = judge.profile(faces)
    for a, b, score in most_alike_strangers(faces.people, profiles, _SUSPICIOUS_SCORE):
        complain(f"{used[a][1]} and {used[b][1]} score {score:.2f}; if they show one person, file them together")
    realised = realised_rates(judge, faces.people, profiles, _CHECKED_RATES)
    if output:
        if from_nothing:
            groups = [group for group in plan_groups(photos, COPIES_A_PHOTO * len(used)) if group.is_damaged]
            copies = embed_groups(pipeline, groups, lambda rows: [crops[row] for row in rows])
            damaged = Samples.gathered(photos, progress(copies, len(groups), "Damaging copies"))
            fitted = fit_calibration(card, Samples.joined([faces, damaged]), SOURCE, WHO)
        else:
            fitted = adapt(prior, faces)
        with replacing(output) as file:
            file.write(fitted.to_bytes())

    people = len(set(faces.people.tolist()))
    if as_json:
        summary = {"model": recognizer.model, "people": people, "photos": len(used), "output": output and str(output)}
        say_json(summary | {"checked": calibration or "built-in", "rates": [asdict(row) for row in realised]})
        return
    pairs = realised[0].impostor_pairs
    say(f"{count(len(used), 'photo')} of {people:,} people: {count(pairs, 'pair')} of different people")
    built_in = "the built-in calibration" if checked.measured else "this uncalibrated model's borrowed threshold"
    say(f"What {calibration or built_in} gives on them, with 95% intervals:")
    for row in realised:
        say(f"  {_describe(row)}")
    if output:
        say(f"Saved {output}; use it with --calibration. Rates too low for these pairs are marked as extrapolated.")


def _check_size(folder: str, labelled: list[tuple[str, str]]) -> None:
    from lineament.evaluation.calibrating import LEAST_PEOPLE

    if len(labelled) > MAX_PHOTOS:
        raise LineamentError(f"{folder}: {len(labelled):,} photos is over the limit of {MAX_PHOTOS:,}; use a sample")
    if (people := len({name for name, _ in labelled})) < LEAST_PEOPLE:
        raise LineamentError(f"{folder}: a calibration needs faces of at least {LEAST_PEOPLE} people, and got {people}")


def _describe(row: "Realised") -> str:
    fmr, true = row.fmr, row.true_match_rate
    text = f"stated {row.stated_fmr:.0e}: realised {fmr.value:.1e} ({fmr.low:.1e} to {fmr.high:.1e})"
    if true:
        text += f", true matches {true.value:.1%} ({true.low:.1%} to {true.high:.1%})"
    if fmr.low > row.stated_fmr:
        return f"{text}; worse than stated"
    return f"{text}; too few pairs to confirm" if row.stated_fmr * row.impostor_pairs < 3 else text
