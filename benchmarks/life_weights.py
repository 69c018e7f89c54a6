"""Fit the constants of shortlists, to made collections of family prints and of CelebA's validation people.

usage: python benchmarks/life_weights.py DATA WORK

It prints `WEIGHTS` for shortlists/likeness.py, and the line of apparent ages for shortlists/ages.py. WORK keeps the
embeddings, and a calibration that has seen nobody in `family`.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from public_samples import public_samples
from scipy import optimize, special, stats
from sizes import sized

from lineament.calibration.decisions import Judge
from lineament.calibration.fitting.samples import FAMILIES
from lineament.calibration.fitting.whole import fit_calibration
from lineament.calibration.record import load_calibration
from lineament.degradations.kinds import NOT_FACES
from lineament.evaluation.public_sets import PORTRAITS, YOUNGEST
from lineament.models.cards import SFACE
from lineament.shortlists.candidates import CANDIDATES, Candidates
from lineament.shortlists.facts import Facts
from lineament.shortlists.likeness import WEIGHTS, People
from lineament.shortlists.spreading import Looks, spread_faces

COLLECTIONS = sized(300, 10)


def calibration_without_family(data: Path, work: Path) -> Path:
    if not (path := work / "sface without family.json").exists():
        samples = public_samples(data, work, "sface")
        path.write_bytes(fit_calibration(SFACE, samples[samples.populations != FAMILIES], "").to_bytes())
    return path


@cache
def pool(data: Path, work: Path):
    """The faces that collections are drawn from, and their looks."""
    faces = public_samples(data, work, "sface")
    adults = (faces.populations == PORTRAITS) & faces.held_out & ~np.isin(faces.kinds, [*NOT_FACES])
    others = faces.original & ((faces.populations == FAMILIES) | ((faces.populations >= YOUNGEST) & faces.held_out))
    judge, faces = Judge(load_calibration(SFACE, calibration_without_family(data, work))), faces[adults | others]
    return faces, Looks.of(judge.profile(faces)), judge


def drawn(faces, family: np.ndarray, random: np.random.Generator, kind: int) -> np.ndarray:
    """The rows of a collection: of whole lives, of adults with some damage, or of adults who share their damage."""
    if kind < 3:
        people = random.permutation(family)[: random.choice([3, 8, 20, len(family), len(family)])]
        return np.flatnonzero(np.isin(faces.people, people) & (random.random(len(faces)) < random.choice([0.5, 1, 1])))
    adult = faces.populations == PORTRAITS
    people = random.permutation(np.unique(faces.people[adult]))
    wanted = np.isin(faces.people, people[: int(np.exp(random.uniform(np.log(3), np.log(len(people)))))])
    merits = random.random(len(faces)) + ~faces.original * random.choice([9, 0.6, 0])
    if kind == 4:
        alike = np.isin(faces.groups, random.choice(faces.groups[adult & ~faces.original], 2))
        wanted, merits = (wanted & faces.original) | alike, merits - 20 * alike
    rows = np.flatnonzero(wanted)[np.argsort(merits[wanted])]
    return rows[np.unique(faces.photos[rows], return_index=True)[1]]


def example(data: Path, work: Path, family: np.ndarray, seed: int):
    """A collection's terms, its log prior odds, and which candidate is right, where the last is nobody."""
    (faces, looks, judge), random = pool(data, work), np.random.default_rng(seed)
    rows = drawn(faces, family, random, seed % 5)
    people = random.permutation(np.unique(faces.people[rows]))
    named = people[: max(1, round(len(people) * random.choice([0.15, 0.5, 0.9, 0.9, 1])))]
    strangers = random.permutation(np.flatnonzero(faces.populations >= YOUNGEST))
    rows = np.append(rows, strangers[: len(rows) * (random.random() < 0.3)])
    order = np.argsort(-np.nan_to_num(faces.ages[rows]) * (random.random() < 0.75) + random.random(len(rows)))
    truth, owners, each = np.full(len(rows), -1), np.full(len(rows), -1), random.choice([1, 2, 3, 3, 6])
    for number, person in enumerate(named):
        theirs = order[faces.people[rows[order]] == person]
        truth[theirs], owners[theirs[:each]] = number, number
    if not len(asked := np.flatnonzero((owners < 0) & looks.usable[rows])):
        return None
    taught = People(spread := spread_faces(looks[rows], np.arange(len(rows))), owners, len(named))
    chosen = Candidates(spread.embeddings, taught.pooled, Facts(len(named), owners)).people[asked]
    unknown, spare = ((truth[asked] < 0).sum() + 2) / (len(asked) + 4), CANDIDATES - chosen.shape[1]
    priors = np.where(taught.counts[chosen] > 0, np.log((1 - unknown) / unknown / len(named)), -50)
    right = np.pad(chosen == truth[asked, np.newaxis], ((0, 0), (0, spare)))
    terms = np.pad(taught.terms(asked, chosen, judge.thresholds), ((0, 0), (0, spare), (0, 0)))
    weight = np.full(len(asked), len(asked) ** -0.5)  # or large collections would be all that counts
    return terms, np.pad(priors, ((0, 0), (0, spare)), constant_values=-50), right, weight


def fitted(data: Path, work: Path, lots: slice | list[int] = slice(None)) -> tuple[dict[str, float], list[float]]:
    """Fit a conditional logit, and Student's t of apparent ages, with only these `lots` of the family's people."""
    faces, looks, _ = pool(data, work)
    family = np.unique(faces.people[faces.populations == FAMILIES])[lots]
    examples = filter(None, (example(data, work, family, seed) for seed in range(COLLECTIONS)))
    terms, priors, right, weight = (np.concatenate(each).astype(float) for each in zip(*examples, strict=True))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = terms @ weights + priors
        total = np.logaddexp(special.logsumexp(logits, axis=1), 0)
        slope = np.tensordot(weight[:, None] * (np.exp(logits - total[:, None]) - right), terms, 2)
        return weight @ (total - (logits * right).sum(axis=1)) + 1e-3 * weights @ weights, slope + 2e-3 * weights

    weights = optimize.minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="BFGS").x
    theirs = np.isin(faces.people, family)
    real, apparent = np.log(faces.ages[theirs] + 3), looks.ageing[theirs]
    slope, intercept = np.polyfit(real, apparent, 1)
    scale = max(stats.t.fit(apparent - intercept - slope * real, fdf=4, floc=0)[2], 0.01)
    line = [round(float(each), 3) for each in (intercept, slope, scale)]
    return dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True)), line


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print("WEIGHTS = {}\nINTERCEPT, SLOPE, SCALE = {}".format(*fitted(Path(sys.argv[1]), Path(sys.argv[2]))))
