"""One step of either phase of CGFR: the losses, the optimisers and their rates."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lineament.nn.cgfr.losses import AdaFaceLoss, ArcFaceLoss, CmpcLoss, contrastive_loss, damsm_loss
from lineament.nn.cgfr.network import CaptionNetwork
from lineament.training.batches import Batch
from lineament.training.captions.recipe import CaptionRecipe
from lineament.training.task import BaseLearner, weighted_total

_CLIP = 1.0
_DECAY = 5e-4
_LSTM_RATE = 3e-4
_HALVING_EPOCHS = 4


class AdamAndSgd(torch.optim.Adam):
    """Adam, but plain SGD for the last group. Lightning counts a step for each optimiser, so there is only one."""

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure and closure()
        plain = self.param_groups[-1]
        for weights in plain["params"]:
            if weights.grad is not None:
                weights -= plain["lr"] * (weights.grad + plain["weight_decay"] * weights)
                weights.grad = None
        super().step()
        return loss


class CaptionLearner(BaseLearner):
    tokenizer = ""  # as JSON, kept in each checkpoint

    def __init__(self, recipe: CaptionRecipe, network: CaptionNetwork, people: int, steps_per_epoch: int) -> None:
        first, second = (
            phase.epochs * steps_per_epoch if phase.steps is None else phase.steps
            for phase in (recipe.phase1, recipe.phase2)
        )
        super().__init__(recipe.machine, first + second, _CLIP)
        self.recipe, self.network, self.phase_ends, self._steps_per_epoch = recipe, network, (first,), steps_per_epoch
        self.cmpc = CmpcLoss(network.text.width, people)
        margin_loss = AdaFaceLoss if recipe.model.face.startswith("adaface") else ArcFaceLoss
        sizes = network.fusion.dimensions, people, recipe.phase2.classifier_sized_for
        self.identity = margin_loss(*sizes) if recipe.phase2.identity else None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        fusion = list(self.network.fusion.parameters())
        text = list(self.network.text.encoder.parameters()) if self.network.text.encoder else []
        classifier = list(self.identity.parameters()) if self.identity else []
        taken = set(fusion + text + classifier)
        groups: list[dict[str, Any]] = [
            {"params": [weights for weights in self.parameters() if weights not in taken], "betas": (0.5, 0.99)},
            {"params": text, "weight_decay": 0.02, "decoupled_weight_decay": True},
            {
                "params": fusion,
                "weight_decay": self.recipe.phase2.fusion_decay,
                "decoupled_weight_decay": self.recipe.model.conditioned,
            },
            {"params": classifier, "weight_decay": _DECAY},
        ]
        return AdamAndSgd(groups, fused=self.fused)

    def configure_gradient_clipping(self, optimizer: torch.optim.Optimizer, *_: Any, **__: Any) -> None:
        """Clip all but the classifier. Its gradient is many times the limit, and SGD, unlike Adam, would stall."""
        clipped = [weights for group in optimizer.param_groups[:-1] for weights in group["params"]]
        torch.nn.utils.clip_grad_norm_(clipped, self.clip)

    def rates(self, step: int) -> list[float]:
        """The rates of the projections, the text encoder, the fusion and the classifier."""
        first, second, (border,) = self.recipe.phase1, self.recipe.phase2, self.phase_ends
        if step < border:
            low, high = first.text_rates
            height = step / first.warm_up
            if step >= first.warm_up:
                height = (1 + math.cos(math.pi * (step - first.warm_up) / (border - first.warm_up))) / 2
            text = _LSTM_RATE if self.recipe.model.text == "bilstm" else low + (high - low) * height
            return [first.projection_rate, text, 0, 0]
        rates = [second.projection_rate, second.text_rate, second.fusion_rate, second.classifier_rate]
        if second.anneal:
            return [rate * (self.steps - step) / (self.steps - border) for rate in rates]
        return [*rates[:-1], rates[-1] / 2 ** ((step - border) // (_HALVING_EPOCHS * self._steps_per_epoch))]

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        local, face, tokens, mask, people = batch
        first, second, fusing = self.recipe.phase1, self.recipe.phase2, self.global_step >= self.phase_ends[0]
        joint, text = second.joint if fusing else 1, self.network.text(tokens, mask > 0)
        fused = self.network.fuse(local, face, text).float() if fusing else None
        losses, others = {}, {}
        with torch.autocast(self.device.type, enabled=False):
            if joint:  # equation 3
                text, image = (
                    text._replace(words=text.words.float(), caption=text.caption.float()),
                    self.network.joint(face),
                )
                losses["damsm"] = damsm_loss(self.network.regions(local), image, text, people)
                losses["cmpc"] = self.cmpc(image, text.caption, people)
            if fused is not None and self.identity:
                losses["identity"], others["accuracy"] = self.identity(fused, face.norm(dim=1), people)
            if fused is not None and second.contrastive:
                losses["contrastive"] = contrastive_loss(fused, people)
        weights = second.model_dump() | {"damsm": joint * first.damsm, "cmpc": joint * first.cmpc}
        return weighted_total(losses, weights) | others

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["tokenizer"] = self.tokenizer
