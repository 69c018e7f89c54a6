"""People: find, list, add and change them."""

import json

from sqlalchemy import Connection, bindparam, delete, func, select

from lineament.results import Person, StoredFace
from lineament.storage.forgotten import allow
from lineament.storage.history.merges import holder_of, merged_into
from lineament.storage.queries.lives import relatives_of
from lineament.storage.queries.photos import PATH, ROOTED, full_path
from lineament.storage.statements import among, insert
from lineament.storage.tables import box, faces, people

_FACES = select(func.count()).where(faces.c.person_id == people.c.id).scalar_subquery()
_NAMES = select(people.c.id, people.c.name).order_by(people.c.id)
_NAMED = _NAMES.where(people.c.name == bindparam("name"))


def list_people(connection: Connection, ids: list[int] | None = None) -> list[Person]:
    """List people by name."""
    query = select(people, _FACES.label("faces")).order_by(people.c.name, people.c.id)
    absorbed, related = merged_into(connection, ids), relatives_of(connection, ids)
    return [
        Person(
            person=row.name,
            person_id=row.id,
            faces=row.faces,
            description=row.description,
            external_id=row.external_id,
            data=row.data and json.loads(row.data),
            merged=tuple(absorbed[row.id]) or None,
            born=row.born,
            died=row.died,
            other_names=row.other_names and tuple(json.loads(row.other_names)),
            relatives=tuple(related[row.id]) or None,
        )
        for row in connection.execute(query if ids is None else query.where(among(people.c.id, ids)))
    ]


def all_names(connection: Connection) -> list[tuple[int, str]]:
    return [(person_id, name) for person_id, name in connection.execute(_NAMES)]


def other_names(connection: Connection) -> list[tuple[int, str]]:
    rows = connection.execute(select(people.c.id, people.c.other_names).where(people.c.other_names.is_not(None)))
    return [(row.id, name) for row in rows for name in json.loads(row.other_names)]


def known_as(connection: Connection, key: int | str) -> list[tuple[int, str]]:
    """The id and name of each person who has this id, or this name."""
    query = _NAMES.where(among(people.c.id, [key])) if isinstance(key, int) else _NAMED
    return [(row.id, row.name) for row in connection.execute(query, {} if isinstance(key, int) else {"name": key})]


def with_external_id(connection: Connection, external_id: str) -> tuple[int, str] | None:
    """Who has this id: as their own, or from someone who was merged into them."""
    return known_as(connection, holder)[0] if (holder := holder_of(connection, external_id)) else None


def add_person(connection: Connection, name: str) -> int:
    allow(connection, name)
    return insert(connection, people, name=name)


def delete_person(connection: Connection, person_id: int) -> None:
    connection.execute(delete(people).where(people.c.id == person_id))


def descriptions(connection: Connection) -> dict[int, str]:
    query = select(people.c.id, people.c.description).where(people.c.description.is_not(None))
    return {row.id: row.description for row in connection.execute(query)}


def enrolled_faces(connection: Connection, person_id: int | None) -> list[StoredFace]:
    query = select(faces.c.id, people.c.name, people.c.id, *PATH, *box).select_from(ROOTED.join(faces).join(people))
    query = query if person_id is None else query.where(people.c.id == person_id)
    return [
        StoredFace(face_id=row[0], person=row[1], person_id=row[2], photo=full_path(*row[3:5]), box=row[5:])
        for row in connection.execute(query.order_by(people.c.name, people.c.id, faces.c.id))
    ]
