"""How a network does on faces that it is not trained on."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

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
    # Each person's first photo is enrolled, and the rest are probes.
    firsts = np.diff(unseen.faces.people, prepend=-1) > 0
    if 1 < firsts.sum() < len(firsts):
        units = functional.normalize(_embed(learner, unseen)).cpu().numpy()
        scores, people = units[~firsts] @ units[firsts].T, unseen.faces.people[~firsts]
        if np.isfinite(scores).all():
            mated = people[:, np.newaxis] == np.arange(firsts.sum())
            figures["unseen_rank_1"] = float((scores.argmax(axis=1) == people).mean())
            figures["unseen_eer"] = Roc(scores[mated], scores[~mated]).eer().value
    learner.network.train()
    return figures


def _embed(learner: Learner, inputs: Inputs) -> Tensor:
    machine, count = learner.recipe.machine, len(inputs.faces)
    size = learner.recipe.batch.size // (machine.devices * machine.nodes)
    batches = (
        inputs[rows, np.zeros(len(rows), bool)][0] for rows in np.split(np.arange(count), range(size, count, size))
    )
    return torch.cat([learner.network(batch.to(learner.device)) for batch in batches])
