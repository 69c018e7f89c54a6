"""A calibration: summary statistics for a face's quality, a pair's likeness, and a rate's threshold."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import Field, ValidationError, model_validator

from lineament.arrays import Floats
from lineament.calibration.packed import Packed, Record, unpack
from lineament.calibration.quality import QualityModel, QualityWeights
from lineament.calibration.risks import Risk
from lineament.calibration.scorer import Scorer
from lineament.errors import ModelError, reason
from lineament.faces.cues import CUES, MAP_CUES, SPECTRUM_CUES
from lineament.models.cards import RESEARCH_FOLDER, EncoderCard

FORMAT_VERSION = 3
BUILT_IN_FOLDER = RESEARCH_FOLDER.with_name("calibrations")
EVIDENCE_TERMS, _EVIDENCE_TERMS_OF_2 = 16, 10  # lengths that the format fixes
_FILE, _MAX_BYTES = "calibration.json", 100_000_000

_Card = TypeVar("_Card", bound=EncoderCard)
_Cosine = Annotated[float, Field(gt=-1, lt=1)]
_Rate = Annotated[float, Field(gt=0, lt=1)]


class ThresholdTable(Record):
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


class Mixture(Record):
    """Gaussians. `calibration.mixture` says how they are used."""

    weights: Packed  # components
    means: Packed  # components x dimensions
    axes: Packed  # components x rank x dimensions, each as long as the deviation that it adds
    floors: Packed  # components: the deviation in every direction

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        count = self.axes.shape[:1]
        shapes = (self.weights.shape, self.floors.shape, self.means.shape)
        if self.axes.ndim != 3 or not self.axes.size or shapes != (count, count, self.axes.shape[::2]):
            raise ValueError("the shapes of its arrays do not agree")
        if min(self.weights.min(), self.floors.min()) <= 0:
            raise ValueError("weights and floors must be positive")
        return self


class Looks(Record):
    """What damage looks like. `calibration.looks` says what each weight multiplies."""

    usual_cues: Packed
    cue_scales: Packed
    kinds: Mixture  # of cues, less the usual and over their scales
    farthest: float  # from its kind, past which a face is unfamiliar
    shaken: Packed
    covered: Packed
    not_a_face: Packed
    bare: Mixture | None = None  # from version 3: one Gaussian of the maps of shade and detail, for uncovered faces


class Cohorts(Record):
    """How different people score against each other, by the cohorts that their faces fall in."""

    kinds: Mixture  # of embeddings, as the scorer maps them
    farthest: float
    undamaged: Annotated[int, Field(ge=0)] = 0  # how many of the first cohorts are of photos as they are
    sorting: Packed  # cohorts x (dimensions + 1): the logits of a face's cohort, from its embedding and a one
    shifts: Packed  # in spreads, for two faces alike: one for each cohort
    risks: dict[Risk, float]  # and for each other risk
    rates: Annotated[tuple[_Rate, ...], Field(min_length=2)]  # falling
    deviates: tuple[float, ...]  # how many spreads above the centre each rate lies
    least_observed: tuple[Annotated[float, Field(gt=0, le=1)], ...]  # by cohort; lower rates are extrapolated

    @model_validator(mode="before")
    @classmethod
    def _name_risks(cls, stored: Any) -> Any:
        """Version 2 kept four risks at the end of `shifts`, and took a cover for a tenth of the ood score."""
        if not isinstance(stored, dict) or "risks" in stored or "shifts" not in stored:
            return stored
        shifts = unpack(stored["shifts"]).ravel()
        far, ood, poor, constant = shifts[-4:].tolist()
        risks = {"far_from_kind": far, "ood": ood, "poor_of_damaged_kind": poor, "constant": constant}
        return stored | {"shifts": shifts[:-4], "risks": risks | {"covered": ood / 10}}

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        count, dimensions = self.kinds.means.shape
        found = (len(self.deviates), len(self.least_observed), self.sorting.shape)
        if found != (len(self.rates), count, (count, dimensions + 1)) or self.shifts.shape != (count,):
            raise ValueError("its lists do not fit its kinds and rates")
        if any(a >= b for series in (self.rates[::-1], self.deviates) for a, b in pairwise(series)):
            raise ValueError("deviates must rise, and rates must fall")
        return self


class Evidence(Record):
    """How one person's photos score, beside strangers'. `calibration.evidence` says what each weight multiplies."""

    weights: Annotated[tuple[float, ...], Field(min_length=_EVIDENCE_TERMS_OF_2, max_length=EVIDENCE_TERMS)]
    least: _Rate  # the lowest likelihood ratio that was seen
    ageing: Packed | None = None  # dimensions + 1: the logarithm of an apparent age, from an embedding and a one


class _Version(Record):
    lineament_calibration: Annotated[int, Field(ge=1)]


class Calibration(_Version):
    model: str
    embedding_space: str
    source: str
    people: int
    photos: int
    quality: QualityModel
    table: ThresholdTable | None = None  # version 1 has this, and none of what follows
    scorer: Scorer | None = None  # from version 3; without it, likeness is the plain cosine
    strangers: Cohorts | None = None
    looks: Looks | None = None
    evidence: Evidence | None = None
    who: str = "the people of the calibration's photos"  # were the strangers
    average_regions: Packed | None = None  # blocks x dimensions: what explanations are measured from

    @model_validator(mode="after")
    def _check_thresholds(self) -> Self:
        if bool(self.table) + bool(self.strangers) != self.measured or (self.scorer and not self.strangers):
            raise ValueError("it needs either a table or strangers")
        if looks := self.looks:
            cues, (kinds, _, width) = looks.usual_cues.shape, looks.kinds.axes.shape
            weights = {each.shape for each in (looks.shaken, looks.covered, looks.not_a_face)}
            terms = 1 + SPECTRUM_CUES + CUES + kinds + len(self.quality.drift_direction)
            if (
                {cues, looks.cue_scales.shape, (width,)} != {(CUES,)}
                or weights != {(terms,)}
                or (looks.bare and looks.bare.means.shape != (1, MAP_CUES.stop - MAP_CUES.start))
                or looks.cue_scales.min() <= 0
            ):
                raise ValueError("its looks do not fit the cues of a face")
        return self

    @property
    def measured(self) -> bool:
        """Whether it was fitted, and so has thresholds."""
        return self.people > 0

    def scored(self, embeddings: Floats) -> Floats:
        """The embeddings as they are compared: through the scorer, where there is one."""
        return self.scorer(embeddings) if self.scorer else embeddings

    def to_bytes(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode() + b"\n"


def load_calibration(card: EncoderCard, path: str | os.PathLike[str] | None = None) -> Calibration:
    """The calibration in `path`, or else the card's own."""
    if path is None:
        if card.calibration is None:
            return uncalibrated(card)
        path = (card.folder or BUILT_IN_FOLDER) / card.calibration
    calibration = _read(path)
    if (calibration.model, calibration.embedding_space) != (card.name, card.embedding_space):
        fitted = f"{calibration.model} in {calibration.embedding_space}"
        raise ModelError(
            f"{path}: fitted for the model {fitted}, not {card.name} in {card.embedding_space}",
            code="wrong_embedding_space",
        )
    if not _fits(calibration, card):
        raise ModelError(f"{path}: damaged calibration: its arrays do not fit the model")
    return calibration


def save_calibration(card: _Card, calibration: Calibration, folder: Path) -> _Card:
    """Put it in a model folder, and give the card that names it."""
    (folder / _FILE).write_bytes(calibration.to_bytes())
    return card.model_copy(update={"calibration": _FILE, "calibration_source": calibration.source})


def _fits(calibration: Calibration, card: EncoderCard) -> bool:
    size, blocks = card.dimensions, card.blocks.grid**2 if card.blocks else 0
    scored = calibration.strangers and not card.takes_descriptions and calibration.strangers.kinds.means[0]
    shapes: tuple[tuple[Any, tuple[int, ...]], ...] = (
        (calibration.quality.drift_direction, (size,)),
        (scored, (size,)),
        (calibration.scorer and calibration.scorer.mean, (size,)),
        (calibration.evidence and calibration.evidence.ageing, (size + 1,)),
        (calibration.average_regions, (blocks, size)),
    )
    return calibration.measured and all(np.shape(found) in (shape, ()) for found, shape in shapes)


def _read(path: str | os.PathLike[str]) -> Calibration:
    try:
        with open(path, "rb") as file:
            text = file.read(_MAX_BYTES)
        version = _Version.model_validate_json(text).lineament_calibration
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error
    except ValidationError as error:
        raise ModelError(f"{path}: not a calibration; `calibrate` writes one") from error
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path}: calibration format {version} is newer than this release reads; upgrade Lineament",
            code="newer_format",
        )
    try:
        return Calibration.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: damaged calibration: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def uncalibrated(card: EncoderCard) -> Calibration:
    """A calibration with no thresholds, and with a quality that was fitted on the pixels alone."""
    pixels = {"constant": 1.687, "smallness": -0.31, "blur": -3.15, "noise": -3.28, "faintness": -0.655, "turn": -2.397}
    weights = QualityWeights(norm=0, drift=0, deep_drift=0, **pixels)
    return Calibration(
        lineament_calibration=FORMAT_VERSION,
        model=card.name,
        embedding_space=card.embedding_space,
        source="None",
        people=0,
        photos=0,
        quality=QualityModel(weights=weights, drift_direction=(0.0,) * card.dimensions),
    )
