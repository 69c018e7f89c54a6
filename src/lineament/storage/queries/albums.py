"""Whole photos, by who is in them."""

from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.queries.photos import PATH, ROOTED, full_path
from lineament.storage.statements import among
from lineament.storage.tables import details, faces, groups, people, photos, placements, scans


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


def photos_in_use(connection: Connection) -> set[int]:
    """The ids of all photos but those whose enrolment is undone."""
    query = select(photos.c.id).outerjoin(scans)
    has_face = exists().where(faces.c.photo_id == photos.c.id, IS_A_FACE)
    return set(connection.scalars(query.where(scans.c.stamp.is_not(None) | has_face)))


def pictures_of(connection: Connection, person_id: int, *, suggested: bool) -> set[Picture]:
    shown = select(faces.c.photo_id, details.c.print).select_from(faces.outerjoin(details))
    placed = shown.join(placements, placements.c.face_id == faces.c.id).join(
        groups, groups.c.id == placements.c.group_id
    )
    queries = [shown.where(faces.c.person_id == person_id), placed.where(groups.c.person_id == person_id)]
    return {(row.photo_id, row.print) for query in queries[: 1 + suggested] for row in connection.execute(query)}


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
