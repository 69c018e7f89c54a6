"""An album's pages: each photo, each person, each year, and who is together."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MutableSequence, Sequence
from functools import lru_cache, partial
from heapq import nlargest
from itertools import groupby, zip_longest

from lineament.drawing.album import views
from lineament.drawing.album.pages import render, sources
from lineament.drawing.album.views import Link, Tile
from lineament.drawing.album.words import counted, spelt_date, spelt_years
from lineament.gallery.photo_search import date_order
from lineament.gallery.sharing.addresses import large_of, numbered, page_of, portrait_of, small_of
from lineament.gallery.sharing.lives import Appearance, face_of, face_tile, spread, year_of
from lineament.gallery.sharing.originals import frame_of, part_of, photo_view, place_in
from lineament.gallery.sharing.selection import Selection
from lineament.gallery.sharing.shots import Shot
from lineament.jobs.job import Job
from lineament.media.album_folder import AlbumFolder, digest_of
from lineament.media.names import fold

_ON_A_PAGE, _COMPANIONS, _PAIRS = 120, 24, 120
_ON_THE_COVER, _OPENING = 12, (1, 3, 5)  # people; and the numbers of photos that fill its mosaic
_Places = Sequence[int]  # of shots on the shelf, in the order of their dates


class Site:
    """Is given each shot that has its pictures, and then writes the pages. It holds a few numbers for each."""

    def __init__(self, selection: Selection, folder: AlbumFolder, title: str | None) -> None:
        self._cast, self._chosen, self._folder = selection.cast, selection.chosen, folder
        self._shot = lru_cache(256)(selection.shots.__getitem__)
        chosen = sorted(self._cast.names[one] for one in self._chosen)
        usual = " and ".join(chosen) if 0 < len(chosen) < 3 else "Photo album"
        self._title = self._cast.redactor.text(title) if title else usual
        self._edition = digest_of([self._title, sources()])
        self._by_date = defaultdict[str | None, MutableSequence[int]](_places)
        self._by_person, self._cards = defaultdict[int, MutableSequence[int]](_places), dict[int, views.Person]()
        self._portraits, self._pairs = dict[int, tuple[int, int, str]](), dict[tuple[int, int], tuple[int, int]]()
        self._crowds = bytearray(len(selection.shots))  # how many are named in each
        self.photos = 0

    def has_page(self, person_id: int | None) -> bool:
        return person_id is not None and (person_id in self._chosen or not self._chosen)

    def add(self, at: int, shot: Shot) -> None:
        self.photos += 1
        self._by_date[shot.date].append(at)
        self._crowds[at] = min(len(shot.people), 6)
        for face in shot.faces:
            if face.person_id and self.has_page(face.person_id):
                best = face.merit, -face.face_id, portrait_of(shot, face)
                self._portraits[face.person_id] = max(self._portraits.get(face.person_id, best), best)

    def write(self, job: Job) -> None:
        order, periods = _places(), defaultdict[str, MutableSequence[int]](_places)
        for date in sorted(self._by_date, key=lambda date: (date_order(date), date or "")):
            order.extend(dated := sorted(self._by_date[date]))
            periods[_period_of(date)].extend(dated)
        for at, shot, earlier, later in job.progress(self._in_turn(order), len(order), "Pages"):
            for person_id in shot.people:
                if person_id in self._portraits:
                    self._by_person[person_id].append(at)
            photo = photo_view(shot, self._size(shot), large_of(shot), self._cast, self._href)
            self._page(
                page_of(shot),
                "photo",
                photo=photo,
                period=_link_to(_period_of(shot.date)),
                earlier=earlier,
                later=later,
            )
        for person_id, theirs in self._by_person.items():
            self._cards[person_id] = self._cast.card(
                person_id, self._href(person_id), self._portraits[person_id][2], len(theirs)
            )
        for person_id in job.progress(self._cards, len(self._cards), "People"):
            self._write_person(person_id)
        self._page(
            "people.html", "people", people=sorted(self._cards.values(), key=lambda one: (fold(one.name), one.href))
        )
        self._write_pairs()
        self._write_years(periods, job)
        self._write_cover(order, periods)
        for name, parts in {"album.css": ("album.css", "print.css"), "album.js": ("album.js",)}.items():
            text = "".join(sources()[part] for part in parts)
            self._folder.page(name, text, partial(str, text))

    def _in_turn(self, order: _Places) -> Iterator[tuple[int, Shot, str | None, str | None]]:
        """Each shot with the pages before and after its own."""
        earlier = None
        for at, later in zip_longest(order, map(page_of, map(self._shot, order[1:]))):
            yield at, (shot := self._shot(at)), earlier, later
            earlier = page_of(shot)

    def _write_person(self, person_id: int) -> None:
        appearances, together = list[Appearance](), defaultdict[int, MutableSequence[int]](_places)
        for at in self._by_person[person_id]:
            shot = self._shot(at)
            if face := face_of(shot, person_id):
                appearances.append(Appearance(at, year_of(shot.date), face.merit))
            for other in shot.people:
                if other != person_id and other in self._cards:
                    together[other].append(at)
        closest = nlargest(_COMPANIONS, together, key=lambda other: (len(together[other]), -other))
        companions = [self._companion(person_id, other, together[other]) for other in closest]

        @lru_cache(_ON_A_PAGE)
        def tile(at: int) -> Tile:
            face = face_of(shot := self._shot(at), person_id)
            assert face
            return face_tile(shot, person_id, self._cast, page_of(shot), portrait_of(shot, face))

        life, sheet = (
            self._cast.life(self._cards[person_id], person_id, [], self._link),
            f"people/{person_id}-sheet.html",
        )
        for name, some, paging in _paged(f"people/{person_id}", [one.at for one in appearances]):
            self._page(
                name,
                "person",
                life=life._replace(faces=[*map(tile, some)]),
                companions=companions,
                sheet=sheet,
                **paging,
            )
        self._page(sheet, "life", life=life._replace(faces=[tile(one.at) for one in spread(appearances)]))

    def _companion(self, person_id: int, other: int, shared: _Places) -> Tile:
        """Write the pages of two people's photos, unless they have one only, and give the tile that leads there."""
        pair, card = (min(person_id, other), max(person_id, other)), self._cards[other]
        if pair not in self._pairs:
            self._pairs[pair] = len(shared), self._best(shared, fewest=True)
            if len(shared) > 1:
                self._write_wall(
                    "together/{}-{}".format(*pair),
                    [Link(self._href(one), self._cast.names[one]) for one in pair],
                    shared,
                )
        return Tile(self._href_of_pair(pair), card.portrait, 100, card.name, counted(len(shared), "photo"))

    def _href_of_pair(self, pair: tuple[int, int]) -> str:
        photos, best = self._pairs[pair]
        return numbered("together/{}-{}".format(*pair)) if photos > 1 else page_of(self._shot(best))

    def _write_pairs(self) -> None:
        # Of the pairs who meet in one photo only, one stands for all in it.
        apart = {pair if photos > 1 else best: pair for pair, (photos, best) in sorted(self._pairs.items())[::-1]}
        tiles = []
        for pair in nlargest(_PAIRS, sorted(apart.values()), key=lambda pair: self._pairs[pair][0]):
            (photos, best), names = self._pairs[pair], " and ".join(self._cast.names[one] for one in pair)
            tiles.append(self._cover(self._href_of_pair(pair), best, names, counted(photos, "photo")))
        lead = "Each person's page has more." if tiles else "No two of this album's people are in one photo."
        self._page("together.html", "covers", heading="Together", lead=lead, tiles=tiles)

    def _write_years(self, periods: Mapping[str, _Places], job: Job) -> None:
        names, tiles = sorted(periods, key=lambda name: (name[:3], name.endswith("s"), name)), []
        for at, name in enumerate(job.progress(names, len(names), "Years")):
            beside = [_link_to(other) for other in names[max(at - 1, 0) : at + 2] if other != name]
            href, text = _link_to(name)
            self._write_wall(f"years/{name}", [Link(None, text)], periods[name], beside)
            tile = self._cover(href, self._best(periods[name]), text, counted(len(periods[name]), "photo"))
            tiles.append(tile._replace(heading=_decade_of(name)))
        self._page("years.html", "covers", heading="Years", lead=counted(self.photos, "photo"), tiles=tiles)

    def _write_cover(self, order: _Places, periods: Mapping[str, _Places]) -> None:
        most, decades = max(one for one in (0, *_OPENING) if one <= len(order)), []
        spans = (order[at * len(order) // most : (at + 1) * len(order) // most] for at in range(most))
        shown = sorted(map(self._best, spans), key=lambda at: -self._crowds[at])
        opening = [self._cover(page_of(self._shot(at)), at, "", "") for at in shown]
        opening[:1] = [tile._replace(image=large_of(self._shot(shown[0]))) for tile in opening[:1]]
        for decade, names in groupby(sorted(periods), _decade_of):
            places = [periods[name] for name in names]
            best = self._best([self._best(some) for some in places])
            decades.append(self._cover(f"years.html#{decade}", best, decade, counted(sum(map(len, places)), "photo")))
        years = {year_of(date) for date in self._by_date if date}
        self._page(
            "index.html",
            "index",
            photos=self.photos,
            everyone=len(self._cards),
            years=spelt_years(years),
            opening=opening,
            people=nlargest(_ON_THE_COVER, self._cards.values(), key=lambda one: one.photos),
            periods=decades if years else [],
        )

    def _write_wall(self, base: str, heading: list[Link], places: _Places, beside: Sequence[Link] = ()) -> None:
        for name, some, paging in _paged(base, places):
            self._page(
                name,
                "wall",
                heading=heading,
                photos=len(places),
                beside=beside,
                tiles=[*map(self._tile, some)],
                **paging,
            )

    def _page(self, name: str, template: str, **values: object) -> None:
        fill: Callable[[], str] = partial(render, template, root="../" * name.count("/"), title=self._title, **values)
        self._folder.page(name, [self._edition, values], fill)

    def _tile(self, at: int) -> Tile:
        shot = self._shot(at)
        left, top, right, bottom = frame_of(shot, self._size(shot))
        shape = min(max(round(100 * (right - left) / (bottom - top)), 50), 250)
        detail = ", ".join(self._cast.names[one] for one in shot.people[:4]) or shot.place or part_of(shot)
        return Tile(page_of(shot), small_of(shot), shape, spelt_date(shot.date), detail)

    def _cover(self, href: str | None, at: int, title: str, detail: str) -> Tile:
        shot = self._shot(at)
        places = [place_in(frame_of(shot, self._size(shot)), face) for face in shot.faces]
        x, y = (sum(one[way] + one[way + 2] for one in places) // (20 * len(places) or 1) for way in (0, 1))
        return Tile(href, small_of(shot), 125, title, detail, focus=(x, y) if places else None)

    def _best(self, places: _Places, *, fewest: bool = False) -> int:
        """The first shot with the most named people, or with the `fewest`."""
        return (min if fewest else max)(places, key=self._crowds.__getitem__)

    def _size(self, shot: Shot) -> Sequence[int]:
        return shot.size or self._folder.sizes[shot.stem]

    def _href(self, person_id: int) -> str | None:
        return numbered(f"people/{person_id}") if person_id in self._portraits else None

    def _link(self, person_id: int) -> Link | None:
        return Link(href, self._cast.names[person_id]) if (href := self._href(person_id)) else None


def _places() -> MutableSequence[int]:
    return array("i")


def _paged(base: str, places: _Places) -> Iterator[tuple[str, _Places, dict[str, object]]]:
    """Each page of a list: its name, its part of the list, and the links to the first, the near and the last pages."""
    last = -(-len(places) // _ON_A_PAGE)
    for number in range(1, last + 1):
        near = sorted({1, last, *range(max(number - 3, 1), min(number + 3, last) + 1)}) if last > 1 else []
        links = [Link(numbered(base, one), str(one)) for one in near]
        yield (
            numbered(base, number),
            places[(number - 1) * _ON_A_PAGE : number * _ON_A_PAGE],
            {"pages": links, "number": number},
        )


@lru_cache(maxsize=4096)
def _period_of(date: str | None) -> str:
    """A year; or a decade, for a date that names no one year."""
    years = {*re.findall(r"\d{4}", date or "")}
    return "undated" if not date else years.pop() if len(years) == 1 and ".." not in date else f"{min(years)[:3]}0s"


def _decade_of(period: str) -> str:
    return "Undated" if period == "undated" else f"{period[:3]}0s"


def _link_to(period: str) -> Link:
    return Link(numbered(f"years/{period}"), f"About the {period}" if period.endswith("s") else period.title())
