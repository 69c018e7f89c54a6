"""The sheet that asks "Do you know these people?" of the unnamed people who appear most.

A number is tied to the faces that were shown under it, and not to their group, which the next grouping may change.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from lineament.drawing.album import views
from lineament.drawing.album.pages import data_address
from lineament.drawing.album.pictures import SMALL
from lineament.drawing.album.words import spelt_date, spelt_years
from lineament.errors import GalleryError, PhotoError
from lineament.gallery.photo_search import date_order
from lineament.gallery.sharing.cast import Cast
from lineament.gallery.sharing.lives import year_of
from lineament.gallery.sharing.originals import Original, frame_of, photo_view, place_in
from lineament.gallery.sharing.selection import Selection
from lineament.gallery.sharing.sheets import inline, save_sheet
from lineament.gallery.sharing.shots import SUGGESTED, Shot, Spot
from lineament.jobs.job import Job
from lineament.media.answer_tables import COLUMNS
from lineament.results import Shared
from lineament.storage.database import Database
from lineament.storage.queries.shares import asked_faces, give_number

_FACES, _PLACES, _COMPANIONS = 4, 3, 4
_FEW = 8  # faces in a photo
_Drawn = TypeVar("_Drawn")


class _Sighted(NamedTuple):
    merit: int
    face_id: int
    at: int  # on the shelf
    picture: tuple[int, int | None, int | None]  # a film counts once


def write_question_sheet(database: Database, selection: Selection, path: Path, most: int, job: Job) -> Shared:
    groups = defaultdict[int, list[_Sighted]](list)
    for at, shot in enumerate(selection.shots):
        for face in (one for one in shot.faces if not one.person_id and one.group != SUGGESTED):
            sighted = _Sighted(face.merit, face.face_id, at, (shot.photo_id, shot.page, shot.print))
            groups[face.group or -face.face_id].append(sighted)
    ranked = sorted(groups.values(), key=lambda theirs: (_photos_among(theirs), max(theirs).merit), reverse=True)
    found = list[tuple[views.Stranger, list[int], set[int]]]()
    for theirs in ranked:
        if described := _stranger(selection, theirs):
            found.append((*described, {one.face_id for one in theirs}))
        job.update("Pictures", len(found), min(most, len(ranked)))
        if len(found) == most:
            break
    selection.report_missing()
    if not found:
        raise GalleryError(f"{database.name}: there is nobody to ask about; every face has a name, or a suggested one")
    with database.noting() as connection:
        earlier, unnamed = asked_faces(connection), {one.face_id for theirs in ranked for one in theirs}
        strangers = [
            one._replace(number=give_number(connection, shown, _earlier_number(earlier, theirs, unnamed)))
            for one, shown, theirs in found
        ]
    numbers = tuple(one.number for one in strangers)
    blank = "".join(f"{row}\r\n" for row in (",".join(COLUMNS), *(f"{number},,," for number in numbers)))
    shared = save_sheet(
        selection, path, "ask_sheet", strangers=strangers, blank=data_address(blank.encode(), "text/csv")
    )
    return replace(shared, numbers=numbers)


def _photos_among(theirs: list[_Sighted]) -> int:
    return len({one.picture for one in theirs})


def _earlier_number(earlier: Mapping[int, set[int]], group: set[int], unnamed: set[int]) -> int | None:
    """The number that a group had, unless some of that number's faces have since gone to another group."""
    return min(
        (number for number, shown in earlier.items() if shown & group and shown & unnamed <= group), default=None
    )


def _stranger(selection: Selection, theirs: list[_Sighted]) -> tuple[views.Stranger, list[int]] | None:
    """A group's part of the sheet, and the faces that it shows. None if none of its photos can be read."""
    seen = [
        (shot := selection.shots[one.at], next(f for f in shot.faces if f.face_id == one.face_id)) for one in theirs
    ]
    seen.sort(key=lambda one: (-one[1].merit, one[1].face_id))
    best = [*islice(_drawn(selection, seen, lambda original, _, face: inline(original.portrait(face))), _FACES)]
    # A few known people beside them may jog a memory, and a crowd would be too small to make out.
    telling = sorted(seen, key=lambda one: (len(one[0].faces) > _FEW, -len(one[0].people), len(one[0].faces) < 2))
    if not best or not (found := next(_drawn(selection, telling, partial(_scene, selection.cast)), None)):
        return None
    whole, ringed, scene = found
    years = {year_of(shot.date) for shot, _ in seen if shot.date}
    places = Counter(shot.place for shot, _ in seen if shot.place).most_common(_PLACES)
    companions = Counter(one for shot, _ in seen for one in shot.people).most_common(_COMPANIONS)
    selection.named.update(one for one, _ in companions)
    selection.shown(whole)
    for shot, face, _ in best:
        selection.shown(shot, face.face_id)
    best.sort(key=lambda one: date_order(one[0].date))
    stranger = views.Stranger(
        number=0,
        faces=[views.Tile(None, image, 100, spelt_date(shot.date)) for shot, _, image in best],
        scene=scene,
        photos=_photos_among(theirs),
        years=spelt_years(years),
        places=[place for place, _ in places],
        companions=[selection.cast.names[one] for one, _ in companions],
    )
    return stranger, [*{ringed.face_id, *(face.face_id for _, face, _ in best)}]


def _drawn(
    selection: Selection, seen: list[tuple[Shot, Spot]], draw: Callable[[Original, Shot, Spot], _Drawn]
) -> Iterator[tuple[Shot, Spot, _Drawn]]:
    """Draw each face in turn, but for those in a copy of an earlier picture, or in one that cannot be read."""
    tried = set[object]()
    for shot, face in seen:
        if (picture := (shot.sha256, shot.page, shot.print, shot.moment)) not in tried:
            try:
                yield shot, face, draw(Original(shot), shot, face)
                tried.add(picture)
            except PhotoError as error:
                selection.missed(error)


def _scene(cast: Cast, original: Original, shot: Shot, face: Spot) -> views.Photo:
    ring = views.Tag(place_in(frame_of(shot, original.size), face), None, None, "")
    whole = photo_view(shot, original.size, inline(original.whole(SMALL)), cast)
    return whole._replace(tags=[ring] * (len(shot.faces) > 1 or shot.moment is not None))
