"""Tune a detector to score a damaged page as YuNet scores the clean one, and to place small faces' landmarks better."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lineament.errors import LineamentError
from lineament.jobs.job import Job
from lineament.nn.yunet import STRIDES, YuNetwork
from lineament.training.checkpoints import pretrained_yunet
from lineament.training.detector.scenes import SIDE, Scenes
from lineament.training.distillation.recipe import DetectorRecipe
from lineament.training.schedules import learning_rate, optimiser_for, typical_weight
from lineament.training.splits import Splits
from lineament.training.task import BaseLearner, Validation, weighted_total

_ON_A_FACE, _FOUND = 0.3, 0.6  # scores
_SAME_FACE = 0.4  # the mean distance of two sets of landmarks, as `landmark_errors` gives it
_VALIDATION_BATCHES, _VALIDATION_BATCH = 20, 16


class DetectorLearner(BaseLearner):
    corners: Tensor  # cells x 1 x 2
    strides: Tensor  # cells x 1 x 1

    def __init__(self, recipe: DetectorRecipe, network: YuNetwork, steps: int) -> None:
        super().__init__(recipe.machine, steps, recipe.schedule.clip)
        self.recipe, self.network = recipe, network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._teachers = [pretrained_yunet().requires_grad_(False)]  # in a list, so that it is not saved
        self._scales = [typical_weight(weights) for weights in self._teachers[0].parameters()]
        cells = [(x * each, y * each, each) for each in STRIDES for y, x in np.ndindex(SIDE // each, SIDE // each)]
        table = torch.tensor(cells, dtype=torch.float32)[:, None]
        self.register_buffer("corners", table[..., :2], persistent=False)
        self.register_buffer("strides", table[..., 2:], persistent=False)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return optimiser_for(self.recipe.schedule, [[weights] for weights in self.network.parameters()])

    def on_fit_start(self) -> None:
        self._teachers[0].to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def rates(self, step: int) -> list[float]:
        return [scale * learning_rate(self.recipe.schedule, step, self.steps) for scale in self._scales]

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        clean, damaged, known = batch
        logits, boxes, landmarks = self.network.cells(damaged)
        their_logits, their_boxes, their_landmarks = self._teachers[0].cells(clean)
        their_scores = _scores(their_logits)
        on_face = their_scores > _ON_A_FACE

        # Where the teacher sees a face whose landmarks are known, those take the place of its own.
        seen = self.in_pixels(their_landmarks)[on_face]
        candidates = known[on_face.nonzero()[:, 0]]
        errors, nearest = landmark_errors(seen[:, None], candidates).min(dim=1)
        wanted = torch.where(errors[:, None, None] < _SAME_FACE, candidates[torch.arange(len(seen)), nearest], seen)
        misplaced = landmark_errors(self.in_pixels(landmarks)[on_face], wanted)
        misplaced = misplaced + 0.3 * (boxes - their_boxes)[on_face].abs().mean(dim=1)

        targets, faces = their_logits.sigmoid(), on_face.sum().clamp(min=1)
        divergence = partial(functional.binary_cross_entropy_with_logits, target=targets, reduction="sum")
        losses = {
            "scores": (divergence(logits) - divergence(their_logits)) / faces,
            "geometry": (misplaced * their_scores[on_face]).sum() / faces,
        }
        return weighted_total(losses, {"scores": 1, "geometry": 4})

    def in_pixels(self, landmarks: Tensor) -> Tensor:
        return self.corners + landmarks * self.strides


def _scores(logits: Tensor) -> Tensor:
    return logits.sigmoid().prod(dim=2).sqrt()


def landmark_errors(found: Tensor, true: Tensor) -> Tensor:
    """The mean distance between two sets of five, as a share of the true set's extent."""
    extents = (true - true.mean(dim=-2, keepdim=True)).norm(dim=-1).mean(dim=-1)
    errors: Tensor = (found - true).norm(dim=-1).mean(dim=-1) / (2 * extents).clamp(min=1)
    return errors


class DetectorTask:
    def __init__(self, recipe: DetectorRecipe, *, resumed: bool = False) -> None:
        if recipe.aligned:
            raise LineamentError(f"{recipe.data.root}: a detector learns from whole photos, and not from aligned crops")
        self._recipe, self.network = recipe, pretrained_yunet()

    def learner(self, people: int, steps_per_epoch: int) -> DetectorLearner:
        self._learner = DetectorLearner(self._recipe, self.network, self._recipe.schedule.length(steps_per_epoch))
        return self._learner

    def load(self, splits: Splits, job: Job) -> tuple[Scenes, Validation]:
        unseen = splits.validation
        return Scenes(splits.train), partial(self._validate, Scenes(unseen), len(unseen)) if len(unseen) else dict

    @torch.no_grad()
    def _validate(self, scenes: Scenes, count: int) -> dict[str, float]:
        """The share of the upright faces that one pass finds, and how far off their landmarks are."""
        random, learner, errors = np.random.default_rng(0), self._learner, []
        for _ in range(_VALIDATION_BATCHES):
            draw = random.integers(0, count, _VALIDATION_BATCH), random.random(_VALIDATION_BATCH)
            _, pages, known = (part.to(learner.device) for part in scenes[draw])
            logits, _, landmarks = self.network.cells(pages)
            for scores, found, true in zip(_scores(logits), learner.in_pixels(landmarks), known, strict=True):
                each = landmark_errors(found, true[true[:, 0, 0] > -SIDE, None])  # faces x cells
                best, cells = (scores * (each < _SAME_FACE)).max(dim=1)
                errors.append(each.gather(1, cells[:, None])[:, 0].where(best > _FOUND, torch.nan))
        joined = torch.cat(errors)
        return {"found": joined.isfinite().float().mean().item(), "landmark_error": joined.nanmean().item()}
