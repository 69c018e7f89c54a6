"""Link a family tree's people to a gallery's, and keep only what it says of those."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import BinaryIO

from lineament.errors import GalleryError, NoSuchRecordError
from lineament.gallery import lives
from lineament.gallery.grouping import resuggest
from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.media.files import name_of
from lineament.media.headings import split_years
from lineament.media.lives import Life, span_of
from lineament.media.names import PersonKey, fold
from lineament.media.trees import FamilyTree, Individual
from lineament.results import Person, Relation, Tree, TreePerson
from lineament.storage.history.tracking import Step
from lineament.storage.queries.lives import typed_in
from lineament.storage.queries.people import list_people


def import_tree(
    parts: GalleryParts, lookup: Lookup, file: str | os.PathLike[str] | BinaryIO, links: Mapping[str, PersonKey]
) -> Tree:
    """Take the lives of those who are certainly meant. `links` settle the others, by their records."""
    tree = FamilyTree(path := name_of(file), None if isinstance(file, str | os.PathLike) else file.read())
    with parts.database.writing() as connection:
        done = _store(step := Step("tree", os.path.basename(path)).within(connection), lookup, path, tree, links)
    resuggest(parts.database, parts.shortlister, step)
    return done


def _store(step: Step, lookup: Lookup, path: str, tree: FamilyTree, links: Mapping[str, PersonKey]) -> Tree:
    settled = {record.strip("@"): lookup.person(step.connection, key)[0] for record, key in links.items()}
    if unknown := settled.keys() - tree.people.keys():
        raise NoSuchRecordError(f"{path}: no person has the record {min(unknown)}")
    if len({*settled.values()}) < len(settled):
        raise GalleryError(f"{path}: two records cannot be linked to one person")
    people, typed = {one.person_id: one for one in list_people(step.connection)}, typed_in(step.connection)
    linked, doubtful = _match(tree, people, settled, typed)
    columns = {}
    for record, person_id in linked.items():
        theirs, person = tree.people[record], people[person_id]
        held = lives.life_of(person)
        life = (
            _sharpened(held, theirs.life) if person_id in typed and record not in settled else theirs.life.filled(held)
        )
        columns[person_id] = lives.columns_of(person, life, [*(person.other_names or ()), *theirs.names])
    step.change_people(columns)
    lives.relate(step, dict(_relations(tree, linked)))
    if lives.has_loop(step.connection):
        raise GalleryError(f"{path}: with the relatives that the gallery has, someone would be their own ancestor")
    found = (
        TreePerson(
            record=record,
            person=next(iter(one.names), ""),
            born=one.life.born,
            died=one.life.died,
            person_id=linked.get(record),
            could_be=tuple(sorted(doubtful.get(record, ()))),
        )
        for record, one in tree.people.items()
    )
    return Tree(step=step.id, people=tuple(found), problems=tuple(tree.problems))


def _match(
    tree: FamilyTree, people: Mapping[int, Person], settled: Mapping[str, int], typed: set[int]
) -> tuple[dict[str, int], dict[str, set[int]]]:
    """The records that are certainly one person, and who each of the doubtful ones could be."""
    by_name, by_ends = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for person in (one for one in people.values() if one.person_id not in settled.values()):
        for name in (person.person, *(person.other_names or ())):
            by_name[_key(name)].add(person.person_id)
            by_ends[_ends(name)].add(person.person_id)
    open_records = {record: one for record, one in tree.people.items() if record not in settled}
    exact = {
        (record, one) for record, theirs in open_records.items() for name in theirs.names for one in by_name[_key(name)]
    }
    near = {
        (record, one)
        for record, theirs in open_records.items()
        for name in (*theirs.names, *theirs.short_names)
        for one in by_ends[_ends(name)]
    }

    def fits(record: str, person_id: int) -> bool:
        return not _known_life(people[person_id]).contradicts(tree.people[record].life)

    def has_same_birth(record: str, person_id: int) -> bool:
        return bool(tree.people[record].life.born and _known_life(people[person_id]).born) and fits(record, person_id)

    def may_be_corrected(record: str, person_id: int) -> bool:  # by a later version of the tree
        return person_id not in typed and not split_years(people[person_id].person)[1]

    linked = dict(settled)
    for is_sure in (has_same_birth, fits, may_be_corrected):
        taken = {*linked.values()}
        pairs = [pair for pair in exact if pair[0] not in linked and pair[1] not in taken and is_sure(*pair)]
        times = Counter(side for pair in pairs for side in pair)
        linked |= {record: person_id for record, person_id in pairs if times[record] == times[person_id] == 1}
    doubtful, taken = defaultdict[str, set[int]](set), {*linked.values()}
    for record, person_id in exact | {pair for pair in near if fits(*pair)}:
        if record not in linked and person_id not in taken:
            doubtful[record].add(person_id)
    return linked, doubtful


def _known_life(person: Person) -> Life:
    return lives.life_of(person).filled(Life.of_heading(split_years(person.person)[1]))


def _key(name: str) -> str:
    """A name without its years, nickname, accents, case and punctuation."""
    return " ".join(re.findall(r"\w+", fold(re.sub(r'"[^"]*"', "", split_years(name)[0]))))


def _ends(name: str) -> str:
    words = _key(name).split()
    return " ".join(words[:1] + words[1:][-1:])


def _sharpened(typed: Life, theirs: Life) -> Life:
    """What a user typed, with the tree's date where that lies within it."""
    spans = ((span_of(ours), span_of(new), ours, new) for ours, new in zip(typed, theirs, strict=True))
    return Life(*(new if wide[0] <= narrow[0] and narrow[1] <= wide[1] else ours for wide, narrow, ours, new in spans))


def _relations(tree: FamilyTree, linked: Mapping[str, int]) -> Iterator[tuple[tuple[int, int], Relation]]:
    children, theirs = defaultdict[str, list[int]](list), dict[int, Individual]()
    for record, person_id in linked.items():
        theirs[person_id] = tree.people[record]
        for family in theirs[person_id].families:
            children[family].append(person_id)
    yield from ((pair, "sibling") for brood in children.values() for pair in combinations(brood, 2))
    for person_id, one in theirs.items():
        yield from (((person_id, linked[other]), "spouse") for other in one.spouses & linked.keys())
        yield from (((person_id, linked[other]), "parent") for other in one.parents & linked.keys())
