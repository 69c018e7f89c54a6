"""Check and refit thresholds on the user's own photos."""

import os
from dataclasses import dataclass
from pathlib import Path

from lineament.config import Config
from lineament.errors import LineamentError, PhotoError
from lineament.evaluation.adapting import SOURCE, WHO, adapt
from lineament.evaluation.calibrating import LEAST_PEOPLE, fit_calibration
from lineament.evaluation.realised import Realised, most_alike_strangers, realised_rates
from lineament.evaluation.samples import COPIES_A_PHOTO, Photos, Samples, embed_groups, plan_groups
from lineament.faces.choose import OneFace, check_choice
from lineament.faces.pipeline import Crop, Observation
from lineament.jobs import Job
from lineament.media.folders import list_people
from lineament.media.photos import Photo
from lineament.models.calibration import load_calibration
from lineament.output_files import replacing
from lineament.parallel import map_photos
from lineament.recognizer import Recognizer, for_faces_alone

MAX_PHOTOS = 50_000
_CHECKED_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
_SUSPICIOUS_SCORE = 0.65


@dataclass(frozen=True, kw_only=True)
class CalibrationCheck:
    """What a recognizer's calibration gives on labelled photos."""

    model: str
    calibrated: bool  # if not, what was checked is a threshold borrowed from another model
    people: int
    photos: int
    rates: tuple[Realised, ...]  # for each `stated_fmr`, the `fmr` and `true_match_rate` found, with 95% intervals


def calibrate(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    recognizer: Recognizer | Config | None = None,
    *,
    face: OneFace = "dominant",
    aligned: bool = False,
    job: Job | None = None,
) -> CalibrationCheck:
    """Measure the error rates on a folder with a subfolder for each person, and save a calibration fitted to it."""
    folder, job = os.fspath(folder), job or Job()
    check_choice(face, allow_all=False)
    labelled, listing = list_people(folder)
    _check_size(folder, labelled)
    if output and not Path(output).parent.is_dir():
        raise LineamentError(f"{output}: cannot write: no such folder")
    listing.report(job)
    loaded = for_faces_alone(recognizer)
    pipeline, judge, card = loaded._pipeline, loaded._judge, loaded._card
    prior = judge.calibration if judge.calibration.strangers else load_calibration(card)
    from_nothing = bool(output) and not prior.strangers  # then it must learn about damage too

    def read(entry: tuple[str, str]) -> tuple[Crop | None, Observation]:
        crops = pipeline.crops(Photo(entry[1]), face, aligned=aligned)
        return crops[0] if from_nothing else None, pipeline.observe(crops)

    used, crops, observed = [], [], []
    for entry, result in job.progress(map_photos(read, labelled, pipeline.workers), len(labelled), "Embedding"):
        if isinstance(result, PhotoError):
            job.note(str(result))
        else:
            used.append(entry)
            crops += [result[0]] if result[0] else []
            observed.append(result[1])
    _check_size(folder, used)
    photos = Photos.of(name for name, _ in used)
    faces = Samples.as_they_are(photos, observed)
    profiles = judge.profile(faces)
    for a, b, score in most_alike_strangers(faces.people, profiles, _SUSPICIOUS_SCORE):
        job.note(f"{used[a][1]} and {used[b][1]} score {score:.2f}; if they show one person, file them together")
    rates = tuple(realised_rates(judge, faces.people, profiles, _CHECKED_RATES))
    if output:
        if from_nothing:
            groups = [group for group in plan_groups(photos, COPIES_A_PHOTO * len(used)) if group.is_damaged]
            copies = embed_groups(pipeline, groups, lambda rows: [crops[row] for row in rows])
            damaged = Samples.gathered(photos, job.progress(copies, len(groups), "Damaging copies"))
            fitted = fit_calibration(card, Samples.joined([faces, damaged]), SOURCE, WHO)
        else:
            fitted = adapt(prior, faces)
        with replacing(Path(output)) as file:
            file.write(fitted.to_bytes())
    people = len(set(faces.people.tolist()))
    return CalibrationCheck(
        model=card.name, calibrated=judge.calibration.measured, people=people, photos=len(used), rates=rates
    )


def _check_size(folder: str, labelled: list[tuple[str, str]]) -> None:
    if len(labelled) > MAX_PHOTOS:
        raise LineamentError(f"{folder}: {len(labelled):,} photos is over the limit of {MAX_PHOTOS:,}; use a sample")
    if (people := len({name for name, _ in labelled})) < LEAST_PEOPLE:
        raise LineamentError(f"{folder}: a calibration needs faces of at least {LEAST_PEOPLE} people, and got {people}")
