"""Learning rates and optimisers that several methods share."""

import torch
from torch import Tensor, nn

from lineament.training.recipe import Schedule

_WARM_UP = 0.02  # of the run


def learning_rate(schedule: Schedule, step: int, steps: int) -> float:
    rate = schedule.rates[step * len(schedule.rates) // steps] * min((step + 1) / max(schedule.warm_up, 1), 1)
    return rate * min((step + 1) / (_WARM_UP * steps), 1 - step / steps) if schedule.anneal else rate


def typical_weight(weights: Tensor) -> float:
    """The root mean square. Pretrained layers differ widely in size, so each one's rate is a share of it."""
    return weights.square().mean().sqrt().item()


def optimiser_for(schedule: Schedule, groups: list[list[nn.Parameter]]) -> torch.optim.Optimizer:
    """An optimiser in which each group has a rate of its own."""
    kind = torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adamax
    return kind([{"params": group} for group in groups], betas=(0.9, 0.98), weight_decay=schedule.weight_decay)
