"""Faces, and what comparing them gives."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Flags, Floats, Pixels
from lineament.results.printing import BULKY, OPTIONAL

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in the upright, full-size photo
Verdict = Literal["same", "different", "inconclusive"]
Reason = Literal[
    "too_small", "blurred", "noisy", "turned_away", "blank", "unclear", "shaken", "covered", "unfamiliar", "not_a_face"
]

Grid = tuple[tuple[float, ...], ...]  # rows, top first, that tile an aligned crop evenly
Cell = tuple[int, int]  # row and column in a grid, from 0


class Measures(NamedTuple):
    """What was measured of a face. Its quality is worked out from these and its embedding."""

    size: float  # the side of the aligned crop, in the photo's own pixels
    blur: float  # 0 to 1
    noise: float  # standard deviation, in grey levels
    contrast: float  # likewise
    turn: float  # degrees to either side, roughly
    norm: float  # of the embedding, before it was made a unit vector


@dataclass(frozen=True, eq=False, kw_only=True)
class Face:
    """One face in one photo. It is accepted wherever a photo is, by any model of its embedding space."""

    box: Box
    landmarks: tuple[tuple[float, float], ...]  # eyes, nose, mouth corners
    confidence: float  # the detector's; 1 for a photo given as aligned
    quality: float  # 0 to 1
    reasons: tuple[Reason, ...]  # why the face is poor; empty if it is not
    measures: Measures
    embedding: Floats = field(repr=False, metadata=BULKY)  # float32, of unit length
    crop: Pixels = field(repr=False, metadata=BULKY)
    detector: str | None = None  # the one that found it; None if the photo was given as aligned, or only a box was
    cues: Floats | None = field(default=None, repr=False, metadata=BULKY)  # its looks; their layout is private
    model: str | None = None  # the one that embedded it
    embedding_space: str | None = None
    page: int | None = field(default=None, metadata=OPTIONAL)  # of a document, from 1
    # Of a track in a video, in seconds. Its box and crop are those of its best `moment`, and its embedding is pooled.
    start: float | None = field(default=None, metadata=OPTIONAL)
    end: float | None = field(default=None, metadata=OPTIONAL)
    moment: float | None = field(default=None, metadata=OPTIONAL)
    agreement: float | None = field(default=None, metadata=BULKY)  # the length of the mean of its frames' embeddings

    def to_bytes(self) -> bytes:
        """Pack the face, with its crop, in a form that every later release reads. It is biometric data."""
        from lineament.face_bytes import pack

        return pack(vars(self))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Face":
        """What `to_bytes` gave. Anything else is refused, and no code in it is run."""
        from lineament.face_bytes import unpack

        values = unpack(stored)
        values["measures"] = Measures(*values["measures"])
        return cls(**values)


class Faces(list[Face]):
    """The faces of a file that was read in part."""

    notes: tuple[str, ...] = ()  # on what of it could not be read


@dataclass(frozen=True, kw_only=True)
class RegionPair:
    """A region of each face, and what the two add to the score."""

    a: Cell
    b: Cell
    contribution: float


@dataclass(frozen=True, kw_only=True)
class AttendedPair:
    """Two regions of one face, and their weight in its embedding."""

    first: Cell
    second: Cell
    weight: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation:
    """Which regions made a score. Each grid, with `offset`, sums to it."""

    regions_a: Grid
    regions_b: Grid
    offset: float  # what is left with every region at its average: the product of the model's bias terms
    pairs: tuple[RegionPair, ...]  # the strongest first
    attended_a: tuple[AttendedPair, ...]  # the heaviest first; empty unless the model attends to pairs
    attended_b: tuple[AttendedPair, ...]
    crop_a: Pixels = field(repr=False, metadata=BULKY)
    crop_b: Pixels = field(repr=False, metadata=BULKY)


@dataclass(frozen=True, kw_only=True)
class Verification:
    match: bool
    verdict: Verdict
    score: float  # a cosine, and not a probability
    threshold: float  # the score that this very pair would need
    fmr: float  # the false match rate asked for
    fmr_at_score: float  # how often different people, in faces of this kind, score as high
    extrapolated: bool  # the calibration had too few pairs to observe `fmr`
    calibrated: bool  # always true, since an uncalibrated model gives no verdict
    model: str
    quality_a: float
    quality_b: float
    reasons_a: tuple[Reason, ...]
    reasons_b: tuple[Reason, ...]
    meaning: str
    likelihood_ratio: float = 1.0  # how many times more often one person's photos give this result than two people's
    beyond_data: tuple[str, ...] = ()  # the figures that are extrapolated, or held at the limit of what was measured
    borderline: bool = False  # so near the threshold that saving a photo again could change `match`
    same_picture: bool = False  # two copies of one picture, whose match says nothing of who is in it
    photos_a: int = 1  # that were pooled
    photos_b: int = 1
    explanation: Explanation | None = field(default=None, metadata=OPTIONAL)
    descriptions_used: bool | None = field(default=None, metadata=OPTIONAL)  # true if words affected the verdict
    note: str | None = field(default=None, metadata=OPTIONAL)  # about the descriptions, or the pooled photos


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """What `verify` says of each face of one list, a row each, with each of another."""

    match: Flags
    different: Flags
    score: Floats
    threshold: Floats
    fmr_at_score: Floats
    likelihood_ratio: Floats
    fmr: float
    calibrated: bool
    model: str

    @property
    def verdict(self) -> NDArray[np.str_]:
        return np.where(self.match, "same", np.where(self.different, "different", "inconclusive"))


@dataclass(frozen=True, kw_only=True)
class GroupedFace:
    photo: str
    box: Box
    group: int | None  # None if it is alone
    quality: float
    page: int | None = field(default=None, metadata=OPTIONAL)
    start: float | None = field(default=None, metadata=OPTIONAL)
    end: float | None = field(default=None, metadata=OPTIONAL)
