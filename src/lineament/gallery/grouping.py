"""Group a gallery's faces again. Names and corrections stay, and a group keeps its number where it can."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lineament.arrays import Integers
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed
from lineament.clustering.grouping import check_size, cluster
from lineament.clustering.linkage import ALONE
from lineament.errors import GalleryError
from lineament.gallery.dating import withdraw_forbidden
from lineament.gallery.shortlisting import Shortlister, Shortlists, scenes_among
from lineament.jobs.job import Job
from lineament.media.boxes import one_to_one
from lineament.results import Candidate
from lineament.storage.database import Connection, Database, revision_of
from lineament.storage.history.tracking import Key, Step, Values
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import groups, neighbours
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.embeddings import dimensions_of, embeddings_of, observed
from lineament.storage.queries.faces import anyone_is_named, places_in_files
from lineament.storage.queries.lives import all_lives
from lineament.storage.queries.pages import overview
from lineament.storage.queries.questions import replace_hints
from lineament.storage.records import Within

ATTEMPTS = 3
_PROBES_AT_ONCE = 512
_SAMPLES = 4  # faces that stand for a group


@dataclass(frozen=True, eq=False)
class Collection:
    """All of a gallery's faces, a row each, with what people have said of them."""

    said: groups.Constraints
    ids: Integers
    pictures: list[Picture]
    within: dict[int, Within]  # by id, of those whose file is not one picture
    anchors: Integers
    scenes: list[range]
    faces: Observed
    cannot_link: dict[int, set[int]]

    def cluster(self, judge: Judge, near: dict[int, int] | None = None) -> Integers:
        return cluster(self.faces, self.scenes, judge, self.anchors, self.cannot_link, near)

    def without(self, face_ids: Iterable[int]) -> Self:
        """A copy in which these faces have no anchor."""
        return replace(self, anchors=np.where(np.isin(self.ids, list(face_ids)), 0, self.anchors))

    def is_current(self, connection: Connection) -> bool:
        return groups.read_constraints(connection, last=int(self.ids.max(initial=0))) == self.said


def read_collection(database: Database) -> Collection:
    with database.noting() as connection:
        check_size(overview(connection).faces)
        groups.give_everyone_a_group(connection)
    with database.reading() as connection:
        said = groups.read_constraints(connection)
        ids, photos, anchors = np.array(said.faces, np.int64).reshape(-1, 3).T
        faces, within = observed(connection, ids), places_in_files(connection)
    places = [within.get(face_id, Within()) for face_id in ids.tolist()]
    pictures = [(photo, place.print) for photo, place in zip(photos.tolist(), places, strict=True)]
    cannot_link = defaultdict(set)
    for face_id, group in said.cannot_link:
        cannot_link[int(np.searchsorted(ids, face_id))].add(group)
    return Collection(said, ids, pictures, within, anchors, scenes_among(photos, places), faces, cannot_link)


def regroup(database: Database, judge: Judge, shortlister: Shortlister, job: Job) -> None:
    """Group all the faces, and suggest the names that are sure enough. A correction meanwhile starts it again."""
    for _ in range(ATTEMPTS):
        job.update("Grouping", 0, 3)
        if not len((collection := read_collection(database)).ids):
            return
        job.update("Grouping", 1, 3)
        labels = collection.cluster(judge, near := dict[int, int]())
        job.update("Grouping", 2, 3)
        collection = replace(collection, faces=collection.faces[np.arange(0)])  # to make room
        taught, shortlists = shortlister.taught(afresh=True), shortlister.current()
        job.update("Grouping", 3, 3)
        with database.writing() as connection:
            if taught and collection.is_current(connection):
                _store(connection, collection, labels, near, shortlists)
                kept = np.isin(taught.ids, collection.ids)
                neighbours.replace_neighbours(connection, taught.ids[kept], taught.nearest[kept])
                withdraw_forbidden(connection)
                return
    raise GalleryError(f"{database.name}: its names kept changing while it was grouped; group it when they do not")


def resuggest(database: Database, shortlister: Shortlister, step: Step) -> None:
    """Bring the suggestions in line with new dates, as part of the step that gave them. The groups stay."""
    with database.reading() as connection:
        if not step.id or not all_lives(connection):
            return
        was_grouped, revision = neighbours.was_grouped(connection), revision_of(connection)
    shortlists = shortlister.current() if was_grouped else None
    with database.writing() as connection:
        step.within(connection)
        if shortlists and revision_of(connection) == revision + 1:  # or they may be out of date
            groups.give_everyone_a_group(connection)
            with_faces, held = shortlists.with_faces(), neighbours.suggestions(connection)
            sure = shortlists.sure({face: one for face, (one, _) in held.items()})
            numbers = {person_id: group for group, person_id in groups.owners(connection).items()}
            wanted: dict[Key, Values] = {
                (face,): None for face, (one, pinned) in held.items() if one in with_faces and not pinned
            }
            wanted |= {
                (face,): [numbers[one], 0, 0, None] for face, one in sure.items() if not held.get(face, (0, False))[1]
            }
            step.set_each("placements", wanted)
        withdraw_forbidden(connection, step)


def nearest_people(database: Database, index: LiveIndex, numbers: list[int]) -> dict[int, Candidate]:
    """Find the named person who is most like each group, however little."""
    with database.reading() as connection:
        if not numbers or not anyone_is_named(connection):
            return {}
        dimensions, samples = dimensions_of(connection), groups.samples_of(connection, numbers, _SAMPLES)
        embeddings = embeddings_of(connection, dimensions, [face_id for _, face_id in samples])
    sums = {number: np.zeros(dimensions, np.float32) for number, face_id in samples if face_id in embeddings}
    for number, face_id in samples:
        if face_id in embeddings:
            sums[number] += embeddings[face_id]
    found = list[tuple[Candidate, ...]]()
    probes = np.array([total / np.linalg.norm(total) for total in sums.values()])
    for start in range(0, len(probes), _PROBES_AT_ONCE):
        some = probes[start : start + _PROBES_AT_ONCE]
        # A database searches for one probe at a time, which is slow for many.
        found += index.rank(dimensions, some, 1, in_memory=len(probes) > 1).candidates(some, 1)
    return {number: best[0] for number, best in zip(sums, found, strict=True) if best}


def _store(
    connection: Connection,
    collection: Collection,
    labels: Integers,
    near: dict[int, int],
    shortlists: Shortlists | None,
) -> None:
    """Store the groups. A face goes to a person who has confirmed faces only if its shortlist is sure of them."""
    ids, anchors, owners = collection.ids, collection.anchors, groups.owners(connection)
    numbers = dict(zip(labels[anchors > 0].tolist(), anchors[anchors > 0].tolist(), strict=True))
    group_of = {person_id: group for group, person_id in owners.items()}
    free = dict(zip(ids[anchors == 0].tolist(), labels[anchors == 0].tolist(), strict=True))
    joined = {face: owners.get(numbers.get(label, 0)) for face, label in free.items()}
    sure, with_faces = (shortlists.sure(joined), shortlists.with_faces()) if shortlists else ({}, set())
    suggested = {face: group_of[one] for face, one in sure.items() if face in free and one in group_of}
    rest = {face: label for face, label in free.items() if label != ALONE and face not in suggested}
    doubtful = {face: numbers[label] for face, label in rest.items() if joined[face] in with_faces}
    sizes, before = Counter(rest.values()), groups.free_placements(connection)
    placed = {
        face: label for face, label in rest.items() if face not in doubtful and (label in numbers or sizes[label] > 1)
    }
    shared = Counter((label, before[face]) for face, label in placed.items() if face in before and label not in numbers)
    numbers |= one_to_one([(count, label, number) for (label, number), count in shared.items()])
    for label in sorted({*placed.values()} - numbers.keys()):
        numbers[label] = groups.add_group(connection)
    groups.replace_placements(
        connection, [*({face: numbers[label] for face, label in placed.items()} | suggested).items()]
    )
    hints = {int(ids[row]): suggested.get(int(ids[other]), numbers.get(labels[other])) for row, other in near.items()}
    replace_hints(
        connection, [(face, group) for face, group in (hints | doubtful).items() if group and face not in suggested]
    )
