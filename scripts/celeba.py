"""The CelebA photos of a split, which is by person.

DATA holds `mm-celeba-hq/` (image/, splits.csv, and CelebA's mapping, identity and attribute files) and
`celeba-64/<split>/<person>/<file>`.
"""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Portrait:
    path: str
    person: str
    original: str  # the file's name in CelebA


def hq_portraits(data: Path, split: str) -> list[Portrait]:
    folder = data / "mm-celeba-hq"
    splits = dict(csv.reader((folder / "splits.csv").read_text().splitlines()))
    people = dict(line.split() for line in (folder / "identity_CelebA.txt").read_text().splitlines())
    rows = (line.split() for line in (folder / "CelebA-HQ-to-CelebA-mapping.txt").read_text().splitlines()[1:])
    return [
        Portrait(str(folder / "image" / f"{index}.jpg"), people[original], original)
        for index, _, original in rows
        if splits.get(people.get(original, "")) == split
    ]


def small_portraits(data: Path, split: str) -> list[Portrait]:
    paths = sorted((data / "celeba-64" / split).glob("*/*"))
    return [Portrait(str(path), path.parent.name, f"{path.stem}.jpg") for path in paths]


def first_of_each(portraits: list[Portrait], count: int) -> list[Portrait]:
    seen: Counter[str] = Counter()
    kept = []
    for portrait in portraits:
        seen[portrait.person] += 1
        if seen[portrait.person] <= count:
            kept.append(portrait)
    return kept
