"""Change people's births, deaths, other names and relatives."""

import json
from collections.abc import Iterable, Mapping

from lineament.errors import GalleryError
from lineament.media.dates import in_words, parse_date
from lineament.media.lives import Life, loop_in
from lineament.media.names import parse_name, same_spelling
from lineament.results import Person, Relation
from lineament.storage.database import Connection
from lineament.storage.history.tracking import Key, Step, Values
from lineament.storage.queries.lives import INVERSE, relatives_of

MAX_OTHER_NAMES = 100
Relations = Mapping[tuple[int, int], Relation | None]  # what the second of each pair is to the first


def edit(
    step: Step,
    person: Person,
    dates: tuple[str | None, str | None],
    other_names: Iterable[str] | None,
    relatives: Mapping[int, Relation | None],
) -> None:
    """Take what a user has typed. None leaves a date or the other names as they are."""
    life = Life(
        *(old if new is None else parse_date(str(new)) for old, new in zip(life_of(person), dates, strict=True))
    )
    if life.is_backwards:
        born, died = (in_words(date or "") for date in life)
        raise GalleryError(f"the death, {died}, would be before the birth, {born}")
    typed = [other_names] if isinstance(other_names, str) else other_names
    names = list(person.other_names or ()) if typed is None else [parse_name(name) for name in typed if name]
    if len(names) > MAX_OTHER_NAMES:
        raise GalleryError(f"a person has at most {MAX_OTHER_NAMES} other names")
    if person.person_id in relatives or not {*relatives.values()} <= {*INVERSE, None}:
        raise GalleryError(f"a relative is another person, who is one of: {', '.join(INVERSE)}")
    step.change_people({person.person_id: columns_of(person, life, names)})
    relate(step, {(person.person_id, other): how for other, how in relatives.items()})
    if relatives and has_loop(step.connection):
        raise GalleryError("someone would be their own ancestor")


def join(step: Step, kept: Person, other: Person) -> None:
    """Give `kept` what is known of the life of `other`, who is about to be merged into them."""
    names = [*(kept.other_names or ()), *(other.other_names or ())]
    step.change_people({kept.person_id: columns_of(kept, life_of(kept).filled(life_of(other)), names)})
    known, theirs = {kept.person_id, *(one.person_id for one in kept.relatives or ())}, other.relatives or ()
    relate(step, {(other.person_id, one.person_id): None for one in theirs})
    relate(step, {(kept.person_id, one.person_id): one.relation for one in theirs if one.person_id not in known})
    if theirs and has_loop(step.connection):
        raise GalleryError(f"{kept.person} would be their own ancestor; unrelate one of the two first")


def life_of(person: Person) -> Life:
    return Life(person.born, person.died)


def columns_of(person: Person, life: Life, other_names: Iterable[str]) -> dict[str, object]:
    names = dict[str, str]()
    for name in (person.person, *other_names):
        names.setdefault(same_spelling(name), name)
    others = [*names.values()][1 : 1 + MAX_OTHER_NAMES]
    return life._asdict() | {"other_names": json.dumps(others, ensure_ascii=False) if others else None}


def relate(step: Step, relations: Relations) -> None:
    rows: dict[Key, Values] = {
        (min(pair), max(pair)): [how if pair[0] < pair[1] else INVERSE[how]] if how else None
        for pair, how in relations.items()
    }
    step.set_each("relatives", rows)


def has_loop(connection: Connection) -> bool:
    everyone = relatives_of(connection).items()
    return bool(
        loop_in({child: {one.person_id for one in theirs if one.relation == "parent"} for child, theirs in everyone})
    )
