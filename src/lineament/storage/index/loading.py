"""Read enrolled faces from a gallery into an index."""

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from lineament.arrays import Floats, Integers
from lineament.calibration.profiles import Observed
from lineament.storage.database import Database
from lineament.storage.index.exact import Index
from lineament.storage.queries.embeddings import read_embeddings, read_observed
from lineament.storage.records import EMBEDDING_TYPE
from lineament.storage.statements import among, integers, joined
from lineament.storage.tables import faces, people

_BETWEEN_NAMES = "\x1f"  # no name has a control character
NAMED = faces.c.person_id.is_not(None)


def load_index(
    database: Database,
    connection: Connection,
    dimensions: int,
    which: ColumnElement[bool],
    whose: Integers | None = None,
) -> Index:
    """Load the named faces that meet `which`, with the names of their people, or else of those in `whose`."""
    face_ids, owners = map(
        integers, connection.execute(select(joined(faces.c.id), joined(faces.c.person_id)).where(which)).one()
    )
    order = np.lexsort((face_ids, owners))
    face_ids, owners = face_ids[order], owners[order]

    embeddings, rows_by_id = np.empty((len(face_ids), dimensions), EMBEDDING_TYPE), np.argsort(face_ids)
    rising, sound = face_ids[rows_by_id], np.zeros(len(face_ids), bool)
    for ids, some in read_embeddings(connection, dimensions, which):
        rows = rows_by_id[np.searchsorted(rising, ids)]
        embeddings[rows], sound[rows] = some, True
    kept = slice(None) if sound.all() else sound
    who = (
        people.c.id.is_not(None)
        if which is NAMED
        else among(people.c.id, np.unique(owners) if whose is None else whose)
    )
    names, external_ids = (_by_person(connection, column, who) for column in (people.c.name, people.c.external_id))

    def observe(ids: Integers, values: Floats) -> Observed:
        with database.reading() as later:
            return read_observed(later, ids, values)

    return Index(face_ids[kept], owners[kept], embeddings[kept], observe, names, external_ids)


def _by_person(connection: Connection, column: ColumnElement[str], who: ColumnElement[bool]) -> dict[int, str]:
    query = select(joined(people.c.id), joined(column, _BETWEEN_NAMES)).where(column.is_not(None), who)
    ids, texts = connection.execute(query).one()
    return dict(zip(integers(ids).tolist(), texts.split(_BETWEEN_NAMES), strict=True)) if ids else {}
