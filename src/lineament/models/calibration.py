"""A calibration: summary statistics that turn measures into quality, and an error rate into a threshold."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from lineament.errors import ModelError, reason
from lineament.models.cards import CaptionCard, EncoderCard
from lineament.models.packed import Packed

FORMAT_VERSION = 2
BUILT_IN_FOLDER = Path(__file__).parent / "calibrations"
STAND_IN = "stand-in.json"
CUES, SPECTRUM_CUES, RISKS, EVIDENCE_TERMS = 74, 32, 4, 10  # lengths that the format fixes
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
    """Version 1's thresholds, by quality alone."""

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


class Mixture(_Record):
    """Gaussians. `matching.mixture` says how they are used."""

    weights: Packed  # kinds
    means: Packed  # kinds x dimensions
    axes: Packed  # kinds x rank x dimensions, each as long as the deviation that it adds
    floors: Packed  # kinds: the deviation in every direction

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        kinds = self.axes.shape[:1]
        shapes = (self.weights.shape, self.floors.shape, self.means.shape)
        if self.axes.ndim != 3 or not self.axes.size or shapes != (kinds, kinds, self.axes.shape[::2]):
            raise ValueError("the shapes of its arrays do not agree")
        if min(self.weights.min(), self.floors.min()) <= 0:
            raise ValueError("weights and floors must be positive")
        return self


class Looks(_Record):
    """What damage looks like. `matching.looks` says what each weight multiplies."""

    usual_cues: Packed
    cue_scales: Packed
    kinds: Mixture  # of cues, less the usual and over their scales
    farthest: float  # from its kind, past which a face is unfamiliar
    shaken: Packed
    covered: Packed
    not_a_face: Packed


class Strangers(_Record):
    """How different people score against each other, by the kind of face."""

    kinds: Mixture  # of embeddings
    farthest: float
    sorting: Packed  # kinds x (dimensions + 1): the logits of a face's kind, from its embedding and a one
    shifts: Packed  # in spreads, for two faces alike: one for each kind, then for each of `matching.strangers.risks`
    rates: Annotated[tuple[_Rate, ...], Field(min_length=2)]  # falling
    deviates: tuple[float, ...]  # how many spreads above the centre each rate lies
    least_observed: tuple[Annotated[float, Field(gt=0, le=1)], ...]  # by kind; lower rates are extrapolated

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        kinds, dimensions = self.kinds.means.shape
        found = (len(self.deviates), len(self.least_observed), self.shifts.shape, self.sorting.shape)
        if found != (len(self.rates), kinds, (kinds + RISKS,), (kinds, dimensions + 1)):
            raise ValueError("its lists do not fit its kinds and rates")
        if any(a >= b for series in (self.rates[::-1], self.deviates) for a, b in pairwise(series)):
            raise ValueError("deviates must rise, and rates must fall")
        return self


class Evidence(_Record):
    """How one person's photos score, beside strangers'. `matching.evidence` says what each weight multiplies."""

    weights: Annotated[tuple[float, ...], Field(min_length=EVIDENCE_TERMS, max_length=EVIDENCE_TERMS)]
    least: _Rate  # the lowest likelihood ratio that was seen


class _Version(_Record):
    lineament_calibration: Annotated[int, Field(ge=1)]


class Calibration(_Version):
    model: str
    embedding_space: str
    source: str
    people: int
    photos: int
    quality: QualityModel
    table: ThresholdTable | None = None  # version 1 has this, and none of what follows
    strangers: Strangers | None = None
    looks: Looks | None = None
    evidence: Evidence | None = None
    who: str = "the people of the calibration's photos"  # were the strangers
    average_regions: Packed | None = None  # blocks x dimensions: what explanations are measured from

    @model_validator(mode="after")
    def _check_thresholds(self) -> Self:
        if (self.table is None) == (self.strangers is None):
            raise ValueError("it needs either a table or strangers")
        if looks := self.looks:
            cues, (kinds, _, width) = looks.usual_cues.shape, looks.kinds.axes.shape
            weights = {each.shape for each in (looks.shaken, looks.covered, looks.not_a_face)}
            terms = 1 + SPECTRUM_CUES + CUES + kinds + len(self.quality.drift_direction)
            if (
                {cues, looks.cue_scales.shape, (width,)} != {(CUES,)}
                or weights != {(terms,)}
                or looks.cue_scales.min() <= 0
            ):
                raise ValueError("its looks do not fit the cues of a face")
        return self

    @property
    def measured(self) -> bool:
        """False for the stand-in of an uncalibrated model, whose thresholds are borrowed and promise no rate."""
        return self.people > 0

    def to_bytes(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode() + b"\n"


def load_calibration(card: EncoderCard, path: str | os.PathLike[str] | None = None) -> Calibration:
    """The calibration in `path`, or else the card's own."""
    if path is None:
        if card.calibration is None:
            return stand_in(card)
        path = (card.folder or BUILT_IN_FOLDER) / card.calibration
    calibration = _read(path)
    if (calibration.model, calibration.embedding_space) != (card.name, card.embedding_space):
        fitted = f"{calibration.model} in {calibration.embedding_space}"
        raise ModelError(f"{path}: fitted for the model {fitted}, not {card.name} in {card.embedding_space}")
    if len(calibration.quality.drift_direction) != card.dimensions:
        raise ModelError(f"{path}: damaged calibration: its drift_direction is not of length {card.dimensions}")
    if calibration.strangers and not isinstance(card, CaptionCard):
        regions, blocks = calibration.average_regions, card.blocks.grid**2 if card.blocks else 0
        if calibration.strangers.kinds.means.shape[1] != card.dimensions or not (
            regions is None or regions.shape == (blocks, card.dimensions)
        ):
            raise ModelError(f"{path}: damaged calibration: its arrays do not fit the model")
    return calibration


def _read(path: str | os.PathLike[str]) -> Calibration:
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
        return Calibration.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: damaged calibration: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def stand_in(card: EncoderCard) -> Calibration:
    """SFace's thresholds by quality, none of them observed, and a quality that looks at the pixels alone."""
    borrowed = _read(BUILT_IN_FOLDER / STAND_IN)
    quality = borrowed.quality.model_copy(update={"drift_direction": (0.0,) * card.dimensions})
    return borrowed.model_copy(update={"model": card.name, "embedding_space": card.embedding_space, "quality": quality})


def borrowed_evidence() -> Evidence:
    """For a calibration that has none of its own."""
    evidence = _read(BUILT_IN_FOLDER / STAND_IN).evidence
    assert evidence
    return evidence
