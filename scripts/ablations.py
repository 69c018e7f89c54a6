"""Train AFRN's five heads and a sweep of K on one budget, three seeds each. A repeat goes on where it stopped.

usage: python scripts/ablations.py DATA WORK [KEY=VALUE...]
"""

import sys
from pathlib import Path
from statistics import mean, stdev

from lineament.training.recipe_files import load_recipe
from lineament.training.run import train

SEEDS = (0, 1, 2)
FIGURES = ("held_out_accuracy", "unseen_rank_1", "unseen_eer")
# Of 2,401 pairs. 162 and 439 are the shares of the paper's K = 442 and K = 1,200; model B keeps all.
VARIANTS = {head: [f"model.head={head}"] for head in ("A", "unitary", "co-attention", "B")} | {
    f"C, K={kept}": ["model.head=C", f"model.top_pairs={kept}"] for kept in (37, 162, 439)
}


def main(data: Path, work: Path, overrides: list[str]) -> None:
    print(f"| Head | {' | '.join(FIGURES)} |")
    for number, (name, settings) in enumerate(VARIANTS.items()):
        ends = []
        for seed in SEEDS:
            keys = [f"data.root={data / 'mm-celeba-hq'}", f"seed={seed}", *settings, *overrides]
            ends.append(train(load_recipe("afrn-ablation", keys), work / f"ablation-{number}-{seed}")[-1])
        columns = ([100 * end[figure] for end in ends] for figure in FIGURES)
        print(f"| {name} | {' | '.join(f'{mean(each):.1f} ± {stdev(each):.1f}' for each in columns)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
