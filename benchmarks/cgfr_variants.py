"""Run CGFR's ablation on buffalo-s with the paper's losses, and judge it on test people under two protocols.

usage: python benchmarks/cgfr_variants.py DATA WORK [[PROTOCOL/]VARIANT...] [KEY=VALUE...]

Under `same`, the paper's protocol, a class and a true pair are degraded copies of one photo. Under `different`, they
are different photos of one person. BERT learns once, in a first phase that the variants share, and then stays frozen.
Keys, such as machine.precision=bf16-mixed, go to the recipe cgfr-buffalo. A repeat goes on where it stopped.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from markdown_tables import print_table, with_interval
from measuring import Printing
from sizes import sized

from lineament.evaluation.captions import judge_captions, resampled_caption_eer
from lineament.jobs.job import Job
from lineament.training.captions.task import CaptionTask, embed_unseen, word_effect
from lineament.training.methods import load_recipe
from lineament.training.run import train
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare, prepare_validation

RECIPE = "cgfr-buffalo"
TINY = ["data.copies=1", "batch.people=2", "model.text=minilm", "phase1.steps=2", "phase2.steps=2"]
LONG = ["phase2.epochs=48", "machine.validate_every=1128"]
PROTOCOLS = {"same": ["data.classes=photos"], "different": ["data.classes=people"]}
VARIANTS = {
    "full": [],
    "full-constant": ["data.wording=constant"],
    "baseline": ["model.text=bilstm", "model.tokens=18", "model.fusion=linear"],
    **{name: [f"model.fusion={name}"] for name in ("linear", "word-no-norm", "word-no-sa", "word", "word-caption")},
    "full-unconditioned": ["model.conditioned=false"],
    "long": LONG,
    "long-constant": [*LONG, "data.wording=constant"],
}


def ablation(protocol: str, names: list[str], base: list[str], work: Path) -> None:
    same_photo, first, job = protocol == "same", work / "cgfr-first-phase", Printing()
    train(load_recipe(RECIPE, [*base, "phase2.steps=0"]), first, job)
    base, shared = [*base, *PROTOCOLS[protocol]], [f"model.start_from={first}", "phase1.steps=0", "phase2.text_rate=0"]
    unseen = prepare_validation(load_recipe(RECIPE, [*base, "data.validation_split=test"]), Job())
    splits, eers, rows = prepare(load_recipe(RECIPE, base), Job()), {}, []

    def judged(name: str, embeddings: torch.Tensor) -> list[str]:
        sides = embeddings.view(len(unseen), 1 + same_photo, -1)[:, [0, -1]].numpy()
        eers[name] = resampled_caption_eer(sides, unseen.people, same_photo=same_photo)
        rank_1 = judge_captions(sides, unseen.people, same_photo=same_photo)[-2].estimate.value
        return [name, with_interval(eers[name]), with_interval(eers[name] - eers["full"]), f"{100 * rank_1:.1f}"]

    for name in dict.fromkeys(["full", *names]):
        recipe = load_recipe(RECIPE, [*base, *shared * (name != "baseline"), *VARIANTS[name]])
        run = RunFolder(work / f"cgfr-{protocol}-{name}")
        logged = train(recipe, run.path, job)
        task = CaptionTask(recipe, resumed=True)
        run.load_into(task.network)
        task.learner(people=2, steps_per_epoch=1)
        task.load(splits, Job())
        embedded = embed_unseen(task.network.eval(), task.unseen(unseen, Job()), 1 + same_photo, torch.device("cpu"))
        curve = " / ".join(f"{100 * row['unseen_eer']:.1f}" for row in logged if "unseen_eer" in row)
        learnt = [f"{word_effect(embedded):.2g}", f"{100 * logged[-1]['accuracy']:.0f}", curve]
        rows.append([*judged(name, embedded.fused), *learnt])
        print(protocol, rows[-1], file=sys.stderr)
    rows.append([*judged("frozen", embedded.faces), "", "", ""])
    print(f"{protocol}: {len(unseen):,} photos of {len(np.unique(unseen.people))} test people\n")
    head = [
        "Variant",
        "EER",
        "Less the full model's",
        "Rank-1",
        "Word effect",
        "Accuracy",
        "Validation EER in training",
    ]
    print_table(head, rows)


def main(data: Path, work: Path, arguments: list[str]) -> None:
    base = [f"data.root={data / 'mm-celeba-hq'}", *sized([], TINY), *(one for one in arguments if "=" in one)]
    chosen = [one.rpartition("/") for one in arguments if "=" not in one]
    for protocol in PROTOCOLS:
        if names := [name for asked, _, name in chosen if asked in (protocol, "")] if chosen else [*VARIANTS]:
            ablation(protocol, names, base, work)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
