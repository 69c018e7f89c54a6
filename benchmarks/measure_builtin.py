"""`builtin` against `sface`: rank-1 on an `sface` gallery of unseen people.

usage: python benchmarks/measure_builtin.py DATA [MODEL]
"""

import sys
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from measure_lowres import poor
from unseen_people import load_trial

from lineament import Recognizer
from lineament.degradations.covers import patch
from lineament.degradations.degrade import preset

PROBES = {
    "Clean": None,
    "20 px": preset("small-20"),
    "A fifth covered": lambda crop, random: patch(crop, random, share=0.2).over(crop),
}


def main(data: Path, model: str = "builtin") -> None:
    trial, models, rows = load_trial(data, "test"), [Recognizer(), Recognizer(model)], []
    print(f"{len(trial.probes):,} probes among {len(trial.enrolled):,} people\n")
    for name, degradation in PROBES.items():
        probes = poor(trial.probes, degradation)
        theirs, ours = (100.0 * (trial.ranks(each.engine.pipeline.embed(probes)) == 0) for each in models)
        gain, margin = (ours - theirs).mean(), 1.96 * (ours - theirs).std() / np.sqrt(len(ours))
        rows.append([name, f"{theirs.mean():.1f}", f"{ours.mean():.1f}", f"{gain:+.1f} ± {margin:.1f}"])
    print_table(["Rank-1, %", "`sface`", f"`{model}`", "Change"], rows)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
