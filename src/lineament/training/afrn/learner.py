"""One step of training: the losses, the optimiser and its rate."""

from typing import cast

import torch
from torch import Tensor

from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.pooling import PairPooling, attention_entropy
from lineament.nn.backbones.resnet import Bottleneck
from lineament.nn.face_network import FaceNetwork
from lineament.nn.losses import CosFaceLoss, IdentityLoss, distillation_loss, pairwise_loss, triplet_ratio_loss
from lineament.training.afrn.networks import build_teacher
from lineament.training.afrn.recipe import Losses, Model, Recipe
from lineament.training.schedules import learning_rate, optimiser_for
from lineament.training.task import BaseLearner, weighted_total


def narrowed_pairs(model: Model, step: int, narrowing: int) -> int:
    """The pairs to keep at a step. It falls from all to K by a fixed factor, as a dropped pair gets no gradient."""
    left = max(1 - (step + 1) / max(narrowing, 1), 0)
    return round(model.kept_pairs * float((model.blocks**2 / model.kept_pairs) ** left))


def _identity_loss(losses: Losses, dimensions: int, people: int) -> IdentityLoss | CosFaceLoss | None:
    if not losses.identity:
        return None
    if losses.cosine_scale:
        return CosFaceLoss(dimensions, people, losses.cosine_scale, losses.cosine_margin)
    return IdentityLoss(dimensions, people)


class Learner(BaseLearner):
    def __init__(self, recipe: Recipe, network: FaceNetwork, people: int, steps: int) -> None:
        super().__init__(recipe.machine, steps, recipe.schedule.clip, recipe.schedule.stop_at_accuracy)
        self.recipe, self.network = recipe, network
        self.identity = _identity_loss(recipe.losses, network.head.dimensions, people)
        self.unsettled_steps = min(recipe.schedule.narrowing, steps // 2) if recipe.model.head == "C" else 0
        for unit in network.modules():
            if isinstance(unit, Bottleneck):
                unit.recompute = recipe.machine.recompute
        self._shares_stages = recipe.model.backbone == "sface"
        # In a list, so that it is neither trained nor saved.
        shared = network.frozen_stages * self._shares_stages
        self._teachers = [build_teacher(shared)] if recipe.losses.distillation else []

    def configure_optimizers(self) -> torch.optim.Optimizer:
        schedule = self.recipe.schedule
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        if schedule.optimiser == "adamw":
            return torch.optim.AdamW(trained, weight_decay=schedule.weight_decay, fused=self.fused)
        if schedule.optimiser == "soap":
            return optimiser_for(schedule, [trained])
        return torch.optim.Adamax(trained, weight_decay=schedule.weight_decay)

    def on_fit_start(self) -> None:
        for teacher in self._teachers:
            teacher.to(self.device)

    def rates(self, step: int) -> list[float]:
        return [learning_rate(self.recipe.schedule, step, self.steps)]

    def training_step(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        """The total under "loss", each unweighted loss under its name, and the classifier's accuracy."""
        inputs, people = batch
        features = self.network.frozen_features(inputs)
        embeddings, others = self._embed(features)
        embeddings, people = self._whole_batch(embeddings.float()), self._whole_batch(people)
        taught = [teacher(features if self._shares_stages else inputs).float() for teacher in self._teachers]

        weights, losses = self.recipe.losses, {}
        if self.identity:
            losses["identity"], others["accuracy"] = self.identity(embeddings, people)
        with torch.autocast(self.device.type, enabled=False):
            if weights.triplet_ratio:
                losses["triplet_ratio"] = triplet_ratio_loss(embeddings, people, weights.margin)
            if weights.pairwise:
                losses["pairwise"] = pairwise_loss(embeddings, people)
            if taught:
                losses["distillation"] = distillation_loss(embeddings, self._whole_batch(taught[0]))
        return weighted_total(losses, weights.model_dump()) | others

    def _embed(self, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The embeddings, and the entropy of a pair head's attention."""
        head, model = self.network.head, self.recipe.model
        if not (isinstance(head, AfrnHead) and isinstance(head.pooling, PairPooling)):
            return self.network(features), {}
        if model.head == "C":
            head.pooling.top_pairs = narrowed_pairs(model, self.global_step, self.unsettled_steps)
        embeddings, attention = head.with_attention(self.network.tuned(features))
        assert attention is not None
        return embeddings, {
            "attention_entropy": attention_entropy(attention, head.pooling.top_pairs or model.blocks**2)
        }

    def _whole_batch(self, part: Tensor) -> Tensor:
        """Gather a tensor from every process, so that the losses do not depend on how many there are."""
        if self.trainer.world_size == 1:
            return part
        return cast(Tensor, self.all_gather(part, sync_grads=part.requires_grad)).flatten(0, 1)
