"""Train the describer's four networks, one after another."""

from bisect import bisect_right
from functools import partial
from itertools import accumulate
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from lineament.datasets.wording.traits import TRAITS
from lineament.jobs.job import Job
from lineament.models.cards import MINILM, SFACE
from lineament.nn.describer import CropTraits, EmbeddingTraits, Reader
from lineament.training.batches import Batch, Draw
from lineament.training.describer.faces import TraitedFaces, worn
from lineament.training.describer.recipe import DescriberRecipe
from lineament.training.describer.texts import BATCH_TOKENS, MarkedTexts
from lineament.training.splits import Splits
from lineament.training.task import BaseLearner, Validation, weighted_total

_WARM_UP = 0.08  # of each phase


class DescriberNetworks(nn.Module):
    shares: Tensor  # of the training faces that have each trait

    def __init__(self) -> None:
        super().__init__()
        self.reader = Reader(2 * MINILM.width, len(TRAITS))
        self.by_embedding = EmbeddingTraits(SFACE.dimensions, len(TRAITS))
        self.stored = nn.Linear(2 * len(TRAITS), len(TRAITS), bias=False)
        self.by_crop = CropTraits(len(TRAITS))
        self.register_buffer("shares", torch.zeros(len(TRAITS)))
        nn.init.constant_(self.reader.marks.get_parameter("1.bias"), -5)  # nearly every mark is absent
        nn.init.zeros_(self.stored.weight)


class DescriberLearner(BaseLearner):
    texts: MarkedTexts
    faces: TraitedFaces

    def __init__(self, recipe: DescriberRecipe, network: DescriberNetworks) -> None:
        self._lengths: list[int] = list(recipe.steps.model_dump().values())
        super().__init__(recipe.machine, sum(self._lengths), clip=1.0)
        self.recipe, self.network, self.phase_ends = recipe, network, tuple(accumulate(self._lengths[:-1]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), weight_decay=self.recipe.schedule.weight_decay, fused=self.fused)

    def rates(self, step: int) -> list[float]:
        phase = bisect_right(self.phase_ends, step)
        done = (step + 1 - sum(self._lengths[:phase])) / (self._lengths[phase] + 1)
        return [self.recipe.schedule.rates[phase > 0] * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))]

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        phase, network, rows = bisect_right(self.phase_ends, self.global_step), self.network, batch[0].cpu()
        for number, part in enumerate(network.children()):
            part.train(number == phase)
        if phase == 0:
            features, marks = (part.to(self.device) for part in self.texts.batch(Random(self.global_step)))
            loss = functional.binary_cross_entropy_with_logits(network.reader(features), marks, reduction="sum")
            return weighted_total({"marks": loss / BATCH_TOKENS}, {"marks": 1})
        targets = self.faces.targets[rows].to(self.device)
        with torch.set_grad_enabled(phase == 1):
            logits = network.by_embedding(self.faces.embeddings[rows].to(self.device))
        if phase == 2:
            logits, targets = logits[:, 1] + network.stored(self.faces.stored[rows].to(self.device)), targets[:, 1]
        elif phase == 3:
            logits = network.by_crop(worn(self.faces.thumbnails[rows]).to(self.device), logits)
        return weighted_total({"traits": traits_loss(logits, targets)}, {"traits": 1})


class _Rows(Dataset[Batch]):
    """Gives only a draw's rows, since the examples are in memory and each phase takes its own."""

    def __getitem__(self, draw: Draw) -> Batch:
        return (torch.from_numpy(draw[0]),)


class DescriberTask:
    def __init__(self, recipe: DescriberRecipe, *, resumed: bool = False) -> None:
        self._recipe, self.network = recipe, DescriberNetworks()

    def learner(self, people: int, steps_per_epoch: int) -> DescriberLearner:
        self._learner = DescriberLearner(self._recipe, self.network)
        return self._learner

    def load(self, splits: Splits, job: Job) -> tuple[Dataset[Batch], Validation]:
        data = self._recipe.data
        self._learner.faces = TraitedFaces.of(splits.train, data.root, job)
        self._learner.texts = MarkedTexts(data.texts, self._recipe.seed, job)
        self.network.shares.copy_(self._learner.faces.targets[:, 0].mean(dim=0))
        if not len(splits.validation):
            return _Rows(), dict
        return _Rows(), partial(self._validate, TraitedFaces.of(splits.validation, data.root, job))

    @torch.no_grad()
    def _validate(self, unseen: TraitedFaces) -> dict[str, float]:
        """The loss on unseen people's traits, by the last network that has begun to learn them."""
        step, ends, device = self._learner.global_step, self._learner.phase_ends, self._learner.device
        if step <= ends[0]:
            return {}
        logits = self.network.eval().by_embedding(unseen.embeddings.to(device))
        if step > ends[-1]:
            logits = self.network.by_crop(unseen.thumbnails.float().to(device), logits)
        return {"unseen_traits": traits_loss(logits, unseen.targets.to(device)).item()}


def traits_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The binary cross-entropy over the targets that are known."""
    known = targets.isfinite()
    losses = functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return losses[known].sum() / known.sum().clamp(min=1)
