"""Counts and pages for someone who reviews a gallery. No page needs more than the indexes and its own rows."""

from sqlalchemy import ColumnElement, Connection, exists, func, select

from lineament.results import GroupPreview, Overview, Page, PhotoFaces
from lineament.storage.history.steps import next_to_undo
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.queries.groups import clashes
from lineament.storage.queries.photos import PATH, ROOTED, full_path
from lineament.storage.queries.sightings import Selection, sightings
from lineament.storage.statements import among, count
from lineament.storage.tables import SET_ASIDE, WITHDRAWN, details, faces, groups, people, photos, placements, scans

_SAMPLES = 4
# Only faces with no confirmed name are placed. In a person's group, they are suggestions.
_PLACED = placements.join(groups, groups.c.id == placements.c.group_id)
_WITHDRAWN = select(placements.c.face_id).where(placements.c.not_a_face == WITHDRAWN)
_FACELESS = scans.c.missing == 0, ~exists().where(faces.c.photo_id == scans.c.photo_id, faces.c.id.not_in(_WITHDRAWN))


def overview(connection: Connection) -> Overview:
    grouped, suggested = (count(connection, _PLACED, _is_suggestion(named)) for named in (False, True))
    set_aside, withdrawn = (count(connection, placements, placements.c.not_a_face == n) for n in (SET_ASIDE, WITHDRAWN))
    everyone, named = count(connection, faces), count(connection, faces, faces.c.person_id.is_not(None))
    shared = select(people.c.name).group_by(people.c.name).having(func.count() > 1).order_by(people.c.name)
    return Overview(
        people=count(connection, people),
        photos=count(connection, photos),
        faces=everyone - set_aside - withdrawn,
        named=named,
        unnamed=_count_groups(connection, suggested=False),
        suggested=suggested,
        alone=everyone - named - grouped - suggested - set_aside - withdrawn,
        set_aside=set_aside,
        faceless=count(connection, scans, *_FACELESS),
        undo=latest[1] if (latest := next_to_undo(connection)) else None,
        undo_step=latest[0] if latest else None,
        namesakes=tuple(connection.scalars(shared)),
    )


def group_previews(connection: Connection, suggested: bool, offset: int, limit: int | None) -> Page[GroupPreview]:
    name = select(people.c.name).where(people.c.id == groups.c.person_id).scalar_subquery()
    query = select(placements.c.group_id, name, groups.c.person_id, func.count()).select_from(_PLACED)
    query = query.where(_is_suggestion(suggested)).group_by(placements.c.group_id, groups.c.person_id)
    rows = connection.execute(
        query.order_by(func.count().desc(), placements.c.group_id).offset(offset).limit(limit)
    ).all()
    clashing = clashes(connection, [row[0] for row in rows])
    samples = select(placements.c.face_id).order_by(placements.c.face_id).limit(_SAMPLES)
    previews = [
        GroupPreview(
            group=group,
            person=person,
            person_id=person_id,
            faces=size,
            samples=tuple(connection.scalars(samples.where(placements.c.group_id == group))),
            clashes=clashing.get(group, ()),
        )
        for group, person, person_id, size in rows
    ]
    return Page(previews, _count_groups(connection, suggested=suggested))


def first_faces(connection: Connection, person_ids: list[int]) -> dict[int, int]:
    query = select(faces.c.person_id, func.min(faces.c.id)).where(among(faces.c.person_id, person_ids))
    suggested = select(groups.c.person_id, func.min(placements.c.face_id)).select_from(_PLACED)
    suggested = suggested.where(among(groups.c.person_id, person_ids)).group_by(groups.c.person_id)
    return dict([*connection.execute(suggested).all(), *connection.execute(query.group_by(faces.c.person_id)).all()])


def faceless_photos(connection: Connection, offset: int, limit: int | None) -> Page[PhotoFaces]:
    query = select(scans.c.photo_id).where(*_FACELESS).order_by(scans.c.photo_id).offset(offset).limit(limit)
    found = (photo_faces(connection, photo_id) for photo_id in connection.scalars(query).all())
    return Page(list(filter(None, found)), count(connection, scans, *_FACELESS))


def group_photos(connection: Connection, limit: int | None) -> list[PhotoFaces]:
    is_whole = (details.c[name].is_(None) for name in ("page", "start", "print"))
    query = select(faces.c.photo_id).select_from(faces.outerjoin(details)).where(IS_A_FACE, *is_whole)
    query = query.group_by(faces.c.photo_id).having(func.count() > 1).order_by(func.count().desc(), faces.c.photo_id)
    return [
        one for photo_id in connection.scalars(query.limit(limit)).all() if (one := photo_faces(connection, photo_id))
    ]


def photo_faces(connection: Connection, photo_id: int) -> PhotoFaces | None:
    query = select(*PATH, photos.c.width, photos.c.height).select_from(ROOTED).where(among(photos.c.id, [photo_id]))
    if not (row := connection.execute(query).first()):
        return None
    found = tuple(sightings(connection, Selection(photo_id=photo_id)))
    return PhotoFaces(
        photo_id=photo_id, photo=full_path(row.root, row.path), width=row.width, height=row.height, faces=found
    )


def _is_suggestion(suggested: bool) -> ColumnElement[bool]:
    return groups.c.person_id.is_not(None) == suggested


def _count_groups(connection: Connection, *, suggested: bool) -> int:
    query = select(func.count(placements.c.group_id.distinct())).select_from(_PLACED)
    return connection.execute(query.where(_is_suggestion(suggested))).scalar_one()
