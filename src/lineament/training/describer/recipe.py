"""The describer's recipe. Needs no PyTorch."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from lineament.training.recipe import BaseRecipe, Batch, Data, Section


class DescriberData(Data):
    layout: Literal["celeba"] = "celeba"
    more_folders: tuple[()] = ()  # they have no attributes
    unlabelled_folders: tuple[()] = ()
    texts: PositiveInt = 36_000  # model-written, for the reader; 35 kB of memory each


class Phases(Section):
    """The steps of each network, in the order in which they are trained. Each builds on the one before."""

    reader: PositiveInt = 6600
    by_embedding: PositiveInt = 4100
    stored: PositiveInt = 2000
    by_crop: PositiveInt = 4100


class DescriberSchedule(Section):
    rates: tuple[PositiveFloat, PositiveFloat] = (2e-3, 3e-3)  # the reader's highest, and the others'
    weight_decay: NonNegativeFloat = 0.05


class DescriberRecipe(BaseRecipe):
    method: Literal["describer"] = "describer"
    data: DescriberData
    batch: Batch = Batch(people=64, photos=1)
    steps: Phases = Phases()
    schedule: DescriberSchedule = DescriberSchedule()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.machine.devices * self.machine.nodes > 1:
            raise ValueError("the describer trains on one device")
        return self
