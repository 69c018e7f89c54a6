"""Dates, ages and counts as a reader would say them."""

import re
from collections.abc import Collection
from functools import lru_cache

from lineament.media.dates import in_words

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


@lru_cache(maxsize=4096)
def spelt_date(edtf: str | None) -> str:
    """A date such as "17 May 1923", "1920s" or "about 1930 to 1950"."""
    if decade := re.fullmatch(r"(\d{3})0/(?:\1)9", edtf or ""):
        return f"{decade[1]}0s"
    return re.sub(r"(\d{4})-(\d\d)(?:-0?(\d+))?", _spelt, in_words(edtf or ""))


def spelt_years(years: Collection[int]) -> str:
    """The first and the last of some years."""
    return " to ".join(map(str, sorted({min(years), max(years)}))) if years else ""


def spelt_age(age: tuple[int, int] | None) -> str:
    if age is None:
        return ""
    least, most = age
    if not least:
        return f"under {most + 1}"
    return f"aged {least}" + {0: "", 1: f" or {most}"}.get(most - least, f" to {most}")


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def _spelt(date: re.Match[str]) -> str:
    return " ".join(filter(None, [date[3], _MONTHS[int(date[2]) - 1], date[1]]))
