"""Model cards: the only place that knows a model's files, input, embedding space and licence."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from lineament.errors import ResearchOnlyWarning

RESEARCH_FOLDER = Path(__file__).parent / "research_only"
BUILTIN = "builtin"  # the model that needs no download
TRUNK_OUTPUT = "blocks"  # in every trunk that we export

PUBLIC_SOURCE = (
    "Summary statistics of CelebA (Liu et al. 2015), CelebA-HQ (Karras et al. 2018), UTKFace (Zhang et al. 2017) and "
    "FG-NET (Lanitis et al. 2002)"
)

AlignmentName = Literal["five-point-112", "five-point-140", "afrn-140"]
_FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]  # with no folder in it


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)  # most commands use few kinds of card


class ModelFile(_Record):
    name: _FileName
    sha256: str
    repository: str | None = None  # on the Hugging Face hub; None for a file of a model folder
    hub_name: str | None = None  # its path in the repository, if that is not `name`
    revision: Annotated[str | None, Field(exclude=True)] = None  # a commit that has these very bytes
    folder: Annotated[Path | None, Field(exclude=True)] = None  # the model folder, wherever it now is


class Licensed(_Record):
    """What every model declares."""

    name: str
    summary: str
    file: ModelFile
    licence: str
    commercial_use: bool  # by the licence of the file; it says nothing of the training data
    training_data: str
    tested: bool = True  # whether these very weights have been run here

    @property
    def files(self) -> list[ModelFile]:
        return [self.file]

    def warn_research_only(self) -> None:
        text = f"the weights of {self.name} are for non-commercial research only: they were trained on CelebA"
        warnings.warn(text, ResearchOnlyWarning, stacklevel=2)


class Card(Licensed):
    """A model of images. It is fed (pixel - `pixel_mean`) / `pixel_scale`, as NCHW."""

    input_name: str | None = None  # None where the file has only one input
    channel_order: Literal["RGB", "BGR"]
    pixel_mean: float = 0.0
    pixel_scale: float = 1.0
    # The usual range of the input of each dense layer after the first, in order. Without these there is no int8.
    int8_ranges: tuple[tuple[float, float], ...] = ()


class Confidences(_Record):
    """What a detector's scores mean: levels, roughly rising, and then margins between two scores."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    # A face gives this much whichever way up it is. With none, turned faces are looked for all over a photo.
    trace: Annotated[float | None, Field(exclude_if=lambda level: level is None)] = None
    # Worth another look if it fills much of the frame, is tiny, has company or may be turned.
    candidate: Annotated[float, Field(alias="glimpsed")]  # the alias is its name in a stored card
    suspected: float  # worth a close-up at any size; enough for a photo's only subject
    in_company: float = 0.54  # enough, over several views, beside a clear face of similar size
    in_scene: float = 0.7  # the same, beside faces of other sizes
    accepted: float  # wheels, flags and foliage stay below this over two views
    confident: float
    upright: float  # a face that is sideways or upside down hardly ever reaches this
    certain: float  # a close-up would add nothing
    turn_cost: float = 0.15  # a turned face must win by this share of what it lacks of a full score
    turn_doubt: float = 0.1  # a way up that is this near the best, seen small, is worth a close-up
    tilt_allowance: float = 0.02  # a levelled view may score this much less, and still have the better landmarks


class DetectorCard(Card):
    confidences: Confidences
    strides: tuple[int, ...]
    heads: tuple[str, str, str, str]  # the outputs for class, object, box and landmarks, less their stride


class Blocks(_Record):
    """The map of local features in an encoder's file, which explanations start from."""

    tensor: str
    grid: PositiveInt  # blocks a side, as the head sees them


class EncoderCard(Card):
    alignment: AlignmentName
    embedding_space: str  # embeddings can be compared only within one space
    dimensions: PositiveInt
    blocks: Blocks | None = None
    # Takes the blocks in place of the rest of `file`, and splits its own embedding. Without it, that rest is affine.
    head: ModelFile | None = None
    calibration: _FileName | None = None  # in the model folder, or else in models/calibrations
    calibration_source: str = "None"
    departures: tuple[str, ...] = ()  # from the paper that the model follows

    @property
    def files(self) -> list[ModelFile]:
        return [self.file, self.head] if self.head else [self.file]

    @property
    def folder(self) -> Path | None:
        return (self.head or self.file).folder

    @property
    def detector_card(self) -> DetectorCard:
        return YUNET

    @property
    def takes_descriptions(self) -> bool:
        """Whether it compares faces fused with words, as a model of CGFR does."""
        return False

    @property
    def face_card(self) -> "EncoderCard":
        """The model that embeds a face alone."""
        return self

    @property
    def needs_export(self) -> bool:
        """Whether its file is a PyTorch checkpoint."""
        return not self.file.name.endswith(".onnx")


class CaptionCard(EncoderCard):
    """A model of CGFR. What it inherits describes its frozen face encoder, which also judges quality."""

    local_tensor: str
    fusion: ModelFile  # local map, embedding, tokens and mask -> the fused embedding, and the caption's
    tokenizer: ModelFile | None  # if the text encoder is part of `fusion`; else it is MiniLM
    most_tokens: Annotated[int, Field(ge=3, le=128)]
    spellings: tuple[str, ...] = ()

    @property
    def files(self) -> list[ModelFile]:
        return [self.file, *([self.tokenizer] if self.tokenizer else MINILM.files), self.fusion]

    @property
    def folder(self) -> Path | None:
        return self.fusion.folder

    @property
    def takes_descriptions(self) -> bool:
        return True

    @property
    def face_card(self) -> EncoderCard:
        return SFACE if self.file == SFACE.file else self


class LowresCard(EncoderCard):
    """What it inherits describes SFace, which embeds good faces. For poor ones, `trunk` gives SFace's `blocks`."""

    trunk: ModelFile  # takes RGB values of 0 to 255
    trunk_int8_ranges: tuple[tuple[float, float], ...]

    @property
    def files(self) -> list[ModelFile]:
        return [self.file, self.trunk]

    @property
    def folder(self) -> Path | None:
        return self.trunk.folder

    @property
    def tuned(self) -> EncoderCard:
        """The trunk as a model of its own."""
        changes = {"file": self.trunk, "input_name": None, "int8_ranges": self.trunk_int8_ranges}
        return self.model_copy(update=changes | {"blocks": Blocks(tensor=TRUNK_OUTPUT, grid=7)})


class StandaloneCard(EncoderCard):
    """A model that brings its own detector, and so needs no file from outside its folder."""

    detector: DetectorCard

    @property
    def detector_card(self) -> DetectorCard:
        return self.detector


class TextCard(Licensed):
    """A text encoder in BERT's layout."""

    tokenizer: ModelFile
    width: PositiveInt
    most_tokens: PositiveInt
    tensors: tuple[str, str]  # each token on its own, and in its context

    @property
    def files(self) -> list[ModelFile]:
        return [self.file, self.tokenizer]


YUNET = DetectorCard(
    name="yunet",
    summary="Finds faces and five landmarks (Wu, Peng and Yu 2023)",
    file=ModelFile(
        repository="opencv/face_detection_yunet",
        name="face_detection_yunet_2023mar_int8bq.onnx",
        sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    ),
    licence="MIT",
    commercial_use=True,
    training_data="Chosen by its publisher, OpenCV; not retrained here",
    input_name="input",
    channel_order="BGR",
    confidences=Confidences(
        trace=0.01, candidate=0.3, suspected=0.55, accepted=0.76, confident=0.85, upright=0.91, certain=0.92
    ),
    strides=(8, 16, 32),
    heads=("cls", "obj", "bbox", "kps"),
)

SFACE = EncoderCard(
    name="sface",
    summary="The default encoder, a MobileNet (Zhong et al. 2021)",
    file=ModelFile(
        repository="opencv/face_recognition_sface",
        name="face_recognition_sface_2021dec_int8bq.onnx",
        sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    ),
    licence="Apache-2.0",
    commercial_use=True,
    training_data="Not disclosed by its publisher, OpenCV. SFace's authors used research data sets",
    input_name="data",
    channel_order="RGB",
    alignment="five-point-112",
    embedding_space="sface-2021dec",
    dimensions=128,
    blocks=Blocks(tensor="conv_14_relu", grid=7),
    calibration="sface.json",
    calibration_source=PUBLIC_SOURCE,
    # From int8-ranges.json, which `lineament export sface --data` writes.
    int8_ranges=(
        (-5.39, 8.52),
        (-3.9, 12.3),
        (-3.19, 9.7),
        (-5.66, 10.25),
        (-2.43, 8.67),
        (-4.62, 9.02),
        (-2.83, 10.0),
        (-3.08, 10.43),
        (-3.37, 11.41),
        (-2.67, 9.98),
        (-2.48, 9.64),
        (-3.49, 10.09),
        (-0.85, 8.53),
        (-0.54, 0.58),
    ),
)


_MINILM_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MINILM = TextCard(
    name="minilm",
    summary="Encodes descriptions: all-MiniLM-L6-v2, of Sentence Transformers",
    file=ModelFile(
        repository="Xenova/all-MiniLM-L6-v2",
        revision=_MINILM_REVISION,
        name="all-MiniLM-L6-v2.onnx",
        hub_name="onnx/model.onnx",
        sha256="759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    ),
    tokenizer=ModelFile(
        repository="Xenova/all-MiniLM-L6-v2",
        revision=_MINILM_REVISION,
        name="all-MiniLM-L6-v2-tokenizer.json",
        hub_name="tokenizer.json",
        sha256="da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    ),
    licence="Apache-2.0",
    commercial_use=True,
    training_data="Chosen by its publisher; not retrained here",
    width=384,
    most_tokens=128,
    tensors=("/embeddings/LayerNorm/Add_1_output_0", "last_hidden_state"),
)
