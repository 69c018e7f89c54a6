"""A recipe that adapts SFace to poor faces. Needs no PyTorch."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from lineament.training.recipe import BaseRecipe, FullPath, Schedule, Section


class LowresModel(Section):
    halvings: Annotated[int, Field(ge=0, le=2)] = 1  # of the crop, in place of the trunk's first strides
    pair_head: bool = False  # add AFRN's model C to SFace's head; for comparison, and has no export
    start_from: FullPath | None = None  # a finished run, or a model folder, with the same halvings


class LowresLosses(Section):
    distillation: NonNegativeFloat = 1.0  # towards SFace's embedding of the clean crop
    contrastive: NonNegativeFloat = 0.0  # towards the person's template, against those of all the others
    temperature: PositiveFloat = 0.06
    confidence: NonNegativeFloat = 0.5  # makes the embedding's length say how near it lands


class LowresRecipe(BaseRecipe):
    method: Literal["lowres"] = "lowres"
    model: LowresModel = LowresModel()
    losses: LowresLosses = LowresLosses()
    # A rate is a share of each layer's typical weight.
    schedule: Schedule = Schedule(optimiser="adamw", rates=(1e-2,), anneal=True, clip=1.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.losses.distillation + self.losses.contrastive == 0:
            raise ValueError("distillation and contrastive both have the weight 0")
        if self.schedule.stop_at_accuracy is not None:
            raise ValueError("stop_at_accuracy needs the identity loss, which this method lacks")
        return self
