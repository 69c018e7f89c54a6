"""How a network does on faces that it is not trained on."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from lineament.arrays import Integers
from lineament.evaluation.metrics import Roc


def search_figures(embeddings: Tensor, people: Integers) -> dict[str, float]:
    """Rank-1 and EER, with each person's first photo enrolled and the rest as probes."""
    firsts, units = np.diff(people, prepend=-1) > 0, functional.normalize(embeddings.float()).cpu().numpy()
    if not (1 < firsts.sum() < len(firsts) and np.isfinite(units).all()):
        return {}
    scores, mated = units[~firsts] @ units[firsts].T, people[~firsts, np.newaxis] == np.arange(firsts.sum())
    return {
        "unseen_rank_1": float((scores.argmax(axis=1) == people[~firsts]).mean()),
        "unseen_eer": Roc(scores[mated], scores[~mated]).eer().value,
    }
