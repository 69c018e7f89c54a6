"""Dates as archives write them, kept as EDTF (ISO 8601-2) with no more precision than they have.

So a date is 1923, 1923-05, a span such as 1920/1929, an approximate 1946~, or an open span such as ../1930.
"""

import calendar
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Any, Literal

from lineament.errors import LineamentError

DateOrder = Literal["dmy", "mdy"]

_YEARS = range(1500, 2200)  # a museum has painted portraits too
_LEEWAY = (timedelta(730), timedelta(61), timedelta(2))  # each way, of an approximate year, month and day
_OPEN = ".."
_NONE = re.compile(r"|n\.? ?d\.?|#?n/a|s\.d\.|no date|not dated|undated|(date )?(unknown|not known)|[-?]+|#\w+[!?]|0")
_ABOUT = re.compile(r"\b(circa|about|around|approximately|probably|possibly|(approx|abt|ca|c)(?![a-z])\.?) ?|[?~]")
_TAIL = re.compile(
    r"[t ]\d{1,2}:\d\d\b.*|[,;] (re)?(printed|published|exhibited|copied|scanned)\b.*"
    r"|(?<=\d{4})[,;] (?!or |and |to )[a-z]{4,} .*\d{4}.*"  # any other later event, as in "1943, cast 1950"
)
_SHORT_SPAN = re.compile(r"(\d{4}) ?[\u2012-\u2015] ?(\d\d?)\b(?![-\u2012-\u2015]| (?!and |or )[^\W\d])")
_YEAR_LAST = re.compile(r"(\d\d?)[-./] ?(\d\d?)[-./] ?(\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-./:](\d\d?)(?:[-./:](\d\d?))?|(\d\d)(\d\d))?")
_DASH = re.compile(r" ?[-/] ?| (?:to|through|and|or) ")
_BOUND = re.compile(r"(?:(before|by|until|not after|published|exhibited|\.\./)|after|since|not before) ?(.+)|(.+)/\.\.")
_DECADE = re.compile(r"(?:(early|mid|late)[- ]?)?(\d{3})(?:0['\u2019]?s|[-x])")
_PART = re.compile(r"(early|mid|late|spring|summer|fall|autumn|winter)[-, ]+(?:of )?(\d{4})(?:[-/](\d\d|\d{4}))?")
_THIRDS = {"early": (0, 3), "mid": (4, 6), "late": (7, 9), None: (0, 9)}
_MONTHS = {"early": (1, 4), "mid": (5, 8), "late": (9, 12), "spring": (3, 5), "summer": (6, 8), "autumn": (9, 11)}


class DateError(LineamentError):
    """Text is no date, or could be two."""


@lru_cache(maxsize=10_000)
def parse_date(text: str, order: DateOrder | None = None) -> str | None:
    """Read a date as EDTF, or give None where the text says that there is none."""
    plain, is_rough = _plain(text)
    if _NONE.fullmatch(plain):
        return None
    try:
        if bound := _BOUND.fullmatch(plain):
            first, last = _span(bound[2] or bound[3], order)
            first, last = (_OPEN, last) if bound[1] else (first, _OPEN)
        else:
            first, last = _span(plain, order)
    except ValueError:
        raise DateError(
            f"{text[:40]!r} is not a date; write it as 1923, 1923-05, 1923-05-17, 17 May 1923 or 1920s"
        ) from None
    return "/".join(end + "~" * (is_rough and end != _OPEN) for end in dict.fromkeys((first, last)))


def order_of(texts: Iterable[str]) -> DateOrder | None:
    """The order that some of a column's dates prove, if none of them proves the other. A slip proves nothing."""
    proved = set[DateOrder]()
    for match in filter(None, (_YEAR_LAST.fullmatch(_plain(text)[0]) for text in {*texts})):
        with suppress(ValueError, DateError):
            if _single(match[0], None) and int(match[1]) != int(match[2]):
                proved.add("dmy" if int(match[1]) > 12 else "mdy")
    return proved.pop() if len(proved) == 1 else None


@lru_cache(maxsize=100_000)
def days_of(edtf: str) -> tuple[date, date]:
    """The first and the last day that it may mean. An approximate date reaches two of its units further each way."""
    first, last = edtf.partition("/")[0], edtf.rpartition("/")[2]
    return date.min if first == _OPEN else _days(first)[0], date.max if last == _OPEN else _days(last)[1]


def plain_date(edtf: str) -> str:
    """The first date that it names, for a field that takes no span and no hedge."""
    return edtf.replace("~", "").strip("./").partition("/")[0]


def in_words(edtf: str) -> str:
    """A date for a reader, such as "about 1930 to 1950"."""
    first, _, last = edtf.replace("~", "").partition("/")
    about = "about " * ("~" in edtf)
    if _OPEN in (first, last):
        return f"{about}{last} or earlier" if first == _OPEN else f"{about}{first} or later"
    return about + first + f" to {last}" * bool(last)


def _days(end: str) -> tuple[date, date]:
    parts = [*map(int, end.rstrip("~").split("-"))]
    (year, month), leeway = (*parts, 12)[:2], _LEEWAY[len(parts) - 1] * end.endswith("~")
    last = date(year, month, parts[2] if parts[2:] else calendar.monthrange(year, month)[1])
    return date(*(*parts, 1, 1)[:3]) - leeway, last + leeway


def _plain(text: str) -> tuple[str, bool]:
    """The text without its brackets, time, later events and hedges, and whether it had a hedge."""
    words = _SHORT_SPAN.sub(_in_full, " ".join(re.sub(r"[\[\]()]", "", text[:100].lower()).split()))
    plain, hedges = _ABOUT.subn("", _TAIL.sub("", re.sub("[\u2010-\u2015]", "-", words)))
    return re.sub(r"^(between|from|in) |\bthe |(?<=[\ds])[.,]$", "", plain.strip()), bool(hedges)


def _in_full(span: re.Match[str]) -> str:
    """Write out the last year of a span that shortens it. Its long dash tells it from a year and a month."""
    last = span[1][: -len(span[2])] + span[2]
    return f"{span[1]}-{last}" if last > span[1] else span[0]


def _span(text: str, order: DateOrder | None) -> tuple[str, str]:
    with suppress(ValueError):
        return _period(text, order)
    for dash in _DASH.finditer(text):
        for start, end in _completed(text[: dash.start()], text[dash.end() :]):
            with suppress(ValueError):
                first, last = _period(start, order)[0], _period(end, order)[1]
                if _days(first)[0] <= _days(last)[1]:
                    return first, last
    raise ValueError(text)


def _completed(start: str, end: str) -> Iterator[tuple[str, str]]:
    """Ways to read two ends, of which each may leave out what the other says, as in "March 25-27, 1958"."""
    yield start, end
    year = re.search(r"\d{4}", end)
    if re.fullmatch(r"\d{4}'?s?", start) and re.fullmatch(r"\d\d'?s?", end):
        yield start, start[:2] + end
    elif year and re.fullmatch(r"\d\d?(st|nd|rd|th)?", start):
        if rest := re.fullmatch(r"\d\d?\w*( [^\W\d].*)", end):
            yield start + rest[1], end
    elif year and (month := re.fullmatch(r"([^\W\d]+\.?)( \d\d?\w*)?|\d\d?\w* [^\W\d]+\.?", start)):
        if month[2] and re.fullmatch(r"\d\d?\w*,? \d{4}", end):
            yield f"{start} {year[0]}", f"{month[1]} {end}"
        else:
            yield from ((f"{start} {int(year[0]) - back}", end) for back in (0, 1))


def _period(text: str, order: DateOrder | None) -> tuple[str, str]:
    """The ends of a decade, a part of a year, or a single date. Seasons are the northern ones."""
    if decade := _DECADE.fullmatch(text):
        first, last = (_iso(f"{decade[2]}{year}") for year in _THIRDS[decade[1]])
        return first, last
    if (part := _PART.fullmatch(text)) and part[1] == "winter":  # with one year, it may be at either end of it
        year = int(part[2])
        if not part[3] or str(year + 1).endswith(part[3]):
            return _iso(year - (not part[3]), 12), _iso(year + 1, 2)
    elif part and not part[3]:
        first, last = (_iso(part[2], month) for month in _MONTHS[part[1].replace("fall", "autumn")])
        return first, last
    return (single := _single(text, order)), single


def _single(text: str, order: DateOrder | None) -> str:
    if re.fullmatch(r"\d{4}-\d", text) and text[5] > text[3]:
        raise DateError(f"the date {text} could end in a month or in a year; write that in full")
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
    if re.fullmatch(r"\d\d?[-./ ](\d\d?|[^\W\d]+)[-./ ]\d\d", text):
        raise DateError(f"the date {text} does not say its century; write the year in full")
    return _worded(text)


def _worded(text: str) -> str:
    """Read a date with a month's name. The library fills in and skips numbers, so its answer must hold just these."""
    numbers = sorted(map(int, re.findall(r"\d+", text)))
    is_worded = len(numbers) in (1, 2) and numbers[-1] in _YEARS and re.search(r"[^\W\d]{3}", text)
    if not (is_worded and (found := _parser().get_date_data(text)).date_obj):
        raise ValueError(text)
    day = [found.date_obj.day] * (found.period == "day")
    if [*day, found.date_obj.year] != numbers:
        raise ValueError(text)
    return _iso(found.date_obj.year, found.date_obj.month, *day)


@cache
def _parser() -> Any:
    from dateparser.date import DateDataParser  # slow to import, and most dates are in figures

    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["year", "month"]}
    return DateDataParser(languages=["en", "de", "es", "fr", "it", "nl", "pt"], settings=settings)


def _iso(*parts: int | str) -> str:
    numbers = [*map(int, parts)]
    if not 0 < len(numbers) <= 3 or numbers[0] not in _YEARS or max(numbers[1:], default=0) > 31:
        raise ValueError(parts)
    return "-".join(date(*(*numbers, 1, 1)[:3]).isoformat().split("-")[: len(numbers)])
