"""Gather unnamed faces into heaps that are each likely one person, by average linkage of their spread embeddings.

Grouping must be right unasked, so it leaves a life in pieces. A heap is looked at, so it may join them.
"""

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.clustering.stopping import stop_if_asked
from lineament.shortlists.searching import NONE, among_keys, rows_of
from lineament.shortlists.spreading import Spread

_ALIKE = 0.5  # the mean cosine between two heaps that join
_MOST_ROUNDS, _AT_ONCE = 30, 8192


def gather(collection: Spread, rows: Integers, seeds: Integers, scenes: Integers, is_closed: Flags) -> Integers:
    """Number the heaps of these rising rows. Those with one seed start together, and a closed one's heap stays.

    `scenes` has a number for each, and heaps that share one are different people.
    """
    links = rows_of(rows, collection.neighbours[rows])
    seekers, columns = np.nonzero(links != NONE)
    links = np.column_stack([seekers, links[seekers, columns]])
    labels = np.unique(seeds, return_inverse=True)[1]
    sums, sizes = summed(collection.embeddings[rows], labels), np.bincount(labels)
    links = links[~np.isin(labels, labels[is_closed])[links].any(axis=1)]
    for _ in range(_MOST_ROUNDS):
        stop_if_asked()
        pairs = np.sort(labels[links], axis=1)
        keys, firsts, places = np.unique(pairs @ (len(sums), 1), return_index=True, return_inverse=True)
        pairs = pairs[firsts]
        parts = np.array_split(pairs, len(pairs) // _AT_ONCE + 1)
        likeness = np.concatenate([np.vecdot(*sums[part.T]) for part in parts]) / sizes[pairs].prod(axis=1)
        is_open = (likeness > _ALIKE) & (pairs[:, 0] != pairs[:, 1])
        if not is_open.any():
            break
        best = _best_for_both(pairs[is_open], likeness[is_open])
        clashes = _share_a_scene(best, labels, scenes, len(sums))
        links = links[(is_open & ~among_keys(keys, best[clashes] @ (len(sums), 1)))[places]]
        kept, joined = best[~clashes].T
        sums[kept] += sums[joined]
        sizes[kept] += sizes[joined]
        labels = _joined(labels, best[~clashes], len(sums))
    return labels


def summed(vectors: Floats, labels: Integers) -> Floats:
    """The sum of the vectors of each label."""
    order, sums = np.argsort(labels), np.zeros((labels.max(initial=0) + 1, vectors.shape[1]), np.float32)
    used, starts = np.unique(labels[order], return_index=True)
    sums[used] = np.add.reduceat(vectors[order], starts)
    return sums


def _best_for_both(pairs: Integers, likeness: Floats) -> Integers:
    """The pairs in which each is the other's likest, in their order."""
    ranks, best = np.argsort(np.argsort(-likeness, kind="stable")), np.full(pairs.max() + 1, len(pairs))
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
