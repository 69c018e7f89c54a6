"""The enrolled faces in memory, for exact search."""

import sqlite3
from dataclasses import dataclass
from typing import Self

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.results import Candidate, Measures

EMBEDDING_TYPE = np.dtype("<f4")
MEASURE_COLUMNS = ", ".join(Measures._fields)


@dataclass(frozen=True, eq=False)
class Index:
    """Rows are faces, grouped by person."""

    face_ids: Integers
    embeddings: Floats
    measures: Floats
    person_ids: Integers  # rising
    starts: Integers  # each person's first row, then the number of rows
    names: dict[int, str]

    @classmethod
    def load(cls, connection: sqlite3.Connection, dimensions: int, person_id: int | None = None) -> Self:
        """Everyone's faces, or one person's."""
        which, parameters = ("IS NOT NULL", []) if person_id is None else ("= ?", [person_id])
        source = f"FROM faces WHERE person_id {which}"
        layout = np.dtype([("id", "i8"), ("person", "i8"), *((name, "f8") for name in Measures._fields)])
        query = f"SELECT id, person_id, {MEASURE_COLUMNS} {source} ORDER BY person_id, id"
        rows = np.fromiter(connection.execute(query, parameters), layout)

        embeddings = np.empty((len(rows), dimensions), EMBEDDING_TYPE)
        blobs = connection.execute(f"SELECT embedding {source} ORDER BY person_id, id", parameters)
        for row, (blob,) in zip(embeddings, blobs, strict=True):
            if len(blob) != row.nbytes:
                raise sqlite3.DataError(f"damaged gallery: an embedding has {len(blob)} bytes, not {row.nbytes}")
            row[:] = np.frombuffer(blob, EMBEDDING_TYPE)

        person_ids, starts = np.unique(rows["person"], return_index=True)
        return cls(
            face_ids=rows["id"].copy(),
            embeddings=embeddings,
            measures=np.column_stack([rows[name] for name in Measures._fields]),
            person_ids=person_ids,
            starts=np.append(starts, len(rows)),
            names=dict(connection.execute(f"SELECT id, name FROM people WHERE id {which}", parameters)),
        )

    def rows_of(self, person_id: int) -> slice:
        position = np.searchsorted(self.person_ids, person_id)
        return slice(self.starts[position], self.starts[position + 1])

    def candidates(self, embedding: Floats, top: int) -> tuple[Candidate, ...]:
        """The `top` people most like a face, each scored by their best face."""
        if not len(self.face_ids):
            return ()
        scores = self.embeddings @ embedding
        return tuple(self.candidate(person, scores) for person in leaders(self.best_of_each(scores), top))

    def best_of_each(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.starts[:-1])

    def best_row(self, position: int, scores: Floats) -> int:
        start, end = self.starts[position : position + 2]
        return int(start + scores[start:end].argmax())

    def candidate(self, position: int, scores: Floats) -> Candidate:
        """The person at a `position` in `person_ids`, with the best of their faces' `scores`."""
        person_id, row = int(self.person_ids[position]), self.best_row(position, scores)
        score, face_id = min(float(scores[row]), 1.0), int(self.face_ids[row])
        return Candidate(person=self.names[person_id], person_id=person_id, score=score, face_id=face_id)


def leaders(scores: Floats, top: int) -> list[int]:
    """The positions of the `top` highest, best first."""
    chosen = np.sort(np.argpartition(-scores, min(top, len(scores)) - 1)[:top])
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())
