"""Read the history, and take an erased person out of it."""

import json
from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from lineament.media.names import fold
from lineament.results import HistoryStep, Page
from lineament.storage.statements import among, count
from lineament.storage.tables import changes, entries, faces, mentions, people, steps

STANDS = steps.c.undone_in.is_(None)
UNDOABLE = steps.c.about.is_(None) & (steps.c.action != "forget")
TURN = func.coalesce(steps.c.turn, steps.c.id)  # a step that was redone counts from then
NAMED_IN = (
    select(steps.c.id)
    .join(changes, changes.c.step_id == steps.c.id)
    .where(changes.c.face_id == faces.c.id, changes.c.target == "faces", STANDS)
    .order_by(TURN.desc())
    .limit(1)
    .correlate(faces)
    .scalar_subquery()
)
_NAMES_SHOWN = 5
_OF_PEOPLE = changes.c.target == "people"


def list_steps(
    connection: Connection,
    offset: int = 0,
    limit: int | None = None,
    *,
    number: int | None = None,
    person_id: int | None = None,
    face_id: int | None = None,
) -> Page[HistoryStep]:
    """List steps, the latest first. An undo or a redo shows the faces and people of the step that it is about."""
    subject, which = func.coalesce(steps.c.about, steps.c.id), list[ColumnElement[bool]]()
    if number is not None:
        which.append(among(steps.c.id, [number]))
    if person_id is not None:
        which.append(subject.in_(select(mentions.c.step_id).where(mentions.c.person_id == person_id)))
    if face_id is not None:
        which.append(subject.in_(select(changes.c.step_id).where(among(changes.c.face_id, [face_id]))))
    touched = select(func.count(changes.c.face_id.distinct())).where(changes.c.step_id == subject).scalar_subquery()
    query = select(steps, touched.label("faces")).where(*which).order_by(steps.c.id.desc()).offset(offset).limit(limit)
    rows = connection.execute(query).all()
    names = _names_in(connection, {row.about or row.id for row in rows})
    items = [
        HistoryStep(
            step=row.id,
            action=row.action,
            when=row.at,
            who=row.who,
            source=row.source,
            undone=bool(row.undone_in),
            about=row.about,
            faces=row.faces,
            people=tuple(names[row.about or row.id][:_NAMES_SHOWN]),
            more_people=len(names[row.about or row.id][_NAMES_SHOWN:]),
        )
        for row in rows
    ]
    return Page(items, count(connection, steps, *which))


def faces_of_step(connection: Connection, step_id: int) -> tuple[int, ...]:
    query = select(changes.c.face_id).where(changes.c.step_id == step_id, changes.c.face_id.is_not(None))
    return tuple(sorted(set(connection.scalars(query))))


def next_to_undo(connection: Connection) -> tuple[int, str] | None:
    query = select(steps.c.id, steps.c.action).where(STANDS, UNDOABLE).order_by(TURN.desc()).limit(1)
    return (row.id, row.action) if (row := connection.execute(query).first()) else None


def undone_people(connection: Connection, name: str) -> list[int]:
    """The people of this name who are gone only because the step that added them is undone."""
    query = select(changes.c.key, changes.c.after).join(steps, steps.c.id == changes.c.step_id)
    rows = connection.execute(query.where(_OF_PEOPLE, ~STANDS, changes.c.after != "null"))
    found = {json.loads(row.key)[0] for row in rows if json.loads(row.after)[0] == name}
    return sorted(found - set(connection.scalars(select(people.c.id).where(among(people.c.id, found)))))


def former_selves(connection: Connection, person_id: int) -> tuple[set[int], set[str]]:
    """A person's id with those of the people who were merged into them, and every name that any of these has had."""
    ids, names, unseen = {person_id}, set[str](), [person_id]
    while unseen:
        theirs = select(mentions.c.step_id).where(mentions.c.person_id == (one := unseen.pop()))
        query = select(changes, steps.c.undone_in).join(steps, steps.c.id == changes.c.step_id)
        for row in connection.execute(query.where(_OF_PEOPLE, steps.c.id.in_(theirs))):
            (other,), before, after = map(json.loads, (row.key, row.before, row.after))
            if other == one:
                names |= {values[0] for values in (before, after) if values}
            elif after is None and not row.undone_in and other not in ids:
                ids.add(other)
                unseen.append(other)
    return ids, names


def faces_added_for(connection: Connection, person_ids: set[int]) -> list[int]:
    """The faces that an undone step added for these people, which are kept for a redo."""
    query = select(changes.c.face_id, changes.c.before, changes.c.after).join(steps, steps.c.id == changes.c.step_id)
    rows = connection.execute(query.where(~STANDS, changes.c.target == "faces")).all()
    added = {row.face_id for row in rows if row.before == "null"}
    return sorted(added & {row.face_id for row in rows if json.loads(row.after)[0] in person_ids})


def keep_face(connection: Connection, face_id: int) -> None:
    """Record that a scan has found this face too, so that undoing the step that added it only takes its name."""
    added = changes.c.face_id == face_id, changes.c.target == "faces", changes.c.before == "null"
    connection.execute(update(changes).where(*added), {"before": "[null]"})


def copy_changes(connection: Connection, face_id: int, copy_id: int) -> None:
    """Give a face's copy the same history, so that it loses its name when the original does."""
    for row in connection.execute(select(changes).where(changes.c.face_id == face_id).order_by(changes.c.id)).all():
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        key = json.dumps([copy_id, *json.loads(row.key)[1:]])
        connection.execute(changes.insert(), values | {"face_id": copy_id, "key": key})


def forget_people(connection: Connection, ids: set[int], names: Iterable[str]) -> None:
    """Take people out of the history. A step that is about others too keeps their part."""
    theirs = select(mentions.c.step_id).where(among(mentions.c.person_id, ids))
    others = select(mentions.c.step_id).where(~among(mentions.c.person_id, ids))
    alone = steps.c.id.not_in(others) & ~exists().where(entries.c.step_id == steps.c.id)
    connection.execute(delete(steps).where(steps.c.id.in_(theirs), alone | (steps.c.action == "merge")))
    connection.execute(delete(changes).where(_OF_PEOPLE, changes.c.key.in_([f"[{one}]" for one in ids])))
    connection.execute(delete(mentions).where(among(mentions.c.person_id, ids)))
    spelt = [_letters(name) for name in names if len(_letters(name)) > 2]
    for source in connection.scalars(select(steps.c.source).distinct()).all():
        if source and "." in source and any(name in _letters(source) for name in spelt):  # a file named after them
            connection.execute(update(steps).where(steps.c.source == source), {"source": "a file"})


def drop_empty_steps(connection: Connection) -> None:
    empty = ~exists().where(changes.c.step_id == steps.c.id), ~exists().where(entries.c.step_id == steps.c.id)
    connection.execute(delete(steps).where(UNDOABLE, *empty))
    subjects = steps.alias()
    connection.execute(delete(steps).where(steps.c.about.not_in(select(subjects.c.id)), steps.c.about.is_not(None)))


def _names_in(connection: Connection, step_ids: set[int]) -> dict[int, list[str]]:
    query = select(mentions, people.c.name).outerjoin(people, people.c.id == mentions.c.person_id)
    rows, names = (
        connection.execute(query.where(among(mentions.c.step_id, step_ids))).all(),
        defaultdict[int, list[str]](list),
    )
    gone = {}
    if any(row.name is None for row in rows):
        for change in connection.execute(select(changes).where(_OF_PEOPLE).order_by(changes.c.id)):
            gone[json.loads(change.key)[0]] = (json.loads(change.after) or json.loads(change.before))[0]
    for row in sorted(rows):
        names[row.step_id] += filter(None, [row.name or gone.get(row.person_id)])
    return names


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
