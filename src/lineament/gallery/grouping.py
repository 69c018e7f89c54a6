"""Group a gallery's faces again. Names and corrections stay, and a group keeps its number where it can."""

from collections import Counter, defaultdict

import numpy as np

from lineament.arrays import Integers
from lineament.boxes import one_to_one
from lineament.errors import GalleryError
from lineament.jobs import Job
from lineament.matching.clustering import check_size, cluster
from lineament.matching.decisions import Judge
from lineament.matching.linkage import ALONE
from lineament.storage import groups
from lineament.storage.database import Connection, Database
from lineament.storage.embeddings import read_embeddings, read_observed
from lineament.storage.pages import overview
from lineament.storage.records import EMBEDDING_TYPE

_ATTEMPTS = 3


def regroup(database: Database, judge: Judge, dimensions: int, job: Job) -> None:
    """No lock is held during the long part, so if someone corrects a face meanwhile, it starts again."""
    for _ in range(_ATTEMPTS):
        job.update("Grouping", 0, 2)
        with database.writing() as connection:
            check_size(overview(connection).faces)
            groups.give_everyone_a_group(connection)
        with database.reading() as connection:
            said = groups.read_constraints(connection)
            if not said.faces:
                return
            ids, photos, anchors = np.array(said.faces).T
            faces = read_observed(connection, ids, np.zeros((len(ids), dimensions), EMBEDDING_TYPE))
            for some, values in read_embeddings(connection, dimensions):
                faces.embeddings[np.searchsorted(ids, some)] = values
        faces.measures[~faces.embeddings.any(axis=1)] = 0  # a damaged face is blank, and so joins nobody
        cannot_link = defaultdict(set)
        for face_id, group in said.cannot_link:
            cannot_link[int(np.searchsorted(ids, face_id))].add(group)
        job.update("Grouping", 1, 2)
        labels = cluster(faces, photos, judge, anchors, cannot_link)
        job.update("Grouping", 2, 2)
        with database.writing() as connection:
            if groups.read_constraints(connection, last=int(ids[-1])) == said:
                _store(connection, ids, anchors, labels)
                return
    raise GalleryError(f"{database.name}: its names kept changing while it was grouped; group it when they do not")


def _store(connection: Connection, ids: Integers, anchors: Integers, labels: Integers) -> None:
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
