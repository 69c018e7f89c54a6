"""The records that the library returns, and that the commands print."""

from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Flags, Floats, Pixels
from lineament.errors import Code, LineamentError

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in the upright, full-size photo
Verdict = Literal["same", "different", "inconclusive"]
Reason = Literal[
    "too_small", "blurred", "noisy", "turned_away", "blank", "unclear", "shaken", "covered", "unfamiliar", "not_a_face"
]
ScanStatus = Literal["new", "changed", "moved", "copied", "unchanged", "missing", "failed"]
RemnantKind = Literal[
    "photo", "text", "unwritable", "unreachable", "outside", "path", "catalogue", "former_name", "who", "database"
]

Grid = tuple[tuple[float, ...], ...]  # rows, top first, that tile an aligned crop evenly
Cell = tuple[int, int]  # row and column in a grid, from 0

Item = TypeVar("Item")

_BULKY = {"printed": False}
_OPTIONAL = {"printed": "if present"}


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
    embedding: Floats = field(repr=False, metadata=_BULKY)  # float32, of unit length
    crop: Pixels = field(repr=False, metadata=_BULKY)
    detector: str | None = None  # the one that found it; None if the photo was given as aligned, or only a box was
    cues: Floats | None = field(default=None, repr=False, metadata=_BULKY)  # its looks; their layout is private
    model: str | None = None  # the one that embedded it
    embedding_space: str | None = None
    page: int | None = field(default=None, metadata=_OPTIONAL)  # of a document, from 1
    # Of a track in a video, in seconds. Its box and crop are those of its best `moment`, and its embedding is pooled.
    start: float | None = field(default=None, metadata=_OPTIONAL)
    end: float | None = field(default=None, metadata=_OPTIONAL)
    moment: float | None = field(default=None, metadata=_OPTIONAL)
    agreement: float | None = field(default=None, metadata=_BULKY)  # the length of the mean of its frames' embeddings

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
    crop_a: Pixels = field(repr=False, metadata=_BULKY)
    crop_b: Pixels = field(repr=False, metadata=_BULKY)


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
    explanation: Explanation | None = field(default=None, metadata=_OPTIONAL)
    descriptions_used: bool | None = field(default=None, metadata=_OPTIONAL)  # true if words affected the verdict
    note: str | None = field(default=None, metadata=_OPTIONAL)  # about the descriptions, or the pooled photos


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
class Candidate:
    person: str
    person_id: int
    score: float  # with this person's best face; in a search by words alone, it only orders the list
    face_id: int
    match: bool | None = field(default=None, metadata=_OPTIONAL)  # in `identify`, whether they pass the threshold
    combined: float | None = field(default=None, metadata=_OPTIONAL)  # what orders them: likeness, and any words
    moved: int | None = field(default=None, metadata=_OPTIONAL)  # places that the description moved them up
    external_id: str | None = field(default=None, metadata=_OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class Identification:
    photo: str
    box: Box
    person: str | None  # None if unknown
    person_id: int | None
    candidates: tuple[Candidate, ...]  # best first
    threshold: float  # what the first candidate's score had to reach
    fpir: float  # the share of strangers who may be given a name, as asked for
    extrapolated: bool
    calibrated: bool
    quality: float
    reasons: tuple[Reason, ...]
    duplicate: bool  # another face of this photo was given the same person
    meaning: str
    crowded: bool = False  # many in the gallery resemble this face, so the threshold was raised
    enrolled_reasons: tuple[Reason, ...] = ()  # why the first candidate's enrolled face is poor
    words_used: tuple[str, ...] | None = field(default=None, metadata=_OPTIONAL)  # of a description, as written
    note: str | None = field(
        default=None, metadata=_OPTIONAL
    )  # that it was cut or said nothing, or the file was read in part
    external_id: str | None = field(default=None, metadata=_OPTIONAL)  # of the person who was named
    page: int | None = field(default=None, metadata=_OPTIONAL)
    start: float | None = field(default=None, metadata=_OPTIONAL)
    end: float | None = field(default=None, metadata=_OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class Search:
    description: str
    candidates: tuple[Candidate, ...]  # best first; empty if the words say nothing
    words_used: tuple[str, ...]
    note: str | None = field(default=None, metadata=_OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class MergedPerson:
    """Someone as they were when they were merged into another. Their external id finds that person."""

    person: str
    person_id: int
    description: str | None
    external_id: str | None
    data: dict[str, Any] | None = field(hash=False)


@dataclass(frozen=True, kw_only=True)
class Remnant:
    """Something that still holds a person after `forget`."""

    kind: RemnantKind
    place: str  # a file, a folder, the gallery, or a name
    why: str


@dataclass(frozen=True, kw_only=True)
class Person:
    person: str
    person_id: int
    faces: int
    description: str | None
    external_id: str | None = field(default=None, metadata=_OPTIONAL)  # the caller's own id for them
    data: dict[str, Any] | None = field(default=None, hash=False, metadata=_OPTIONAL)  # and the caller's own JSON
    merged: tuple[MergedPerson, ...] | None = field(default=None, metadata=_OPTIONAL)
    # From `forget`: the photos of the suggested faces that it erased, the sidecars that it took the name out of, the
    # files that still hold the name, and all that still holds the person, with why.
    suggested_in: tuple[str, ...] | None = field(default=None, compare=False, metadata=_OPTIONAL)
    cleaned: tuple[str, ...] | None = field(default=None, compare=False, metadata=_OPTIONAL)
    still_in: tuple[str, ...] | None = field(default=None, compare=False, metadata=_OPTIONAL)
    remains: tuple[Remnant, ...] | None = field(default=None, compare=False, metadata=_OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class Duplicates:
    """People whose faces match, and who may so be one person. They are for someone to review."""

    people: tuple[str, ...]
    person_ids: tuple[int, ...]  # rising
    external_ids: tuple[str | None, ...]


@dataclass(frozen=True, kw_only=True)
class StoredFace:
    face_id: int
    person: str
    person_id: int
    photo: str | None  # an absolute path; None if the photo was not a file
    box: Box


@dataclass(frozen=True, kw_only=True)
class Enrolment:
    photo: str
    person: str
    person_id: int
    face_id: int
    added: bool  # False if the gallery already held this face
    quality: float
    reasons: tuple[Reason, ...]
    step: int | None = field(default=None, compare=False, metadata=_OPTIONAL)  # in the history


@dataclass(frozen=True, kw_only=True)
class Scanned:
    photo: str
    status: ScanStatus
    faces: int
    named: int = 0  # faces that got a name from XMP in this scan
    reasons: tuple[Reason, ...] = ()  # why some of its new faces are poor
    notes: tuple[str, ...] = ()  # why it failed, or what else needs a look


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One face in one photo."""

    face_id: int
    photo: str | None  # an absolute path; None if the photo was not a file
    box: Box
    missing: bool  # the last scan did not find this photo
    person: str | None  # confirmed by someone
    person_id: int | None
    suggested: str | None  # by its group, and confirmed by nobody
    suggested_id: int | None
    group: int | None
    detector: str | None = None  # the one that found it, if any did
    score: float | None = field(default=None, metadata=_OPTIONAL)  # with the face that was searched for
    match: bool | None = field(default=None, metadata=_OPTIONAL)  # the score passes the threshold
    reason: str | None = field(default=None, metadata=_OPTIONAL)  # why a listed name is suggested
    step: int | None = field(default=None, metadata=_OPTIONAL)  # that confirmed its name, which the next three are of
    who: str | None = field(default=None, metadata=_OPTIONAL)
    when: str | None = field(default=None, metadata=_OPTIONAL)
    source: str | None = field(default=None, metadata=_OPTIONAL)
    page: int | None = field(default=None, metadata=_OPTIONAL)  # of a document, from 1
    start: float | None = field(default=None, metadata=_OPTIONAL)  # of a track in a video, in seconds
    end: float | None = field(default=None, metadata=_OPTIONAL)
    moment: float | None = field(default=None, metadata=_OPTIONAL)  # of the frame that its box is in


@dataclass(frozen=True, kw_only=True)
class Group:
    group: int
    person: str | None
    person_id: int | None
    faces: int
    confirmed: int  # the rest of a person's group are suggestions
    face_id: int  # one of its faces
    nearest: Candidate | None = field(default=None, compare=False, metadata=_OPTIONAL)  # the likest named person
    clashes: tuple[int, ...] = ()  # its faces that share a photo with another of them


@dataclass(frozen=True, kw_only=True)
class GroupedFace:
    photo: str
    box: Box
    group: int | None  # None if it is alone
    quality: float
    page: int | None = field(default=None, metadata=_OPTIONAL)
    start: float | None = field(default=None, metadata=_OPTIONAL)
    end: float | None = field(default=None, metadata=_OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class Correction:
    action: str
    face_ids: tuple[int, ...]
    group: int | None = None  # where the faces now are, if it is one place
    person: str | None = None
    person_id: int | None = None
    step: int | None = field(default=None, compare=False)  # its number in the history; None if it changed nothing


@dataclass(frozen=True, kw_only=True)
class HistoryStep:
    """One line of a gallery's history. A step from before format 4 has no `when`, `who` or `source`."""

    step: int
    action: str
    when: str | None  # ISO 8601, in UTC
    who: str | None
    source: str | None
    undone: bool
    about: int | None  # the step that an undo or a redo was of
    faces: int
    people: tuple[str, ...]  # the first few
    more_people: int


@dataclass(frozen=True, kw_only=True)
class Unplaced:
    """A row of a catalogue that was not used in full."""

    row: str  # such as "names.csv, line 12"
    photo: str | None
    names: tuple[str, ...]  # that are on no face
    cause: str
    error: LineamentError | None = field(default=None, compare=False, metadata=_BULKY)  # if a cell could not be read


@dataclass(frozen=True, kw_only=True)
class Catalogued:
    """What came of a catalogue."""

    step: int | None
    photos: int  # that it gave names or a date
    suggested: int  # faces, which the next four divide by their reason
    by_recurrence: int
    by_position: int
    by_elimination: int
    by_likeness: int  # their photo does not list the name
    unplaced: tuple[Unplaced, ...]


@dataclass(frozen=True, kw_only=True)
class FoundPhoto:
    photo_id: int
    photo: str | None
    people: tuple[str, ...]  # confirmed, from left to right
    date: str | None  # EDTF, such as 1923, 1923-05-17, 1920/1929, an approximate 1946~, or ../1930
    suggested: tuple[str, ...]
    listed: tuple[str, ...]  # said to be in it, and on no face
    missing: bool
    duplicate_of: str | None  # an earlier result that is nearly the same picture


@dataclass(frozen=True, kw_only=True)
class Sidecar:
    photo: str
    sidecar: str
    status: Literal["written", "unchanged", "skipped"]
    names: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Page(Generic[Item]):
    """A part of a long list."""

    items: list[Item]
    total: int  # in the whole list


@dataclass(frozen=True, kw_only=True)
class Overview:
    """What a gallery holds."""

    people: int
    photos: int
    faces: int
    unnamed: int  # groups
    suggested: int  # faces, like the next two
    alone: int
    set_aside: int
    faceless: int  # photos
    undo: str | None  # the action that `undo` would take back
    undo_step: int | None


@dataclass(frozen=True, kw_only=True)
class GroupPreview:
    """The faces of a group that nobody has confirmed."""

    group: int
    person: str | None
    person_id: int | None
    faces: int
    samples: tuple[int, ...]  # the ids of a few
    nearest: Candidate | None = None  # the named person most like an unnamed group
    clashes: tuple[int, ...] = ()  # its faces that share a photo with another of them


@dataclass(frozen=True, kw_only=True)
class Question:
    """Are these faces this person? With no person: who are they?"""

    key: int  # to skip it by
    person: str | None
    person_id: int | None
    faces: tuple[Sighting, ...]
    doubtful: tuple[int, ...]  # the ids of those that are less sure to belong
    examples: tuple[int, ...]  # of faces that are confirmed as the person
    nearest: Candidate | None


@dataclass(frozen=True, kw_only=True)
class JobRecord:
    """A background job, as it stands."""

    job_id: int
    kind: str
    state: Literal["running", "done", "failed", "cancelled"]
    request: dict[str, Any] = field(hash=False)
    stage: str = ""
    done: int = 0
    total: int = 0
    seconds_left: int | None = None  # in this stage
    notes: tuple[str, ...] = ()  # such as each file that could not be read
    more_notes: int = 0
    result: dict[str, Any] | None = field(default=None, hash=False)
    error: str | None = None
    code: Code | None = field(default=None, metadata=_OPTIONAL)  # the error's, like the next
    fields: dict[str, Any] | None = field(default=None, hash=False, metadata=_OPTIONAL)
    interrupted: bool = False  # by a kill, or by the server's stopping


@dataclass(frozen=True, kw_only=True)
class PhotoFaces:
    """A recorded photo, and its faces."""

    photo_id: int
    photo: str | None
    width: int
    height: int
    faces: tuple[Sighting, ...]


@cache
def printed_fields(kind: type) -> dict[str, bool]:
    """The fields of a record that its JSON has, and whether each is there even when it is None."""
    return {item.name: item.metadata != _OPTIONAL for item in fields(kind) if item.metadata != _BULKY}


def to_json(record: object) -> Any:
    """A record as plain dicts and lists, without its arrays."""
    if is_dataclass(record):
        values = ((name, getattr(record, name), always) for name, always in printed_fields(record.__class__).items())
        return {name: to_json(value) for name, value, always in values if always or value is not None}
    if isinstance(record, Measures):
        return {name: round(value, 3) for name, value in record._asdict().items()}
    if isinstance(record, tuple | list):
        return [to_json(item) for item in record]
    return record
