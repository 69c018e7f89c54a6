"""Calibrate a model as the shipped ones are: on CelebA's and UTKFace's training and validation people, and `family`."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lineament.arrays import Integers
from lineament.calibration.fitting.samples import COPIES_A_PHOTO, FAMILIES, Photos, Samples, plan_groups
from lineament.calibration.fitting.whole import fit_calibration
from lineament.calibration.record import Calibration
from lineament.datasets.captions import read_attributes
from lineament.datasets.training_sets import Labelled, read_training_set, read_unlabelled
from lineament.datasets.wording.writer import varied_descriptions
from lineament.errors import LineamentError, PhotoError
from lineament.evaluation.damaged_copies import alike_in_attributes, embed_described, embed_groups
from lineament.jobs.job import Job
from lineament.jobs.parallel import map_photos, usable_cores
from lineament.media.photos import Photo
from lineament.models.cards import PUBLIC_SOURCE, CaptionCard, EncoderCard
from lineament.models.fuser import Fuser
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.pipeline.splitting import average_regions

WHO = "unrelated people in the public photo sets CelebA and UTKFace"
_DESCRIBED = "unrelated people in the public photo set CelebA who were described alike"
_DESCRIBED_SOURCE = "Summary statistics of CelebA-HQ's validation people (Karras et al. 2018), who share descriptions"
PORTRAITS, SMALL, YOUNGEST = 0, 1, FAMILIES + 1  # populations; each band of UTKFace's ages is one more
_SETS = ("mm-celeba-hq", "utkface/train", "utkface/validation", "celeba-64/train", "family")
_SMALL_PHOTOS, _COPIES = 4000, 38_000
_BANDS = (3, 7, 13, 20, 55)  # the age at which each but the first begins
_Facts = tuple[bool, int, float]  # whether a photo is held out, its population, and the age in it


@dataclass(frozen=True)
class PublicSets:
    """The public sets in the folder `data`. A `share` under 1 takes fewer people and copies."""

    data: Path
    share: float = 1

    @classmethod
    def around(cls, path: Path, share: float = 1) -> "PublicSets":
        """Find the sets from their folder, or from mm-celeba-hq in it."""
        return cls(path if (path / _SETS[0]).is_dir() or path.name != _SETS[0] else path.parent, share)

    @property
    def missing(self) -> Path | None:
        return next((path for name in _SETS if not (path := self.data / name).is_dir()), None)

    def calibration(self, card: EncoderCard, job: Job) -> Calibration:
        crops, samples = self.samples(card, job)
        if card.takes_descriptions:
            return fit_calibration(card, samples, _DESCRIBED_SOURCE, _DESCRIBED)
        calibration = fit_calibration(card, samples, PUBLIC_SOURCE, WHO)
        return calibration.model_copy(update={"average_regions": average_regions(card, crops)})

    def samples(self, card: EncoderCard, job: Job) -> tuple[list[Crop], Samples]:
        if self.missing:
            raise LineamentError(f"{self.missing}: no such folder; the public sets are {', '.join(_SETS)}")
        chosen, pipeline = self._choose(), Pipeline.load(card, threads=None, precision="auto")
        if card.takes_descriptions:  # it has learned the training people's words
            chosen = {photo: facts for photo, facts in chosen.items() if facts[:2] == (True, PORTRAITS)}
        cut = map_photos(
            lambda one: pipeline.crops(Photo(one.path), "central", aligned=False), chosen, pipeline.workers
        )
        found = {
            photo: its[0]
            for photo, its in job.progress(cut, len(chosen), "Aligning")
            if not isinstance(its, PhotoError)
        }
        held_out, populations, ages = map(np.array, zip(*(chosen[photo] for photo in found), strict=True))
        people = np.unique([photo.person for photo in found], return_inverse=True)[1]
        photos, crops = Photos(people, held_out, populations, ages), list(found.values())

        def read(rows: Integers) -> list[Crop]:
            return [crops[row] for row in rows]

        if not isinstance(card, CaptionCard):
            groups = plan_groups(photos, min(round(self.share * _COPIES), COPIES_A_PHOTO * len(crops)))
            return crops, Samples.gathered(
                photos, job.progress(embed_groups(pipeline, groups, read), len(groups), "Calibrating")
            )
        attributes = read_attributes(self.data / _SETS[0], list(found))
        # Not all are held out, or there would be only large groups, and few settings of each kind of damage.
        photos = alike_in_attributes(Photos.of(people), attributes)
        texts = [one for (one,) in varied_descriptions(attributes, 1)]
        groups, fuser = (
            plan_groups(photos, COPIES_A_PHOTO * len(crops)),
            Fuser(card, threads=usable_cores(), precision="auto"),
        )
        described = embed_described(pipeline, fuser, photos, groups, read, texts)
        return crops, Samples.joined(list(job.progress(described, len(groups), "Calibrating")))

    def _choose(self) -> dict[Labelled, _Facts]:
        portraits = read_training_set("celeba", self.data / _SETS[0]).photos
        totals, seen, chosen = Counter(photo.person for photo in portraits), Counter[str](), dict[Labelled, _Facts]()
        for photo in portraits:
            seen[photo.person] += 1
            if photo.split == "validation" or (
                photo.split == "train" and seen[photo.person] <= 3 <= totals[photo.person]
            ):
                chosen[photo] = photo.split == "validation", PORTRAITS, math.nan
        small = []
        for photo in read_training_set("folder", self.data / "celeba-64/train").photos:
            seen[photo.person] += 1
            small += [photo] * (photo.person not in totals and seen[photo.person] <= 3)
        chosen |= dict.fromkeys(small[:_SMALL_PHOTOS], (False, SMALL, math.nan))
        for split in ("train", "validation"):
            for photo in read_unlabelled(self.data / "utkface" / split).photos:
                if age := re.match(r"\d+(?=_)", Path(photo.path).name):
                    chosen[photo] = split == "validation", YOUNGEST + int(np.digitize(int(age[0]), _BANDS)), int(age[0])
        for photo in read_training_set("folder", self.data / "family").photos:
            if age := re.search(r"(?<=A)\d+", Path(photo.path).name, re.IGNORECASE):
                chosen[photo._replace(person=f"family/{photo.person}")] = False, FAMILIES, int(age[0])
        people = dict.fromkeys(photo.person for photo in chosen)
        lots = dict(zip(people, np.random.default_rng(0).random(len(people)), strict=True))
        return {photo: facts for photo, facts in chosen.items() if lots[photo.person] < self.share}
