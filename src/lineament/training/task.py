"""What a method gives the training engine."""

from collections.abc import Callable
from typing import Any, Protocol

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.utils.data import Dataset

from lineament.jobs.job import Job
from lineament.training.batches import Batch
from lineament.training.recipe import Machine
from lineament.training.splits import Splits

Validation = Callable[[], dict[str, float]]


class DivergedError(Exception):
    """A loss or a weight is no longer a number."""


class BaseLearner(LightningModule):
    """A method's training step. `clip` limits the gradient's norm, and the run stops once accuracy passes `goal`."""

    phase_ends: tuple[int, ...] = ()  # steps, but for the last
    unsettled_steps = 0  # the network is not yet the one that is exported, so the run does not stop early

    def __init__(self, machine: Machine, steps: int, clip: float, goal: float | None = None) -> None:
        super().__init__()
        self.machine, self.steps, self.clip, self.goal = machine, steps, clip, goal

    @property
    def fused(self) -> bool:
        """Whether to use a fused optimiser. It is quicker on a CPU, but Lightning cannot clip it in mixed precision."""
        return self.device.type == "cpu" and self.trainer.precision == "32-true"

    def rates(self, step: int) -> list[float]:
        """The learning rate of each of the optimiser's groups. The first is logged."""
        raise NotImplementedError

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        for group, rate in zip(self.trainer.optimizers[0].param_groups, self.rates(self.global_step), strict=True):
            group["lr"] = rate


class TrainingTask(Protocol):
    """A method's part in a run. The engine calls these in order, so a bad recipe is refused before the slow work."""

    @property
    def network(self) -> nn.Module: ...

    def learner(self, people: int, steps_per_epoch: int) -> BaseLearner: ...

    def load(self, splits: Splits, job: Job) -> tuple[Dataset[Batch], Validation]: ...


def weighted_total(losses: dict[str, Tensor], weights: dict[str, float]) -> dict[str, Tensor]:
    """The total under "loss", and each unweighted loss under its name."""
    total = torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
    if not total.isfinite():
        raise DivergedError
    return {"loss": total} | {name: loss.detach() for name, loss in losses.items()}
