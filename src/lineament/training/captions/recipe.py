"""A recipe for CGFR. The defaults are the paper's, on SFace. Needs no PyTorch."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from lineament.degradations.degrade import preset
from lineament.errors import LineamentError
from lineament.models.cards import MINILM
from lineament.training.recipe import BaseRecipe, Batch, Data, FullPath, Section

CLEAN = "clean"


def _check_preset(name: str) -> str:
    try:
        if name != CLEAN:
            preset(name)
    except LineamentError as error:
        raise ValueError(f"{error}, {CLEAN}") from None
    return name


_Presets = Annotated[tuple[Annotated[str, AfterValidator(_check_preset)], ...], Field(min_length=1)]


class CaptionData(Data):
    layout: Literal["celeba"] = "celeba"
    more_folders: tuple[()] = ()  # they have no captions
    degrade: _Presets = ("cgfr",)  # each copy of a photo gets one of these, at random
    validation_degrade: _Presets | None = None  # by default, the same
    classes: Literal["people", "photos"] = "people"  # in the paper, a class is the copies of one photo
    copies: PositiveInt = 5
    # The set's own captions; model-written ones of its attributes; or, as a control, one caption for all.
    wording: Literal["captions", "varied", "constant"] = "captions"
    full_share: Annotated[float, Field(ge=0, le=1)] = 0  # of varied captions, those that state all of a face's traits
    captions_per_photo: PositiveInt = 10


class CaptionModel(Section):
    face: Literal["sface", "buffalo-s", "arcface-ir18", "adaface-ir18"] = "sface"
    weights: FullPath | None = None  # of an IR-18
    # minilm, which stays frozen; bilstm; or a BERT to train, as a folder or by its name on the hub.
    text: Annotated[str, Field(min_length=1)] = "google-bert/bert-base-uncased"
    tokens: Annotated[int, Field(ge=3, le=MINILM.most_tokens)] = 21  # with [CLS] and [SEP]
    fusion: Literal[
        "linear", "word-no-norm", "word-no-sa", "word", "word-caption", "full", "face-residual", "residual"
    ] = "full"
    # A residual around self-attention, a layer norm on G, and decoupled weight decay. Without them attention dies.
    conditioned: bool = True
    local_channels: PositiveInt | None = None  # narrow I by a 1 x 1 convolution, which saves most of a step's time
    dimensions: PositiveInt = 768  # of the fusions that end in a linear layer
    start_from: FullPath | None = None  # a run that gives all but the fusion, so that variants share a first phase

    @property
    def frozen_text(self) -> bool:
        return self.text == MINILM.name

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.face.endswith("ir18") == (self.weights is None):
            raise ValueError("an IR-18, and nothing else, needs weights")
        if self.text == "bilstm" and self.fusion != "linear":
            raise ValueError("the BiLSTM goes with the fusion linear")
        return self


class CaptionBatch(Batch):
    people: Annotated[int, Field(ge=2)] = 16
    photos: PositiveInt = 1


class Phase1(Section):
    """TFRM learns a space that words and faces share."""

    epochs: PositiveInt = 4
    steps: NonNegativeInt | None = None  # in place of epochs
    damsm: PositiveFloat = 1.0
    cmpc: NonNegativeFloat = 0.5
    text_rates: tuple[PositiveFloat, PositiveFloat] = (1e-5, 1e-4)  # at both ends, and after the warm-up
    warm_up: PositiveInt = 2000  # steps
    projection_rate: PositiveFloat = 1e-3


class Phase2(Section):
    """The fusion learns to tell people apart."""

    epochs: PositiveInt = 24
    steps: NonNegativeInt | None = None
    identity: NonNegativeFloat = 1.0  # ArcFace's loss, or AdaFace's with that encoder
    contrastive: NonNegativeFloat = 0.0
    joint: NonNegativeFloat = 0.0  # the first phase's objective, so that the shared space does not drift
    classifier_rate: PositiveFloat = 0.01  # halved every four epochs
    # Start the centres as for this many classes. A smaller set's are longer, and SGD turns a long one slowly.
    classifier_sized_for: PositiveInt | None = None
    fusion_rate: PositiveFloat = 1e-3
    fusion_decay: NonNegativeFloat = 5e-4
    text_rate: NonNegativeFloat = 1e-5
    projection_rate: PositiveFloat = 1e-4
    anneal: bool = False  # every rate falls in a straight line to zero, and none is halved


class CaptionRecipe(BaseRecipe):
    method: Literal["cgfr"] = "cgfr"
    data: CaptionData
    model: CaptionModel = CaptionModel()
    batch: CaptionBatch = CaptionBatch()
    phase1: Phase1 = Phase1()
    phase2: Phase2 = Phase2()

    @property
    def photos_are_classes(self) -> bool:
        return self.data.classes == "photos"

    @property
    def frozen_bert(self) -> bool:
        """Whether there is a BERT that no step changes, which need read each caption only once."""
        is_bert = self.model.text not in (MINILM.name, "bilstm")
        return is_bert and self.phase1.steps == 0 and not self.phase2.text_rate

    def as_of(self, version: int) -> Self:
        unconditioned = self.model.model_copy(update={"conditioned": False})
        return self.model_copy(update={"model": unconditioned}) if version < 5 else self

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.phase1.steps == self.phase2.steps == 0:
            raise ValueError("both phases have 0 steps")
        if not self.phase2.identity + self.phase2.contrastive:
            raise ValueError("phase2 needs the identity or the contrastive loss")
        if self.phase2.contrastive and (self.batch.photos == 1 or self.machine.devices * self.machine.nodes > 1):
            raise ValueError("the contrastive loss needs batch.photos of 2 or more, and one device")
        return self
