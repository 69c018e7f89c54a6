"""Groups, and the faces that are placed in them or kept out of them."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, Integer, bindparam, delete, exists, func, literal, select, union, union_all, update

from lineament.clustering.scenes import scenes_of
from lineament.results import Group
from lineament.storage.queries.embeddings import IS_A_FACE
from lineament.storage.statements import among, in_parts, insert
from lineament.storage.tables import (
    ANSWERED,
    ANYONE,
    cannot_links,
    changes,
    clock,
    details,
    faces,
    groups,
    people,
    placements,
)

_IS_ANSWER, _SIDES = placements.c.reason.startswith(ANSWERED), ("before", "after")
_QUOTES = changes.c.target == "placements", (changes.c.before + changes.c.after).contains(ANSWERED)


@dataclass(frozen=True)
class Constraints:
    """What people have said of faces. An anchor is the group that a name or a correction holds a face in, or 0."""

    faces: list[tuple[int, ...]]  # id, photo and anchor, by rising id
    cannot_link: list[tuple[int, ...]]  # a face, and a group that it was taken out of


def list_groups(connection: Connection) -> list[Group]:
    """List the groups, the largest first."""
    named = select(
        groups.c.id, func.count().label("confirmed"), func.count().label("size"), func.min(faces.c.id).label("first")
    )
    placed = select(placements.c.group_id, literal(0), func.count(), func.min(placements.c.face_id))
    counts = union_all(
        named.join_from(faces, groups, faces.c.person_id == groups.c.person_id).group_by(
            faces.c.person_id, groups.c.id
        ),
        placed.where(placements.c.group_id.is_not(None)).group_by(placements.c.group_id),
    ).subquery()
    size = func.sum(counts.c.size)
    rows = connection.execute(
        select(groups.c.id, people.c.name, people.c.id, size, func.sum(counts.c.confirmed), func.min(counts.c.first))
        .select_from(counts.join(groups, groups.c.id == counts.c.id).outerjoin(people))
        .group_by(groups.c.id, people.c.id)
        .order_by(size.desc(), groups.c.id)
    ).all()
    clashing = clashes(connection)
    return [
        Group(
            group=group,
            person=name,
            person_id=person_id,
            faces=int(total),
            confirmed=int(confirmed),
            face_id=first,
            clashes=clashing.get(group, ()),
        )
        for group, name, person_id, total, confirmed, first in rows
    ]


def clashes(connection: Connection, numbers: list[int] | None = None) -> dict[int, tuple[int, ...]]:
    """Each group's faces that are seen together with another of them, so that one of the two is likely wrong."""
    columns = faces.c.id, faces.c.photo_id
    named = select(groups.c.id.label("number"), *columns).join_from(
        groups, faces, faces.c.person_id == groups.c.person_id
    )
    placed = select(placements.c.group_id, *columns).join_from(placements, faces)
    if numbers is not None:
        named, placed = named.where(among(groups.c.id, numbers)), placed.where(among(placements.c.group_id, numbers))
    members = union_all(named, placed.where(placements.c.group_id.is_not(None))).subquery()
    sharing = select(members, func.count().over(partition_by=members.c["number", "photo_id"]).label("size")).subquery()
    query = select(sharing, *details.c["page", "print", "start", "end"]).outerjoin(
        details, details.c.face_id == sharing.c.id
    )
    places, found = defaultdict(list), defaultdict[int, list[int]](list)
    for row in connection.execute(query.where(sharing.c.size > 1)):
        places[row.number, row.photo_id, row.page, row.print].append(row)
    for (number, *_), rows in places.items():
        scenes = scenes_of([(row.start, row.end) for row in rows])
        times = Counter(scene for theirs in scenes for scene in theirs)
        found[number] += [
            row.id for row, theirs in zip(rows, scenes, strict=True) if max(map(times.__getitem__, theirs)) > 1
        ]
    return {number: tuple(sorted(ids)) for number, ids in found.items()}


def samples_of(connection: Connection, numbers: list[int], most: int) -> list[tuple[int, int]]:
    """Groups, each with a few of the faces that are placed in it."""
    rank = func.row_number().over(partition_by=placements.c.group_id, order_by=placements.c.face_id).label("rank")
    ranked = select(*placements.c["group_id", "face_id"], rank).where(among(placements.c.group_id, numbers)).subquery()
    return [(row[0], row[1]) for row in connection.execute(select(ranked).where(ranked.c.rank <= most))]


def owners(connection: Connection) -> dict[int, int]:
    """Each named group's person."""
    return {row.id: row.person_id for row in connection.execute(select(groups).where(groups.c.person_id.is_not(None)))}


def reasoned(connection: Connection) -> dict[int, int]:
    """The faces that a listed name holds in a group."""
    query = select(*placements.c["face_id", "group_id"]).where(placements.c.reason.is_not(None), ~_IS_ANSWER)
    return {row.face_id: row.group_id for row in connection.execute(query)}


def quoted_answers(connection: Connection) -> set[str]:
    """The reasons that quote an answer to a sheet, with those that only the history still has."""
    earlier = connection.execute(select(changes.c.before, changes.c.after).where(*_QUOTES)).all()
    held = (values[-1] for row in earlier for values in map(json.loads, row) if values)
    now = connection.scalars(select(placements.c.reason).where(_IS_ANSWER))
    return {reason for reason in (*now, *held) if isinstance(reason, str) and reason.startswith(ANSWERED)}


def rewrite_answers(connection: Connection, rewrite: Callable[[str], str]) -> None:
    """Rewrite what those reasons say after their fixed beginning."""
    for old in quoted_answers(connection):
        if (new := ANSWERED + rewrite(old.removeprefix(ANSWERED))) != old:
            connection.execute(update(placements).where(placements.c.reason == old), {"reason": new})
            both = {side: func.replace(changes.c[side], json.dumps(old), json.dumps(new)) for side in _SIDES}
            connection.execute(update(changes).where(*_QUOTES).values(both))


def suggested_for(connection: Connection, person_id: int) -> set[int]:
    query = select(placements.c.face_id).join(groups, groups.c.id == placements.c.group_id)
    return set(connection.scalars(query.where(groups.c.person_id == person_id)))


def drop_placements(connection: Connection, face_ids: list[int]) -> None:
    connection.execute(delete(placements).where(among(placements.c.face_id, face_ids)))


def release_suggestions(connection: Connection, person_ids: set[int]) -> None:
    theirs = placements.c.group_id.in_(select(groups.c.id).where(among(groups.c.person_id, person_ids)))
    connection.execute(
        update(placements).where(theirs, placements.c.reason.is_not(None)), {"pinned": 0, "reason": None}
    )


def group_of(connection: Connection, person_id: int) -> int | None:
    found: int | None = connection.scalar(select(groups.c.id).where(groups.c.person_id == person_id))
    return found


def owner_of(connection: Connection, group: int) -> tuple[int, str] | None:
    query = select(people.c.id, people.c.name).join_from(groups, people).where(groups.c.id == group)
    row = connection.execute(query).first()
    return (row.id, row.name) if row else None


def add_group(connection: Connection, person_id: int | None = None) -> int:
    return insert(connection, groups, person_id=person_id)


def give_everyone_a_group(connection: Connection) -> None:
    # With NOT IN, PostgreSQL compares every pair once the list outgrows its memory.
    without = select(people.c.id).where(~exists().where(groups.c.person_id == people.c.id)).order_by(people.c.id)
    connection.execute(groups.insert().from_select(["person_id"], without))


def kept_out_of(connection: Connection, group: int) -> list[int]:
    return list(connection.scalars(select(cannot_links.c.face_id).where(cannot_links.c.group_id == group)))


def set_aside_among(connection: Connection, face_ids: list[int]) -> set[int]:
    query = select(placements.c.face_id).where(among(placements.c.face_id, face_ids), placements.c.not_a_face != 0)
    return set(connection.scalars(query))


def read_constraints(connection: Connection, last: int = 2**62) -> Constraints:
    """Read the constraints on the faces up to the id `last`."""
    anchor = func.coalesce(groups.c.id, placements.c.pinned * placements.c.group_id, 0)
    anchored = select(faces.c.id, faces.c.photo_id, anchor).select_from(
        faces.outerjoin(groups, groups.c.person_id == faces.c.person_id).outerjoin(placements)
    )
    kept_out = select(cannot_links).join(faces).where(cannot_links.c.group_id != ANYONE)
    queries = anchored.order_by(faces.c.id), kept_out.order_by(*cannot_links.c)
    return Constraints(
        *([*map(tuple, connection.execute(query.where(IS_A_FACE, faces.c.id <= last)))] for query in queries)
    )


def free_placements(connection: Connection) -> dict[int, int]:
    """Each face's group, where no name or correction refers to that group's number."""
    pinned = select(placements.c.group_id).where(placements.c.pinned != 0)
    referred = set(connection.scalars(union(pinned, select(cannot_links.c.group_id))))
    query = select(placements.c.face_id, placements.c.group_id).join(groups, groups.c.id == placements.c.group_id)
    rows = connection.execute(query.where(groups.c.person_id.is_(None)))
    return {face_id: group for face_id, group in rows if group not in referred}


def replace_placements(connection: Connection, placed: list[tuple[int, int]]) -> None:
    """Put faces in these groups, in place of every placement that no correction holds."""
    free = placements.c.pinned == 0, placements.c.not_a_face == 0
    held = {(row[0], row[1]) for row in connection.execute(select(*placements.c["face_id", "group_id"]).where(*free))}
    for some in in_parts(face_id for face_id, _ in held - {*placed}):
        connection.execute(delete(placements).where(placements.c.face_id.in_(some)))
    now = select(clock.c.writes).scalar_subquery()
    unnamed = select(faces.c.id, bindparam("number", type_=Integer), now).where(
        faces.c.id == bindparam("face"), faces.c.person_id.is_(None)
    )
    if rows := [{"face": face_id, "number": group} for face_id, group in placed if (face_id, group) not in held]:
        connection.execute(placements.insert().from_select(["face_id", "group_id", "since"], unnamed), rows)
