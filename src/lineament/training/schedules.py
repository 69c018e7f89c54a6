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
    if schedule.optimiser == "soap":
        return _soap(groups, schedule.weight_decay)
    kind = torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adamax
    return kind([{"params": group} for group in groups], betas=(0.9, 0.98), weight_decay=schedule.weight_decay)


def _soap(groups: list[list[nn.Parameter]], weight_decay: float) -> torch.optim.Optimizer:
    """SOAP (Vyas et al. 2024): Adam in the eigenbasis of each layer's gradients, which a wide layer needs."""
    from pytorch_optimizer import SOAP  # slow to import, and few recipes need it

    def widest(group: list[nn.Parameter]) -> int:
        is_depthwise = group[0].ndim == 4 and group[0].shape[1] == 1  # its channels have nothing to mix
        return 8 if is_depthwise else 1024

    each = [{"params": group, "max_precondition_dim": widest(group)} for group in groups]
    return SOAP(each, betas=(0.9, 0.98), weight_decay=weight_decay, precondition_frequency=20, eps=1e-12)
