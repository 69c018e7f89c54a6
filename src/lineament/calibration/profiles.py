"""All that a verdict needs to know of each face, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import compress
from typing import Self, cast

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.cohorts import CohortThresholds
from lineament.calibration.looks import SIGNS, CueClassifier
from lineament.calibration.quality import POOR, UNUSABLE, qualities, reasons_for
from lineament.calibration.quality_table import QualityTable
from lineament.calibration.record import Calibration
from lineament.calibration.risks import Appearance
from lineament.calibration.thresholds import Thresholds
from lineament.errors import ModelError
from lineament.faces.cues import CUES
from lineament.results import Face, Measures, Reason

NO_CUES = np.full(CUES, np.nan, np.float32)
_SEEN = cast(tuple[Reason, ...], (*SIGNS, "unfamiliar"))
_SHAKEN, _COVERED, _NOT_A_FACE, _UNFAMILIAR = range(len(_SEEN))
_POOLED = 0.99  # a length
_BLOCK = 1024  # faces


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays with a row a face."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Integers | Flags | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Observed(Rows):
    """What no calibration has a say in, and so what a gallery stores."""

    embeddings: Floats  # of unit length, but for a track's, which is the mean of its frames'
    measures: Floats
    cues: Floats

    @classmethod
    def of(cls, faces: Sequence[Face]) -> "Observed":
        rows = [
            (face.embedding * (face.agreement or 1), face.measures, NO_CUES if face.cues is None else face.cues)
            for face in faces
        ]
        return Observed(*map(np.array, zip(*rows, strict=True)))


@dataclass(frozen=True, eq=False)
class Profiles(Rows):
    raw: Floats  # of unit length; their product is the score
    scored: Floats  # the same, as the scorer maps them; their product is the likeness
    measures: Floats
    base_quality: Floats  # the quality, before what was seen lowers it
    seen: Flags  # a column for each of `_SEEN`
    terms: Floats  # for the thresholds
    lengths: Floats  # under 1 for the mean of several faces
    ageing: Floats  # the logarithm of an apparent age, which no result shows

    @property
    def quality(self) -> Floats:
        """The quality that results show: the base quality, held under `POOR` where a flaw was seen."""
        lowered = np.where(
            self.seen.any(axis=1),
            np.minimum(self.base_quality, (POOR - 0.1) + 0.09 * self.base_quality),
            self.base_quality,
        )
        return np.where(self.seen[:, _NOT_A_FACE], 0, lowered)

    @property
    def usable(self) -> Flags:
        """Whether a score with each face says anything."""
        return (self.base_quality >= UNUSABLE) & ~(self.seen[:, _NOT_A_FACE] | self.seen[:, _UNFAMILIAR])

    @property
    def shaken(self) -> Flags:
        return self.seen[:, _SHAKEN]

    @property
    def covered(self) -> Flags:
        return self.seen[:, _COVERED]

    def appraised(self) -> list[tuple[float, tuple[Reason, ...]]]:
        """Each face's quality and reasons."""
        rows = zip(self.quality.tolist(), self.measures.tolist(), self.seen.tolist(), strict=True)
        return [
            (quality, reasons_for(quality, Measures(*measures), tuple(compress(_SEEN, seen))))
            for quality, measures, seen in rows
        ]


class Profiler:
    def __init__(self, calibration: Calibration) -> None:
        self.calibration, self._classify_cues = calibration, calibration.looks and CueClassifier(calibration.looks)
        strangers, table = calibration.strangers, calibration.table
        self._thresholds = CohortThresholds(strangers) if strangers else table and QualityTable(table)

    @property
    def thresholds(self) -> Thresholds:
        """The calibration's thresholds. It raises if there are none, so an uncalibrated model decides nothing."""
        if not self._thresholds:
            raise ModelError(
                f"{self.calibration.model}: has no calibration, so it cannot say which faces match",
                code="uncalibrated",
                advice="fit one with `calibrate`, and give it as `calibration`",
                model=self.calibration.model,
            )
        return self._thresholds

    def appearance(self, faces: Observed) -> Appearance:
        base_quality = qualities(self.calibration.quality, faces.measures, faces.embeddings)
        if not self._classify_cues:
            nothing = np.zeros(len(faces))
            return Appearance(
                base_quality, faces.measures, np.full((len(faces), len(SIGNS)), -np.inf), nothing, nothing
            )
        odds, ood_score, shading_ood = self._classify_cues(faces.cues, faces.embeddings)
        # A face that the encoder finds clear needs plainer signs, or one real photo in a hundred is turned away.
        odds[:, _NOT_A_FACE] -= np.log(np.maximum(base_quality / (1 - base_quality + 1e-6), 1))
        return Appearance(base_quality, faces.measures, odds, ood_score, shading_ood)

    def __call__(self, faces: Observed, raw: Floats | None = None) -> Profiles:
        """Profile faces. `raw` takes the place of the embeddings in all but quality and age."""
        raw = faces.embeddings if raw is None else raw
        if len(faces) > _BLOCK:
            blocks = (slice(start, start + _BLOCK) for start in range(0, len(faces), _BLOCK))
            return Profiles.joined([self(faces[block], raw[block]) for block in blocks])
        lengths = np.linalg.norm(raw, axis=1, keepdims=True)
        lengths = np.where((lengths > 0) & (lengths < _POOLED), lengths, 1).astype(np.float32)
        # A track is placed among the cohorts at full length, since the judge allows for its shortness.
        looks, scored = self.appearance(faces), self.calibration.scored(raw) / lengths
        farthest = self.calibration.looks.farthest if self.calibration.looks else np.inf
        seen = np.column_stack([looks.odds > 0, looks.ood_score > farthest])
        terms: Floats = np.zeros((len(faces), 0))
        if self._thresholds:
            terms, familiar = self._thresholds.terms(scored, looks)
            seen[:, _UNFAMILIAR] |= ~familiar
        evidence, ageing = self.calibration.evidence, np.zeros(len(faces), np.float32)
        if evidence and evidence.ageing is not None:
            ageing += faces.embeddings @ evidence.ageing[:-1] + evidence.ageing[-1]
        return Profiles(raw / lengths, scored, faces.measures, looks.base_quality, seen, terms, lengths[:, 0], ageing)
