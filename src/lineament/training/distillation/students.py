"""The networks that learn from SFace, how fast each part learns, and where each starts."""

import torch
from torch import nn

from lineament.errors import LineamentError
from lineament.models.cards import LowresCard, StandaloneCard
from lineament.models.files import obtain
from lineament.models.registry import CARD_FILE, encoder_card, read_folder
from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.local_head import LocalPairHead
from lineament.nn.afrn.pooling import PairPooling
from lineament.nn.backbones import sface
from lineament.nn.backbones.folded import folded
from lineament.nn.face_network import FaceNetwork
from lineament.nn.head import Head
from lineament.nn.linear_head import LinearHead
from lineament.nn.lowres import LowresNetwork
from lineament.training.checkpoints import load_convolutions, load_exported, pretrained_sface
from lineament.training.distillation.recipe import BLOCKS, LowresModel, StandaloneModel
from lineament.training.run_folder import RunFolder
from lineament.training.schedules import typical_weight

_HEAD_SCALE = 0.03  # in place of a typical weight, for the rate of a pair head that has been trained
_NEW_HEAD_SCALE = 0.1  # a rate of 0.01 is then the 0.001 that suits a layer that starts from nothing
_ATTENTION = ("attend_", "pair_logit")

StudentModel = LowresModel | StandaloneModel
Student = LowresNetwork | FaceNetwork


def build_student(model: StudentModel) -> Student:
    """Build a student with SFace's weights. A local head imitates SFace's, and model C is untrained."""
    trunk, linear = pretrained_sface()
    stages = folded(trunk, model.halvings).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if isinstance(model, LowresModel):
        return LowresNetwork(stages, linear, pair_head=model.pair_head)
    return FaceNetwork(stages, _head(model, linear), frozen_stages=0 if model.tune_trunk else len(stages))


def _head(model: StandaloneModel, linear: LinearHead) -> Head:
    if model.head == "linear":
        return linear
    if model.head == "C":
        pooling = PairPooling(sface.CHANNELS, model.attention_rank, model.rank, model.top_pairs, BLOCKS)
        return AfrnHead(pooling, model.rank, model.width, sface.DIMENSIONS)
    local = LocalPairHead(sface.CHANNELS, BLOCKS, model.attention_rank, model.rank, model.partners, sface.DIMENSIONS)
    local.imitate(linear.eval())
    return local


def trunk_of(student: Student) -> nn.Sequential:
    return student.trunk if isinstance(student, LowresNetwork) else student.backbone


def parameter_groups(student: Student, model: StudentModel) -> list[tuple[list[nn.Parameter], float]]:
    """The optimiser's groups, each with the factor on its rate."""
    original = build_student(model)  # whose sizes stay put when a run resumes
    layers = zip(trunk_of(student).parameters(), trunk_of(original).parameters(), strict=True)
    groups = [([weights], typical_weight(first)) for weights, first in layers if weights.requires_grad]
    if isinstance(model, LowresModel):
        added = [weights for name, weights in student.named_parameters() if name.startswith("pairs.")]
        return groups + [(added, _NEW_HEAD_SCALE)] * bool(added)
    head = dict(student.head.named_parameters())
    if model.head == "linear":
        return [*groups, ([*head.values()], typical_weight(original.head.get_parameter("linear.weight")))]
    if model.head == "local":
        groups.append(([head.pop("projections")], typical_weight(original.head.get_parameter("projections"))))
    if model.attention_pace != 1:
        attention = [head.pop(name) for name in list(head) if name.removeprefix("pooling.").startswith(_ATTENTION)]
        groups.append((attention, model.attention_pace * _HEAD_SCALE))
    return [*groups, ([*head.values()], _HEAD_SCALE)]


def load_start(student: Student, model: StudentModel) -> None:
    """Load the run or the model folder that the recipe starts from."""
    path, is_lowres = model.start_from, isinstance(model, LowresModel)
    if path and not (path / CARD_FILE).is_file():
        RunFolder(path).read_recipe()
        RunFolder(path).load_into(student)
        return
    if path:
        if not isinstance(card := read_folder(path), LowresCard if is_lowres else StandaloneCard):
            method = "lowres" if is_lowres else "standalone"
            raise LineamentError(f"{path}: not a model that a recipe of the method {method} made")
        load_convolutions(trunk_of(student), obtain([card.trunk if isinstance(card, LowresCard) else card.file])[0])
    elif isinstance(model, StandaloneModel):
        _move_towards_lowres(
            trunk_of(student), model.halvings if model.towards_lowres is None else model.towards_lowres
        )
    if isinstance(model, StandaloneModel):
        with_head = read_folder(path) if path else encoder_card("afrn")
        # A linear head that is set beside a model's pair head starts from SFace's.
        if model.head == "C" or (path and (model.head == "local" or not with_head.departures)):
            load_exported(nn.ModuleDict({"head": student.head}), obtain(with_head.files[-1:])[0])


@torch.no_grad()
def _move_towards_lowres(trunk: nn.Sequential, share: float) -> None:
    tuned = folded(pretrained_sface()[0], LowresModel().halvings)
    load_convolutions(tuned, obtain(encoder_card("sface-lowres").files[-1:])[0])
    for ours, theirs in zip(trunk.parameters(), tuned.parameters(), strict=True):
        ours.lerp_(theirs, share)
