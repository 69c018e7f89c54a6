"""Whole photos, by who is in them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, exists, select

from lineament.arrays import Integers
from lineament.media.names import same_spelling
from lineament.storage.history.steps import STANDS
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.queries.photos import PATH, ROOTED, full_path
from lineament.storage.statements import among, among_or_all, integers, joined
from lineament.storage.tables import details, entries, faces, groups, listed, people, photos, placements, scans, steps

_BETWEEN = "\x1f"  # no name has a control character
_FEW = 5000  # photos; for more, reading every face is quicker than looking theirs up


class Place(NamedTuple):
    """Where a face is."""

    photo_id: int
    print: int | None
    page: int | None
    start: float | None
    end: float | None


class ShownFace(NamedTuple):
    id: int
    person: str | None
    suggested: str | None
    person_id: int | None
    print: int | None


class Shown(NamedTuple):
    id: int
    path: str | None
    sha256: bytes
    missing: bool
    faces: list[ShownFace]  # from the left


def photos_in_use(connection: Connection, photo_ids: Collection[int] | None = None) -> Integers:
    """The rising ids of these photos or of all, but for those whose enrolment is undone."""

    def ids_in(column: ColumnElement[int], some: Collection[int] | None, *conditions: ColumnElement[bool]) -> Integers:
        return integers(connection.scalar(select(joined(column)).where(among_or_all(column, some), *conditions)))

    scanned = ids_in(scans.c.photo_id, photo_ids, scans.c.stamp.is_not(None))
    asked = ids_in(photos.c.id, None) if photo_ids is None else np.fromiter(photo_ids, np.int64)
    others = asked[~np.isin(asked, scanned)].tolist()
    with_faces = ids_in(faces.c.photo_id, others if len(others) <= _FEW else photo_ids, IS_A_FACE)
    return np.flatnonzero(np.bincount(np.concatenate([scanned, with_faces])))


def places_of(connection: Connection, person_id: int, *, suggested: bool) -> list[Place]:
    """Where a person's confirmed faces are, and if asked, those that are `suggested` for them."""
    shown = select(faces.c.photo_id, *details.c[Place._fields[1:]]).select_from(faces.outerjoin(details))
    placed = shown.join(placements, placements.c.face_id == faces.c.id).join(
        groups, groups.c.id == placements.c.group_id
    )
    queries = [shown.where(faces.c.person_id == person_id), placed.where(groups.c.person_id == person_id)]
    return [Place._make(row) for query in queries[: 1 + suggested] for row in connection.execute(query).all()]


def listed_on(connection: Connection, person_id: int | None, name: str) -> set[Picture]:
    """The pictures for which a person is listed, or their name with no link to anybody."""
    is_gone = ~exists().where(people.c.id == listed.c.person_id)
    unlinked, wanted = listed.c.name.is_not(None) & (listed.c.person_id.is_(None) | is_gone), same_spelling(name)
    names = connection.scalar(select(joined(listed.c.name, _BETWEEN)).where(unlinked)) or ""
    written = [one for one in {*names.split(_BETWEEN)} if same_spelling(one) == wanted]
    theirs = among(listed.c.person_id, [person_id] if person_id else []) | (listed.c.name.in_(written) & unlinked)
    query = select(entries.c.photo_id, entries.c.print).where(entries.c.id.in_(select(listed.c.entry_id).where(theirs)))
    return {(photo, number) for photo, number in connection.execute(query.outerjoin(steps).where(STANDS)).all()}


def contents(connection: Connection, ids: list[int]) -> dict[int, Shown]:
    query = select(photos.c.id, *PATH, photos.c.sha256, scans.c.missing).select_from(ROOTED.outerjoin(scans))
    shown = {
        row.id: Shown(row.id, full_path(row.root, row.path), row.sha256, bool(row.missing), [])
        for row in connection.execute(query.where(among(photos.c.id, ids)))
    }
    guess = people.alias()
    named = (
        faces.outerjoin(people)
        .outerjoin(details)
        .outerjoin(placements)
        .outerjoin(groups, groups.c.id == placements.c.group_id)
    )
    rows = select(faces.c.photo_id, faces.c.id, people.c.name, guess.c.name, people.c.id, details.c.print).where(
        among(faces.c.photo_id, ids), IS_A_FACE
    )
    rows = rows.select_from(named.outerjoin(guess, guess.c.id == groups.c.person_id)).order_by(faces.c.x1)
    for photo, *face in connection.execute(rows):
        shown[photo].faces.append(ShownFace(*face))
    return shown
