"""A calibration: summary statistics that turn measures into quality, and an error rate into a threshold."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from lineament.errors import ModelError, reason
from lineament.models.cards import EncoderCard

FORMAT_VERSION = 1
BUILT_IN_FOLDER = Path(__file__).parent / "calibrations"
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
    source: str
    people: int
    photos: int
    quality: QualityModel
    table: ThresholdTable


def load_calibration(card: EncoderCard, path: str | os.PathLike[str] | None = None) -> Calibration:
    """The calibration in `path`, or else the card's own."""
    path = BUILT_IN_FOLDER / card.calibration if path is None else path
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
    if calibration.model != card.name or len(calibration.quality.drift_direction) != card.dimensions:
        raise ModelError(f"{path}: fitted for the model {calibration.model}, and does not suit {card.name}")
    return calibration
