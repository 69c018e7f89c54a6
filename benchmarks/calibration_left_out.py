"""Fit a calibration without one kind of damage at a time, and count the false matches that this kind then gets.

usage: python benchmarks/calibration_left_out.py DATA WORK MODEL [KIND...]

It counts among the faces of that kind that share a setting, at a stated 1 in 10,000. WORK keeps the embeddings.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from public_samples import on_every_core, public_samples

from lineament.calibration.decisions import Judge
from lineament.calibration.fitting.whole import fit_calibration
from lineament.degradations.kinds import KINDS
from lineament.models.registry import encoder_card


def left_out(data: Path, work: Path, model: str, kind: str) -> list[str]:
    samples = public_samples(data, work, model)
    judge = Judge(fit_calibration(encoder_card(model), samples[samples.kinds != kind], ""))
    faces, matches, pairs = samples[samples.kinds == kind], 0, 0
    profiles = judge.profile(faces, faces.scored)
    for rows in (faces.groups == group for group in np.unique(faces.groups)):
        strangers = np.triu(faces.people[rows, np.newaxis] != faces.people[rows])
        matches += judge.decide(profiles[rows], profiles[rows], 1e-4).match[strangers].sum()
        pairs += strangers.sum()
    return [kind, f"{1e4 * matches / max(pairs, 1):.1f} ({matches} of {pairs:,})", f"{1 - profiles.usable.mean():.0%}"]


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    public_samples(*(source := (Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])))
    print_table(["Left out", "In 10,000", "Unusable"], on_every_core(partial(left_out, *source), sys.argv[4:] or KINDS))
