"""Bring a catalogue into a gallery: find each row's photo, suggest its names, and say what was left over."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np

from lineament.clustering.rows import faces_of_lines
from lineament.errors import LineamentError
from lineament.gallery.grouping import resuggest
from lineament.gallery.parts import GalleryParts
from lineament.gallery.sharing.answers import take_answers
from lineament.gallery.suggesting import Suggested, suggest
from lineament.jobs.job import Job
from lineament.media.annotations import Annotation
from lineament.media.answer_tables import answer_rows
from lineament.media.boxes import pair_boxes
from lineament.media.captions import Line
from lineament.media.catalogues import CatalogueLayout, CatalogueRow, read_catalogue
from lineament.media.files import name_of
from lineament.media.folders import is_within
from lineament.media.names import same_spelling, tidy
from lineament.media.tables import photo_path, with_raw_bytes
from lineament.results import Catalogued, Unplaced
from lineament.storage import forgotten
from lineament.storage.database import Connection
from lineament.storage.history.tracking import Step
from lineament.storage.queries import groups, people, photos
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.entries import Entry, Listed, unclaimed
from lineament.storage.queries.faces import faces_in, faces_on
from lineament.storage.records import HeldFace, PhotoRow

_File = str | os.PathLike[str] | BinaryIO
_Astray = tuple[CatalogueRow, Line, str]  # a row of people that could not be placed, and why
_NOWHERE = "no such photo, in the gallery or beside the catalogue"


def catalogue(
    parts: GalleryParts, step: Step, file: _File, layout: CatalogueLayout, within: Sequence[str] | None, job: Job
) -> Catalogued:
    database = parts.database
    path, content = name_of(file), None if isinstance(file, str | os.PathLike) else file.read()
    with database.reading() as connection:
        known = {same_spelling(name) for _, name in people.all_names(connection) + people.other_names(connection)}
        finder, counts = _Finder(photos.all_photos(connection), within), photos.face_counts(connection)
        prints = photos.prints_of(connection)
    folders = [os.fspath(layout.photos)] if layout.photos else within or ()
    is_beside = not layout.photos and (content is None or not within)  # an upload has no folder of its own
    try:
        rows = read_catalogue(path, layout, lambda name: same_spelling(tidy(name)) in known, content)
    except LineamentError as refusal:
        if refusal.code != "no_catalogue_header" or (answers := answer_rows(path, layout, content)) is None:
            raise
        return take_answers(database, Step("answers", os.path.basename(path)), path, answers, layout)
    find = partial(finder.find, table=path, folders=folders, beside=is_beside)
    by_picture = _by_picture(rows, find, prints, report := _Report(path, rows))
    if not by_picture:
        if not report.lines:
            raise LineamentError(f"{path}: it names nobody")
        first = report.lines[0]
        error = (first.error or LineamentError(first.cause)).within(f"{first.row}: {first.photo or 'this row'}")
        raise error.within("no row could be used") if len(rows) > 1 else error

    def entries_of(connection: Connection) -> list[Entry]:
        present, found, anyone_forgotten = photos.all_ids(connection), [], forgotten.erasures(connection)
        for picture, theirs in by_picture.items():
            if picture[0] in present:
                entry, report.astray[picture] = _entry(connection, picture, theirs)
                if anyone_forgotten:
                    entry, report.withheld[picture] = _without_forgotten(connection, entry)
                found.append(entry)
        return found

    outcome = suggest(database, parts.judge, step, job, entries_of)
    resuggest(database, parts.shortlister, step)
    with database.reading() as connection:
        standing = groups.reasoned(connection)  # the new dates may have withdrawn some
    outcome = replace(outcome, new={face: how for face, how in outcome.new.items() if face in standing})
    for picture, theirs in by_picture.items():
        report.add_unplaced(picture, theirs, outcome, has_faces=bool(counts.get(picture[0])))
    return summary(step, outcome, by_picture, report.lines)


class _Report:
    """What of a catalogue's rows could not be used, and why."""

    def __init__(self, path: str, rows: list[CatalogueRow]) -> None:
        self._path, self._order = path, {id(row): number for number, row in enumerate(rows)}
        self._found = list[tuple[int, Unplaced]]()
        self.withheld, self.astray = dict[Picture, set[str]](), dict[Picture, list[_Astray]]()

    @property
    def lines(self) -> list[Unplaced]:
        return [one for _, one in sorted(self._found, key=lambda item: item[0])]

    def add(self, row: CatalogueRow, cause: str | LineamentError, names: Iterable[str | None] = ()) -> None:
        error, named = cause if isinstance(cause, LineamentError) else None, tuple(filter(None, names))
        line = Unplaced(
            row=f"{self._path}, {row.place}", photo=row.photo or None, names=named, cause=str(cause), error=error
        )
        self._found.append((self._order[id(row)], line))

    def add_unplaced(self, picture: Picture, rows: list[CatalogueRow], outcome: Suggested, *, has_faces: bool) -> None:
        left, withheld = {*map(same_spelling, outcome.left_over.get(picture, ()))}, self.withheld.get(picture, set())
        for row, line, why in self.astray.get(picture, ()):
            names = [one.name for one in line.names if one.name and one.name not in withheld]
            self.add(row, f"{line.label or 'its row'}: {why}, so its order was not used", names)
            left -= {*map(same_spelling, names)}
        for row in rows:
            for name in filter(None, row.names):
                if misdated := outcome.forbidden.get((picture, same_spelling(name))):
                    self.add(row, f"{name} {misdated}", [name])
                    left.discard(same_spelling(name))
            if shared := [name for name in filter(None, row.names) if name in outcome.namesakes]:
                self.add(row, f"several people in the gallery are named {' and '.join(shared)}", shared)
            if names := [name for name in filter(None, row.names) if same_spelling(name) in left]:
                cause = "no face is clearly that of" if has_faces else "no face was found for"
                self.add(row, f"{cause} {'; '.join(names)}", names)
            if withheld & {*row.names}:
                self.add(row, "it lists someone who was forgotten, which was not taken; name a namesake by hand")
            if row.said.date and row.said.date != next(one.said.date for one in rows if one.said.date):
                self.add(row, "an earlier row gives this photo another date, which was used")


def _by_picture(
    rows: list[CatalogueRow], find: Callable[[str], int | str], prints: Mapping[int, Sized], report: _Report
) -> dict[Picture, list[CatalogueRow]]:
    by_picture = defaultdict[Picture, list[CatalogueRow]](list)
    for row in rows:
        for problem in row.problems:
            report.add(row, problem)
        if isinstance(found := find(row.photo), str):
            report.add(row, found, row.names)
        elif (count := len(prints.get(found, ()))) and row.print not in (None, *range(1, count + 1)):
            report.add(row, f"its print is not a number from 1 to {count}", row.names)
        elif any(row.names) or any(row.said):
            by_picture[found, row.print if count else None].append(row)
    return by_picture


def summary(step: Step, outcome: Suggested, pictures: Iterable[Picture], unplaced: list[Unplaced]) -> Catalogued:
    return Catalogued(
        step=step.id,
        photos=len({photo for photo, _ in pictures}),  # an album's page counts once, whatever its prints
        suggested=outcome.counts.total(),
        by_recurrence=outcome.counts["recurrence"],
        by_position=outcome.counts["position"],
        by_elimination=outcome.counts["elimination"],
        by_likeness=outcome.counts["likeness"],
        unplaced=tuple(unplaced),
    )


def _entry(connection: Connection, picture: Picture, rows: list[CatalogueRow]) -> tuple[Entry, list[_Astray]]:
    """Merge a picture's rows. Their order counts if each says so, and they are one list or a name each."""
    boxed, (photo, number) = [row for row in rows if row.box and row.names], picture
    held = faces_in(connection, photo) if boxed else []
    pairs = pair_boxes([row.box for row in boxed if row.box], [face.box for face in held])
    face_ids = {(id(boxed[one]), boxed[one].names[0]): held[other].id for one, other in pairs.items()}
    naming, astray = [row for row in rows if row.names], list[_Astray]()
    for row in (row for row in naming if row.lines):
        shown = faces_on(connection, photo, number)
        for line, places in zip(row.lines, _places(shown, row.lines), strict=True):
            if isinstance(places, str):
                astray.append((row, line, places))
            else:
                face_ids |= {
                    (id(row), one.name): face.id for one, face in zip(line.names, places, strict=True) if one.name
                }
    ordered = all(row.ordered and not row.lines for row in naming)
    ordered &= len(naming) == 1 or all(len(row.names) == 1 for row in naming)
    names = [
        Listed(name, face_ids.get((id(row), name)), years=row.years.get(name)) for row in naming for name in row.names
    ]
    said = Annotation(*(next(filter(None, column), None) for column in zip(*(row.said for row in rows), strict=True)))
    return Entry(photo, names, (naming or rows)[0].place, ordered, said, number), astray


def _places(shown: list[HeldFace], lines: list[Line]) -> Iterator[list[HeldFace] | str]:
    """Each line's faces from the left, or why they cannot be told."""
    if len({(face.page, face.start) for face in shown}) > 1:
        yield from ["its file has faces on several pages or at several moments"] * len(lines)
        return
    confirmed = {same_spelling(face.name): face for face in shown if face.name}
    for line, found in zip(lines, faces_of_lines(np.array([face.box for face in shown]), lines), strict=True):
        if isinstance(found, str):
            yield found
            continue
        pairs = zip(line.names, theirs := [shown[at] for at in found], strict=True)
        moved = [one.name for one, face in pairs if confirmed.get(same_spelling(one.name or ""), face) is not face]
        yield f"{moved[0]} is confirmed at another place" if moved else theirs


def _without_forgotten(connection: Connection, entry: Entry) -> tuple[Entry, set[str]]:
    """An entry without the names that are a forgotten person's and nobody else's in its photo; and those names."""
    names = {one.name for one in entry.names if one.name}
    if not any(entry.said[1:]) and not forgotten.scopes_of(connection, map(forgotten.name_key, names)):
        return entry, set()
    row = photos.photo_row(connection, entry.photo_id)
    keys = forgotten.photo_keys(row.sha256, row.path) if row else []
    names = unclaimed(connection, forgotten.barred(connection, names, [forgotten.EVERYWHERE, *keys]), [entry.photo_id])
    said = entry.said.rewritten(lambda text: forgotten.struck_out(connection, text, keys))
    return replace(entry, names=[Listed(None) if one.name in names else one for one in entry.names], said=said), names


class _Finder:
    """Finds the photo that a cell means. It may give only the end of the path, in another case or with no extension."""

    def __init__(self, rows: list[PhotoRow], within: Sequence[str] | None) -> None:
        self._within = within
        self._exact, self._by_name = dict[str, int](), defaultdict[str, dict[str, int]](dict)
        for row in sorted(rows, key=lambda row: not row.missing):
            path = os.fsdecode(row.path)
            self._exact[path], loose = row.id, _loose(path)
            for ending in (loose, os.path.splitext(loose)[0]):
                self._by_name[ending.rpartition("/")[2]][path] = row.id

    def find(self, cell: str, *, table: str, folders: Sequence[str], beside: bool) -> int | str:
        """The photo's id, or why there is none. It is sought `beside` the table, in the `folders`, then anywhere."""
        if not cell:
            return "it names no photo"
        if beside and (found := self._at(table, cell)):
            return found
        starts = {folder: os.path.join(os.path.abspath(folder), "") for folder in folders}
        meant = {
            folder: found
            for folder, start in starts.items()
            if (found := self._at(start, cell) or self._by_ending(cell, start))
        }
        if len({*meant.values()}) > 1 and any(isinstance(found, int) for found in meant.values()):
            raise LineamentError(
                f"{table}: {cell} is in {' and in '.join(meant)}",
                code="ambiguous_folder",
                advice="say which folder its paths start from",
                folders=[*meant],
            )
        return next(iter(meant.values()), None) or self._by_ending(cell) or _NOWHERE

    def _at(self, table: str, cell: str) -> int | str | None:
        """Find the file that has this very path."""
        path = os.path.abspath(photo_path(table, cell))
        may_look = self._within is None or is_within(path, self._within)  # or the answer would tell what exists
        if path in self._exact or (may_look and (path := os.path.realpath(path)) in self._exact):
            return self._exact[path]
        if may_look and os.path.isfile(path):
            alike = self._alike(cell)
            same = (photo for other, photo in alike.items() if os.path.exists(other) and os.path.samefile(other, path))
            return next(same, "this photo is not in the gallery; scan it first")
        return None

    def _by_ending(self, cell: str, folder: str = "") -> int | str | None:
        """Find the photo whose path ends so, within a folder or anywhere."""
        alike, ending = self._alike(cell), _ending(cell)
        found = [
            other
            for other in alike
            if other.startswith(folder)
            and any(one.endswith(ending) for one in (_loose(other), os.path.splitext(_loose(other))[0]))
        ]
        if len(found) > 1:
            return f"{len(found)} photos could be meant, such as {found[0]} and {found[1]}; give more of its path"
        return alike[found[0]] if found else None

    def _alike(self, cell: str) -> dict[str, int]:
        return self._by_name.get(_ending(cell).rpartition("/")[2], {})


def _ending(cell: str) -> str:
    return "/" + re.sub(r"^(\.*/)+", "", _loose(with_raw_bytes(cell)))


def _loose(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/")).casefold()
