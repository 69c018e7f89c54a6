"""Build the network that a recipe describes."""

from typing import cast

from torch import nn

from lineament.errors import LineamentError
from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.pooling import AveragePooling, CoAttentionPooling, PairPooling, UnitaryPooling
from lineament.nn.backbones import improved_resnet, resnet, sface
from lineament.nn.face_network import FaceNetwork
from lineament.nn.head import Head
from lineament.nn.linear_head import LinearHead
from lineament.training.afrn.recipe import Model
from lineament.training.checkpoints import load_improved_resnet, pretrained_sface


def build_network(model: Model, *, load_weights: bool = True) -> FaceNetwork:
    """Build the network. Without `load_weights` the recipe's checkpoint is not read, as a run's own will be."""
    backbone, channels, own_head = _backbone(model, load_weights)
    tuned = len(backbone) if model.tuned_stages is None else model.tuned_stages
    if tuned > len(backbone):
        raise LineamentError(f"model.tuned_stages is {tuned}, but {model.backbone} has {len(backbone)} stages")
    head = own_head if own_head and model.head == "linear" else _afrn_head(model, channels)
    return FaceNetwork(backbone, head, len(backbone) - tuned)


def build_teacher(shared_stages: int) -> FaceNetwork:
    """SFace, less the first stages, which it shares with the student."""
    backbone, head = pretrained_sface()
    return FaceNetwork(nn.Sequential(*list(backbone)[shared_stages:]), head).requires_grad_(False).eval()


def sface_tensor(stages: int) -> str:
    """What SFace's ONNX file calls the output of its first stages."""
    return f"conv_{stages}_relu"


def _backbone(model: Model, load_weights: bool) -> tuple[nn.Sequential, int, Head | None]:
    if model.backbone == "resnet101":
        return resnet.resnet101(), resnet.CHANNELS, None
    if model.backbone == "resnet-small":
        return resnet.resnet_small(), resnet.SMALL_CHANNELS, None
    if model.backbone == "convnet-small":
        linear = LinearHead(resnet.SMALL_CHANNELS, model.blocks, model.dimensions) if model.head == "linear" else None
        return resnet.convnet_small(), resnet.SMALL_CHANNELS, linear
    if model.backbone == "sface":
        backbone, head = pretrained_sface()
        return backbone, sface.CHANNELS, head
    name, _, depth = model.backbone.partition("-ir")
    family = cast(improved_resnet.Family, name)
    backbone, head = improved_resnet.improved_resnet(family, int(depth)), improved_resnet.improved_resnet_head(family)
    if model.weights and load_weights:
        load_improved_resnet(backbone, head, family, model.weights, model.backbone)
    return backbone, improved_resnet.CHANNELS, head


def _afrn_head(model: Model, channels: int) -> AfrnHead:
    pooling, pooled = (AveragePooling(), channels) if model.head == "A" else (_attention(model, channels), model.rank)
    if model.gates:
        pooling.add_gates(model.blocks, pooled)
    return AfrnHead(pooling, pooled, model.width, model.dimensions, model.pooled_gain)


def _attention(model: Model, channels: int) -> PairPooling | UnitaryPooling:
    sizes = channels, model.attention_rank, model.rank
    pooling: PairPooling | UnitaryPooling
    if model.head in ("B", "C"):
        kept, positions = model.kept_pairs if model.head == "C" else None, model.blocks if model.positions else None
        pooling = PairPooling(*sizes, kept, positions, by_block=model.selection == "by-block")
    else:
        pooling = (UnitaryPooling if model.head == "unitary" else CoAttentionPooling)(*sizes)
    if model.start_as_mean:
        pooling.start_as_mean()
    return pooling
