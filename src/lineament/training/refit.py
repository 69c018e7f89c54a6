"""Measure again what a shipped model holds beside its weights: its calibration, and its ranges for int8."""

import json
import shutil
from pathlib import Path

from lineament.calibration.record import save_calibration
from lineament.datasets.training_sets import read_training_set
from lineament.evaluation.public_sets import PublicSets
from lineament.faces.align import CROP_SIDE
from lineament.jobs.job import Job
from lineament.models.cards import EncoderCard
from lineament.models.files import obtain
from lineament.models.folders import drafting
from lineament.models.graph import read_graph, usual_ranges
from lineament.models.openvino_import import ov
from lineament.models.registry import write_card
from lineament.training.recipe import BaseRecipe, Data
from lineament.training.splits import align_photos

_RANGES_FILE = "int8-ranges.json"


def refit(card: EncoderCard, public: PublicSets, folder: Path, job: Job) -> None:
    """Calibrate a shipped model again, as a model folder; or if its card is code, as the files that it needs."""
    with drafting(folder) as draft:
        calibration = public.calibration(card, job)
        if card.folder:
            shutil.copytree(card.folder, draft, dirs_exist_ok=True)
            write_card(save_calibration(card, calibration, draft), draft)
            return
        (draft / str(card.calibration)).write_bytes(calibration.to_bytes())
        if card.int8_ranges:
            ranges = int8_ranges(card, public.data / "mm-celeba-hq", job)
            (draft / _RANGES_FILE).write_text(json.dumps(ranges) + "\n", "utf-8")


def int8_ranges(card: EncoderCard, root: Path, job: Job) -> tuple[tuple[float, float], ...]:
    """Measure an encoder's ranges for int8 on a spread of CelebA's training faces, large and small."""
    large = [photo for photo in read_training_set("celeba", root).photos if photo.split == "train"]
    small = read_training_set("folder", root.parent / "celeba-64/train").photos
    faces, core = align_photos(BaseRecipe(data=Data(root=root)), large[::400] + small[::1000], job), ov.Core()
    graph = read_graph(core, card, obtain([card.file])[0], CROP_SIDE)
    return usual_ranges(core, graph, [crop.pixels for crop in faces.store.read(faces.ids)])
