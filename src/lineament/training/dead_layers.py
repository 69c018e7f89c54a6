"""Warn of a layer that has stopped learning. A loss can go on falling without it, so the curves do not show it."""

from collections import Counter

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

from lineament.jobs.job import Job
from lineament.training.task import BaseLearner

_LEAST_GRADIENT = 1e-8  # Adam's epsilon: below it, a step shrinks with the gradient
_LEAST_WEIGHT = 1e-4
_MOST_SHRINKING = 20  # Adam's jitter can keep a dead layer above any fixed floor
_PATIENCE = 3  # looks in a row, since one batch may have no loss, and a layer that starts at zero needs time
_NAMED = 3


class DeadLayers(Callback):
    """Warns once of each trained matrix or kernel whose weights or gradients have vanished."""

    def __init__(self, learner: BaseLearner, job: Job) -> None:
        self._learner, self._job = learner, job
        self._looks: Counter[tuple[str, str]] = Counter()
        self._peaks: dict[str, float] = {}
        self._named: set[tuple[str, str]] = set()

    def on_before_optimizer_step(
        self, trainer: Trainer, pl_module: LightningModule, optimizer: torch.optim.Optimizer
    ) -> None:
        if (trainer.global_step + 1) % self._learner.machine.log_every:
            return
        for name, weights in self._learner.named_parameters():
            if weights.ndim > 1 and weights.grad is not None:
                size = _rms(weights)
                peak = self._peaks.get(name, size)
                self._look("weights", name, size <= peak and size < max(_LEAST_WEIGHT, peak / _MOST_SHRINKING))
                self._look("gradients", name, _rms(weights.grad) < _LEAST_GRADIENT)
                self._peaks[name] = max(size, peak)
        dead = [key for key, looks in self._looks.items() if looks >= _PATIENCE and key not in self._named]
        self._named.update(dead)
        for kind in ("weights", "gradients"):
            if names := [name.removeprefix("network.") for what, name in dead if what == kind]:
                listed = ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
                self._job.note(
                    f"warning: by step {trainer.global_step + 1:,}, the {kind} of {listed} have died, "
                    "so that part of the model is not learning"
                )

    def _look(self, kind: str, name: str, is_dead: bool) -> None:
        self._looks[kind, name] = self._looks[kind, name] + 1 if is_dead else 0


def _rms(values: Tensor) -> float:
    return values.detach().float().square().mean().sqrt().item()
