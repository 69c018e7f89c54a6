"""Train a trunk and a head together, so that a clean, poor or covered face lands on SFace's embedding of it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lineament.arrays import Pixels
from lineament.errors import LineamentError
from lineament.faces.covers import patch
from lineament.faces.degrade import generator_for, preset
from lineament.faces.pipeline import Crop
from lineament.models.cards import StandaloneCard
from lineament.models.files import obtain
from lineament.models.registry import CARD_FILE, read_folder
from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.pooling import PairPooling
from lineament.nn.backbones import sface
from lineament.nn.face_network import FaceNetwork
from lineament.nn.losses import confidence_loss, covered_attention_loss, distillation_loss, gallery_loss
from lineament.training.checkpoints import load_exported, pretrained_sface
from lineament.training.course import BaseLearner, Validation, weighted_total
from lineament.training.learner import learning_rate, optimiser_for, typical_weight
from lineament.training.networks import build_teacher
from lineament.training.reporting import Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, Splits
from lineament.training.standalone.recipe import BLOCKS, StandaloneModel, StandaloneRecipe
from lineament.training.standalone.views import ViewPairs
from lineament.training.validation import search_figures

_HEAD_SCALE, _NORM_SCALE = 0.4, 0.2  # in place of a typical weight, for the rates of the head and of the batch norms
# Shares of the run. A new head's gradients would only harm the trunk, and its first choice of pairs is random.
_HEAD_ALONE, _NARROWING = 0.04, 0.25
_PROBES = {
    "unseen_rank_1": lambda crop, random: crop,
    "small_rank_1": preset("small-20"),
    "covered_rank_1": lambda crop, random: patch(crop, random, share=0.2).over(crop),
}


def build_standalone(model: StandaloneModel) -> FaceNetwork:
    """Untrained."""
    if model.head == "linear":
        return FaceNetwork(sface.sface(), sface.sface_head())
    pooling = PairPooling(sface.CHANNELS, model.attention_rank, model.rank, model.top_pairs, BLOCKS)
    return FaceNetwork(sface.sface(), AfrnHead(pooling, model.rank, model.width, sface.DIMENSIONS))


class StandaloneLearner(BaseLearner):
    def __init__(self, recipe: StandaloneRecipe, network: FaceNetwork, steps: int) -> None:
        super().__init__(recipe.machine, steps, recipe.schedule.clip)
        self.recipe, self.network = recipe, network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._teachers = [build_teacher(0)]  # in a list, so that it is neither trained nor saved
        self._new_head = recipe.model.start_from is None and isinstance(network.head, AfrnHead)
        kernels = [weights for weights in network.backbone.parameters() if weights.ndim > 1]
        others = [weights for weights in network.backbone.parameters() if weights.ndim == 1]
        self._groups = [*([each] for each in kernels), others, list(network.head.parameters())]
        # SFace's own sizes, which stay put when a run resumes.
        teacher = self.teacher
        self._scales = [*(typical_weight(each) for each in teacher.backbone.parameters() if each.ndim > 1), _NORM_SCALE]
        linear = recipe.model.head == "linear"
        self._head_scale = typical_weight(teacher.head.get_parameter("linear.weight")) if linear else _HEAD_SCALE

    @property
    def teacher(self) -> FaceNetwork:
        return self._teachers[0]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return optimiser_for(self.recipe.schedule, self._groups)

    def on_fit_start(self) -> None:
        self.teacher.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if self.machine.compile:
            self.network.backbone.compile(dynamic=False)  # type: ignore[no-untyped-call]
            self.teacher.backbone.compile(dynamic=False)  # type: ignore[no-untyped-call]

    def rates(self, step: int) -> list[float]:
        rate = learning_rate(self.recipe.schedule, step, self.steps)
        share = float(np.clip(step / (_HEAD_ALONE * self.steps) - 1, 0, 1)) if self._new_head else 1
        return [*(scale * rate * share for scale in self._scales), self._head_scale * rate]

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        clean, seen, covered = batch
        features, head = self.network.backbone(_planes(seen)), self.network.head
        targets = self.teacher.head(self.teacher.backbone(_planes(clean))).float()
        attention = None
        if isinstance(head, AfrnHead) and isinstance(head.pooling, PairPooling):
            head.pooling.top_pairs = self._kept_pairs()
            embeddings, attention = head.with_attention(features)
            head.pooling.top_pairs = self.recipe.model.top_pairs
        else:
            embeddings = head(features)

        embeddings, weights = embeddings.float(), self.recipe.losses
        with torch.autocast(self.device.type, enabled=False):
            own = torch.arange(len(targets), device=self.device)
            losses = {
                "distillation": distillation_loss(embeddings, targets),
                "contrastive": gallery_loss(embeddings, functional.normalize(targets), own, weights.temperature),
                "confidence": confidence_loss(embeddings, targets),
            }
            if attention is not None:
                losses["covered_attention"] = covered_attention_loss(attention, covered)
        return weighted_total(losses, weights.model_dump())

    def _kept_pairs(self) -> int:
        progress = min(self.global_step / (_NARROWING * self.steps), 1) if self._new_head else 1
        return round(BLOCKS ** (2 * (1 - progress)) * self.recipe.model.top_pairs**progress)  # type: ignore[no-any-return]


def _planes(crops: Tensor) -> Tensor:
    return crops.permute(0, 3, 1, 2).float()


class StandaloneTask:
    def __init__(self, recipe: StandaloneRecipe, *, resumed: bool) -> None:
        self._recipe, self.network = recipe, build_standalone(recipe.model)
        if not resumed:
            self._start_from(recipe.model.start_from)

    def learner(self, people: int, steps_per_epoch: int) -> StandaloneLearner:
        self._learner = StandaloneLearner(self._recipe, self.network, self._recipe.schedule.length(steps_per_epoch))
        return self._learner

    def load(self, splits: Splits, reporter: Reporter) -> tuple[ViewPairs, Validation]:
        examples = ViewPairs(splits.train, self._recipe.views, self._recipe.data.mirror)
        return examples, partial(self._validate, splits.validation) if len(splits.validation) else dict

    @torch.no_grad()
    def _validate(self, unseen: Faces) -> dict[str, float]:
        """Clean, small and covered probes, against each person's first photo as SFace sees it."""
        crops, firsts = unseen.store.read(unseen.ids), np.diff(unseen.people, prepend=-1) > 0
        enrolled = self._embed(self._learner.teacher, [crop.pixels for crop in crops])
        self.network.eval()
        figures = {}
        for name, degradation in _PROBES.items():
            probes = self._embed(self.network, [_degraded(crop, degradation) for crop in crops])
            found = search_figures(torch.where(torch.from_numpy(firsts)[:, None], enrolled, probes), unseen.people)
            figures |= {name: found["unseen_rank_1"]} if found else {}
        self.network.train()
        return figures

    def _embed(self, network: FaceNetwork, crops: list[Pixels]) -> Tensor:
        batches = torch.from_numpy(np.stack(crops)).split(64)
        return torch.cat([network(batch.to(self._learner.device)).cpu() for batch in batches])

    def _start_from(self, path: Path | None) -> None:
        if path is None:
            trunk, head = pretrained_sface()
            self.network.backbone.load_state_dict(trunk.state_dict())
            if self._recipe.model.head == "linear":
                self.network.head.load_state_dict(head.state_dict())
        elif not (path / CARD_FILE).is_file():
            RunFolder(path).read_recipe()
            RunFolder(path).load_into(self.network)
        elif isinstance(card := read_folder(path), StandaloneCard):
            trunk_file, head_file = obtain(card.files)
            load_exported(self.network.backbone, trunk_file)
            load_exported(nn.ModuleDict({"head": self.network.head}), head_file)
        else:
            raise LineamentError(f"{path}: not a model that a recipe of the method standalone made")


def _degraded(crop: Crop, degradation: Callable[[Pixels, np.random.Generator], Pixels]) -> Pixels:
    return crop.degraded(degradation, generator_for(crop.pixels.tobytes(), 0)).pixels
