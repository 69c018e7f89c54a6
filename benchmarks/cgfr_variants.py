"""Train each variant of CGFR's ablation on one budget. A repeat goes on where it stopped.

usage: python benchmarks/cgfr_variants.py DATA WORK [KEY=VALUE...]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from lineament.training.captions.features import face_features
from lineament.training.captions.networks import face_shape
from lineament.training.recipe_files import load_recipe
from lineament.training.reporting import SILENT
from lineament.training.run import train
from lineament.training.splits import prepare_validation
from lineament.training.validation import search_figures

FIGURES = ("unseen_eer", "unseen_rank_1", "accuracy")
VARIANTS = {
    "baseline": ["model.text=bilstm", "model.tokens=18", "model.fusion=linear"],
    **{name: [f"model.fusion={name}"] for name in ("linear", "word-no-norm", "word-no-sa", "word", "word-caption")},
    "full": [],
    "full-constant": ["data.wording=constant"],
}


def say(name: str, figures: dict[str, float]) -> None:
    cells = (f"{100 * figures[figure]:.1f}" if figure in figures else "" for figure in FIGURES)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(data: Path, work: Path, overrides: list[str]) -> None:
    keys = [f"data.root={data / 'mm-celeba-hq'}", *overrides]
    recipe = load_recipe("cgfr-ablation", keys)
    unseen = prepare_validation(recipe, SILENT)
    stored = np.load(face_features(recipe, unseen, recipe.data.degrade, 1, False, SILENT), mmap_mode="r")
    print(f"{len(unseen):,} photos of {unseen.people.max() + 1} people\n| Variant | {' | '.join(FIGURES)} |")
    say("frozen", search_figures(torch.tensor(stored[:, 0, : face_shape(recipe.model)[1]]), unseen.people))
    for name, settings in VARIANTS.items():
        say(name, train(load_recipe("cgfr-ablation", [*settings, *keys]), work / f"cgfr-{name}")[-1])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
