"""Train a student so that a clean, poor or covered face lands on SFace's embedding of the clean one."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from lineament.arrays import Floats
from lineament.degradations.covers import patch
from lineament.degradations.degrade import Degradation, generator_for, preset
from lineament.faces.align import CROP_SIDE
from lineament.jobs.job import Job
from lineament.models.cards import SFACE
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.local_head import LocalPairHead
from lineament.nn.backbones import sface
from lineament.nn.backbones.folded import in_parts
from lineament.nn.losses import confidence_loss, covered_attention_loss, distillation_loss, gallery_loss
from lineament.nn.lowres import LowresNetwork
from lineament.pipeline.embedding import Pipeline
from lineament.training.afrn.networks import build_teacher
from lineament.training.array_cache import cached_array
from lineament.training.batches import Batch
from lineament.training.distillation.recipe import LowresRecipe, StandaloneRecipe
from lineament.training.distillation.students import Student, build_student, load_start, parameter_groups, trunk_of
from lineament.training.distillation.views import PoorCopies, ViewPairs
from lineament.training.schedules import learning_rate, optimiser_for
from lineament.training.splits import Faces, Splits
from lineament.training.task import BaseLearner, Validation, weighted_total
from lineament.training.validation import search_figures

_GALLERY, _AT_ONCE = 1024, 32  # faces
_PROBES: dict[str, Degradation] = {
    "unseen_rank_1": lambda crop, random: crop,
    "small_rank_1": preset("small-20"),
    "covered_rank_1": lambda crop, random: patch(crop, random, share=0.2).over(crop),
}

DistillationRecipe = LowresRecipe | StandaloneRecipe


class Distiller(BaseLearner):
    """Trains a student. A batch is its crops, then SFace's embeddings and people, or else clean crops and covers."""

    templates: Tensor  # a row a training person, where the batches have people

    def __init__(self, recipe: DistillationRecipe, network: Student, steps: int) -> None:
        super().__init__(recipe.machine, steps, recipe.schedule.clip)
        self.recipe, self.network = recipe, network
        self._groups, self._recent = parameter_groups(network, recipe.model), torch.zeros(0, sface.DIMENSIONS)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return optimiser_for(self.recipe.schedule, [group for group, _ in self._groups])

    def rates(self, step: int) -> list[float]:
        return [scale * learning_rate(self.recipe.schedule, step, self.steps) for _, scale in self._groups]

    @cached_property
    def teacher(self) -> Callable[[Tensor], Tensor]:
        """SFace. On a CPU, the product's runtime is several times quicker than PyTorch."""
        if self.device.type != "cpu":
            return build_teacher(0).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]
        encoder = CardEncoder(SFACE, obtain(SFACE.files), side=CROP_SIDE, threads=1, precision="auto")
        return lambda crops: torch.from_numpy(np.array(encoder(list(crops.numpy()))))

    def embed(self, crops: Tensor) -> tuple[Tensor, Tensor | None]:
        """The student's embeddings, and its attention if it has any."""
        if isinstance(head := self.network.head, AfrnHead | LocalPairHead):
            return head.with_attention(in_parts(trunk_of(self.network), crops))
        is_lowres = isinstance(self.network, LowresNetwork)
        return self.network(crops) if is_lowres else head(in_parts(trunk_of(self.network), crops)), None

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        seen, clean, extra = batch
        # A small batch's statistics would be noise in the embedding, which must stay in SFace's space.
        for layer in self.network.head.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.eval()
        (embeddings, attention), weights = self.embed(seen), self.recipe.losses
        if clean.is_floating_point():
            targets, gallery, own = clean, self.templates, extra
        else:  # the latest targets stand for a gallery
            targets, own = self.teacher(clean).float(), torch.arange(len(seen), device=self.device)
            gallery = torch.cat([functional.normalize(targets), self._recent.to(targets)])[: max(_GALLERY, len(own))]
            self._recent = gallery
        with torch.autocast(self.device.type, enabled=False):
            losses = {
                "distillation": distillation_loss(embeddings := embeddings.float(), targets),
                "contrastive": gallery_loss(embeddings, gallery, own, weights.temperature),
                "confidence": confidence_loss(embeddings, targets),
            }
            if attention is not None:
                # Against each block's usual cover, or attention would settle for good on the corners.
                losses["covered_attention"] = covered_attention_loss(attention, extra - extra.mean(dim=0))
        return weighted_total(losses, weights.model_dump())


class DistillationTask:
    def __init__(self, recipe: DistillationRecipe, *, resumed: bool = False) -> None:
        self._recipe, self.network = recipe, build_student(recipe.model)
        if not resumed:
            load_start(self.network, recipe.model)

    def learner(self, people: int, steps_per_epoch: int) -> Distiller:
        self._learner = Distiller(self._recipe, self.network, self._recipe.schedule.length(steps_per_epoch))
        return self._learner

    def load(self, splits: Splits, job: Job) -> tuple[Dataset[Batch], Validation]:
        recipe, unseen = self._recipe, splits.validation
        validate = partial(self._validate, unseen, _clean_embeddings(unseen, job)) if len(unseen) else dict
        if isinstance(recipe, StandaloneRecipe):
            return ViewPairs(splits.train, recipe.views, recipe.data.mirror), validate
        # Its clean faces never change, so the teacher sees each once.
        targets, people = _clean_embeddings(splits.train, job), torch.from_numpy(splits.train.people)
        units = functional.normalize(torch.from_numpy(targets))
        totals = units.new_zeros(int(people.max()) + 1, units.shape[1]).index_add(0, people, units)
        self._learner.register_buffer("templates", functional.normalize(totals), persistent=False)
        return PoorCopies(splits.train, targets, recipe.data.mirror), validate

    @torch.no_grad()
    def _validate(self, unseen: Faces, clean: Floats) -> dict[str, float]:
        """Search with clean, small and covered probes, among each person's first photo as SFace sees it."""
        probes, figures = np.flatnonzero(np.diff(unseen.people, prepend=-1) == 0), {}
        embeddings = torch.from_numpy(clean.copy())
        self.network.eval()
        for name, degradation in _PROBES.items() if len(probes) else ():
            for rows in np.split(probes, range(64, len(probes), 64)):
                crops = [
                    one.degraded(degradation, generator_for(one.pixels.tobytes(), 0)) for one in unseen.crops(rows)
                ]
                pixels = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self._learner.device)
                embeddings[torch.from_numpy(rows)] = self._learner.embed(pixels)[0].float().cpu()
            if found := search_figures(embeddings, unseen.people):
                figures[name] = found["unseen_rank_1"]
        self.network.train()
        return figures


def _clean_embeddings(faces: Faces, job: Job) -> Floats:
    """SFace's embeddings, at their natural length."""

    def embeddings() -> Iterator[Floats]:
        encoder = Pipeline.load(SFACE, threads=None, precision="auto").encoder
        return faces.map(
            lambda crops: np.array(encoder([crop.pixels for crop in crops])), _AT_ONCE, job, "Embedding the clean faces"
        )

    key = faces.store.fingerprint(faces.ids) + SFACE.embedding_space.encode()
    return np.asarray(np.load(cached_array(faces, "embeddings", key, len(faces), embeddings)), np.float32)
