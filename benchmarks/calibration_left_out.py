"""Fit a calibration without one kind of damage at a time, and count the false matches that this kind then gets.

usage: python benchmarks/calibration_left_out.py DATA MODEL [KIND...]

It counts among the faces of that kind that share a setting, at a stated 1 in 10,000.
"""

import sys
from pathlib import Path

import numpy as np
from markdown_tables import print_table

from lineament.evaluation.calibrating import fit_calibration
from lineament.evaluation.degradations import KINDS
from lineament.evaluation.samples import Samples
from lineament.matching.decisions import Judge
from lineament.models.cards import EncoderCard
from lineament.models.registry import encoder_card
from lineament.training.public_calibration import PublicSets
from lineament.training.reporting import SILENT


def left_out(card: EncoderCard, samples: Samples, kind: str) -> list[str]:
    judge = Judge(fit_calibration(card, samples[samples.kinds != kind], ""))
    faces, matches, pairs = samples[samples.kinds == kind], 0, 0
    profiles = judge.profile(faces, faces.scored)
    for rows in (faces.groups == group for group in np.unique(faces.groups)):
        strangers = np.triu(faces.people[rows, np.newaxis] != faces.people[rows])
        matches += judge.decide(profiles[rows], profiles[rows], 1e-4).match[strangers].sum()
        pairs += strangers.sum()
    return [kind, f"{1e4 * matches / pairs:.1f} ({matches} of {pairs:,})", f"{1 - profiles.usable.mean():.0%}"]


def main(data: Path, model: str, *kinds: str) -> None:
    card = encoder_card(model)
    samples = PublicSets(data / "mm-celeba-hq").samples(card, SILENT)[1]
    print_table(["Left out", "In 10,000", "Unusable"], (left_out(card, samples, kind) for kind in kinds or KINDS))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
