"""What may be said of each person to someone outside."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache

from lineament.drawing.album import views
from lineament.drawing.album.words import spelt_age, spelt_date
from lineament.gallery.sharing.choosing import LeftOut
from lineament.media.headings import split_years
from lineament.media.lives import OLDEST, Life
from lineament.media.redaction import Redactor
from lineament.results import Person

_RELATIONS = {
    "parent": ("Parent", "Parents"),
    "spouse": ("Spouse", "Spouses"),
    "sibling": ("Sibling", "Siblings"),
    "child": ("Child", "Children"),
}


class Cast:
    """Everyone but those who are left out. Of the birth of someone who may be living, it keeps only the year."""

    def __init__(self, everyone: Iterable[Person], left_out: LeftOut) -> None:
        self._people = {one.person_id: one for one in everyone if one.person_id not in left_out.ids}
        self._lives, self._living = dict[int, Life](), set[int]()
        for one in (one for one in self._people.values() if one.born or one.died):
            life = self._lives[one.person_id] = Life(one.born, one.died)
            if may_be_living(life):
                self._living.add(one.person_id)
                # Or else the ages in well-dated photos would give the birthday away.
                self._lives[one.person_id] = Life(re.sub(r"(-\d\d)+", "", one.born or ""))
        names = (name for one in self._people.values() for name in (one.person, *(one.other_names or ())))
        # A recent birth in a caption may be anyone's, unless only the dead are known to have that year.
        recent = {*map(str, range(date.today().year - OLDEST, date.today().year + 1))}
        births = recent - self._birth_years(self._lives.keys() - self._living) | self._birth_years(self._living)
        self.redactor = Redactor(left_out.names, names, births)
        self.names = {person_id: self._public(one.person) for person_id, one in self._people.items()}

    def age(self, person_id: int, taken: str | None) -> str:
        return _age(life, taken) if taken and (life := self._lives.get(person_id)) else ""

    def card(self, person_id: int, href: str | None, portrait: str, photos: int) -> views.Person:
        others = [*map(self._public, self._people[person_id].other_names or ())]
        years = [re.sub(r"(-\d\d)+", "", one or "") for one in self._told(person_id)]
        return views.Person(href, portrait, self.names[person_id], others, _span(*years), photos)

    def life(
        self, card: views.Person, person_id: int, faces: list[views.Tile], link: Callable[[int], views.Link | None]
    ) -> views.Life:
        """A life with the relatives who have a confirmed face, and for whom `link` gives one."""
        known = (one for one in self._people[person_id].relatives or () if one.person_id in self._people)
        relatives, theirs = [], [one for one in known if self._people[one.person_id].faces]
        for relation, headings in _RELATIONS.items():
            found = (link(one.person_id) for one in theirs if one.relation == relation)
            if links := [*filter(None, found)]:
                relatives.append((headings[len(links) > 1], links))
        return views.Life(card, _span(*self._told(person_id)), relatives, faces)

    def _birth_years(self, person_ids: Iterable[int]) -> set[str]:
        return {year for one in person_ids for year in re.findall(r"\d{4}", self._lives[one].born or "")}

    def _told(self, person_id: int) -> Life:
        return Life() if person_id in self._living else self._lives.get(person_id, Life())

    def _public(self, name: str) -> str:
        """A name without the years that tell a living namesake apart, as in "John Smith (1956-)"."""
        bare, years = split_years(name)
        return self.redactor.name(bare if years and may_be_living(Life.of_heading(years)) else name)


def may_be_living(life: Life) -> bool:
    return not life.died and life.alive[1] >= date.today().toordinal()


@lru_cache(maxsize=4096)
def _age(life: Life, taken: str) -> str:
    return "" if life.forbids(taken) else spelt_age(life.age(taken))


def _span(born: str | None, died: str | None) -> str:
    if born and died:
        return f"{spelt_date(born)} \u2013 {spelt_date(died)}"
    return f"Born {spelt_date(born)}" if born else f"Died {spelt_date(died)}" if died else ""
