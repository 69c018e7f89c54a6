"""Group a gallery's faces again. Names and corrections stay, and a group keeps its number where it can."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Integers
from lineament.errors import GalleryError
from lineament.faces.boxes import one_to_one
from lineament.gallery.database import Database, insert
from lineament.gallery.face_rows import EMBEDDING_TYPE, read_embeddings, read_observed
from lineament.gallery.sightings import IS_A_FACE
from lineament.matching.clustering import check_size, cluster
from lineament.matching.decisions import Judge
from lineament.matching.linkage import ALONE

_ATTEMPTS = 3


@dataclass(frozen=True)
class _State:
    """All that people have said. A face's anchor is the group that its name or a correction holds it in, or 0."""

    faces: list[tuple[int, int, int]]  # id, photo and anchor, by rising id
    bars: list[tuple[int, int]]


def regroup(database: Database, judge: Judge, dimensions: int) -> None:
    """No lock is held during the long part, so if someone corrects a face meanwhile, it starts again."""
    for _ in range(_ATTEMPTS):
        with database.writing() as connection:
            check_size(connection.execute("SELECT count(*) FROM faces").fetchone()[0])
            connection.execute(
                "INSERT INTO groups (person_id) SELECT id FROM people "
                "WHERE id NOT IN (SELECT person_id FROM groups WHERE person_id IS NOT NULL)"
            )
        with database.reading() as connection:
            state = _read_state(connection)
            if not state.faces:
                return
            ids, photos, anchors = np.array(state.faces).T
            faces = read_observed(connection, ids, np.empty((len(ids), dimensions), EMBEDDING_TYPE))
            for some, values in read_embeddings(connection, dimensions, IS_A_FACE):
                faces.embeddings[np.searchsorted(ids, some)] = values
        bars = defaultdict(set)
        for face_id, group in state.bars:
            bars[int(np.searchsorted(ids, face_id))].add(group)
        labels = cluster(faces, photos, judge, anchors, bars)
        with database.writing() as connection:
            if _read_state(connection, last=int(ids[-1])) == state:
                _store(connection, ids, anchors, labels)
                return
    raise GalleryError(f"{database.name}: its names kept changing while it was grouped; group it when they do not")


def _read_state(connection: sqlite3.Connection, last: int = 2**62) -> _State:
    faces = connection.execute(
        "SELECT faces.id, photo_id, coalesce(groups.id, pinned * group_id, 0) FROM faces "
        "LEFT JOIN groups USING (person_id) LEFT JOIN placements ON face_id = faces.id "
        f"WHERE {IS_A_FACE} AND faces.id <= ? ORDER BY faces.id",
        (last,),
    )
    bars = f"SELECT face_id, group_id FROM bars JOIN faces ON id = face_id WHERE {IS_A_FACE} AND id <= ? ORDER BY 1, 2"
    return _State(faces.fetchall(), connection.execute(bars, (last,)).fetchall())


def _store(connection: sqlite3.Connection, ids: Integers, anchors: Integers, labels: Integers) -> None:
    numbers = dict(zip(labels[anchors > 0].tolist(), anchors[anchors > 0].tolist(), strict=True))
    free = (anchors == 0) & (labels != ALONE)
    placed = list(zip(ids[free].tolist(), labels[free].tolist(), strict=True))
    # A number that a name or a correction refers to is not passed on.
    before = dict(
        connection.execute(
            "SELECT face_id, group_id FROM placements JOIN groups ON groups.id = group_id WHERE person_id IS NULL "
            "AND group_id NOT IN (SELECT group_id FROM placements WHERE pinned UNION SELECT group_id FROM bars)"
        )
    )
    shared = Counter(
        (label, before[face_id]) for face_id, label in placed if face_id in before and label not in numbers
    )
    numbers |= one_to_one([(count, label, number) for (label, number), count in shared.items()])
    for label in sorted({label for _, label in placed} - numbers.keys()):
        numbers[label] = insert(connection, "groups (person_id)", None)
    connection.execute("DELETE FROM placements WHERE NOT pinned AND NOT not_a_face")
    connection.executemany(
        "INSERT INTO placements (face_id, group_id) SELECT id, ? FROM faces WHERE id = ? AND person_id IS NULL",
        [(numbers[label], face_id) for face_id, label in placed],
    )
