"""Calibrate a model as the shipped ones are: on the training and validation people of CelebA and UTKFace."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lineament.datasets.training_sets import Labelled, read_training_set, read_unlabelled
from lineament.evaluation.calibrating import fit_calibration
from lineament.evaluation.samples import Photos, Samples, embed_groups, plan_groups
from lineament.faces.pipeline import Pipeline
from lineament.faces.splitting import AVERAGED, average_regions
from lineament.models.calibration import Calibration
from lineament.models.cards import SFACE, EncoderCard
from lineament.training.recipe import BaseRecipe, Data, Machine
from lineament.training.reporting import Reporter
from lineament.training.splits import Faces, align_photos

_PHOTOS, _COPIES = 16_500, 38_000
_AGES = (3, 7, 13, 20, 55)  # where each band but the first begins
_WHO = "unrelated people in the public photo sets CelebA and UTKFace"
_BESIDE = ("utkface/train", "utkface/validation", "celeba-64/train")


@dataclass(frozen=True)
class PublicSets:
    """`root` is mm-celeba-hq, and the other sets lie beside it. A `share` under 1 takes fewer people and copies."""

    root: Path
    share: float = 1
    cache: Path | None = None

    @property
    def missing(self) -> Path | None:
        return next((path for name in _BESIDE if not (path := self.root.parent / name).is_dir()), None)

    def calibration(self, card: EncoderCard, reporter: Reporter) -> Calibration:
        faces, samples = self.samples(card, reporter)
        crops = [crop.pixels for crop in faces.store.read(faces.ids[:: len(faces) // AVERAGED + 1])]
        calibration = fit_calibration(card, samples, SFACE.calibration_source, _WHO)
        return calibration.model_copy(update={"average_regions": average_regions(card, crops)})

    def samples(self, card: EncoderCard, reporter: Reporter) -> tuple[Faces, Samples]:
        chosen = self._choose()
        recipe = BaseRecipe(data=Data(root=self.root), machine=Machine(cache=self.cache))
        faces = align_photos(recipe, list(chosen), reporter)
        held_out, populations = np.array([chosen[photo] for photo in faces.photos]).T
        photos = Photos(faces.people, held_out > 0, populations)
        groups = plan_groups(photos, round(self.share * _COPIES))
        embedded = embed_groups(Pipeline.load(card, threads=None, precision="auto"), groups, faces.crops)
        return faces, Samples.gathered(photos, reporter.progress(embedded, len(groups), "Calibrating"))

    def _choose(self) -> dict[Labelled, tuple[bool, int]]:
        """Whether each is held out, and its population. Children are scarce, so all are kept, and half the adults."""
        portraits, data = read_training_set("celeba", self.root).photos, self.root.parent
        totals, seen, chosen = Counter(photo.person for photo in portraits), Counter[str](), {}
        for photo in portraits:
            seen[photo.person] += 1
            sampled = seen[photo.person] <= 3 <= totals[photo.person] and int(photo.person) % 3
            if photo.split == "validation" or (photo.split == "train" and sampled):
                chosen[photo] = photo.split == "validation", 0
        for split in ("train", "validation"):
            for number, photo in enumerate(read_unlabelled(data / "utkface" / split).photos):
                age = Path(photo.path).name.partition("_")[0]
                if age.isdecimal() and (int(age) < 20 or number % 2):
                    chosen[photo] = split == "validation", 2 + int(np.digitize(int(age), _AGES))
        for photo in read_training_set("folder", data / "celeba-64/train").photos:
            seen[photo.person] += 1
            if photo.person not in totals and seen[photo.person] <= 2 and len(chosen) < _PHOTOS:
                chosen[photo] = False, 1
        people = dict.fromkeys(photo.person for photo in chosen)
        lots = dict(zip(people, np.random.default_rng(0).random(len(people)), strict=True))
        return {photo: facts for photo, facts in chosen.items() if facts[0] or lots[photo.person] < self.share}
