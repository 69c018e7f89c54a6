"""The CelebA photos that calibrations are fitted and checked on, split by person.

DATA holds `mm-celeba-hq/` (image/, splits.csv, and CelebA's mapping, identity and attribute files) and
`celeba-64/<split>/<person>/<file>`.
"""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import track

from lineament.errors import PhotoError
from lineament.evaluation.calibrating import LabelledFaces, embed_versions
from lineament.faces.degrade import Degradation
from lineament.faces.pipeline import Pipeline
from lineament.parallel import map_photos
from lineament.photos import Photo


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


def embed(
    pipeline: Pipeline, portraits: list[Portrait], degradations: dict[str, Degradation], keep_in: Path
) -> tuple[list[Portrait], LabelledFaces]:
    """The portraits that show a face, and their versions. Reuses `keep_in` if it exists."""
    if not keep_in.exists():

        def work(index: int):
            (crop,) = pipeline.crops(Photo(portraits[index].path), "central", aligned=False)
            return embed_versions(pipeline, crop, degradations)

        results = track(map_photos(work, range(len(portraits)), pipeline.workers), total=len(portraits))
        used = {index: result for index, result in results if not isinstance(result, PhotoError)}
        faces = LabelledFaces.of([portraits[index].person for index in used], list(used.values()))
        keep_in.parent.mkdir(parents=True, exist_ok=True)
        np.savez(keep_in, used=list(used), **vars(faces))
    kept = dict(np.load(keep_in))
    return [portraits[index] for index in kept.pop("used")], LabelledFaces(**kept)
