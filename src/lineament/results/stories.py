"""A person's life in photos."""

from dataclasses import dataclass

from lineament.results.archive import Sighting
from lineament.results.people import Person


@dataclass(frozen=True, kw_only=True)
class DatedFace:
    """A face, with its photo's date and the age that the dates give."""

    face: Sighting
    date: str | None  # EDTF
    age: tuple[int, int] | None  # the least and the most


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Years of a life in which no confirmed face is dated."""

    first: int
    last: int


@dataclass(frozen=True, kw_only=True)
class Companion:
    """Someone who is in pictures with a person."""

    person: str
    person_id: int
    pictures: int


@dataclass(frozen=True, kw_only=True)
class Story:
    """A page of a person's confirmed faces, the earliest first and the undated last."""

    person: Person
    faces: tuple[DatedFace, ...]
    suggested: tuple[DatedFace, ...]  # the first 120 that nobody has confirmed
    suggestions: int  # how many of those there are
    gaps: tuple[Gap, ...]  # of the whole life, like the next
    companions: tuple[Companion, ...]  # the most frequent first
