"""A gallery's people, and the search for them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from lineament.results.faces import Box, Reason
from lineament.results.printing import OPTIONAL

Relation = Literal["parent", "child", "spouse", "sibling"]
RemnantKind = Literal[
    "photo",
    "text",
    "unwritable",
    "unreachable",
    "outside",
    "path",
    "catalogue",
    "tree",
    "former_name",
    "who",
    "database",
    "album",
    "sheet",
]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    person: str
    person_id: int
    score: float  # with this person's best face; in a search by words alone, it only orders the list
    face_id: int | None  # None only for someone with no face, whom a search found by their stored description
    match: bool | None = field(default=None, metadata=OPTIONAL)  # in `identify`, whether they pass the threshold
    combined: float | None = field(default=None, metadata=OPTIONAL)  # what orders them: likeness, and any words
    moved: int | None = field(default=None, metadata=OPTIONAL)  # places that the description moved them up
    external_id: str | None = field(default=None, metadata=OPTIONAL)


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
    words_used: tuple[str, ...] | None = field(default=None, metadata=OPTIONAL)  # of a description, as written
    note: str | None = field(
        default=None, metadata=OPTIONAL
    )  # that it was cut or said nothing, or the file was read in part
    external_id: str | None = field(default=None, metadata=OPTIONAL)  # of the person who was named
    page: int | None = field(default=None, metadata=OPTIONAL)
    start: float | None = field(default=None, metadata=OPTIONAL)
    end: float | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class Search:
    description: str
    candidates: tuple[Candidate, ...]  # best first; empty if the words say nothing
    words_used: tuple[str, ...]
    note: str | None = field(default=None, metadata=OPTIONAL)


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
class Relative:
    person: str
    person_id: int
    relation: Relation  # what they are to the person who lists them


@dataclass(frozen=True, kw_only=True)
class Person:
    person: str
    person_id: int
    faces: int
    description: str | None
    external_id: str | None = field(default=None, metadata=OPTIONAL)  # the caller's own id for them
    data: dict[str, Any] | None = field(default=None, hash=False, metadata=OPTIONAL)  # and the caller's own JSON
    merged: tuple[MergedPerson, ...] | None = field(default=None, metadata=OPTIONAL)
    born: str | None = field(default=None, metadata=OPTIONAL)  # EDTF, as a photo's date is
    died: str | None = field(default=None, metadata=OPTIONAL)
    other_names: tuple[str, ...] | None = field(default=None, metadata=OPTIONAL)
    relatives: tuple[Relative, ...] | None = field(default=None, metadata=OPTIONAL)
    # From `forget`: the photos of the suggested faces that it erased, the sidecars that it took the name out of, the
    # files that still hold the name, and all that still holds the person, with why.
    suggested_in: tuple[str, ...] | None = field(default=None, compare=False, metadata=OPTIONAL)
    cleaned: tuple[str, ...] | None = field(default=None, compare=False, metadata=OPTIONAL)
    still_in: tuple[str, ...] | None = field(default=None, compare=False, metadata=OPTIONAL)
    remains: tuple[Remnant, ...] | None = field(default=None, compare=False, metadata=OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class TreePerson:
    """A person in a family tree."""

    record: str  # their id in the file, such as I12
    person: str
    born: str | None  # EDTF
    died: str | None
    person_id: int | None  # of the gallery's person whom they are
    could_be: tuple[int, ...] = ()  # the ids of the people who may be meant, where that is not certain


@dataclass(frozen=True, kw_only=True)
class Tree:
    """What came of a family tree."""

    step: int | None  # None if it changed nothing
    people: tuple[TreePerson, ...]
    problems: tuple[str, ...]  # a line for each record that was not used in full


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
    step: int | None = field(default=None, compare=False, metadata=OPTIONAL)  # in the history
