"""A benchmark made from a folder with a subfolder a person."""

from pathlib import Path

import numpy as np

from lineament.arrays import Integers
from lineament.datasets.records import Benchmark, Pairs, Sample, Search
from lineament.errors import LineamentError
from lineament.media.folders import list_people

MAX_IMPOSTOR_PAIRS = 5_000_000
MAX_PAIRS_OF_A_PERSON = 100_000


def read_people_folder(root: Path) -> Benchmark:
    """Every pair of photos, up to the limits; and two searches, each with half the people enrolled from one photo."""
    labelled, listing = list_people(str(root))
    benchmark = Benchmark(str(root), passed_over=listing)
    for _, photo in labelled:
        benchmark.single(Sample(photo, origin=str(root)))
    _, firsts, people, sizes = np.unique(
        [name for name, _ in labelled], return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) < 2 or sizes.max() < 2:
        raise LineamentError(f"{root}: needs at least two people, and two photos of one of them")

    random = np.random.default_rng(0)
    genuine = [
        first + _pairs_among(size, MAX_PAIRS_OF_A_PERSON, random) for first, size in zip(firsts, sizes, strict=True)
    ]
    anyone = _pairs_among(len(people), MAX_IMPOSTOR_PAIRS, random)
    left, right = np.concatenate([*genuine, anyone[:, people[anyone[0]] != people[anyone[1]]]], axis=1, dtype=np.int32)
    benchmark.pairs = [Pairs(left, right, people[left] == people[right])]

    repeated = np.flatnonzero(sizes > 1)
    for enrolled in (repeated[::2], repeated[1::2]):
        if len(enrolled):
            positions = np.full(len(firsts), -1)
            positions[enrolled] = np.arange(len(enrolled))
            probes = np.setdiff1d(np.arange(len(people)), firsts[enrolled])
            benchmark.searches.append(Search(firsts[enrolled], probes, positions[people[probes]]))
    return benchmark


def _pairs_among(count: int, limit: int, random: np.random.Generator) -> Integers:
    """Two rows: every pair of numbers below `count`, or `limit` of them at random."""
    total = int(count) * (int(count) - 1) // 2
    chosen = np.arange(total) if total <= limit else random.choice(total, limit, replace=False)
    larger = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int64)
    return np.array([chosen - larger * (larger - 1) // 2, larger])
