"""Check and refit thresholds on a folder of people, on a gallery's confirmed names, or on the public sets."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lineament.calibration.decisions import Judge
from lineament.calibration.fitting.adapting import SOURCE, WHO, adapt
from lineament.calibration.fitting.samples import COPIES_A_PHOTO, Photos, Samples, plan_groups
from lineament.calibration.fitting.tails import LEAST_EVENTS
from lineament.calibration.fitting.whole import LEAST_PEOPLE, fit_calibration
from lineament.calibration.profiles import Observed
from lineament.calibration.record import Calibration, load_calibration
from lineament.config import Config
from lineament.errors import GalleryError, LineamentError, PhotoError, misused
from lineament.evaluation.damaged_copies import embed_groups
from lineament.evaluation.public_sets import PublicSets
from lineament.evaluation.realised import Realised, most_alike_strangers, realised_rates
from lineament.faces.choose import OneFace, check_choice
from lineament.faces.detection import Detection
from lineament.gallery.gallery import Gallery
from lineament.jobs.job import Job
from lineament.jobs.parallel import map_photos
from lineament.media.folders import list_people
from lineament.media.output_files import replacing
from lineament.media.photos import Photo
from lineament.models.cards import SFACE
from lineament.models.registry import encoder_card
from lineament.pipeline.crops import Crop
from lineament.recognizer import Recognizer, for_faces_alone
from lineament.storage.queries.faces import stored_crop

MAX_PHOTOS = 50_000
_CHECKED_RATES, _USUAL_RATE = (1e-2, 1e-3, 1e-4, 1e-5), 1e-4
_SUSPICIOUS_SCORE = 0.65
_Path = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class CalibrationCheck:
    """What a recognizer's calibration gives on labelled photos."""

    model: str
    calibrated: bool  # if not, there was nothing to check, and there are no `rates`
    people: int
    photos: int
    rates: tuple[Realised, ...]  # for each `stated_fmr`, the `fmr` and `true_match_rate` found, with 95% intervals


class _Labelled(NamedTuple):
    people: list[str]
    names: list[str]  # of the faces, for messages
    faces: Observed
    crops: Callable[[], list[Crop]]


def calibrate(
    folder: _Path | Gallery,
    output: _Path | None = None,
    recognizer: Recognizer | Config | None = None,
    *,
    face: OneFace = "dominant",
    aligned: bool = False,
    job: Job | None = None,
) -> CalibrationCheck:
    """Measure the error rates on a folder with a subfolder for each person, and save a calibration fitted to it.

    In the folder's place, an open gallery gives its confirmed faces and its recognizer.
    """
    job = job or Job()
    check_choice(face, allow_all=False)
    _check_output(output)
    if isinstance(folder, Gallery):
        if output:
            folder.parts.check_output(output)
        labelled, loaded = _confirmed(folder), folder.recognizer
    else:
        labelled, loaded = _in_folder(os.fspath(folder), recognizer, face, aligned, job)
    judge, photos = loaded.engine.judge, Photos.of(labelled.people)
    if not (output or judge.calibration.measured):
        raise misused(loaded.model, "has no calibration to check; give {} to fit one", "output")
    faces = Samples.as_they_are(photos, labelled.faces)
    profiles, sizes = judge.profile(faces), np.bincount(photos.people)
    for a, b, score in most_alike_strangers(faces.people, profiles, _SUSPICIOUS_SCORE):
        pair = f"{labelled.names[a]} and {labelled.names[b]}"
        job.note(f"{pair} score {score:.2f}; if they show one person, file them together")
    rates = realised_rates(judge, faces.people, profiles, _CHECKED_RATES) if judge.calibration.measured else []
    if output:
        _save(_fitted(loaded, judge, photos, faces, labelled.crops, job), output)
        if (pairs := (len(faces) ** 2 - int(sizes @ sizes)) // 2) * _USUAL_RATE < LEAST_EVENTS:
            job.note(
                f"{pairs:,} pairs of different people are too few to observe a rate of {_USUAL_RATE:g}, which takes "
                "about 450 faces of many people; results will say that it is extrapolated"
            )
    return CalibrationCheck(
        model=loaded.model, calibrated=bool(rates), people=len(sizes), photos=len(faces), rates=tuple(rates)
    )


def calibrate_public(data: _Path, output: _Path, model: _Path = SFACE.name, *, job: Job | None = None) -> None:
    """Save a calibration of any model, fitted as the shipped ones are. `data` is the folder of the public sets."""
    _check_output(output)
    _save(PublicSets.around(Path(data)).calibration(encoder_card(model), job or Job()), output)


def _fitted(
    loaded: Recognizer, judge: Judge, photos: Photos, faces: Samples, crops: Callable[[], list[Crop]], job: Job
) -> Calibration:
    prior = judge.calibration if judge.calibration.strangers else load_calibration(loaded.engine.card)
    if prior.strangers:
        return adapt(prior, faces)
    # From nothing, it must learn about damage too.
    cut, groups = crops(), [group for group in plan_groups(photos, COPIES_A_PHOTO * len(faces)) if group.is_damaged]
    copies = embed_groups(loaded.engine.pipeline, groups, lambda rows: [cut[row] for row in rows])
    damaged = Samples.gathered(photos, job.progress(copies, len(groups), "Damaging copies"))
    return fit_calibration(loaded.engine.card, Samples.joined([faces, damaged]), SOURCE, WHO)


def _in_folder(
    folder: str, recognizer: Recognizer | Config | None, face: OneFace, aligned: bool, job: Job
) -> tuple[_Labelled, Recognizer]:
    listed, listing = list_people(folder)
    _check_size(folder, [person for person, _ in listed], "faces")
    listing.report(job)
    loaded = for_faces_alone(recognizer)
    pipeline, keeps_crops = loaded.engine.pipeline, not loaded.engine.judge.calibration.strangers

    def read(entry: tuple[str, str]) -> tuple[list[Crop], Observed]:
        crops = pipeline.crops(Photo(entry[1]), face, aligned=aligned)
        return crops * keeps_crops, Observed(*pipeline.observe(crops))

    used, crops, observed = [], [], []
    for entry, result in job.progress(map_photos(read, listed, pipeline.workers), len(listed), "Embedding"):
        if isinstance(result, PhotoError):
            job.skip(result)
        else:
            used.append(entry)
            crops += result[0]
            observed.append(result[1])
    _check_size(folder, people := [person for person, _ in used], "faces")
    return _Labelled(people, [path for _, path in used], Observed.joined(observed), lambda: crops), loaded


def _confirmed(gallery: Gallery) -> _Labelled:
    index = gallery.parts.current_index()
    ids, owners = index.face_ids.tolist(), index.owners.tolist()
    _check_size(gallery.path, people := list(map(str, owners)), "confirmed faces")

    def crops() -> list[Crop]:
        with gallery.parts.database.reading() as connection:
            stored = [stored_crop(connection, face_id) for face_id in ids]
        side = gallery.recognizer.engine.pipeline.alignment.side
        found = [
            Crop(Photo(one.png).resized(side, side), one.size, Detection(np.zeros(4), one.landmarks, 1))
            for one in stored
            if one and one.png
        ]
        if len(found) < len(ids):
            raise GalleryError(f"{gallery.path}: keeps no crop of some faces, which a model's first calibration needs")
        return found

    names = [f"face {face_id} of {index.names[owner]}" for face_id, owner in zip(ids, owners, strict=True)]
    return _Labelled(people, names, index.observed(), crops)


def _check_size(source: str, people: list[str], faces: str) -> None:
    if len(people) > MAX_PHOTOS:
        raise LineamentError(f"{source}: {len(people):,} {faces} is over the limit of {MAX_PHOTOS:,}; use a sample")
    if (count := len(set(people))) < LEAST_PEOPLE:
        raise LineamentError(
            f"{source}: too few: a calibration needs {faces} of at least {LEAST_PEOPLE} people, and got {count}"
        )


def _check_output(output: _Path | None) -> None:
    if output and (Path(output).is_dir() or not Path(output).parent.is_dir()):
        raise LineamentError(
            f"{output}: cannot write: {'it is a folder' if Path(output).is_dir() else 'no such folder'}"
        )


def _save(calibration: Calibration, output: _Path) -> None:
    with replacing(Path(output)) as file:
        file.write(calibration.to_bytes())
