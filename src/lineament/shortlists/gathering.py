"""Gather unnamed faces into heaps that are each likely one person, by average linkage of their spread embeddings.

Grouping must be right unasked, so it leaves a life in pieces. A heap is looked at, so it may join them.
"""

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.clustering.stopping import stop_if_asked
from lineament.shortlists.searching import NONE, among_keys, rows_of
from lineament.shortlists.spreading import Spread

# These were chosen on half of `family`, and on CelebA's validation people.
_ALIKE = 0.7  # the mean cosine between two heaps that join
# A baby's face or a poor one is less like its person, and needs less. A heap of them needs more as it grows, since each
# face of a wrong join must be unticked.
_FOR_YOUTH, _FOR_DAMAGE = 0.15, 0.2
_BOTH_POOR = 0.3  # two poor heaps need more, since damage alone makes them alike
_HINTED = 0.7  # what a face needs with the group that it nearly joined
_GROWN, _GOOD = 3.1, 0.8  # an apparent log(age + 3), and a quality, at which nothing is allowed
_MOST_ROUNDS, _AT_ONCE = 30, 8192


def gather(collection: Spread, rows: Integers, seeds: Integers, scenes: Integers, is_closed: Flags) -> Integers:
    """Number the heaps of these rising rows. Those with one seed start together, and a closed one's heap stays.

    `scenes` are pairs of a row and a scene, and heaps that share one stay apart. Only heaps whose faces are
    neighbours are compared, and in each round those join that are each other's best.
    """
    links = rows_of(rows, collection.neighbours[rows])
    seekers, columns = np.nonzero(links != NONE)
    links = np.column_stack([seekers, links[seekers, columns]])
    links = links[~np.isin(seeds, seeds[is_closed])[links].any(axis=1)]
    scenes = np.column_stack([rows_of(rows, scenes[:, 0]), scenes[:, 1]])
    scenes = scenes[scenes[:, 0] != NONE]
    labels: Integers = np.unique(seeds, return_inverse=True)[1]
    sums, sizes = summed(collection.embeddings[rows], labels), np.bincount(labels)
    youth = (_GROWN - collection.faces.ageing[rows]).clip(0, 1)
    damage = (1 - collection.faces.quality[rows] / _GOOD).clip(0)
    allowed = np.bincount(labels, _FOR_YOUTH * youth + _FOR_DAMAGE * damage)
    damaged, count = np.bincount(labels, damage), len(sizes)
    for _ in range(_MOST_ROUNDS):
        stop_if_asked()
        pairs = np.sort(labels[links], axis=1)
        keys, firsts, places = np.unique(pairs @ (count, 1), return_index=True, return_inverse=True)
        pairs = pairs[firsts]
        needed = _ALIKE - (allowed / sizes**2)[pairs].max(axis=1) + _BOTH_POOR * (damaged / sizes)[pairs].min(axis=1)
        margins = _likeness(pairs, sums, sizes) - needed
        is_open = (margins > 0) & (pairs[:, 0] != pairs[:, 1])
        if not is_open.any():
            break
        best = _best_for_both(pairs[is_open], margins[is_open])
        clashes = _share_a_scene(best, labels[scenes[:, 0]], scenes[:, 1], count)
        links = links[(is_open & ~among_keys(keys, best[clashes] @ (count, 1)))[places]]
        kept, joined = best[~clashes].T
        for totals in (sums, sizes, allowed, damaged):
            totals[kept] += totals[joined]
        labels = _joined(labels, best[~clashes], count)
    return labels


def follow_hints(embeddings: Floats, seeds: Integers, hints: Integers) -> Integers:
    """Give each face the seed that it nearly joined, if it has one and its spread embedding agrees."""
    numbers, labels, sizes = np.unique(seeds, return_inverse=True, return_counts=True)
    hinted = rows_of(numbers, hints)
    likeness = np.vecdot(embeddings, summed(embeddings, labels)[hinted]) / sizes[hinted]
    return np.where((hinted != NONE) & (likeness > _HINTED), hints, seeds)


def summed(vectors: Floats, labels: Integers) -> Floats:
    """The sum of the vectors of each label."""
    order, sums = np.argsort(labels), np.zeros((labels.max(initial=0) + 1, vectors.shape[1]), np.float32)
    used, starts = np.unique(labels[order], return_index=True)
    sums[used] = np.add.reduceat(vectors[order], starts)
    return sums


def _likeness(pairs: Integers, sums: Floats, sizes: Integers) -> Floats:
    """The mean cosine between the faces of each pair of heaps."""
    parts = np.array_split(pairs, len(pairs) // _AT_ONCE + 1)
    return np.asarray(np.concatenate([np.vecdot(*sums[part.T]) for part in parts]) / sizes[pairs].prod(axis=1))


def _best_for_both(pairs: Integers, margins: Floats) -> Integers:
    """The pairs in which each is the other's best, in their order."""
    ranks, best = np.argsort(np.argsort(-margins, kind="stable")), np.full(pairs.max() + 1, len(pairs))
    np.minimum.at(best, pairs.ravel(), ranks.repeat(2))
    return np.asarray(pairs[(best[pairs] == ranks[:, np.newaxis]).all(axis=1)])


def _joined(labels: Integers, pairs: Integers, count: int) -> Integers:
    numbers = np.arange(count)
    numbers[pairs[:, 1]] = pairs[:, 0]
    return numbers[labels]


def _share_a_scene(pairs: Integers, labels: Integers, scenes: Integers, count: int) -> Flags:
    moved = _joined(labels, pairs, count)
    is_moved = moved != labels
    clashing = np.isin((scenes * count + moved)[is_moved], scenes * count + labels)
    return np.isin(pairs[:, 0], moved[is_moved][clashing])
