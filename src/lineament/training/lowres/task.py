"""The training task of a recipe that adapts SFace to poor faces."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lineament.arrays import Floats
from lineament.errors import LineamentError
from lineament.faces.degrade import generator_for, preset
from lineament.models.cards import LowresCard
from lineament.models.files import obtain
from lineament.models.registry import CARD_FILE, read_folder
from lineament.nn.backbones.folded import folded
from lineament.nn.losses import confidence_loss, distillation_loss, gallery_loss
from lineament.nn.lowres import LowresNetwork
from lineament.training.checkpoints import load_convolutions, pretrained_sface
from lineament.training.learner import learning_rate, optimiser_for, typical_weight
from lineament.training.lowres.examples import Examples, clean_embeddings
from lineament.training.lowres.recipe import LowresModel, LowresRecipe
from lineament.training.reporting import Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, Splits
from lineament.training.task import BaseLearner, Validation, weighted_total
from lineament.training.validation import search_figures

_VALIDATED_AT = preset("small-20")
_NEW_LAYER_SCALE = 0.1  # a rate of 0.01 is then the 0.001 that suits a layer that starts from nothing


def build_lowres(model: LowresModel) -> LowresNetwork:
    trunk, head = pretrained_sface()
    tuned = folded(trunk, model.halvings).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return LowresNetwork(tuned, head, pair_head=model.pair_head)


class LowresLearner(BaseLearner):
    templates: Tensor  # a row a training person

    def __init__(self, recipe: LowresRecipe, network: LowresNetwork, steps: int) -> None:
        super().__init__(recipe.machine, steps, recipe.schedule.clip)
        self.recipe, self.network = recipe, network
        self._groups = [[weights] for weights in network.trunk.parameters() if weights.requires_grad]
        # With the batch norms folded in, layers differ widely in size. SFace's own sizes stay put when a run resumes.
        original = build_lowres(recipe.model).trunk.parameters()
        self._scales = [typical_weight(weights) for weights in original if weights.requires_grad]
        if network.pairs:
            self._groups.append(list(network.pairs.parameters()))
            self._scales.append(_NEW_LAYER_SCALE)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return optimiser_for(self.recipe.schedule, self._groups)

    def rates(self, step: int) -> list[float]:
        return [scale * learning_rate(self.recipe.schedule, step, self.steps) for scale in self._scales]

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        crops, targets, people = batch
        embeddings, weights = self.network(crops).float(), self.recipe.losses
        with torch.autocast(self.device.type, enabled=False):
            losses = {
                "distillation": distillation_loss(embeddings, targets),
                "contrastive": gallery_loss(embeddings, self.templates, people, weights.temperature),
                "confidence": confidence_loss(embeddings, targets),
            }
        return weighted_total(losses, weights.model_dump())


class LowresTask:
    def __init__(self, recipe: LowresRecipe, *, resumed: bool) -> None:
        self._recipe, self.network = recipe, build_lowres(recipe.model)
        if recipe.model.start_from and not resumed:
            self._start_from(recipe.model.start_from)

    def learner(self, people: int, steps_per_epoch: int) -> LowresLearner:
        self._learner = LowresLearner(self._recipe, self.network, self._recipe.schedule.length(steps_per_epoch))
        return self._learner

    def load(self, splits: Splits, reporter: Reporter) -> tuple[Examples, Validation]:
        targets = clean_embeddings(splits.train, reporter)
        people, units = torch.from_numpy(splits.train.people), functional.normalize(torch.from_numpy(targets))
        totals = units.new_zeros(int(people.max()) + 1, units.shape[1]).index_add(0, people, units)
        self._learner.register_buffer("templates", functional.normalize(totals), persistent=False)
        examples, unseen = Examples(splits.train, targets, self._recipe.data.mirror), splits.validation
        return examples, partial(self._validate, unseen, clean_embeddings(unseen, reporter)) if len(unseen) else dict

    @torch.no_grad()
    def _validate(self, unseen: Faces, clean: Floats) -> dict[str, float]:
        """Probes of 20 px, against each person's first photo as SFace sees it."""
        embeddings = torch.from_numpy(clean.copy())
        self.network.eval()
        probes = torch.from_numpy(np.flatnonzero(np.diff(unseen.people, prepend=-1) == 0))
        for rows in torch.split(probes, 64) if len(probes) else ():
            crops = unseen.store.read(unseen.ids[rows.numpy()])
            poor = [crop.degraded(_VALIDATED_AT, generator_for(crop.pixels.tobytes(), 0)).pixels for crop in crops]
            with self._learner.trainer.precision_plugin.forward_context():
                embeddings[rows] = self.network(torch.from_numpy(np.stack(poor)).to(self._learner.device)).float().cpu()
        self.network.train()
        return search_figures(embeddings, unseen.people)

    def _start_from(self, path: Path) -> None:
        if not (path / CARD_FILE).is_file():
            RunFolder(path).read_recipe()
            RunFolder(path).load_into(self.network)
            return
        if not isinstance(card := read_folder(path), LowresCard):
            raise LineamentError(f"{path}: not a model that a recipe of the method lowres made")
        load_convolutions(self.network.trunk, obtain([card.trunk])[0])
