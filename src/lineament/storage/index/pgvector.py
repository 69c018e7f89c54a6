"""Search in PostgreSQL. The database picks the nearest faces, and their scores are then worked out exactly."""

import numpy as np
from sqlalchemy import Connection, select, text

from lineament.arrays import Floats, Integers
from lineament.calibration.scorer import Scorer
from lineament.storage.backends.postgres import UPKEEP
from lineament.storage.database import Database
from lineament.storage.index.loading import load_index
from lineament.storage.index.ranking import Ranking, rank_people
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.statements import among, count
from lineament.storage.tables import faces

INDEXED_FROM = 50_000  # faces; fewer are searched exactly
_LEAST_EFFORT, _MOST_EFFORT = 600, 1000  # ef_search; at 200, a million faces hid one mate in 25
_FACES_A_PERSON = 8  # to ask for at first
_NAMED = "person_id IS NOT NULL"
_INDEX_STATE = (
    "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(quote_ident(current_schema()) || '.faces_near')"
)


def rank_in_database(database: Database, dimensions: int, probes: Floats, top: int, scorer: Scorer | None) -> Ranking:
    with database.reading() as connection:
        named, shown = connection.execute(text("SELECT named_faces, shown_people FROM clock")).one()
        queries = _queries(probes, scorer)
        ids = {face for query in queries for face in _enough_people(connection, query, min(top, shown), named)}
        near = rank_people([load_index(database, connection, dimensions, among(faces.c.id, ids))], probes, top, scorer)
        theirs = load_index(database, connection, dimensions, among(faces.c.person_id, np.unique(near.people)))
    return Ranking(rank_people([theirs], probes, top, scorer), [theirs], shown, named)


def nearest_faces(connection: Connection, probe: Floats, most: int, scorer: Scorer | None) -> tuple[Integers, int]:
    """The ids of the faces nearest to `probe`, named or not, and how many faces there are."""
    total, (query,) = count(connection, faces, IS_A_FACE), _queries(probe[np.newaxis], scorer)
    return np.array([face for face, _ in _nearest(connection, query, "true", 2 * most, total)], np.int64), total


def _queries(probes: Floats, scorer: Scorer | None) -> Floats:
    """Make vectors whose products with the stored embeddings follow the scorer, but for each face's scale."""
    return scorer.queries(probes)[0] if scorer and len(probes) else probes


def build_index(database: Database) -> None:
    """Build PostgreSQL's index once the gallery is large enough, without keeping anyone from writing."""
    if not database.is_remote:
        return
    with database.reading() as connection:
        is_large = connection.scalar(select(faces.c.id).offset(INDEXED_FROM - 1).limit(1))
        if not is_large or connection.scalar(text(_INDEX_STATE)):
            return
    with database.outside_transactions() as connection:
        lock = "(1279872582, hashtext(current_schema()))"
        if connection.scalar(text(f"SELECT pg_try_advisory_lock{lock}")) and not connection.scalar(text(_INDEX_STATE)):
            for statement in (
                "SET lock_timeout = 0",
                f"SELECT pg_advisory_lock{UPKEEP}",
                *["DROP INDEX faces_near"] * (connection.scalar(text(_INDEX_STATE)) is not None),  # a kill left it
                "CREATE INDEX CONCURRENTLY faces_near ON faces USING hnsw (near halfvec_ip_ops)",
            ):
                connection.execute(text(statement))
            connection.execute(text(f"SELECT pg_advisory_unlock{UPKEEP}"))
    database.finish_erasing()


def _enough_people(connection: Connection, probe: Floats, people: int, named: int) -> list[int]:
    most = _FACES_A_PERSON * (people + 1)
    while True:
        found = _nearest(connection, probe, _NAMED, most, named)
        # More than are needed, since faces' scales and half precision may misplace the last.
        if len(found) < most or len({person for _, person in found}) > 2 * people + 2:
            return [face for face, _ in found]
        most *= 4


def _nearest(connection: Connection, probe: Floats, which: str, most: int, among_faces: int) -> list[tuple[int, int]]:
    distance = "near <#> CAST(:probe AS halfvec)"
    if among_faces < INDEXED_FROM:
        distance = f"({distance}) + 0"  # which no index serves
    else:
        effort = min(max(most, _LEAST_EFFORT), _MOST_EFFORT)
        connection.exec_driver_sql(
            f"SET LOCAL hnsw.ef_search = {effort}; SET LOCAL hnsw.iterative_scan = relaxed_order"
        )
    query = text(f"SELECT id, person_id FROM faces WHERE {which} ORDER BY {distance} LIMIT :most")
    return [
        (row[0], row[1]) for row in connection.execute(query, {"probe": str(probe.round(5).tolist()), "most": most})
    ]
