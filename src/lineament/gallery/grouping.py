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
from lineament.clustering.scenes import shared_scenes
from lineament.errors import GalleryError
from lineament.jobs.job import Job
from lineament.media.boxes import one_to_one
from lineament.results import Candidate
from lineament.storage.database import Connection, Database
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import groups
from lineament.storage.queries.embeddings import dimensions_of, embeddings_of, read_embeddings, read_observed
from lineament.storage.queries.faces import anyone_is_named, places_in_files
from lineament.storage.queries.pages import overview
from lineament.storage.queries.questions import replace_hints
from lineament.storage.records import EMBEDDING_TYPE

ATTEMPTS = 3
_PROBES_AT_ONCE = 512
_SAMPLES = 4  # faces that stand for a group


@dataclass(frozen=True, eq=False)
class Collection:
    """All of a gallery's faces, a row each, with what people have said of them."""

    said: groups.Constraints
    ids: Integers
    photos: Integers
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
        said, dimensions = groups.read_constraints(connection), dimensions_of(connection)
        ids, photos, anchors = np.array(said.faces, np.int64).reshape(-1, 3).T
        embeddings = np.zeros((len(ids), dimensions), EMBEDDING_TYPE)
        for some, values in read_embeddings(connection, dimensions):
            embeddings[np.searchsorted(ids, some)] = values
        faces = read_observed(connection, ids, embeddings)
        within = places_in_files(connection)
    faces.measures[~faces.embeddings.any(axis=1)] = 0  # a damaged face is blank, and so joins nobody
    places = [within.get(face_id, (None, None, None)) for face_id in ids.tolist()]
    pictures = [(photo, place[0]) for photo, place in zip(photos.tolist(), places, strict=True)]
    cannot_link = defaultdict(set)
    for face_id, group in said.cannot_link:
        cannot_link[int(np.searchsorted(ids, face_id))].add(group)
    scenes = shared_scenes(pictures, [place[1:] for place in places])
    return Collection(said, ids, photos, anchors, scenes, faces, cannot_link)


def regroup(database: Database, judge: Judge, job: Job) -> None:
    """Group all the faces. It holds no lock meanwhile, so it starts again if someone corrects a face."""
    for _ in range(ATTEMPTS):
        job.update("Grouping", 0, 2)
        if not len((collection := read_collection(database)).ids):
            return
        job.update("Grouping", 1, 2)
        labels = collection.cluster(judge, near := dict[int, int]())
        job.update("Grouping", 2, 2)
        with database.writing() as connection:
            if collection.is_current(connection):
                _store(connection, collection.ids, collection.anchors, labels, near)
                return
    raise GalleryError(f"{database.name}: its names kept changing while it was grouped; group it when they do not")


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
        found += index.rank(dimensions, some := probes[start : start + _PROBES_AT_ONCE], 1).candidates(some, 1)
    return {number: best[0] for number, best in zip(sums, found, strict=True) if best}


def _store(connection: Connection, ids: Integers, anchors: Integers, labels: Integers, near: dict[int, int]) -> None:
    numbers = dict(zip(labels[anchors > 0].tolist(), anchors[anchors > 0].tolist(), strict=True))
    free = (anchors == 0) & (labels != ALONE)
    placed, before = (
        list(zip(ids[free].tolist(), labels[free].tolist(), strict=True)),
        groups.free_placements(connection),
    )
    shared = Counter(
        (label, before[face_id]) for face_id, label in placed if face_id in before and label not in numbers
    )
    numbers |= one_to_one([(count, label, number) for (label, number), count in shared.items()])
    for label in sorted({label for _, label in placed} - numbers.keys()):
        numbers[label] = groups.add_group(connection)
    groups.replace_placements(connection, [(face_id, numbers[label]) for face_id, label in placed])
    replace_hints(connection, [(int(ids[row]), numbers[labels[other]]) for row, other in near.items()])
