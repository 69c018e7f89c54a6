"""Model cards: the only place that knows a model's file, input, embedding space and licence."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from lineament.errors import ModelError


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ModelFile(_Record):
    repository: str  # on the Hugging Face hub
    name: str
    sha256: str


class Card(_Record):
    """What every model declares. It is fed (pixel - `pixel_mean`) / `pixel_scale`, as NCHW."""

    name: str
    summary: str
    file: ModelFile
    licence: str
    commercial_use: bool
    training_data: str
    input_name: str
    channel_order: Literal["RGB", "BGR"]
    pixel_mean: float = 0.0
    pixel_scale: float = 1.0
    # The usual range of the input of each dense layer after the first, in order. Without these there is no int8.
    int8_ranges: tuple[tuple[float, float], ...] = ()


class DetectorCard(Card):
    strides: tuple[int, ...]
    heads: tuple[str, str, str, str]  # the outputs for class, object, box and landmarks, less their stride


class EncoderCard(Card):
    alignment: Literal["five-point-112"]
    embedding_space: str  # embeddings can be compared only within one space
    dimensions: int
    calibration: str  # a file in models/calibrations
    calibration_source: str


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

ENCODERS = {card.name: card for card in (SFACE,)}


def all_cards() -> list[Card]:
    return [YUNET, *ENCODERS.values()]


def encoder_card(name: str) -> EncoderCard:
    if name not in ENCODERS:
        raise ModelError(f"{name}: unknown model; the encoders are: {', '.join(ENCODERS)}")
    return ENCODERS[name]
