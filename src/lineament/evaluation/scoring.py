"""Pool embeddings into templates, and score pairs and searches in blocks of bounded size."""

import numpy as np

from lineament.arrays import Flags, Floats
from lineament.datasets.records import Member, Pairs, Search
from lineament.evaluation.metrics import Searched

NO_FACE = -1.0  # the score where either side has no face: the pair counts as different, and is never dropped
_BLOCK_SCORES = 8_000_000
_GATHERED_PAIRS = 8192
_PRODUCT_SPEEDUP = 50  # how much quicker a score comes from a matrix product than from gathering two rows


def has_face(embeddings: Floats) -> Flags:
    return np.asarray(embeddings.any(axis=1))


def pool(embeddings: Floats, members: list[Member]) -> Floats:
    """Average within each medium, then across media, then normalise. A row of zeros stands for no face."""
    templates, media, samples = np.array(members).T
    found = has_face(embeddings)[samples]
    pooled = np.zeros((templates.max() + 1, embeddings.shape[1]), np.float32)
    templates, media, samples = templates[found], media[found], samples[found]
    weights = (1 / np.bincount(media)[media]).astype(np.float32)
    for start in range(0, len(samples), _GATHERED_PAIRS):
        part = slice(start, start + _GATHERED_PAIRS)
        np.add.at(pooled, templates[part], embeddings[samples[part]] * weights[part, np.newaxis])
    return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-12))


def score_pairs(left: Floats, right: Floats, pairs: Pairs) -> Floats:
    """Score pairs of templates. `left` and `right` hold every template, as each side of a pair sees it."""
    scores = np.empty(len(pairs.left), np.float32)
    rows = np.flatnonzero(np.bincount(pairs.left))
    if len(rows) * len(right) > _PRODUCT_SPEEDUP * len(scores):
        for start in range(0, len(scores), _GATHERED_PAIRS):
            part = slice(start, start + _GATHERED_PAIRS)
            scores[part] = np.einsum("ij,ij->i", left[pairs.left[part]], right[pairs.right[part]])
    else:
        places, step = np.searchsorted(rows, np.arange(len(left))), max(1, _BLOCK_SCORES // len(right))
        for start in range(0, len(rows), step):
            block = rows[start : start + step].astype(pairs.left.dtype)
            chosen = np.flatnonzero((pairs.left >= block[0]) & (pairs.left <= block[-1]))
            scores[chosen] = (left[block] @ right.T)[places[pairs.left[chosen]] - start, pairs.right[chosen]]
    scores[~(has_face(left)[pairs.left] & has_face(right)[pairs.right])] = NO_FACE
    return scores


def run_search(enrolled: Floats, probing: Floats, search: Search) -> Searched:
    gallery = enrolled[search.gallery]
    faceless = ~has_face(gallery)
    ranks, mate_scores, stranger_scores = [], [], []
    step = max(1, _BLOCK_SCORES // len(gallery))
    for start in range(0, len(search.probes), step):
        probes, mates = probing[search.probes[start : start + step]], search.mates[start : start + step]
        scores = probes @ gallery.T
        scores[~has_face(probes)] = scores[:, faceless] = NO_FACE
        mated = mates >= 0
        own = scores[mated, mates[mated]]
        # With no face there is no rank, however small the gallery.
        ranks.append(np.where(own > NO_FACE, (scores[mated] >= own[:, np.newaxis]).sum(axis=1), np.iinfo(np.int32).max))
        mate_scores.append(own)
        stranger_scores.append(scores[~mated].max(axis=1))
    return Searched(np.concatenate(ranks), np.concatenate(mate_scores), np.concatenate(stranger_scores))
