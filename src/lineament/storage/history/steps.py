"""Read the history, and keep it in step with a scan."""

import json
from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, func, select, update

from lineament.results import HistoryStep, Page
from lineament.storage.statements import among, count, in_parts
from lineament.storage.tables import changes, faces, mentions, people, steps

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
OF_PEOPLE = changes.c.target == "people"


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


def _names_in(connection: Connection, step_ids: set[int]) -> dict[int, list[str]]:
    query = select(mentions, people.c.name).outerjoin(people, people.c.id == mentions.c.person_id)
    rows, names = (
        connection.execute(query.where(among(mentions.c.step_id, step_ids))).all(),
        defaultdict[int, list[str]](list),
    )
    gone = {}
    for keys in in_parts({json.dumps([row.person_id]) for row in rows if row.name is None}):
        theirs = select(changes).where(OF_PEOPLE, changes.c.key.in_(keys)).order_by(changes.c.id)
        for change in connection.execute(theirs):
            gone[json.loads(change.key)[0]] = (json.loads(change.after) or json.loads(change.before))[0]
    for row in sorted(rows):
        names[row.step_id] += filter(None, [row.name or gone.get(row.person_id)])
    return names
