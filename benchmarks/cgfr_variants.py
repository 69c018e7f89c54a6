"""Train CGFR's variants on one budget, and judge them on test people under the paper's protocol and degradation.

usage: python benchmarks/cgfr_variants.py DATA WORK [VARIANT...]

A repeat goes on where it stopped.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from markdown_tables import print_table, with_interval
from measuring import Printing
from sizes import sized

from lineament.evaluation.captions import resampled_caption_eer
from lineament.jobs.job import Job
from lineament.training.captions.task import CaptionTask, embed_unseen, word_effect
from lineament.training.methods import load_recipe
from lineament.training.run import train
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare, prepare_validation

BUDGET = sized([], ["data.copies=1", "data.captions_per_photo=1", "batch.people=2", "phase2.steps=2"])
VARIANTS = {
    "full": [],
    "baseline": ["model.text=bilstm", "model.tokens=18", "model.fusion=linear"],
    "full-constant": ["data.wording=constant"],
    "full-unconditioned": ["model.conditioned=false"],
    **{name: [f"model.fusion={name}"] for name in ("linear", "word-no-norm", "word-no-sa", "word", "word-caption")},
}


def main(data: Path, work: Path, names: list[str]) -> None:
    base, job = [f"data.root={data / 'mm-celeba-hq'}", *BUDGET], Printing()
    unseen = prepare_validation(load_recipe("cgfr-same-photo", [*base, "data.validation_split=test"]), Job())
    splits, eers, rows = prepare(load_recipe("cgfr-same-photo", base), Job()), {}, []

    def judged(name: str, embeddings: torch.Tensor) -> list[str]:
        sides = embeddings.view(len(unseen), 2, -1).numpy()
        eers[name] = resampled_caption_eer(sides, unseen.people, same_photo=True)
        found = (sides[:, 1] @ sides[:, 0].T).argmax(axis=1) == np.arange(len(sides))
        return [name, with_interval(eers[name]), with_interval(eers[name] - eers["full"]), f"{100 * found.mean():.1f}"]

    for name in dict.fromkeys(["full", *names]):
        recipe, run = load_recipe("cgfr-same-photo", [*base, *VARIANTS[name]]), RunFolder(work / f"cgfr-{name}")
        curve = [f"{100 * row['unseen_eer']:.1f}" for row in train(recipe, run.path, job) if "unseen_eer" in row]
        task = CaptionTask(recipe)
        task.learner(people=2, steps_per_epoch=1)
        task.load(splits, Job())
        run.load_into(task.network)
        embedded = embed_unseen(task.network.eval(), task.unseen(unseen, Job()), 2, torch.device("cpu"))
        rows.append([*judged(name, embedded.fused), f"{word_effect(embedded):.2g}", " / ".join(curve)])
        print(rows[-1], file=sys.stderr)
    rows.append([*judged("frozen", embedded.faces), "", ""])
    print(f"{len(unseen):,} photos of {unseen.people.max() + 1} test people\n")
    print_table(
        ["Variant", "EER", "Less the full model's", "Rank-1", "Word effect", "Validation EER in training"], rows
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or [*VARIANTS])
