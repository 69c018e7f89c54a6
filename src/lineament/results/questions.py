"""What a reviewer is asked."""

from dataclasses import dataclass

from lineament.results.archive import Shortlisted, Sighting
from lineament.results.people import Candidate


@dataclass(frozen=True, kw_only=True)
class Choice(Shortlisted):
    """Someone on a question's shortlist, with a face of theirs to set beside it."""

    example: int | None  # their confirmed face whose age is nearest; with no dates, their likest
    example_age: tuple[int, int] | None  # in that face, by the dates alone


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
    choices: tuple[Choice, ...] = ()  # who the first face could be, best first
    date: str | None = None  # of the first face's photo
    pending: bool = False  # its choices are not worked out yet; `question_about` its first face waits for them
    ahead: tuple[int, ...] = ()  # the faces that the following question will probably show
