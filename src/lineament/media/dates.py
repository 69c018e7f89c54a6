"""Dates as archives write them, kept as ISO 8601 with no more precision than they have: 1923, 1923-05, or 1920/1929."""

import calendar
import re
from collections.abc import Iterable
from datetime import date
from typing import Literal

from lineament.errors import LineamentError

DateOrder = Literal["dmy", "mdy"]

_MONTHS = "january february march april may june july august september october november december"
_YEARS = range(1800, 2200)
_NONE = re.compile(r"|n\.? ?d\.?|n/a|s\.d\.|no date|undated|unknown|[-?]+")
_ABOUT = re.compile(r"^(circa|about|around|approx\.?|ca?\.?|~) ?(?=\d)|[\[\]?~]")
_TIME = re.compile(r"[t ]\d{1,2}:\d\d\b.*")
_YEAR_LAST = re.compile(r"(\d\d?)[-./] ?(\d\d?)[-./] ?(\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-./:](\d\d?)(?:[-./:](\d\d?))?|(\d\d)(\d\d))?")
_SPAN = re.compile(r"(\d{4}) ?(?:[-\u2013]|to) ?(\d{4})|(\d{4}[-\d]*)/(\d{4}[-\d]*)")


class DateError(LineamentError):
    """Text is no date, or could be two."""


def parse_date(text: str, order: DateOrder | None = None) -> str | None:
    """Read a date as ISO 8601, or give None where the text says that there is none."""
    plain = _plain(text)
    if _NONE.fullmatch(plain):
        return None
    try:
        if decade := re.fullmatch(r"(\d{3})0['\u2019]?s", plain):
            return f"{_iso(decade[1] + '0')}/{decade[1]}9"
        if span := _SPAN.fullmatch(plain):
            first, last = (_single(part, order) for part in span.groups() if part)
            if days_of(first)[0] <= days_of(last)[1]:
                return f"{first}/{last}"
        return _single(plain, order)
    except ValueError:
        raise DateError(
            f"{text[:40]!r} is not a date; write it as 1923, 1923-05, 1923-05-17, 17 May 1923 or 1920s"
        ) from None


def order_of(texts: Iterable[str]) -> DateOrder | None:
    """The order that some of a column's dates prove, if none of them proves the other."""
    found = [tuple(map(int, match.groups())) for text in texts if (match := _YEAR_LAST.fullmatch(_plain(text)))]
    day_first, month_first = (any(numbers[place] > 12 for numbers in found) for place in (0, 1))
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def days_of(iso: str) -> tuple[date, date]:
    """The first and the last day that it may mean."""
    first, last = ([*map(int, part.split("-"))] for part in (iso.partition("/")[0], iso.rpartition("/")[2]))
    year, month = (*last, 12)[:2]
    return date(*(*first, 1, 1)[:3]), date(year, month, last[2] if last[2:] else calendar.monthrange(year, month)[1])


def _plain(text: str) -> str:
    return _TIME.sub("", _ABOUT.sub("", " ".join(text[:100].lower().split()).strip("[]"))).strip()


def _single(text: str, order: DateOrder | None) -> str:
    if match := _YEAR_FIRST.fullmatch(text):
        return _iso(*(part for part in match.groups() if part and int(part)))  # EXIF writes what it lacks as 00
    if match := re.fullmatch(r"(\d\d?)[-./](\d{4})", text):
        return _iso(match[2], match[1])
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if not order and first != second and max(first, second) <= 12:
            raise DateError(
                f"the date {text} could have its day or its month first",
                code="ambiguous_date",
                advice='set `dates` to "dmy" or "mdy"',
            )
        return _iso(year, second, first) if order == "dmy" or (not order and first > 12) else _iso(year, first, second)
    if re.fullmatch(r"\d\d?[-./ ]\w+[-./ ]\d\d", text):
        raise DateError(f"the date {text} does not say its century; write the year in full")
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", text))
    (year_text,), (word,) = [each for each in words if each.isdigit() and len(each) == 4], filter(str.isalpha, words)
    (month,) = [number for number, name in enumerate(_MONTHS.split(), 1) if len(word) > 2 and name.startswith(word)]
    return _iso(year_text, month, *(each for each in words if each not in (year_text, word)))


def _iso(*parts: int | str) -> str:
    numbers = [*map(int, parts)]
    if not 0 < len(numbers) <= 3 or numbers[0] not in _YEARS or max(numbers[1:], default=0) > 31:
        raise ValueError(parts)
    return "-".join(date(*(*numbers, 1, 1)[:3]).isoformat().split("-")[: len(numbers)])
