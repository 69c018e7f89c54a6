"""A collection of photos, and the work of naming its faces."""

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from lineament.errors import Code, LineamentError
from lineament.results.faces import Box, Reason
from lineament.results.people import Candidate
from lineament.results.printing import BULKY, OPTIONAL

ScanStatus = Literal["new", "changed", "moved", "copied", "unchanged", "missing", "failed"]
Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Scanned:
    photo: str
    status: ScanStatus
    faces: int
    named: int = 0  # faces that got a name from XMP in this scan
    reasons: tuple[Reason, ...] = ()  # why some of its new faces are poor
    notes: tuple[str, ...] = ()  # why it failed, or what else needs a look


@dataclass(frozen=True, kw_only=True)
class Shortlisted:
    """Someone whom a face could be. What a shortlist's probabilities leave over is for nobody known."""

    person: str
    person_id: int
    probability: float
    reasons: tuple[str, ...]  # the next five, in words
    face_id: int | None  # their likest confirmed face
    score: float | None  # with that face
    age: tuple[int, int] | None  # the least and the most that they would be, by the dates alone
    together: tuple[str, ...]  # those in the photo who are their relatives, or are with them in other photos
    listed: bool  # for this photo, by a catalogue or its own metadata


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One face in one photo."""

    face_id: int
    photo: str | None  # an absolute path; None if the photo was not a file
    box: Box
    missing: bool  # the last scan did not find this photo
    person: str | None  # confirmed by someone
    person_id: int | None
    suggested: str | None  # and confirmed by nobody
    suggested_id: int | None
    group: int | None
    detector: str | None = None  # the one that found it, if any did
    score: float | None = field(default=None, metadata=OPTIONAL)  # with the face that was searched for
    match: bool | None = field(default=None, metadata=OPTIONAL)  # the score passes the threshold
    reason: str | None = field(default=None, metadata=OPTIONAL)  # why a listed name or an answer is suggested
    step: int | None = field(default=None, metadata=OPTIONAL)  # that confirmed its name, which the next three are of
    who: str | None = field(default=None, metadata=OPTIONAL)
    when: str | None = field(default=None, metadata=OPTIONAL)
    source: str | None = field(default=None, metadata=OPTIONAL)
    page: int | None = field(default=None, metadata=OPTIONAL)  # of a document, from 1
    start: float | None = field(default=None, metadata=OPTIONAL)  # of a track in a video, in seconds
    end: float | None = field(default=None, metadata=OPTIONAL)
    moment: float | None = field(default=None, metadata=OPTIONAL)  # of the frame that its box is in
    print: int | None = field(default=None, metadata=OPTIONAL)  # on an album's page, from 1
    shortlist: tuple[Shortlisted, ...] | None = field(default=None, compare=False, metadata=OPTIONAL)  # best first
    conflict: str | None = field(default=None, compare=False, metadata=OPTIONAL)  # of the dates with who it is or seems


@dataclass(frozen=True, kw_only=True)
class Group:
    group: int
    person: str | None
    person_id: int | None
    faces: int
    confirmed: int  # the rest of a person's group are suggestions
    face_id: int  # one of its faces
    nearest: Candidate | None = field(default=None, compare=False, metadata=OPTIONAL)  # the likest named person
    clashes: tuple[int, ...] = ()  # its faces that share a photo with another of them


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
    error: LineamentError | None = field(default=None, compare=False, metadata=BULKY)  # if a cell could not be read


@dataclass(frozen=True, kw_only=True)
class Catalogued:
    """What came of a catalogue."""

    step: int | None
    photos: int  # that it said anything of
    suggested: int  # faces that it newly gave a name, which the `by_` fields divide by their reason
    by_recurrence: int
    by_position: int
    by_elimination: int
    by_likeness: int  # their photo does not list the name
    unplaced: tuple[Unplaced, ...]
    by_answer: int | None = field(default=None, metadata=OPTIONAL)  # if the table held answers to a sheet


@dataclass(frozen=True, kw_only=True)
class Print:
    """One of the prints on an album's page. From `people` on, its fields are as a `FoundPhoto`'s."""

    print: int  # from 1, in reading order
    page: int | None  # of a document
    box: Box
    people: tuple[str, ...]
    date: str | None
    place: str | None = field(default=None, metadata=OPTIONAL)
    notes: str | None = field(default=None, metadata=OPTIONAL)
    caption: str | None = field(default=None, metadata=OPTIONAL)
    possible_dates: str | None = field(default=None, metadata=OPTIONAL)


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
    place: str | None = field(default=None, metadata=OPTIONAL)
    notes: str | None = field(default=None, metadata=OPTIONAL)
    caption: str | None = field(default=None, metadata=OPTIONAL)  # from a catalogue
    possible_dates: str | None = field(default=None, metadata=OPTIONAL)  # if undated: the years when all were alive
    prints: tuple[Print, ...] | None = field(default=None, metadata=OPTIONAL)  # of an album's page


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
    named: int  # confirmed faces
    unnamed: int  # groups
    suggested: int  # faces, like the next two
    alone: int
    set_aside: int
    faceless: int  # photos
    undo: str | None  # the action that `undo` would take back
    undo_step: int | None
    namesakes: tuple[str, ...]  # the names that more than one person has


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
    code: Code | None = field(default=None, metadata=OPTIONAL)  # the error's, like the next
    fields: dict[str, Any] | None = field(default=None, hash=False, metadata=OPTIONAL)
    interrupted: bool = False  # by a kill, or by the server's stopping
    resumable: bool = False  # it stopped short, its request was kept, and no later job has taken that up


@dataclass(frozen=True, kw_only=True)
class PhotoFaces:
    """A recorded photo, and its faces."""

    photo_id: int
    photo: str | None
    width: int
    height: int
    faces: tuple[Sighting, ...]
