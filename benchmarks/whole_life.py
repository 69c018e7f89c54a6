"""Shortlists and suggestions on real family prints, cross-validated by person, and on adults.

usage: python benchmarks/whole_life.py DATA WORK [PICTURE]

Each trial names people in their oldest prints, and leaves one in eight unnamed. The calibration has seen none of them,
and each third of them is judged with constants that were fitted to the rest. PICTURE gets the curve of probabilities.
"""

import random
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from catalogue import portraits
from life_weights import calibration_without_family, fitted
from markdown_tables import print_table
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sizes import sized

from lineament import Config, Gallery, Recognizer
from lineament.gallery.grouping import read_collection
from lineament.shortlists import ages, likeness
from lineament.storage.queries.groups import owners

LOTS, SEEDS, TRIOS = sized((3, 6, 30), (1, 1, 1))
DATES = {"No dates": None, "Births and years": (0, 0), "A tenth of years wrong": (0.1, 0), "And of births": (0.1, 0.1)}


class Outcome(NamedTuple):
    """What came of one unnamed face, with shortlists and with the plain scorer and grouping alone."""

    age: int
    known: bool
    first: bool
    suggested: bool | None  # whether it is right
    plain_first: bool
    plain_suggested: bool | None
    entries: list[tuple[float, bool]]


def age_in(photo: str) -> int:
    return int(found[0]) if (found := re.search(r"(?<=\dA)\d+", Path(photo).name, re.IGNORECASE)) else 99


def give_dates(gallery: Gallery, who: dict[str, str], wrong: tuple[float, float], chance: random.Random) -> None:
    """Spread births over 80 years. A print was taken at any time of the year of life that its name gives."""
    births, folder = (
        {person: chance.uniform(1900, 1980) for person in sorted({*who.values()})},
        Path(gallery.path).parent,
    )

    def year(true: float, share_wrong: float) -> int:
        return int(chance.uniform(1900, 2020) if chance.random() < share_wrong else true)

    rows = (f"{photo},{year(births[one] + age_in(photo) + chance.random(), wrong[0])}\n" for photo, one in who.items())
    (folder / "dates.csv").write_text("photo,date\n" + "".join(rows))
    records = (
        f"0 @I{one}@ INDI\n1 NAME /{one}/\n1 BIRT\n2 DATE {year(born, wrong[1])}\n" for one, born in births.items()
    )
    (folder / "tree.ged").write_text(f"0 HEAD\n{''.join(records)}0 TRLR\n")
    gallery.catalogue(folder / "dates.csv")
    gallery.tree(folder / "tree.ged")


def without_shortlists(gallery: Gallery, names: dict[int, str]) -> dict[int, tuple[str, str | None]]:
    """Each face's likest named person, and the person whose group it joins."""
    collection, judge = read_collection(gallery.parts.database), gallery.parts.judge
    with gallery.parts.database.reading() as connection:
        people = np.array([*map(names.get, map(owners(connection).get, collection.anchors.tolist()))])
    scored, labels, named = judge.profile(collection.faces).scored, collection.cluster(judge), collection.anchors > 0
    firsts, joined = (
        people[named][(scored @ scored[named].T).argmax(axis=1)],
        dict(zip(labels[named], people[named], strict=True)),
    )
    return {
        face: (first, joined.get(label) if label >= 0 else None)
        for face, first, label in zip(collection.ids, firsts, labels, strict=True)
    }


def trial(scanned: Path, recognizer: Recognizer, who: dict[str, str], seed: int, each: int, share: float, wrong=None):
    """Yield each unnamed face's person and outcome."""
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder, Gallery(shutil.copy(scanned, folder), recognizer) as gallery:
        largest = {face.photo: face.face_id for face in reversed(gallery.sightings(shortlists=False))}
        people = sorted({*who.values()})
        for person in (named := chance.sample(people, max(round(share * len(people)), 1))):
            theirs = sorted((photo for photo in largest if who[photo] == person), key=age_in, reverse=True)
            gallery.correct.name_faces([largest[photo] for photo in theirs[:each]], person) if theirs else None
        plain = without_shortlists(gallery, {one.person_id: one.person for one in gallery.people()})
        if wrong:
            give_dates(gallery, who, wrong, chance)
        gallery.group()
        for face in (face for face in gallery.sightings() if not face.person and largest[face.photo] == face.face_id):
            truth, (first, joined) = who[face.photo], plain[face.face_id]
            entries = [(one.probability, one.person == truth) for one in face.shortlist]
            ours = bool(entries) and entries[0][1], face.suggested and face.suggested == truth
            yield (
                truth,
                Outcome(age_in(face.photo), truth in named, *ours, first == truth, joined and joined == truth, entries),
            )


def scanned(path: Path, recognizer: Recognizer, who: dict[str, str]) -> Path:
    with Gallery(path, recognizer) as gallery:
        gallery.scan([*who], crops=False)
    return path


def cells(found: list[Outcome]) -> list[str]:
    def both(first: int, which: list[Outcome], value: bool = True) -> str:
        shares = (np.mean([one[column] is value for one in which]) for column in (first, first + 2))
        return "{:.1%} / {:.1%}".format(*shares).replace("%", "") if which else ""

    known = [one for one in found if one.known]
    return [both(2, [one for one in known if one.age <= 12]), both(2, known), both(3, known), both(3, found, False)]


def draw(curves: dict[str, list[Outcome]], picture: str | None) -> None:
    edges, figure, rows = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]), Figure((5.6, 4.4), 110, layout="constrained"), []
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--", linewidth=1)
    for name, found in curves.items():
        given, right = np.array([entry for one in found for entry in one.entries]).T
        bins = [(given >= low) & (given < high + (high == 1)) for low, high in pairwise(edges)]
        axes.plot(
            *zip(*((given[one].mean(), right[one].mean()) for one in bins if one.any()), strict=True), "o-", label=name
        )
        rows.append([name, *(f"{100 * right[one].mean():.0f} of {one.sum():,}" if one.any() else "" for one in bins)])
    axes.set(xlabel="Probability given", ylabel="Share that is right", xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    if picture:
        figure.savefig(picture)
    print_table(["Right, of those given", *(f"Under {100 * edge:.0f}" for edge in edges[1:])], rows)


def main(data: Path, work: Path, picture: str | None = None) -> None:
    recognizer, found = Recognizer(Config(calibration=calibration_without_family(data, work))), defaultdict(list)
    who = {str(photo.absolute()): photo.parent.name for photo in sorted((data / "family").glob("*/*"))}
    people, prints = sorted({*who.values()}), scanned(work / "family.db", recognizer, who)
    for lot in range(LOTS):
        weights, line = fitted(data, work, [at for at in range(len(people)) if at % LOTS != lot] or [0])
        theirs, constants = people[lot::LOTS], dict(zip(("INTERCEPT", "SLOPE", "SCALE"), line, strict=True))
        with mock.patch.dict(likeness.WEIGHTS, weights), mock.patch.multiple(ages, **constants):
            for seed in range(lot * SEEDS, (lot + 1) * SEEDS):
                for name, wrong in DATES.items():
                    outcomes = trial(prints, recognizer, who, seed, sized(3, 1), 7 / 8, wrong)
                    found[name] += [one for person, one in outcomes if person in theirs]
            for seed in range(TRIOS // LOTS):
                three = random.Random(seed).sample(theirs, min(3, len(theirs)))
                few = {photo: person for photo, person in who.items() if person in three}
                small = scanned(work / f"family {' '.join(three)}.db", recognizer, few)
                found["Three people"] += [one for _, one in trial(small, recognizer, few, seed, sized(3, 1), 1)]
                found["Three, one named"] += [one for _, one in trial(small, recognizer, few, seed, sized(3, 1), 1 / 3)]
    adults = {str(photo): person for person, theirs in portraits(data.absolute(), "test").items() for photo in theirs}
    portrayed = scanned(work / "adults.db", recognizer, adults)
    for name, share in (("Adults", 7 / 8), ("Adults, a tenth named", 0.1)):
        for seed in range(SEEDS):
            found[name] += [one for _, one in trial(portrayed, recognizer, adults, seed, 1, share)]
    head = ["With / without, %", "Children: first", "All: first", "Rightly suggested", "Wrongly suggested"]
    print_table(head, ([name, *cells(outcomes)] for name, outcomes in found.items()))
    draw({name: found[name] for name in ("No dates", "Births and years", "Adults")}, picture)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
