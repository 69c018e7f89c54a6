"""A life's dates, and what they say of a photo's."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, TypeVar

from lineament.media.dates import DateError, days_of, in_words, parse_date

YEAR = 365.2425  # days
OLDEST = 120  # years
FIRST_DAY, LAST_DAY = date.min.toordinal(), date.max.toordinal()
_Someone = TypeVar("_Someone")


@lru_cache(maxsize=100_000)
def span_of(edtf: str | None) -> tuple[int, int]:
    """The first and the last day that a date may mean, as ordinals. No date may mean any."""
    return (FIRST_DAY, LAST_DAY) if edtf is None else (days_of(edtf)[0].toordinal(), days_of(edtf)[1].toordinal())


class Life(NamedTuple):
    born: str | None = None  # EDTF
    died: str | None = None

    @classmethod
    def of_heading(cls, years: str | None) -> "Life":
        """Read the years of a library's heading. Those in which someone was only active say nothing."""
        text = re.sub(r"^(d\.|died) ?", "-", re.sub(r"^(b\.|born) ?", "", years or ""))
        with suppress(DateError):
            if not (life := cls(*map(parse_date, text.split("-")[:2]))).is_backwards:
                return life
        return cls()

    @property
    def is_backwards(self) -> bool:
        return span_of(self.died)[1] < span_of(self.born)[0]

    @property
    def alive(self) -> tuple[int, int]:
        """The first and the last day on which they may have lived."""
        born, died, longest = span_of(self.born), span_of(self.died), round(OLDEST * YEAR)
        return max(born[0], died[0] - longest), min(died[1], born[1] + longest)

    def filled(self, other: "Life") -> "Life":
        """With the other's dates where it has none, unless the two do not fit."""
        both = Life(self.born or other.born, self.died or other.died)
        return self if both.is_backwards else both

    def contradicts(self, other: "Life") -> bool:
        spans = [(span_of(ours), span_of(theirs)) for ours, theirs in zip(self, other, strict=True)]
        return any(a[1] < b[0] or b[1] < a[0] for a, b in [*spans, (self.alive, other.alive)])

    def forbids(self, taken: str | None) -> str | None:
        """Why they cannot be in a photo of this date, in words; or None if they can."""
        (first, last), (earliest, latest) = span_of(taken), self.alive
        if not taken or (last >= earliest and first <= latest):
            return None
        if last < earliest:
            cause = f"was born {_dated(self.born)}" if last < span_of(self.born)[0] else f"died {_dated(self.died)}"
        else:
            cause = f"died {_dated(self.died)}" if first > span_of(self.died)[1] else f"was born {_dated(self.born)}"
        return f"{cause}, and the photo is dated {in_words(taken)}"

    def age(self, taken: str | None) -> tuple[int, int] | None:
        """The least and the most that they were in a photo of this date, if both dates are bounded."""
        if not self.born or not taken or ".." in self.born + taken:
            return None
        (born_first, born_last), (first, last) = days_of(self.born), days_of(taken)
        return max(_years(born_last, first), 0), max(_years(born_first, last), 0)


def years_of_all(lives: Iterable[Life]) -> str | None:
    """The years in which all of them lived, as EDTF. None if nothing is known, or there are none."""
    known = [life for life in lives if any(life)]
    first = max((life.alive[0] for life in known), default=FIRST_DAY)
    last = min((span_of(life.died)[1] for life in known), default=LAST_DAY)
    if first > last or (first, last) == (FIRST_DAY, LAST_DAY):
        return None
    ends = (".." if day in (FIRST_DAY, LAST_DAY) else f"{date.fromordinal(day).year:04}" for day in (first, last))
    return "/".join(dict.fromkeys(ends))


def loop_in(parents: Mapping[_Someone, Iterable[_Someone]]) -> list[_Someone]:
    """Someone who is their own ancestor, then their descendants down to themselves; or nothing."""
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _dated(edtf: str | None) -> str:
    words = in_words(edtf or "")
    return words if words.startswith("about") else f"{'on' if len(edtf or '') == 10 else 'in'} {words}"


def _years(born: date, day: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))
