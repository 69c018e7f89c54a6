"""Read a family tree in GEDCOM 5.5.1 or 7: names, births, deaths, parents and spouses, and nothing else."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from typing import Any

from ged4py.calendar import GregorianDate
from ged4py.parser import GedcomReader, IntegrityError, ParserError, guess_codec

from lineament.errors import GalleryError, LineamentError, reason
from lineament.media.dates import DateError, days_of, parse_date
from lineament.media.lives import Life, loop_in
from lineament.media.names import parse_name
from lineament.media.tables import open_table, read_text

MAX_BYTES = 200_000_000
_START = re.compile(r"^[ \t]*0(?= )(?: +@([^@\n]+)@)?(?: +(\w+))?", re.MULTILINE)
# ged4py reads a byte at a time, so it is not shown what would be dropped anyway.
_UNUSED = re.compile(r"^[ \t]*1 (?:NOTE|SOUR|OBJE|RESI|EVEN|OCCU|CHAN|_UID)\b.*\n(?:[ \t]*[2-9] .*\n)*", re.MULTILINE)
_CALENDAR = re.compile(r"(?<=[ ])(GREGORIAN|JULIAN|HEBREW|FRENCH_R)(?= \w)")
_JULIAN_DAY_OF_ORDINAL_0 = 1721424.5
_FORMS = {"BEFORE": "../{}", "TO": "../{}", "AFTER": "{}/..", "FROM": "{}/..", "SIMPLE": "{}", "INTERPRETED": "{}"}
_MOST_LOOPS = 100


@dataclass
class Individual:
    record: str
    names: list[str]  # the first is their main one
    short_names: list[str]  # that they may have gone by: with one given name, or a spouse's surname
    life: Life
    given: str = ""
    surname: str = ""
    parents: set[str] = field(default_factory=set)
    spouses: set[str] = field(default_factory=set)
    families: set[str] = field(default_factory=set)  # in which they are a child


class FamilyTree:
    """A file's people by their records, and a line for each record that could not be read in full."""

    def __init__(self, path: str, content: bytes | None = None) -> None:
        self._path, self.people, self.problems = path, dict[str, Individual](), list[str]()
        self._members = defaultdict[str, defaultdict[str, set[str]]](lambda: defaultdict(set))
        text = _text_of(path, content).replace("\xa0", " ")
        starts = [*_START.finditer(text)]
        for start, end in zip(starts, [*(one.start() for one in starts[1:]), len(text)], strict=False):
            if (kind := (start[2] or "").upper()) in ("INDI", "FAM"):
                self._read(start[1] or "with no id", kind, text[start.start() : end])
        if not self.people:
            raise LineamentError(self.problems[0] if self.problems else f"{path}: not a GEDCOM file with people in it")
        if (starts[-1][2] or "").upper() != "TRLR":
            self._report(starts[-1][1] or "at its end", "the file is cut short here; the rest was read")
        self._relate()
        self._break_loops()

    def _report(self, record: str, cause: str) -> None:
        name = f" ({self.people[record].names[0]})" if record in self.people and self.people[record].names else ""
        self.problems.append(f"{self._path}: record {record[:40]}{name}: {cause}")

    def _read(self, record: str, kind: str, text: str) -> None:
        lines = _CALENDAR.sub(lambda name: f"@#D{name[1].replace('_', ' ')}@", _UNUSED.sub("", text))
        lines = re.sub(
            r"(?m)^[ \t]*(\d+) +(@[^@\n]+@ )? *(\w+) *", lambda one: f"{one[1]} {one[2] or ''}{one[3].upper()} ", lines
        )
        lines = "\n".join(filter(None, map(str.strip, lines.split("\n"))))
        try:
            with GedcomReader(io.BytesIO(f"0 TRLR\n{lines}\n".encode()), encoding="utf-8") as reader:
                read: Any = reader.read_record(len("0 TRLR\n"))
        except (ParserError, IntegrityError, ValueError) as error:
            self._report(record, f"damaged at {str(error).partition(': ')[2][:60] or 'a date'}, so it was left out")
            return
        if kind == "FAM":
            for link in read.sub_tags("HUSB", "WIFE", "CHIL", follow=False):
                self._members[record]["CHIL" if link.tag == "CHIL" else "SPOUSE"].add(_target(link))
        elif record in self.people:
            self._report(record, "a second record has this id, and was left out")
        else:
            self._add(record, read)

    def _add(self, record: str, read: Any) -> None:
        self.people[record] = one = _named(record, read)
        if any("\ufffd" in name for name in one.names):
            self._report(record, "its name is not in the encoding that the file states; export the tree as UTF-8")
        dates = []
        for event, tags in (("birth", ("BIRT", "CHR", "BAPM")), ("death", ("DEAT", "BURI", "CREM"))):
            dated = [(tag, found) for tag in tags for found in read.sub_tags(f"{tag}/DATE", follow=False)]
            try:
                dates.append(_date_of(dated[0][1].value, is_bound=dated[0][0] != tags[0]) if dated else None)
            except DateError as error:
                dates.append(None)
                self._report(record, f"its {event} was not used: {error}")
        if (life := Life(*dates)).is_backwards:
            self._report(record, f"its death, {life.died}, is before its birth, {life.born}, so neither was used")
        else:
            one.life = life
        for link in read.sub_tags("FAMC", "FAMS", follow=False):
            self._members[_target(link)]["CHIL" if link.tag == "FAMC" else "SPOUSE"].add(record)

    def _relate(self) -> None:
        for family, members in self._members.items():
            if family == "VOID":  # GEDCOM 7's pointer to nothing
                continue
            spouses, children = (members[role] & self.people.keys() for role in ("SPOUSE", "CHIL"))
            for child in children:
                self.people[child].parents |= spouses
                self.people[child].families.add(family)
            for record in spouses:
                (one := self.people[record]).spouses.update(others := spouses - {record})
                surnames = filter(None, (self.people[other].surname for other in others))
                one.short_names += [f"{one.given} {surname}" for surname in surnames if one.given]

    def _break_loops(self) -> None:
        for _ in range(_MOST_LOOPS):
            if not (loop := loop_in({record: one.parents for record, one in self.people.items()})):
                return
            self._report(loop[0], "they are their own ancestor, so the links of that loop were left out")
            for parent, child in pairwise(loop):
                self.people[child].parents.discard(parent)
        raise LineamentError(f"{self._path}: over {_MOST_LOOPS} of its people are their own ancestors")


def _text_of(path: str, content: bytes | None) -> str:
    try:
        with open_table(path, content) as file:
            if len(stored := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise LineamentError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB for a tree")
        if stored.startswith(b"PK"):
            raise LineamentError(f"{path}: this is a ZIP file; unpack it, and give the .ged file in it")
        if not re.search(rb"[\r\n]1 CHAR (?!UNICODE|UTF-?16)", stored[:10_000]):  # GEDCOM 7 names no encoding
            return read_text(path, stored) + "\n"
        codec, skipped = guess_codec(io.BytesIO(stored.replace(b"\r", b"\n")), warn=False)
    except (OSError, ParserError, UnicodeError) as error:
        raise LineamentError(f"{path}: {reason(error)}") from error
    return io.StringIO(stored[skipped:].decode(codec, "replace"), newline=None).read() + "\n"


def _target(link: Any) -> str:
    return str(link.value).strip("@")


def _named(record: str, read: Any) -> Individual:
    records = sorted(read.sub_tags("NAME", follow=False), key=lambda name: bool(name.sub_tags("TYPE", follow=False)))
    records = [name for name in records if isinstance(name.value, tuple)]
    given, surname = (_plain(part) for part in (records[0].value[:2] if records else ("", "")))
    whole, short = list[str](), list[str]()
    for name in records:
        pieces = {tag: [str(one.value or "") for one in name.sub_tags(tag, follow=False)] for tag in _PIECES}
        first, last, after = (
            name.value[:3] if any(name.value) else (*map(" ".join, (pieces["GIVN"], pieces["SURN"])), "")
        )
        whole += [f"{first} {last} {after}", *(f"{_plain(first)} {married}" for married in pieces["_MARNM"])]
        called = [*_plain(first).split()[:1], *pieces["NICK"], *re.findall('"([^"]+)"', first), _plain(first)]
        short += [f"{one} {family}" for one in called for family in (last, *pieces["_MARNM"]) if family]
    return Individual(record, [*_fit(whole)], [*_fit(short)], Life(), given.partition(" ")[0], surname)


_PIECES = ("GIVN", "SURN", "NICK", "_MARNM")


def _plain(given: str) -> str:
    return " ".join(re.sub(r'"[^"]*"|\([^)]*\)', "", given).split())


def _fit(names: Iterable[str]) -> Iterator[str]:
    for name in dict.fromkeys(" ".join(one.split()) for one in names):
        with suppress(GalleryError):
            yield parse_name(name)


def _date_of(value: Any, *, is_bound: bool) -> str | None:
    """A date as EDTF. A christening or a burial `is_bound`: it tells only that the event was no later."""
    kind = value.kind.name
    try:
        if kind == "PHRASE":
            text = parse_date(value.phrase or "")
        elif kind in ("RANGE", "PERIOD"):
            text = f"{_iso(value.date1)}/{_iso(value.date2)}"
        else:
            text = _FORMS.get(kind, "{}~").format(_iso(value.date))
        if text and days_of(text)[0] > days_of(text)[1]:
            raise ValueError(text)
    except (ValueError, OverflowError):
        raise DateError(f"{str(value)[:40]!r} is not a date") from None
    if text and is_bound:
        return None if text.endswith("..") else f"../{text.rpartition('/')[2]}"
    return text


def _iso(day: Any) -> str:
    if day.bc:
        raise ValueError(day)
    if not isinstance(day, GregorianDate):  # its key is its Julian day; without a day, that of its end
        found = date.fromordinal(int(day.key()[0] - _JULIAN_DAY_OF_ORDINAL_0) - (not day.day))
        return found.isoformat() if day.day else f"{found.year:04}~"
    if day.month and not day.month_num:
        return parse_date(f"{day.day or ''} {day.month} {day.year}") or ""
    parts = [*filter(None, [day.dual_year or day.year, day.month_num, day.day])] or [0]
    return "-".join(date(*(*parts, 1, 1)[:3]).isoformat().split("-")[: len(parts)])
