"""Train AFRN's heads from scratch on one budget, and judge them on test people. A repeat goes on where it stopped.

usage: python benchmarks/afrn_heads.py DATA WORK [READING/HEAD[/SEEDS]...] [KEY=VALUE...]

The reading `resnet` trains the paper's ResNet-101, and wants a GPU. Keys go to every recipe.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from markdown_tables import print_table, with_interval
from measuring import Printing
from sizes import sized

from lineament.evaluation.resampling import Resampled, resampled_eer
from lineament.jobs.job import Job
from lineament.training.afrn.networks import build_network
from lineament.training.batches import Inputs
from lineament.training.machine import on_gpu
from lineament.training.methods import load_recipe
from lineament.training.recipe import BaseRecipe
from lineament.training.run import train
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, prepare_validation

BUDGET = sized(['data.more_folders=["../celeba-64/train"]'], ["batch.people=2", "schedule.steps=2"])
BUDGET += ["machine.precision=bf16-mixed"] * torch.cpu.get_capabilities().get("avx512_bf16", False)
# The gain and the narrowing are safeguards, without which the paper's head does not start to learn.
AS_PUBLISHED = ["model.gates=false", "model.start_as_mean=false", "model.selection=overall"]
AS_PUBLISHED += ["model.pooled_gain=100", "schedule.narrowing=600"]
READINGS = {
    "ours": [],
    "no-gates": ["model.gates=false"],
    "adamw": ["schedule.optimiser=adamw"],
    "slipped": ["views.slip=0.12"],
    "longer": sized(["schedule.steps=6000"], []),
    "paper-head": AS_PUBLISHED,
    "paper": [
        *AS_PUBLISHED,
        *("losses.cosine_scale=none", "schedule.optimiser=adamax", "schedule.weight_decay=0", "schedule.clip=0.25"),
    ],
}
# afrn-paper with our departures, but for SOAP.
RESNET = ["data.layout=celeba", "model.alignment=five-point-112", *sized(["schedule.steps=4700"], [])]
RESNET += ["model.gates=true", "model.selection=by-block", "model.pooled_gain=1", "losses.cosine_scale=16"]
RESNET += ["schedule.optimiser=adamw", "schedule.rates=[1e-3]", "schedule.anneal=true", "schedule.clip=1"]
RESNET += ["schedule.weight_decay=0.05", "schedule.warm_up=0", "schedule.narrowing=0", "machine.recompute=false"]
RESNET += ["machine.crops_in_memory=true", "machine.workers=2", "machine.log_every=100", "machine.save_every=2000"]
HEADS = {head: [f"model.head={head}"] for head in ("A", "linear", "unitary", "co-attention", "B", "C")}
HEADS |= {f"C-{pairs}": [f"model.top_pairs={pairs}"] for pairs in (36, 252, 648)}  # of 1,296; C keeps 72
TABLE = ["ours/C/3", *(f"ours/{head}" for head in HEADS if head not in "AC")]
TABLE += [f"{reading}/C" for reading in READINGS if reading != "ours"]


def recipe_for(reading: str, head: str, seed: int, data: Path, keys: list[str]) -> BaseRecipe:
    name, settings = ("afrn-paper", RESNET) if reading == "resnet" else ("afrn-small", READINGS[reading])
    chosen = [f"seed={seed}", *settings, *HEADS[head], *keys]
    return load_recipe(name, [f"data.root={data / 'mm-celeba-hq'}", *BUDGET, *chosen])


@torch.no_grad()
def eer_of(run: RunFolder, unseen: Faces) -> Resampled:
    recipe = run.read_recipe()
    network, rows = build_network(recipe.model).eval(), np.arange(len(unseen))
    run.load_into(network)
    network.to(device := "cuda" if on_gpu(recipe.machine) else "cpu")
    crops, _ = Inputs(unseen, mirror=False, slip=recipe.views.slip)[rows, np.zeros(len(rows))]
    units = torch.nn.functional.normalize(
        torch.cat([network(part.to(device)).cpu() for part in crops.split(64)])
    ).numpy()
    same, counted = unseen.people[:, np.newaxis] == unseen.people, np.tri(len(rows), k=-1, dtype=bool)
    return resampled_eer(units @ units.T, same & counted, ~same & counted, unseen.people)


def over_seeds(each: list[Resampled]) -> Resampled:
    """The mean. Its draws vary by person, and by Student's t of the seeds if there are several."""
    values, draws = [one.value for one in each], np.mean([one.draws for one in each], axis=0)
    if len(each) > 1:
        error = np.std(values, ddof=1) / np.sqrt(len(each))
        draws += error * np.random.default_rng(0).standard_t(len(each) - 1, len(draws))
    return Resampled(np.mean(values), draws)


def main(data: Path, work: Path, arguments: list[str]) -> None:
    keys, variants = [one for one in arguments if "=" in one], [one for one in arguments if "=" not in one] or TABLE
    unseen, done = (
        prepare_validation(recipe_for("ours", "A", 0, data, [*keys, "data.validation_split=test"]), Job()),
        {},
    )

    def trained(reading: str, head: str, seed: int) -> Resampled:
        if (reading, head, seed) not in done:
            run, recipe = work / f"afrn-{reading}-{head}-{seed}", recipe_for(reading, head, seed, data, keys)
            done[reading, head, seed] = train(recipe, run, Printing())[-1], eer_of(RunFolder(run), unseen)
        return done[reading, head, seed][1]

    rows = {}
    for reading, head, seeds, *_ in (f"{variant}/1".split("/") for variant in variants):
        pairs = [(trained(reading, "A", seed), trained(reading, head, seed)) for seed in range(int(seeds))]
        gap = with_interval(over_seeds([ours - mean for mean, ours in pairs]))
        for name, eers, less in zip(("A", head), zip(*pairs, strict=True), ("", gap), strict=True):
            last, by_seed = done[reading, name, 0][0], " / ".join(f"{100 * eer.value:.1f}" for eer in eers)
            shares = (last.get(figure) for figure in ("held_out_accuracy", "attention_entropy"))
            cells = [f"{last['identity']:.2f}", *("" if share is None else f"{100 * share:.1f}" for share in shares)]
            rows.setdefault((reading, name), [reading, name, *cells, by_seed, less])
    print(f"{len(unseen):,} photos of {unseen.people.max() + 1} test people\n")
    print_table(["Reading", "Head", "Last loss", "Held out", "Entropy", "EER", "Less model A's"], [*rows.values()])


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
