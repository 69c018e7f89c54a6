"""Turn the names that are listed for photos into suggestions for their faces."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lineament.calibration.decisions import Judge
from lineament.clustering.assigning import NOBODY, Finding, How, NameList, assign, order_of_faces
from lineament.errors import GalleryError
from lineament.gallery.dating import Dating
from lineament.gallery.grouping import ATTEMPTS, Collection, read_collection
from lineament.gallery.shortlisting import scenes_among
from lineament.jobs.job import Job
from lineament.media.lives import Life
from lineament.media.names import same_spelling
from lineament.storage.database import Connection, Database
from lineament.storage.forgotten import erasures
from lineament.storage.history.tracking import Step
from lineament.storage.queries import entries, groups, neighbours, people
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.entries import Entry, Listed
from lineament.storage.queries.faces import face_boxes
from lineament.storage.records import Within

_REASONS: dict[How, str] = {
    "recurrence": "{where} lists this name, which goes with this face in {photos}",
    "position": "{where} puts this name at this face's place",
    "elimination": "by elimination: {where} lists this name, and no other face or name is left that fits as well",
    "likeness": "it looks like the face that goes with this name in {photos}; its own photo does not list the name",
}


def is_by(how: Literal["elimination", "likeness"], reason: str) -> bool:
    """Whether a stored reason is of this kind."""
    return reason.startswith(_REASONS[how].partition("{")[0])


@dataclass(frozen=True)
class Suggested:
    new: dict[int, How]  # the faces that were not suggested as that person before
    left_over: dict[Picture, list[str]]  # the listed names that are on no face
    forbidden: dict[tuple[Picture, str], str]  # why the dates forbid a listed name, by its `same_spelling`
    namesakes: set[str]  # listed names that several of the gallery's people have

    @property
    def counts(self) -> Counter[How]:
        return Counter(self.new.values())


class _Names:
    """Numbers for people and for names that are nobody's yet. A person's number is their id."""

    def __init__(self, connection: Connection) -> None:
        self.spelt, self._numbers = dict(people.all_names(connection)), defaultdict[str, list[int]](list)
        self.people, self._next = set(self.spelt), max(self.spelt, default=0) + 1
        self.namesakes: set[str] = set()
        for person_id, name in self.spelt.items():
            self._numbers[same_spelling(name)].append(person_id)
        for person_id, name in people.other_names(connection):
            self._numbers[same_spelling(name)] = sorted({*self._numbers[same_spelling(name)], person_id})

    def of(self, listed: Listed, in_photo: set[int]) -> int:
        """The number of a listed name. Among namesakes it is whoever is confirmed in the photo, or else `NOBODY`."""
        if listed.person_id or listed.name is None:
            return listed.person_id or NOBODY
        if not (found := self._numbers[same_spelling(listed.name)]):
            found.append(self._next)
            self.spelt[self._next], self._next = listed.name, self._next + 1
        if len(meant := found if len(found) == 1 else [one for one in found if one in in_photo]) == 1:
            return meant[0]
        self.namesakes.add(listed.name)
        return NOBODY


def suggest(
    database: Database, judge: Judge, step: Step, job: Job, new: Callable[[Connection], list[Entry]] = lambda _: []
) -> Suggested:
    """Suggest the listed names for faces, after adding the entries that `new` gives. It retries as grouping does."""
    for _ in range(ATTEMPTS):
        job.update("Placing names", 0, 3)
        collection = read_collection(database)
        with database.reading() as connection:
            added, names, listed = new(connection), _Names(connection), entries.read_entries(connection)
            owners, held, boxes = groups.owners(connection), groups.reasoned(connection), face_boxes(connection)
            erased, dating = erasures(connection), Dating(connection)
        by_picture = defaultdict[Picture, list[Entry]](list)
        for entry in (entry for theirs in listed.values() for entry in theirs):
            by_picture[entry.photo_id, entry.print].append(entry)
        for entry in added:
            dating.annotations.add((picture := (entry.photo_id, entry.print)), entry.said)
            if entry.names:
                by_picture[picture] = [entry, *(one for one in by_picture[picture] if one.place is None)]
        placing = _Placing(collection.without(held), names, by_picture, owners, boxes, dating)
        job.update("Placing names", 1, 3)
        found = placing.solve(judge, job)
        job.update("Placing names", 3, 3)
        with database.writing() as connection:
            same_people = dict(people.all_names(connection)).keys() == names.people and erasures(connection) == erased
            if collection.is_current(connection) and same_people:
                if added:
                    entries.add_entries(connection, step.within(connection).kept(), added)
                return placing.store(step.within(connection), found, held)
    raise GalleryError(f"{database.name}: its names kept changing meanwhile; try again when they do not")


class _Placing:
    def __init__(
        self,
        collection: Collection,
        names: _Names,
        listed: Mapping[Picture, list[Entry]],
        owners: Mapping[int, int],
        boxes: Mapping[int, tuple[int | None, tuple[float, ...]]],
        dating: Dating,
    ) -> None:
        self._collection, self._names, self._listed, self._owners = collection, names, listed, owners
        self._ids, self._rows = collection.ids.tolist(), defaultdict[Picture, list[int]](list)
        # A print that has names of its own counts as a photo. The others share those of their page.
        self._pictures = [one if one in listed else (one[0], None) for one in collection.pictures]
        for row, picture in enumerate(self._pictures):
            self._rows[picture].append(row)
        self._boxes, self._confirmed, self._dating = boxes, defaultdict[Picture, set[int]](set), dating
        self._headed = dict[int, Life]()
        for picture, theirs in listed.items():
            self._confirmed[picture] = {one for row in self._rows[picture] if (one := self._person_of(row))}
            for heading in (each for entry in theirs for each in entry.names if each.years and not each.person_id):
                name = names.of(heading, self._confirmed[picture])
                self._headed[name] = dating.lives[name] = dating.lives.get(name, Life()).filled(
                    Life.of_heading(heading.years)
                )
        self._name_lists = {picture: self._name_list(picture, theirs) for picture, theirs in listed.items()}

    def solve(self, judge: Judge, job: Job) -> dict[int, Finding]:
        collection = self._collection
        if not self._name_lists or not self._ids:
            return {}
        labels = collection.cluster(judge)
        job.update("Placing names", 2, 3)
        anchored = zip(labels.tolist(), collection.anchors.tolist(), strict=True)
        known = {label: self._owners[anchor] for label, anchor in anchored if anchor in self._owners}

        def is_barred(row: int, name: int) -> bool:
            was_refused = any(self._owners.get(group) == name for group in collection.cannot_link.get(row, ()))
            return was_refused or bool(self._dating.forbids(name, collection.pictures[row]))

        numbers = {picture: number for number, picture in enumerate(dict.fromkeys([*self._pictures, *self._listed]))}
        name_lists = {numbers[picture]: names for picture, names in self._name_lists.items()}
        photos = np.array([numbers[picture] for picture in self._pictures])
        found = assign(collection.faces, judge, photos, labels, known, name_lists, is_barred)
        # Nobody is in one picture twice, and what someone has confirmed or corrected stays.
        claims = Counter((scene, one.name) for row, one in found.items() for scene in collection.scenes[row])
        return {
            row: one
            for row, one in found.items()
            if not collection.anchors[row] and all(claims[scene, one.name] == 1 for scene in collection.scenes[row])
        }

    def store(self, step: Step, found: dict[int, Finding], held: dict[int, int]) -> Suggested:
        person_ids, numbers = {one: one for one in self._names.people}, {}
        for name in sorted({one.name for one in found.values()}):
            if name not in person_ids:
                person_ids[name] = step.created("people", people.add_person(step.connection, self._names.spelt[name]))
            person_id = person_ids[name]
            numbers[name] = groups.group_of(step.connection, person_id) or step.created(
                "groups", groups.add_group(step.connection, person_id)
            )
        placed = {(self._ids[row],): [numbers[one.name], 1, 0, self._reason(row, one)] for row, one in found.items()}
        before = {face_id: person_id for face_id, (person_id, _) in neighbours.suggestions(step.connection).items()}
        new = {
            self._ids[row]: one.how for row, one in found.items() if before.get(self._ids[row]) != person_ids[one.name]
        }
        step.set_each("placements", {(face_id,): None for face_id in held} | placed)
        linked = {
            listed.id: person_ids[name]
            for theirs in entries.read_entries(step.connection).values()
            for entry in theirs
            for listed in (one for one in entry.names if not one.person_id)
            if (name := self._names.of(listed, self._confirmed[entry.photo_id, entry.print])) in person_ids
        }
        entries.link_people(step.connection, linked)
        entries.set_pending(step.connection, False)
        step.change_people(
            {person_ids[name]: life._asdict() for name, life in self._headed.items() if name in person_ids}
        )
        left_over, forbidden = {}, {}
        for picture, name_list in self._name_lists.items():
            used = (
                {found[row].name for row in self._rows[picture] if row in found} | self._confirmed[picture] | {NOBODY}
            )
            left = {name: self._names.spelt[name] for name in name_list.names if name not in used}
            left_over[picture] = [*left.values()]
            for name, spelt in left.items():
                if why := self._dating.forbids(name, picture):
                    forbidden[picture, same_spelling(spelt)] = why
        return Suggested(new, left_over, forbidden, self._names.namesakes)

    def _person_of(self, row: int) -> int | None:
        return self._boxes.get(self._ids[row], (None,))[0]

    def _name_list(self, photo: Picture, theirs: list[Entry]) -> NameList:
        first, rows = theirs[0], self._rows[photo]
        names = [self._names.of(one, self._confirmed[photo]) for one in first.names]
        by_face = {one.face_id: name for one, name in zip(first.names, names, strict=True)}
        more = {self._names.of(one, self._confirmed[photo]) for entry in theirs[1:] for one in entry.names}
        # A page's prints are seen at once, so its order runs across them.
        places = [self._collection.within.get(self._ids[row], Within())._replace(print=None) for row in rows]
        is_one_picture = len({*scenes_among(np.zeros(len(rows), np.int64), places)}) == 1
        boxes = [self._boxes[self._ids[row]][1] for row in rows if first.ordered and self._ids[row] in self._boxes]
        order = order_of_faces(np.array(boxes)) if is_one_picture and len(boxes) == len(rows) else []
        boxed = {row: by_face[self._ids[row]] for row in rows if self._ids[row] in by_face}
        return NameList(
            names + sorted(more - {*names, NOBODY}), [rows[at] for at in order], len(names) * bool(order), boxed
        )

    def _reason(self, row: int, finding: Finding) -> str:
        """Say why a name is suggested, with no name of a person or a file, since either may have to be erased."""
        photo = self._pictures[row]
        confirmed, theirs = self._confirmed.get(photo, set()), self._listed.get(photo, [])
        listing = (
            entry for entry in theirs if any(self._names.of(one, confirmed) == finding.name for one in entry.names)
        )
        place = next((entry.place for entry in listing), None)
        where = f"the catalogue ({place})" if place else "the photo's own metadata"
        return _REASONS[finding.how].format(
            where=where, photos=f"{finding.photos:,} photo{'s' * (finding.photos != 1)}"
        )
