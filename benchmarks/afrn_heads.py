"""Train AFRN's heads from scratch on one budget, and judge them on test people. A repeat goes on where it stopped.

usage: python benchmarks/afrn_heads.py DATA WORK SEEDS [VARIANT...]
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
from lineament.training.methods import load_recipe
from lineament.training.run import train
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare_validation

BUDGET = sized([], ["batch.people=2", "schedule.steps=2"])
# Of 256 pairs. 17 and 47 are the shares of the paper's K = 442 and K = 1,200, and model B keeps all.
VARIANTS = {head: [f"model.head={head}"] for head in ("A", "unitary", "co-attention", "B", "C")} | {
    "C-47": ["model.top_pairs=47"],
    "C-4": ["model.top_pairs=4"],
    "C-unmended": ["schedule.narrowing=0", "model.pooled_gain=1"],
    "C-positions": ["model.positions=true"],
}


@torch.no_grad()
def eer_of(run: RunFolder, crops: torch.Tensor, people: np.ndarray, *, head: bool = True) -> Resampled:
    """Without its head, a face is the mean of the backbone's blocks, each channel standardised."""
    network = build_network(run.read_recipe().model).eval()
    run.load_into(network)
    means = []
    network.backbone[-1].register_forward_hook(lambda _, __, blocks: means.append(blocks.mean(dim=(2, 3))))
    embeddings, plain = torch.cat([network(part) for part in crops.split(64)]), torch.cat(means)
    units = torch.nn.functional.normalize(
        embeddings if head else (plain - plain.mean(0)) / (plain.std(0) + 1e-6)
    ).numpy()
    same, counted = people[:, np.newaxis] == people, np.tri(len(people), k=-1, dtype=bool)
    return resampled_eer(units @ units.T, same & counted, ~same & counted, people)


def main(data: Path, work: Path, seeds: int, names: list[str]) -> None:
    base, job = [f"data.root={data / 'mm-celeba-hq'}", *BUDGET], Printing()
    unseen = prepare_validation(load_recipe("afrn-small", [*base, "data.validation_split=test"]), Job())
    crops = torch.from_numpy(np.stack([crop.pixels for crop in unseen.store.read(unseen.ids)]))
    eers, rows = {}, []
    for name in dict.fromkeys(["A", *names]):
        ends, each = [], []
        for seed in range(seeds):
            run = work / f"afrn-{name}-{seed}"
            ends.append(train(load_recipe("afrn-small", [*base, f"seed={seed}", *VARIANTS[name]]), run, job)[-1])
            each.append(eer_of(RunFolder(run), crops, unseen.people))
        eers[name] = Resampled(np.mean([eer.value for eer in each]), np.mean([eer.draws for eer in each], axis=0))
        shares = [
            " / ".join(f"{100 * end[figure]:.1f}" for end in ends if figure in end)
            for figure in ("accuracy", "held_out_accuracy", "attention_entropy")
        ]
        by_seed = " / ".join(f"{100 * eer.value:.1f}" for eer in each)
        rows.append([name, *shares, by_seed, with_interval(eers[name]), with_interval(eers[name] - eers["A"])])
        rows[-1].append(f"{100 * eer_of(RunFolder(run), crops, unseen.people, head=False).value:.1f}")
    print(f"{len(unseen):,} photos of {unseen.people.max() + 1} test people\n")
    print_table(["Head", "Training", "Held out", "Entropy", "EER by seed", "EER", "Less model A's", "No head"], rows)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:] or [*VARIANTS])
