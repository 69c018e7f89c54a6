"""The steps that every export takes. A model folder is checked, and then appears whole."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from lineament.arrays import Floats, Pixels
from lineament.errors import LineamentError, ModelError, reason
from lineament.evaluation.calibrating import LEAST_PEOPLE, fit_calibration
from lineament.evaluation.samples import COPIES_A_PHOTO, Photos, Samples, embed_groups, plan_groups
from lineament.faces.pipeline import Pipeline
from lineament.faces.splitting import AVERAGED, average_regions
from lineament.models.calibration import Calibration
from lineament.models.cards import EncoderCard, ModelFile
from lineament.training.public_calibration import PublicSets
from lineament.training.recipe import BaseRecipe
from lineament.training.reporting import Reporter
from lineament.training.splits import Faces

CHECKED_CROPS, _RANGE_CROPS = 8, 120
UNCALIBRATED = "so the model is uncalibrated and states no error rate"
_LEAST_AGREEMENT = 0.999
_CALIBRATION_FILE = "calibration.json"
_Card = TypeVar("_Card", bound=EncoderCard)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    draft = folder.absolute().with_name(f".lineament-{secrets.token_hex(6)}.part")
    try:
        # A gallery may be bound to the model that is there.
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise LineamentError(f"{folder}: already exists; delete it, or give another folder with -o")
        draft.mkdir(parents=True)
        yield draft
        draft.replace(folder.absolute())
    except OSError as error:
        raise LineamentError(f"{folder}: cannot write: {reason(error)}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def save_file(draft: Path, name: str, content: bytes) -> ModelFile:
    (draft / name).write_bytes(content)
    return ModelFile(name=name, sha256=hashlib.sha256(content).hexdigest(), folder=draft)


def sample_crops(faces: Faces, run: Path, random: np.random.Generator) -> list[Pixels]:
    """Enough to measure the ranges for int8 on."""
    if not len(faces):
        raise LineamentError(f"{run}: has no validation faces, which the export measures the model on")
    return [crop.pixels for crop in faces.store.read(random.choice(faces.ids, _RANGE_CROPS))]


def check_agreement(
    name: str, exported: Sequence[Floats], expected: torch.Tensor, half: bool, reporter: Reporter
) -> None:
    agreement = torch.cosine_similarity(torch.from_numpy(np.stack(exported)), expected).mean().item()
    if not agreement >= _LEAST_AGREEMENT:
        advice = "; try without --half" * half
        raise ModelError(f"{name}: the export agrees with PyTorch only to a cosine of {agreement:.4f}{advice}")
    reporter.note(f"the export agrees with PyTorch to a cosine of {agreement:.5f}")


def save_calibration(card: _Card, calibration: Calibration, draft: Path) -> _Card:
    (draft / _CALIBRATION_FILE).write_bytes(calibration.to_bytes())
    return card.model_copy(update={"calibration": _CALIBRATION_FILE, "calibration_source": calibration.source})


def calibrated(card: _Card, recipe: BaseRecipe, faces: Faces, draft: Path, reporter: Reporter) -> _Card:
    """On the public sets if the recipe says so, and else on `faces`, which are its validation people."""
    if recipe.data.public_calibration and recipe.data.layout == "celeba":
        public = PublicSets(recipe.data.root, recipe.data.public_calibration, recipe.machine.cache)
        if not public.missing:
            return save_calibration(card, public.calibration(card, reporter), draft)
        reporter.note(f"{public.missing}: no such folder, so the calibration is of the validation people alone")
    advice = f"{UNCALIBRATED}; `lineament calibrate` fits one"
    if (people := len(np.unique(faces.people))) < LEAST_PEOPLE:
        reporter.note(f"the run has {people} validation people and a calibration needs {LEAST_PEOPLE}, {advice}")
        return card
    photos = Photos.of(faces.people)
    groups = plan_groups(photos, COPIES_A_PHOTO * len(faces))
    embedded = embed_groups(Pipeline.load(card, threads=None, precision="auto"), groups, faces.crops)
    samples = Samples.gathered(photos, reporter.progress(embedded, len(groups), "Calibrating"))
    source = f"Summary statistics of {len(faces):,} photos of {people:,} validation people"
    try:
        calibration = fit_calibration(card, samples, source)
    except LineamentError:
        reporter.note(f"the run has too few usable validation faces, {advice}")
        return card
    regions = average_regions(
        card, [crop.pixels for crop in faces.store.read(faces.ids[:: len(faces) // AVERAGED + 1])]
    )
    return save_calibration(card, calibration.model_copy(update={"average_regions": regions}), draft)
