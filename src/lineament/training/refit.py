"""Measure again what a shipped model holds beside its weights: its calibration, and SFace's ranges for int8."""

import json
import shutil
from pathlib import Path

from lineament.datasets.training_sets import read_training_set
from lineament.errors import LineamentError
from lineament.faces.align import CROP_SIDE
from lineament.models.calibration import STAND_IN, stand_in
from lineament.models.cards import SFACE, CaptionCard, EncoderCard
from lineament.models.files import obtain
from lineament.models.graph import read_graph, usual_ranges
from lineament.models.openvino_import import ov
from lineament.models.registry import write_card
from lineament.training.model_folder import drafting, save_calibration
from lineament.training.public_calibration import PublicSets
from lineament.training.recipe import BaseRecipe, Data
from lineament.training.reporting import Reporter
from lineament.training.splits import align_photos

_RANGES_FILE = "int8-ranges.json"


def refit(card: EncoderCard, public: PublicSets, folder: Path, reporter: Reporter) -> None:
    """A model folder with the same weights and space; or for SFace, whose card is code, the files that it needs."""
    if isinstance(card, CaptionCard):
        raise LineamentError(f"{card.name}: is calibrated with its run's wording, so export that run")
    if public.missing:
        raise LineamentError(
            f"{public.missing}: no such folder; --data names mm-celeba-hq, with the other sets beside it"
        )
    with drafting(folder) as draft:
        if card.folder:
            shutil.copytree(card.folder, draft, dirs_exist_ok=True)
            write_card(save_calibration(card, public.calibration(card, reporter), draft), draft)
            return
        (draft / _RANGES_FILE).write_text(json.dumps(sface_ranges(public.root, reporter)) + "\n", "utf-8")
        calibration = public.calibration(SFACE, reporter)
        (draft / str(SFACE.calibration)).write_bytes(calibration.to_bytes())
        blank = stand_in(SFACE.model_copy(update={"name": "", "embedding_space": "", "dimensions": 0}))
        (draft / STAND_IN).write_bytes(blank.model_copy(update={"evidence": calibration.evidence}).to_bytes())


def sface_ranges(root: Path, reporter: Reporter) -> tuple[tuple[float, float], ...]:
    """From a spread of CelebA's training faces, large and small."""
    large = [photo for photo in read_training_set("celeba", root).photos if photo.split == "train"]
    small = read_training_set("folder", root.parent / "celeba-64/train").photos
    faces, core = align_photos(BaseRecipe(data=Data(root=root)), large[::400] + small[::1000], reporter), ov.Core()
    graph = read_graph(core, SFACE, obtain([SFACE.file])[0], CROP_SIDE)
    return usual_ranges(core, graph, [crop.pixels for crop in faces.store.read(faces.ids)])
