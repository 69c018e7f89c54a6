"""The training task of a recipe for AFRN."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from lineament.errors import LineamentError
from lineament.jobs.job import Job
from lineament.training.afrn.learner import Learner
from lineament.training.afrn.networks import build_network, sface_tensor
from lineament.training.afrn.recipe import Recipe
from lineament.training.batches import Inputs, cached_inputs, decoded_crops
from lineament.training.checkpoints import pretrained_sface
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, Splits
from lineament.training.task import Validation
from lineament.training.validation import search_figures


class AfrnTask:
    def __init__(self, recipe: Recipe, *, resumed: bool) -> None:
        self._recipe = recipe
        self.network = build_network(recipe.model, load_weights=not resumed)
        if recipe.model.start_from and not resumed:
            self._start_from(RunFolder(recipe.model.start_from))

    def learner(self, people: int, steps_per_epoch: int) -> Learner:
        self._learner = Learner(self._recipe, self.network, people, self._recipe.schedule.length(steps_per_epoch))
        return self._learner

    def load(self, splits: Splits, job: Job) -> tuple[Inputs, Validation]:
        def inputs(faces: Faces, mirror: bool = False) -> Inputs:
            if not (machine := self._recipe.machine).cache_features:
                decoded = decoded_crops(faces, job) if machine.crops_in_memory else None
                return Inputs(faces, mirror, decoded, slip=self._recipe.views.slip)
            return cached_inputs(faces, sface_tensor(self.network.frozen_stages), mirror, job)

        training = inputs(splits.train, self._recipe.data.mirror)
        return training, partial(validate, self._learner, inputs(splits.held_out), inputs(splits.validation))

    def _start_from(self, earlier: RunFolder) -> None:
        earlier.read_recipe()
        earlier.load_into(self.network)
        # The teacher, the cache and the export all take frozen stages for SFace's own.
        if self._recipe.model.backbone == "sface":
            original = pretrained_sface()[0].state_dict()
            if not all(tensor.equal(original[name]) for name, tensor in self.network.frozen.state_dict().items()):
                raise LineamentError(f"{earlier.path}: tuned stages that this recipe freezes; raise model.tuned_stages")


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


def _embed(learner: Learner, inputs: Inputs) -> Tensor:
    machine, count = learner.recipe.machine, len(inputs.faces)
    size = learner.recipe.batch.size // (machine.devices * machine.nodes)
    batches = (inputs[rows, np.zeros(len(rows))][0] for rows in np.split(np.arange(count), range(size, count, size)))
    return torch.cat([learner.network(batch.to(learner.device)) for batch in batches])
