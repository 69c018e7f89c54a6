"""The parts that every method's recipe shares. The defaults are the AFRN paper's. Needs no PyTorch."""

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

_PAPER_RATES = (1e-3, 2e-3, 3e-3, *[4e-3] * 7, 1e-3, 1e-3, 2.5e-4)  # one an epoch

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


class Batch(Section):
    people: Annotated[int, Field(ge=2)] = 30
    photos: PositiveInt = 4  # of each

    @property
    def size(self) -> int:
        return self.people * self.photos


class Schedule(Section):
    optimiser: Literal["adamax", "adamw", "soap"] = "adamax"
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
    crops_in_memory: bool = False  # decoded in the cache, 38 kB a face; for a network that is quicker than decoding
    recompute: bool = False  # a ResNet then needs under half of the memory, and up to half as much time again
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

    def as_of(self, version: int) -> Self:
        """The recipe as a run of an earlier format meant it, where a default has changed since."""
        return self

    @model_validator(mode="after")
    def _check_batch(self) -> Self:
        processes = self.machine.devices * self.machine.nodes
        if self.batch.size % processes or self.batch.size < 2 * processes:
            raise ValueError(f"a batch of {self.batch.size} does not split into {processes} equal parts of 2 or more")
        return self
