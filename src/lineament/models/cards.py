"""Model cards: the only place that knows a model's files, input, embedding space and licence."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

AlignmentName = Literal["five-point-112", "five-point-140", "afrn-140"]
_FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]  # with no folder in it


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ModelFile(_Record):
    name: _FileName
    sha256: str
    repository: str | None = None  # on the Hugging Face hub; None for a file of a model folder
    hub_name: str | None = None  # its path in the repository, if that is not `name`
    folder: Annotated[Path | None, Field(exclude=True)] = None  # the model folder, wherever it now is


class Card(_Record):
    """What every model declares. It is fed (pixel - `pixel_mean`) / `pixel_scale`, as NCHW."""

    name: str
    summary: str
    file: ModelFile
    licence: str
    commercial_use: bool
    training_data: str
    input_name: str | None = None  # None where the file has only one input
    channel_order: Literal["RGB", "BGR"]
    pixel_mean: float = 0.0
    pixel_scale: float = 1.0
    # The usual range of the input of each dense layer after the first, in order. Without these there is no int8.
    int8_ranges: tuple[tuple[float, float], ...] = ()
    tested: bool = True  # whether these very weights have been run here

    @property
    def files(self) -> list[ModelFile]:
        return [self.file]


class DetectorCard(Card):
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
        return self.head.folder if self.head else None

    @property
    def needs_export(self) -> bool:
        """Its file is a PyTorch checkpoint."""
        return not self.file.name.endswith(".onnx")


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
    training_data="Chosen by its publisher, OpenCV; not retrained here",
    input_name="data",
    channel_order="RGB",
    alignment="five-point-112",
    embedding_space="sface-2021dec",
    dimensions=128,
    blocks=Blocks(tensor="conv_14_relu", grid=7),
    calibration="sface.json",
    calibration_source="Summary statistics of CelebA (Liu et al. 2015) and CelebA-HQ (Karras et al. 2018)",
    # Printed by scripts/fit_int8_ranges.py.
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


def _larger(name: str, summary: str, file: ModelFile, licence: str, training_data: str) -> EncoderCard:
    return EncoderCard(
        name=name,
        summary=summary,
        file=file,
        licence=licence,
        commercial_use=licence == "Apache-2.0",
        training_data=training_data,
        channel_order="RGB",
        pixel_mean=127.5,
        pixel_scale=127.5,
        tested=False,
        alignment="five-point-112",
        embedding_space=name,
        dimensions=512,
    )


LARGER = (
    _larger(
        "adaface-ir18",
        "AdaFace's IR-18 (Kim, Jain and Liu 2022)",
        ModelFile(
            name="adaface_ir18_webface4m.safetensors",
            repository="minchul/cvlface_adaface_ir18_webface4m",
            hub_name="model.safetensors",
            sha256="3a416518b11ece107b43385fc3678aad1d4f2405fde9f58f0be7f530230e368b",
        ),
        "Research only",
        "WebFace4M",
    ),
    _larger(
        "adaface-ir101",
        "AdaFace's IR-101 (Kim, Jain and Liu 2022)",
        ModelFile(
            name="adaface_ir101_webface12m.safetensors",
            repository="minchul/cvlface_adaface_ir101_webface12m",
            hub_name="model.safetensors",
            sha256="2ea535a43877bd3de8091903935c783ce335be66a9f8917fae9a7a18ae4bbf56",
        ),
        "Research only",
        "WebFace12M",
    ),
    _larger(
        "auraface",
        "AuraFace v1, by fal",
        ModelFile(
            name="glintr100.onnx",
            repository="fal/AuraFace-v1",
            sha256="a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
        ),
        "Apache-2.0",
        "Chosen by its publisher, fal",
    ),
    _larger(
        "buffalo-l",
        "The encoder of InsightFace's buffalo_l, from Immich's mirror",
        ModelFile(
            name="buffalo_l_recognition.onnx",
            repository="immich-app/buffalo_l",
            hub_name="recognition/model.onnx",
            sha256="4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
        ),
        "Research only",
        "Chosen by its publisher, InsightFace",
    ),
)
