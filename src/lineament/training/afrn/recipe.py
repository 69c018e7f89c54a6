"""A recipe for AFRN. The defaults are the paper's. Needs no PyTorch."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from lineament.models.cards import AlignmentName
from lineament.training.recipe import BaseRecipe, FullPath, Schedule, Section

PAIR_SHARE = 442 / 81**2  # the paper's K, as a share of its pairs

BackboneName = Literal[
    "resnet101",
    "resnet-small",
    "convnet-small",
    "sface",
    "adaface-ir18",
    "adaface-ir50",
    "adaface-ir101",
    "arcface-ir18",
    "arcface-ir50",
    "arcface-ir101",
]


class Model(Section):
    backbone: BackboneName = "resnet101"
    weights: FullPath | None = None  # an AdaFace or ArcFace checkpoint; SFace always starts from its own
    tuned_stages: NonNegativeInt | None = None  # train only the backbone's last stages
    alignment: AlignmentName = "afrn-140"
    head: Literal["A", "B", "C", "unitary", "co-attention", "linear"] = "C"
    top_pairs: PositiveInt | None = None  # K; by default, the paper's share of the pairs
    attention_rank: PositiveInt = 1024  # L'
    rank: PositiveInt = 1024  # L
    width: PositiveInt = 1024  # C, and the MLP's first layer
    dimensions: PositiveInt = 1024
    pooled_gain: PositiveFloat = 1.0  # a fixed factor on the pooled vector
    positions: bool = False  # add a learned vector to each block
    gates: bool = False  # multiply each block's values by a learned vector
    start_as_mean: bool = False  # X starts as the blocks themselves and Y near one, so the head starts near model A
    selection: Literal["overall", "by-block"] = "overall"  # by block, each keeps an equal part of the K pairs
    start_from: FullPath | None = None  # a finished run of the same model

    @property
    def blocks(self) -> int:
        large, small = {"resnet-small": (5, 4), "convnet-small": (6, 6)}.get(self.backbone, (9, 7))
        return (large if self.alignment.endswith("140") else small) ** 2

    @property
    def kept_pairs(self) -> int:
        pairs = self.top_pairs or round(PAIR_SHARE * self.blocks**2)
        return pairs if self.selection == "overall" else self.blocks * max(pairs // self.blocks, 1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        pretrained = self.backbone == "sface" or self.weights is not None
        small = self.alignment == "five-point-112"
        if self.kept_pairs > self.blocks**2:
            raise ValueError(f"top_pairs is at most {self.blocks**2}")
        if self.top_pairs and self.head != "C":
            raise ValueError("top_pairs is for the head C")
        if self.positions and self.head not in ("B", "C"):
            raise ValueError("positions are for the heads B and C")
        if self.weights and "-ir" not in self.backbone:
            raise ValueError("weights are for the AdaFace and ArcFace backbones")
        if pretrained and not small:
            raise ValueError("pretrained weights need the alignment five-point-112")
        if self.head == "linear" and (self.backbone.startswith("resnet") or not small):
            raise ValueError(
                "the linear head needs five-point-112, and a backbone other than resnet101 or resnet-small"
            )
        if self.tuned_stages is not None and not (pretrained or self.start_from):
            raise ValueError("only pretrained stages can be frozen")
        return self


class Losses(Section):
    triplet_ratio: NonNegativeFloat = 1.0
    pairwise: NonNegativeFloat = 0.5
    identity: NonNegativeFloat = 1.0
    distillation: NonNegativeFloat = 0.0  # towards SFace's embedding
    margin: PositiveFloat = 0.5
    cosine_scale: PositiveFloat | None = None  # with it, the identity loss is CosFace's, and not the plain softmax
    cosine_margin: NonNegativeFloat = 0.1


class Views(Section):
    slip: Annotated[float, Field(ge=0, le=0.3)] = 0  # turn, scale and shift each crop by about this share of its side


class Recipe(BaseRecipe):
    model: Model = Model()
    views: Views = Views()
    losses: Losses = Losses()
    schedule: Schedule = Schedule()

    @property
    def alignment(self) -> AlignmentName:
        return self.model.alignment

    @property
    def held_out_share(self) -> float:
        return self.data.held_out_photos if self.losses.identity else 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        model, losses, machine = self.model, self.losses, self.machine
        by_pairs = losses.triplet_ratio + losses.pairwise
        like_sface = model.backbone == "sface" if model.head == "linear" else model.dimensions == 128
        if by_pairs + losses.identity + losses.distillation == 0:
            raise ValueError("every loss has the weight 0")
        if by_pairs and self.batch.photos == 1:
            raise ValueError("the triplet-ratio and pairwise losses need batch.photos of 2 or more")
        if self.schedule.stop_at_accuracy is not None and not losses.identity:
            raise ValueError("stop_at_accuracy needs the identity loss")
        if losses.distillation and not (like_sface and model.alignment == "five-point-112"):
            raise ValueError("distillation needs 128 dimensions and the alignment five-point-112")
        if machine.cache_features and not (model.backbone == "sface" and model.tuned_stages in range(14)):
            raise ValueError("cache_features needs the backbone sface, with tuned_stages under 14")
        if machine.cache_features and self.views.slip:
            raise ValueError("cache_features needs crops that do not slip")
        if self.data.public_calibration and model.alignment != "five-point-112":
            raise ValueError("public_calibration needs the alignment five-point-112")
        if self.aligned and model.alignment == "afrn-140":
            raise ValueError("aligned crops lack the margin of afrn-140; set model.alignment=five-point-140")
        return self
