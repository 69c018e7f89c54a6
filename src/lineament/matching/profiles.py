"""All that a verdict needs to know of each face, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import compress
from typing import Self, cast

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.matching.looks import SIGNS, LookReader
from lineament.matching.quality import POOR, UNUSABLE, qualities, reasons_for
from lineament.matching.quality_table import QualityTable
from lineament.matching.strangers import StrangerKinds
from lineament.matching.thresholds import Thresholds
from lineament.models.calibration import CUES, Calibration
from lineament.results import Face, Measures, Reason

NO_CUES = np.full(CUES, np.nan, np.float32)
_SEEN = cast(tuple[Reason, ...], (*SIGNS, "unfamiliar"))
_SHAKEN, _COVERED, _NOT_A_FACE, _UNFAMILIAR = range(len(_SEEN))
_COVERED_STRANGENESS = 0.3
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
    scored: Floats  # of unit length
    measures: Floats
    clarity: Floats  # the quality, before what was seen lowers it
    seen: Flags  # a column for each of `_SEEN`
    terms: Floats  # for the thresholds
    lengths: Floats  # under 1 for the mean of several faces

    @property
    def quality(self) -> Floats:
        """Poor wherever there is something to say."""
        lowered = np.where(
            self.seen.any(axis=1), np.minimum(self.clarity, (POOR - 0.1) + 0.09 * self.clarity), self.clarity
        )
        return np.where(self.seen[:, _NOT_A_FACE], 0, lowered)

    @property
    def usable(self) -> Flags:
        """Otherwise a score says nothing, however high."""
        return (self.clarity >= UNUSABLE) & ~(self.seen[:, _NOT_A_FACE] | self.seen[:, _UNFAMILIAR])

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
        self._quality, self._read_looks = calibration.quality, calibration.looks and LookReader(calibration.looks)
        self.thresholds: Thresholds
        if calibration.strangers:
            self.thresholds = StrangerKinds(calibration.strangers)
        else:
            assert calibration.table
            self.thresholds = QualityTable(calibration.table)

    def strangeness(self, faces: Observed) -> Floats:
        return self._read_looks(faces.cues, faces.embeddings)[1] if self._read_looks else np.zeros(len(faces))

    def __call__(self, faces: Observed, scored: Floats | None = None) -> Profiles:
        """`scored` takes the place of the embeddings in all but quality."""
        scored = faces.embeddings if scored is None else scored
        if len(faces) > _BLOCK:
            blocks = (slice(start, start + _BLOCK) for start in range(0, len(faces), _BLOCK))
            return Profiles.joined([self(faces[block], scored[block]) for block in blocks])
        clarity = qualities(self._quality, faces.measures, faces.embeddings)
        strangeness: Floats = np.zeros(len(faces))
        seen = np.zeros((len(faces), len(_SEEN)), bool)
        if self._read_looks:
            odds, strangeness = self._read_looks(faces.cues, faces.embeddings)
            seen = np.column_stack([odds > 0, strangeness > self._read_looks.looks.farthest])
            # Even a cover that looks usual is one that two strangers may share.
            strangeness = np.where(seen[:, _COVERED], np.maximum(strangeness, _COVERED_STRANGENESS), strangeness)
        terms, familiar = self.thresholds.terms(scored, clarity, strangeness)
        seen[:, _UNFAMILIAR] |= ~familiar
        lengths = np.linalg.norm(scored, axis=1)
        lengths = np.where((lengths > 0) & (lengths < _POOLED), lengths, 1).astype(np.float32)
        return Profiles(scored / lengths[:, np.newaxis], faces.measures, clarity, seen, terms, lengths)
