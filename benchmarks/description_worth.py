"""What each thing in a description is worth to `identify` on a small face, and how the gain grows as more is said.

usage: python benchmarks/description_worth.py DATA WORK OUT.png

A description is a probe's sex and age, and then traits that it has. They are weighed as in a gallery without crops,
and are never misread. The traits are ranked on validation people, and every figure is of test people.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from described_faces import SIZES, DescribedFaces, load
from markdown_tables import print_table
from matplotlib.figure import Figure
from measure_descriptions import PROBES_EACH, face_of, places
from sizes import sized

from lineament import Recognizer
from lineament.datasets.wording.traits import LABELLED, TRAITS, traits_of
from lineament.evaluation.metrics import Roc
from lineament.matching.descriptions import support, weight_at
from lineament.models.describer import Describer

SMALL, MOST_SAID, BASICS = SIZES.index(20), 12, 2
LEAST_PROBES = sized(15, 1)  # to rank a trait on
COLUMNS = [TRAITS.index(trait) for trait in LABELLED]


@dataclass
class Search:
    scores: np.ndarray  # size x probe x person
    weights: np.ndarray  # size x probe
    support: np.ndarray  # person x sense
    mates: np.ndarray  # probe
    held: np.ndarray  # probe x labelled trait

    def combined(self, said: np.ndarray) -> np.ndarray:
        """The scores once these traits are stated, as the probe has them."""
        senses = np.zeros((len(said), 2, len(TRAITS)), np.float32)
        senses[:, 0, COLUMNS], senses[:, 1, COLUMNS] = said & self.held, said & ~self.held
        return self.scores + self.weights[..., np.newaxis] * (senses.reshape(len(said), -1) @ self.support.T)

    def ranks(self, said: np.ndarray) -> np.ndarray:
        combined = self.combined(said)
        return (combined >= combined[:, np.arange(len(said)), self.mates, np.newaxis]).sum(axis=2)

    def figures(self, said: np.ndarray) -> list[float]:
        """Rank-1, rank-10 and EER at 20 px, in percent."""
        ranks, scores = self.ranks(said)[SMALL - 1], self.combined(said)[SMALL - 1]
        mated = self.mates[:, np.newaxis] == np.arange(scores.shape[1])
        eer = Roc(scores[mated], scores[~mated]).eer().value
        return [100 * share for share in ((ranks <= 1).mean(), (ranks <= 10).mean(), eer)]

    def first(self, count: int, order: np.ndarray) -> np.ndarray:
        """Each probe's first `count` things: sex, age, and then its traits by falling `order`."""
        sayable, keys = self.held.copy(), np.broadcast_to(order, self.held.shape).copy()
        sayable[:, :BASICS], keys[:, :BASICS] = True, [1e9, 1e8]
        return sayable & (np.where(sayable, -keys, np.inf).argsort(axis=1).argsort(axis=1) < count)

    def worth(self, column: int) -> np.ndarray:
        """By what log factor a trait shortens the list that reaches each probe's mate, over the three sizes.

        Sex is added to nothing, age to sex, and any other trait to both, where the probe has it.
        """
        before = np.zeros_like(self.held)
        before[:, : min(column, BASICS)] = True
        after = before | (np.arange(len(LABELLED)) == column)
        gains = np.log(self.ranks(before) / self.ranks(after)).mean(axis=0)
        return gains if column < BASICS else gains[self.held[:, column]]


def search_of(probing: DescribedFaces, others: DescribedFaces, recognizer: Recognizer, describer: Describer) -> Search:
    """Enrol the first photo of everyone in both sets, and look for the next few of `probing`."""
    card, scorer, place = describer.card, recognizer.engine.judge.calibration.scorer, places(probing)
    gallery = np.concatenate([one.faces.embeddings[0, places(one) == 0] for one in (probing, others)])
    rows, versions = np.flatnonzero((place > 0) & (place <= PROBES_EACH)), range(1, len(SIZES))
    enrolled = probing.faces.people[place == 0].tolist()
    return Search(
        np.array([scorer(probing.faces.embeddings[version, rows]) @ scorer(gallery).T for version in versions]),
        np.array([[weight_at(card, face_of(recognizer, probing, v, row).quality) for row in rows] for v in versions]),
        support(card, describer.see(gallery)[:, 1]) * np.array(card.emphases, np.float32),
        np.array([enrolled.index(person) for person in probing.faces.people[rows]]),
        np.array([[*traits_of(probing.attributes[row]).values()] for row in rows])[:, COLUMNS],
    )


def shortening(gains: np.ndarray) -> str:
    if not len(gains):
        return ""
    mean, margin = gains.mean(), 1.96 * gains.std() / len(gains) ** 0.5
    return "{:.0f} ({:.0f} to {:.0f})".format(*100 * (1 - np.exp(-np.array([mean, mean - margin, mean + margin]))))


def draw(curves: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    titles = "Rank-1 gained", "Rank-10 gained", "EER lowered"
    for column, (axes, title) in enumerate(zip(figure.subplots(1, 3), titles, strict=True)):
        for name, curve in curves.items():
            axes.plot((curve - curve[0])[:, column] * (-1 if column == 2 else 1), marker=".", label=name)
        axes.set(title=f"{title}, points", xlabel="Things said", xticks=range(0, MOST_SAID + 1, 2))
        axes.grid(color="#e3e3e3")
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main(data: Path, work: Path, picture: Path) -> None:
    sets = [load(data, split, work) for split in ("validation", "test")]
    recognizer, describer = Recognizer(), Describer(threads=1)
    validation, test = (search_of(*pair, recognizer, describer) for pair in (sets, sets[::-1]))
    found = [validation.worth(column) for column in range(len(LABELLED))]
    order = np.array([gains.mean() if len(gains) >= LEAST_PROBES else 0 for gains in found])
    print(f"{len(test.mates):,} probes among {test.scores.shape[2]:,} people\n")
    print_table(
        ["Trait", "Probes", "Shortens the list by, %", "On validation people"],
        (
            [LABELLED[column], str(len(gains := test.worth(column))), shortening(gains), shortening(found[column])]
            for column in np.argsort(-order)
        ),
    )
    shuffles = np.random.default_rng(0).random((sized(5, 1), *test.held.shape))
    curves = {
        name: np.array([np.mean([test.figures(test.first(n, one)) for one in orders], 0) for n in range(MOST_SAID + 1)])
        for name, orders in {"Best first": [order], "In any order": shuffles}.items()
    }
    cells = ([" / ".join(f"{value:.1f}" for value in row) for row in curve] for curve in curves.values())
    print_table(
        ["Things said", *(f"{name}: rank-1 / rank-10 / EER" for name in curves)],
        ([str(count), *row] for count, row in enumerate(zip(*cells, strict=True))),
    )
    draw(curves, picture)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
