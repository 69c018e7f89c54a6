"""Train a trunk and a head together, so that a clean, poor or covered face lands on SFace's embedding of it."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lineament.arrays import Pixels
from lineament.errors import LineamentError
from lineament.faces.align import CROP_SIDE
from lineament.faces.covers import patch
from lineament.faces.degrade import generator_for, preset
from lineament.faces.pipeline import Crop
from lineament.models.cards import SFACE, StandaloneCard
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.models.registry import CARD_FILE, encoder_card, read_folder
from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.pooling import PairPooling
from lineament.nn.backbones import sface
from lineament.nn.backbones.folded import folded, in_parts
from lineament.nn.face_network import FaceNetwork
from lineament.nn.losses import confidence_loss, covered_attention_loss, distillation_loss, gallery_loss
from lineament.training.checkpoints import load_convolutions, load_exported, pretrained_sface
from lineament.training.learner import learning_rate, optimiser_for, typical_weight
from lineament.training.networks import build_teacher
from lineament.training.reporting import Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, Splits
from lineament.training.standalone.recipe import BLOCKS, StandaloneModel, StandaloneRecipe
from lineament.training.standalone.views import ViewPairs
from lineament.training.task import BaseLearner, Validation, weighted_total
from lineament.training.validation import search_figures

_HEAD_SCALE = 0.03  # in place of a typical weight, for the rate of the pair head
_ATTENTION = ("pooling.attend_", "pooling.pair_logit")
_GALLERY = 1024  # faces
_PROBES = {
    "unseen_rank_1": lambda crop, random: crop,
    "small_rank_1": preset("small-20"),
    "covered_rank_1": lambda crop, random: patch(crop, random, share=0.2).over(crop),
}


def build_standalone(model: StandaloneModel) -> FaceNetwork:
    """With SFace's trunk, and a pair head that is untrained."""
    trunk, linear = pretrained_sface()
    pooling = PairPooling(sface.CHANNELS, model.attention_rank, model.rank, model.top_pairs, BLOCKS)
    head = linear if model.head == "linear" else AfrnHead(pooling, model.rank, model.width, sface.DIMENSIONS)
    stages = folded(trunk, model.halvings)
    network = FaceNetwork(stages, head, frozen_stages=0 if model.tune_trunk else len(stages))
    network.backbone.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


class StandaloneLearner(BaseLearner):
    def __init__(self, recipe: StandaloneRecipe, network: FaceNetwork, steps: int) -> None:
        super().__init__(recipe.machine, steps, recipe.schedule.clip)
        self.recipe, self.network = recipe, network
        self._recent = torch.zeros(0, sface.DIMENSIONS)
        model, original = recipe.model, build_standalone(recipe.model)  # whose sizes stay put when a run resumes
        self._groups = [[weights] for weights in network.backbone.parameters() if weights.requires_grad]
        self._scales = [typical_weight(weights) for weights in original.backbone.parameters() if weights.requires_grad]
        head = dict(network.head.named_parameters())
        if model.head == "C" and model.attention_pace != 1:
            self._groups.append([head.pop(name) for name in list(head) if name.startswith(_ATTENTION)])
            self._scales.append(model.attention_pace * _HEAD_SCALE)
        self._groups.append(list(head.values()))
        linear = model.head == "linear"
        self._scales.append(typical_weight(original.head.get_parameter("linear.weight")) if linear else _HEAD_SCALE)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return optimiser_for(self.recipe.schedule, self._groups)

    def rates(self, step: int) -> list[float]:
        return [scale * learning_rate(self.recipe.schedule, step, self.steps) for scale in self._scales]

    @cached_property
    def teacher(self) -> Callable[[Tensor], Tensor]:
        """SFace. On a CPU, the product's runtime is several times quicker than PyTorch."""
        if self.device.type != "cpu":
            return build_teacher(0).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]
        encoder = CardEncoder(SFACE, obtain(SFACE.files), side=CROP_SIDE, threads=1, precision="auto")
        return lambda crops: torch.from_numpy(np.array(encoder(list(crops.numpy()))))

    def embed(self, crops: Tensor) -> tuple[Tensor, Tensor | None]:
        """Their embeddings, and their attention if the head has any."""
        features, head = in_parts(self.network.backbone, crops), self.network.head
        return head.with_attention(features) if isinstance(head, AfrnHead) else (head(features), None)

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        clean, seen, covered = batch
        # A small batch's statistics would be noise in the embedding, which must stay in SFace's space.
        for layer in self.network.head.modules():
            layer.train(not isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d))
        (embeddings, attention), targets = self.embed(seen), self.teacher(clean).float()
        embeddings, weights = embeddings.float(), self.recipe.losses
        with torch.autocast(self.device.type, enabled=False):
            losses = {
                "distillation": distillation_loss(embeddings, targets),
                "contrastive": self._against_others(embeddings, functional.normalize(targets)),
                "confidence": confidence_loss(embeddings, targets),
            }
            if attention is not None:
                losses["covered_attention"] = covered_attention_loss(attention, covered)
        return weighted_total(losses, weights.model_dump())

    def _against_others(self, embeddings: Tensor, targets: Tensor) -> Tensor:
        """The latest targets stand for a gallery."""
        self._recent = torch.cat([targets, self._recent.to(targets)])[: max(_GALLERY, len(targets))]
        own = torch.arange(len(targets), device=self.device)
        return gallery_loss(embeddings, self._recent, own, self.recipe.losses.temperature)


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
        embeddings, figures = torch.zeros(len(crops), sface.DIMENSIONS), {}
        embeddings[torch.from_numpy(firsts)] = self._embed(
            self._learner.teacher, [crop.pixels for crop in compress(crops, firsts)]
        )
        self.network.eval()
        for name, degradation in _PROBES.items() if not firsts.all() else ():
            probes = [_degraded(crop, degradation) for crop in compress(crops, ~firsts)]
            embeddings[torch.from_numpy(~firsts)] = self._embed(lambda batch: self._learner.embed(batch)[0], probes)
            if found := search_figures(embeddings, unseen.people):
                figures[name] = found["unseen_rank_1"]
        self.network.train()
        return figures

    def _embed(self, network: Callable[[Tensor], Tensor], crops: list[Pixels]) -> Tensor:
        batches = torch.split(torch.from_numpy(np.stack(crops)), 64)
        return torch.cat([network(batch.to(self._learner.device)).float().cpu() for batch in batches])

    def _start_from(self, path: Path | None) -> None:
        model = self._recipe.model
        if path and not (path / CARD_FILE).is_file():
            RunFolder(path).read_recipe()
            RunFolder(path).load_into(self.network)
            return
        if path is None:
            lowres, with_head = encoder_card("sface-lowres"), encoder_card("afrn")
            trunk = lowres.files[-1] if model.halvings else None
        elif isinstance(with_head := read_folder(path), StandaloneCard):
            trunk = with_head.file
        else:
            raise LineamentError(f"{path}: not a model that a recipe of the method standalone made")
        if trunk:
            load_convolutions(self.network.backbone, obtain([trunk])[0])
        # A linear head that is set beside a model's pair head starts from SFace's.
        if model.head == "C" or (path and not with_head.departures):
            load_exported(nn.ModuleDict({"head": self.network.head}), obtain(with_head.files[-1:])[0])


def _degraded(crop: Crop, degradation: Callable[[Pixels, np.random.Generator], Pixels]) -> Pixels:
    return crop.degraded(degradation, generator_for(crop.pixels.tobytes(), 0)).pixels
