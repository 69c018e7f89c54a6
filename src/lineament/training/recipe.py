"""A recipe: everything that decides a training run. The defaults are the AFRN paper's. Needs no PyTorch."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from lineament.datasets.training_sets import Layout
from lineament.models.cards import AlignmentName

PAIR_SHARE = 442 / 81**2  # the paper's K, as a share of its pairs
_PAPER_RATES = (1e-3, 2e-3, 3e-3, *[4e-3] * 7, 1e-3, 1e-3, 2.5e-4)  # one an epoch

BackboneName = Literal[
    "resnet101",
    "resnet-small",
    "sface",
    "adaface-ir18",
    "adaface-ir50",
    "adaface-ir101",
    "arcface-ir18",
    "arcface-ir50",
    "arcface-ir101",
]
FullPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
_Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Data(Section):
    root: FullPath
    layout: Layout = "folder"
    more_folders: tuple[str, ...] = ()  # folders of people to train on as well, relative to `root`
    unlabelled_folders: tuple[str, ...] = ()  # likewise, but each photo counts as a person of its own
    aligned: bool = False  # the photos are five-point crops; always so in a pack
    face: Literal["central", "dominant", "largest"] = "central"
    mirror: bool = True
    people: PositiveInt | None = None  # use only this many, those with most photos
    photos_per_person: PositiveInt | None = None
    held_out_photos: _Share = 0.1  # of each training person, for the classifier's accuracy
    validation_split: Literal["validation", "test"] = "validation"
    validation_share: _Share = 0.1  # of the people, where the layout has no such split
    validation_photos: Annotated[int, Field(ge=0, le=10_000)] = 3000
    # Export calibrates on this share of the public sets, as for a shipped model; at 0, on the validation people.
    public_calibration: Annotated[float, Field(ge=0, le=1)] = 0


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
    start_from: FullPath | None = None  # a finished run of the same model

    @property
    def blocks(self) -> int:
        large, small = (5, 4) if self.backbone == "resnet-small" else (9, 7)
        return (large if self.alignment.endswith("140") else small) ** 2

    @property
    def kept_pairs(self) -> int:
        return self.top_pairs or round(PAIR_SHARE * self.blocks**2)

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


class Batch(Section):
    people: Annotated[int, Field(ge=2)] = 30
    photos: PositiveInt = 4  # of each

    @property
    def size(self) -> int:
        return self.people * self.photos


class Schedule(Section):
    optimiser: Literal["adamax", "adamw"] = "adamax"
    # Each rate gets an equal part of the run.
    rates: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = _PAPER_RATES
    warm_up: NonNegativeInt = 0  # steps over which the rate rises from zero, however short an epoch is
    narrowing: NonNegativeInt = 0  # steps over which model C goes from all pairs to K; at most half the run
    anneal: bool = False  # also warm up for a fiftieth of the run, then fall in a straight line to zero
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 0.25  # the gradient's norm
    epochs: PositiveInt = 13
    steps: PositiveInt | None = None  # in place of epochs
    stop_at_accuracy: _Share | None = None  # the classifier's, over the last `machine.log_every` batches

    def length(self, steps_per_epoch: int) -> int:
        return self.steps or self.epochs * steps_per_epoch


class Machine(Section):
    """How a run is carried out. These may change when it resumes."""

    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    devices: PositiveInt = 1  # on each node
    nodes: PositiveInt = 1
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"
    workers: NonNegativeInt = 0  # processes that load batches
    cache: FullPath | None = None
    cache_features: bool = False  # run SFace's frozen stages once, at 100 kB or more a face
    crops_in_memory: bool = False  # 38 kB a face; for a network so small that decoding them would take longer
    recompute: bool = False  # a ResNet then needs about a third of the memory, and a third more time
    log_every: PositiveInt = 20  # steps
    save_every: PositiveInt = 200
    validate_every: PositiveInt = 2000


class BaseRecipe(Section):
    """What the engine needs to know of any method."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    data: Data
    batch: Batch = Batch()
    machine: Machine = Machine()

    @property
    def aligned(self) -> bool:
        return self.data.aligned or self.data.layout == "recordio"

    @property
    def alignment(self) -> AlignmentName:
        return "five-point-112"

    @property
    def held_out_share(self) -> float:
        return 0

    @property
    def photos_are_classes(self) -> bool:
        return False

    @model_validator(mode="after")
    def _check_batch(self) -> Self:
        processes = self.machine.devices * self.machine.nodes
        if self.batch.size % processes or self.batch.size < 2 * processes:
            raise ValueError(f"a batch of {self.batch.size} does not split into {processes} equal parts of 2 or more")
        return self


class Recipe(BaseRecipe):
    model: Model = Model()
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
        if self.data.public_calibration and model.alignment != "five-point-112":
            raise ValueError("public_calibration needs the alignment five-point-112")
        if self.aligned and model.alignment == "afrn-140":
            raise ValueError("aligned crops lack the margin of afrn-140; set model.alignment=five-point-140")
        return self
