"""The recipes that distil SFace, and that of the detector, which shares their schedule. Needs no PyTorch."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from lineament.training.recipe import BaseRecipe, FullPath, Schedule, Section

BLOCKS = 49
_Share = Annotated[float, Field(ge=0, le=1)]


class LowresModel(Section):
    halvings: Annotated[int, Field(ge=0, le=2)] = 1  # of the crop, in place of the trunk's first strides
    pair_head: bool = False  # add AFRN's model C to SFace's head; for comparison, and has no export
    start_from: FullPath | None = None  # a finished run, or a model folder, with the same halvings


class StandaloneModel(Section):
    # A pair head with a projection for each block; AFRN's model C; or SFace's own, which is twice as large.
    head: Literal["local", "C", "linear"] = "C"
    halvings: Annotated[int, Field(ge=0, le=1)] = 1  # of the crop, in place of the trunk's first stride
    top_pairs: Annotated[int, Field(ge=1, le=BLOCKS**2)] = 162  # the local head gives each block an equal part
    attention_rank: PositiveInt = 64
    rank: PositiveInt = 512
    width: PositiveInt = 512
    tune_trunk: bool = True
    attention_pace: PositiveFloat = 1.0  # how many times faster the attention learns than the rest of the head
    detector: FullPath | None = None  # a finished run of the method detector; by default, builtin's own
    start_from: FullPath | None = None  # a finished run, or a model folder
    # With no such start, how far the trunk's weights begin from SFace's towards sface-lowres's. By default, all the
    # way with a halving, and none without. Model C begins as afrn's head, and the others as SFace's.
    towards_lowres: _Share | None = None

    @property
    def partners(self) -> int:
        return max(self.top_pairs // BLOCKS, 1)


class Views(Section):
    """The share of the faces that each is done to."""

    morphed: _Share = 0.4
    covered: _Share = 0.25
    degraded: _Share = 0.5


class LowresLosses(Section):
    distillation: NonNegativeFloat = 1.0  # towards SFace's embedding of the clean face
    contrastive: NonNegativeFloat = 0.0  # towards the person's template, against those of all the others
    temperature: PositiveFloat = 0.06
    confidence: NonNegativeFloat = 0.5  # makes the embedding's length say how near it lands


class StandaloneLosses(LowresLosses):
    contrastive: NonNegativeFloat = 0.1  # towards the face's own target, against the latest others
    covered_attention: NonNegativeFloat = 0.2  # the share of the attention that lies on covered blocks


class TuningRecipe(BaseRecipe):
    # A rate is a share of each layer's typical weight.
    schedule: Schedule = Schedule(optimiser="adamw", rates=(4e-3,), anneal=True, clip=1.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.schedule.stop_at_accuracy is not None:
            raise ValueError("stop_at_accuracy needs the identity loss, which this method lacks")
        return self


class StandaloneRecipe(TuningRecipe):
    method: Literal["standalone"] = "standalone"
    model: StandaloneModel = StandaloneModel()
    views: Views = Views()
    losses: StandaloneLosses = StandaloneLosses()


class LowresRecipe(TuningRecipe):
    method: Literal["lowres"] = "lowres"
    model: LowresModel = LowresModel()
    losses: LowresLosses = LowresLosses()
    schedule: Schedule = Schedule(optimiser="adamw", rates=(1e-2,), anneal=True, clip=1.0)

    @model_validator(mode="after")
    def _check_losses(self) -> Self:
        if self.losses.distillation + self.losses.contrastive == 0:
            raise ValueError("distillation and contrastive both have the weight 0")
        return self


class DetectorRecipe(TuningRecipe):
    method: Literal["detector"] = "detector"
