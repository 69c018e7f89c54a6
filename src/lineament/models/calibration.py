"""A calibration: summary statistics that turn measures into quality, and an error rate into a threshold."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from lineament.errors import ModelError, reason
from lineament.models.cards import SFACE, EncoderCard

FORMAT_VERSION = 1
BUILT_IN_FOLDER = Path(__file__).parent / "calibrations"
PIXEL_QUALITY = "pixel-quality.json"
_MAX_BYTES = 10_000_000

_Cosine = Annotated[float, Field(gt=-1, lt=1)]
_Rate = Annotated[float, Field(gt=0, lt=1)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class QualityWeights(_Record):
    """The terms of a logistic curve. `matching.quality` says what each one multiplies."""

    constant: float
    norm: float
    smallness: float
    blur: float
    noise: float
    faintness: float
    turn: float
    drift: float
    deep_drift: float


class QualityModel(_Record):
    weights: QualityWeights
    drift_direction: tuple[float, ...]  # the mean embedding of unrecognisable faces, less that of good ones


class ThresholdTable(_Record):
    qualities: Annotated[tuple[float, ...], Field(min_length=2)]  # rising
    rates: Annotated[tuple[_Rate, ...], Field(min_length=2)]  # falling
    thresholds: tuple[tuple[tuple[_Cosine, ...], ...], ...]  # quality x quality x rate
    least_observed: tuple[tuple[Annotated[float, Field(gt=0, le=1)], ...], ...]  # lower rates are extrapolated

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        rows = [self.thresholds, *self.thresholds, self.least_observed, *self.least_observed]
        curves = [curve for row in self.thresholds for curve in row]
        if any(len(row) != len(self.qualities) for row in rows) or any(len(c) != len(self.rates) for c in curves):
            raise ValueError("the table's shape does not fit its qualities and rates")
        if any(a >= b for series in (self.qualities, self.rates[::-1], *curves) for a, b in pairwise(series)):
            raise ValueError("qualities and thresholds must rise, and rates must fall")
        return self


class _Version(_Record):
    lineament_calibration: Annotated[int, Field(ge=1)]


class Calibration(_Version):
    model: str
    embedding_space: str
    source: str
    people: int
    photos: int
    quality: QualityModel
    table: ThresholdTable

    @property
    def measured(self) -> bool:
        """False for the stand-in of an uncalibrated model, whose thresholds are borrowed and promise no rate."""
        return self.people > 0


def load_calibration(card: EncoderCard, path: str | os.PathLike[str] | None = None) -> Calibration:
    """The calibration in `path`, or else the card's own."""
    if path is None:
        if card.calibration is None:
            return stand_in(card)
        path = (card.folder or BUILT_IN_FOLDER) / card.calibration
    try:
        with open(path, "rb") as file:
            text = file.read(_MAX_BYTES)
        version = _Version.model_validate_json(text).lineament_calibration
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error
    except ValidationError as error:
        raise ModelError(f"{path}: not a calibration; `lineament calibrate` writes one") from error
    if version > FORMAT_VERSION:
        raise ModelError(f"{path}: calibration format {version} is newer than this release reads; upgrade Lineament")
    try:
        calibration = Calibration.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: damaged calibration: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if (calibration.model, calibration.embedding_space) != (card.name, card.embedding_space):
        fitted = f"{calibration.model} in {calibration.embedding_space}"
        raise ModelError(f"{path}: fitted for the model {fitted}, not {card.name} in {card.embedding_space}")
    if len(calibration.quality.drift_direction) != card.dimensions:
        raise ModelError(f"{path}: damaged calibration: its drift_direction is not of length {card.dimensions}")
    return calibration


def stand_in(card: EncoderCard) -> Calibration:
    """SFace's thresholds, none of them observed, and a quality that looks at the pixels alone."""
    table = load_calibration(SFACE).table
    unobserved = tuple((1.0,) * len(row) for row in table.least_observed)
    weights = QualityWeights.model_validate_json((BUILT_IN_FOLDER / PIXEL_QUALITY).read_bytes())
    return Calibration(
        lineament_calibration=FORMAT_VERSION,
        model=card.name,
        embedding_space=card.embedding_space,
        source="None",
        people=0,
        photos=0,
        quality=QualityModel(weights=weights, drift_direction=(0.0,) * card.dimensions),
        table=table.model_copy(update={"least_observed": unobserved}),
    )
