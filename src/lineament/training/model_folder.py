"""The steps that every export of a run takes: it is checked against PyTorch, and calibrated."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from lineament.arrays import Floats, Pixels
from lineament.calibration.fitting.samples import COPIES_A_PHOTO, Photos, Samples, plan_groups
from lineament.calibration.fitting.whole import LEAST_PEOPLE, fit_calibration
from lineament.calibration.record import save_calibration
from lineament.errors import LineamentError, ModelError
from lineament.evaluation.damaged_copies import embed_groups
from lineament.evaluation.public_sets import PublicSets
from lineament.jobs.job import Job
from lineament.models.cards import EncoderCard
from lineament.pipeline.embedding import Pipeline
from lineament.pipeline.splitting import AVERAGED, average_regions
from lineament.training.recipe import BaseRecipe
from lineament.training.splits import Faces

CHECKED_CROPS, _RANGE_CROPS = 8, 120
UNCALIBRATED = "so the model is uncalibrated and gives no verdict"
_LEAST_AGREEMENT = 0.999
_RESEARCH_DATA = {"celeba": "CelebA (Liu et al. 2015)", "vggface2": "VGGFace2 (Cao et al. 2018)"}
_OWN_PHOTOS = "The trainer's own photos"
_Card = TypeVar("_Card", bound=EncoderCard)


def sample_crops(faces: Faces, run: Path, random: np.random.Generator) -> list[Pixels]:
    """Draw enough crops to measure the ranges for int8 on."""
    if not len(faces):
        raise LineamentError(f"{run}: has no validation faces, which the export measures the model on")
    return [crop.pixels for crop in faces.store.read(random.choice(faces.ids, _RANGE_CROPS))]


def check_agreement(name: str, exported: Sequence[Floats], expected: torch.Tensor, half: bool, job: Job) -> None:
    agreement = torch.cosine_similarity(torch.from_numpy(np.stack(exported)), expected).mean().item()
    if not agreement >= _LEAST_AGREEMENT:
        advice = "; try storing it in full precision" * half
        raise ModelError(f"{name}: the export agrees with PyTorch only to a cosine of {agreement:.4f}{advice}")
    job.note(f"the export agrees with PyTorch to a cosine of {agreement:.5f}")


def calibrated(card: _Card, recipe: BaseRecipe, faces: Faces, draft: Path, job: Job) -> _Card:
    """Calibrate a model: on the public sets if the recipe says so, and else on its validation `faces`."""
    if recipe.data.public_calibration and recipe.data.layout == "celeba":
        public = PublicSets(recipe.data.root.parent, recipe.data.public_calibration)
        if not public.missing:
            return save_calibration(card, public.calibration(card, job), draft)
        job.note(f"{public.missing}: no such folder, so the calibration is of the validation people alone")
    advice = f"{UNCALIBRATED}; `calibrate` fits one"
    if (people := len(np.unique(faces.people))) < LEAST_PEOPLE:
        job.note(f"the run has {people} validation people and a calibration needs {LEAST_PEOPLE}, {advice}")
        return card
    photos = Photos.of(faces.people)
    groups = plan_groups(photos, COPIES_A_PHOTO * len(faces))
    embedded = embed_groups(Pipeline.load(card, threads=None, precision="auto"), groups, faces.crops)
    samples = Samples.gathered(photos, job.progress(embedded, len(groups), "Calibrating"))
    source = f"Summary statistics of {len(faces):,} photos of {people:,} validation people"
    try:
        calibration = fit_calibration(card, samples, source)
    except LineamentError:
        job.note(f"the run has too few usable validation faces, {advice}")
        return card
    regions = average_regions(card, faces.store.read(faces.ids[:: len(faces) // AVERAGED + 1]))
    return save_calibration(card, calibration.model_copy(update={"average_regions": regions}), draft)


def licence_terms(recipe: BaseRecipe) -> dict[str, Any]:
    """What a card says of the licence and the training data."""
    research = _RESEARCH_DATA.get(recipe.data.layout)
    if any("utkface" in folder.lower() for folder in recipe.data.unlabelled_folders):
        research = f"{research or _OWN_PHOTOS} and UTKFace (Zhang, Song and Qi 2017)"
    return {
        "licence": "Research only" if research else "That of its training photos and starting weights",
        "commercial_use": False,
        "training_data": research or _OWN_PHOTOS,
    }
