"""How a network does on faces that it is not trained on."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lineament.arrays import Integers
from lineament.evaluation.metrics import Roc
from lineament.training.batches import Inputs
from lineament.training.learner import Learner


@torch.no_grad()
def validate(learner: Learner, held_out: Inputs, unseen: Inputs) -> dict[str, float]:
    """The paper's validation accuracy, and the error of searching among unseen people."""
    figures = {}
    learner.network.eval()
    if learner.identity and len(held_out.faces):
        classes = torch.from_numpy(held_out.faces.people).to(learner.device)
        figures["held_out_accuracy"] = learner.identity(_embed(learner, held_out), classes)[1].item()
    if len(unseen.faces):
        figures |= search_figures(_embed(learner, unseen), unseen.faces.people)
    learner.network.train()
    return figures


def search_figures(embeddings: Tensor, people: Integers) -> dict[str, float]:
    """Each person's first photo is enrolled, and the rest are probes."""
    firsts, units = np.diff(people, prepend=-1) > 0, functional.normalize(embeddings.float()).cpu().numpy()
    if not (1 < firsts.sum() < len(firsts) and np.isfinite(units).all()):
        return {}
    scores, mated = units[~firsts] @ units[firsts].T, people[~firsts, np.newaxis] == np.arange(firsts.sum())
    return {
        "unseen_rank_1": float((scores.argmax(axis=1) == people[~firsts]).mean()),
        "unseen_eer": Roc(scores[mated], scores[~mated]).eer().value,
    }


def _embed(learner: Learner, inputs: Inputs) -> Tensor:
    machine, count = learner.recipe.machine, len(inputs.faces)
    size = learner.recipe.batch.size // (machine.devices * machine.nodes)
    batches = (inputs[rows, np.zeros(len(rows))][0] for rows in np.split(np.arange(count), range(size, count, size)))
    return torch.cat([learner.network(batch.to(learner.device)) for batch in batches])
