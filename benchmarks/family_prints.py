"""Verdicts and groups on real family prints, cross-validated by person.

usage: python benchmarks/family_prints.py DATA WORK [MODEL]

The 41 people are dealt into six lots. A calibration is fitted without each two lots, and judges those. So every pair of
prints is judged by a fit that saw neither person. WORK keeps the embeddings.
"""

import sys
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from public_samples import on_every_core, public_samples
from sizes import sized

from lineament.calibration.decisions import Judge
from lineament.calibration.fitting.samples import FAMILIES
from lineament.calibration.fitting.whole import fit_calibration
from lineament.clustering.grouping import cluster
from lineament.models.registry import encoder_card

LOTS = sized(6, 2)


def judged(data: Path, work: Path, model: str, lots: tuple[int, int]) -> dict[str, np.ndarray]:
    samples = public_samples(data, work, model)
    people = np.unique(samples.people[samples.populations == FAMILIES])
    unseen = np.isin(samples.people, np.concatenate([people[lot::LOTS] for lot in lots]))
    judge, faces = Judge(fit_calibration(encoder_card(model), samples[~unseen], "")), samples[unseen & samples.original]
    profiles, same, lot = (
        judge.profile(faces),
        faces.people[:, None] == faces.people,
        people.searchsorted(faces.people) % LOTS,
    )
    found, once = judge.decide(profiles, profiles, 1e-4), np.triu(np.ones_like(same), 1)
    # A pair within one lot comes up in five fits.
    strangers = once & ~same & ((lot[:, None] != lot) | (lot == lots[0]) & (lots[1] == lots[0] + 1))
    strangers |= once & ~same & (lot[:, None] == LOTS - 1) & (lot == LOTS - 1) & (lots[0] == 0)
    labels, adult = cluster(faces, [range(row, row + 1) for row in range(len(faces))], judge), faces.ages >= 18
    together = once & (labels[:, None] == labels) & (labels >= 0)
    return {
        "True pairs that match": found.match[once & same],
        "False matches in 10,000": found.match[strangers],
        "False matches in 10,000, both aged 0 to 5": found.match[strangers & np.outer(*[faces.ages <= 5] * 2)],
        "A child of up to 6 and the same adult, `different`": found.different[same & np.outer(faces.ages <= 6, adult)],
        "Two adult strangers, `different`": found.different[strangers & np.outer(adult, adult)],
        "Grouping: precision": same[together],
        "Grouping: recall": together[once & same],
    }


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    public_samples(*(source := (Path(sys.argv[1]), Path(sys.argv[2]), (*sys.argv, "sface")[3])))
    parts = list(on_every_core(partial(judged, *source), combinations(range(LOTS), 2)))
    shares = {name: np.concatenate([part[name] for part in parts]).mean() for name in parts[0]}
    rows = ([name, f"{1e4 * share:.1f}" if "10,000" in name else f"{share:.1%}"] for name, share in shares.items())
    print_table(["Family prints", source[2]], rows)
