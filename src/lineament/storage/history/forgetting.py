"""Follow a person through the history by their ids, and take them out of it."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Select, delete, exists, select, update

from lineament.results import Person
from lineament.storage.history.steps import OF_PEOPLE, STANDS, UNDOABLE
from lineament.storage.history.tracking import TRACKED
from lineament.storage.statements import among
from lineament.storage.tables import changes, entries, mentions, people, steps

_CHANGES = select(changes, steps.c.undone_in).join(steps, steps.c.id == changes.c.step_id)


def undone_people(connection: Connection) -> list[Person]:
    """The people who are gone only because the step that added them is undone, once as each such step left them."""
    rows = connection.execute(_CHANGES.where(OF_PEOPLE, ~STANDS, changes.c.after != "null").order_by(changes.c.id))
    versions = [(json.loads(row.key)[0], json.loads(row.after)) for row in rows]
    ids = {person_id for person_id, _ in versions}
    merged_away = _CHANGES.where(OF_PEOPLE, STANDS, changes.c.after == "null", changes.c.step_id.in_(_steps_of(ids)))
    ids -= {json.loads(row.key)[0] for row in connection.execute(merged_away)}
    ids -= set(connection.scalars(select(people.c.id).where(among(people.c.id, ids))))
    return [
        Person(
            person=name, person_id=person_id, faces=0, description=description, external_id=more[0] if more else None
        )
        for person_id, (name, description, *more) in versions
        if person_id in ids
    ]


def former_selves(connection: Connection, person_id: int) -> tuple[set[int], set[str]]:
    """A person's id with those of the people who were merged into them, and every name that any of these has had."""
    ids, names, unseen = {person_id}, set[str](), [person_id]
    while unseen:
        theirs = _CHANGES.where(OF_PEOPLE, steps.c.id.in_(_steps_of({one := unseen.pop()})))
        for row in connection.execute(theirs.where((changes.c.key == f"[{one}]") | (changes.c.after == "null"))):
            (other,), before, after = map(json.loads, (row.key, row.before, row.after))
            if other == one:
                names |= {name for values in (before, after) if values for name in _names_of(values)}
            elif after is None and not row.undone_in and other not in ids:
                ids.add(other)
                unseen.append(other)
    return ids, names


def names_from_lists(connection: Connection, ids: set[int]) -> set[str]:
    """The names under which a catalogue or a photo's metadata started any of these people."""
    started = steps.c.action.in_(["catalogue", "suggest", "answers"]), changes.c.key.in_([f"[{one}]" for one in ids])
    rows = connection.execute(_CHANGES.where(OF_PEOPLE, steps.c.id.in_(_steps_of(ids)), *started))
    return {json.loads(row.after)[0] for row in rows}


def faces_ever_named(connection: Connection, ids: set[int]) -> set[int]:
    """The faces that any step, standing or undone, gave to these people or took from them."""
    owners = [f"[{one}]" for one in ids]
    theirs = changes.c.step_id.in_(_steps_of(ids)), changes.c.before.in_(owners) | changes.c.after.in_(owners)
    return set(connection.scalars(select(changes.c.face_id).where(changes.c.target == "faces", *theirs)))


def people_given(connection: Connection, face_id: int) -> set[int]:
    """Everyone whom a step has named this face as."""
    query = select(changes.c.after).where(changes.c.face_id == face_id, changes.c.target == "faces")
    return {person for after in connection.scalars(query) if (person := json.loads(after)[0])}


def forget_people(connection: Connection, ids: set[int]) -> None:
    """Take people out of the history. A step that is about others too keeps their part."""
    theirs, others = steps.c.id.in_(_steps_of(ids)), mentions.alias()
    for merge in connection.execute(select(steps).where(theirs, steps.c.action == "merge", ~STANDS)).all():
        _drop_merge(connection, merge.id, merge.undone_in)
    shared = exists().where(others.c.step_id == steps.c.id, ~among(others.c.person_id, ids))
    alone = ~shared & ~exists().where(entries.c.step_id == steps.c.id)
    connection.execute(delete(steps).where(theirs, alone | (steps.c.action == "merge")))
    own_rows = changes.c.step_id.in_(_steps_of(ids)), changes.c.key.in_([f"[{one}]" for one in ids])
    connection.execute(delete(changes).where(OF_PEOPLE, *own_rows))
    for one in ids:
        with_them = changes.c.key.startswith(f"[{one},") | changes.c.key.endswith(f" {one}]")
        connection.execute(delete(changes).where(changes.c.target == "relatives", own_rows[0], with_them))
    connection.execute(delete(mentions).where(among(mentions.c.person_id, ids)))


def drop_empty_steps(connection: Connection) -> None:
    empty = ~exists().where(changes.c.step_id == steps.c.id), ~exists().where(entries.c.step_id == steps.c.id)
    connection.execute(delete(steps).where(UNDOABLE, *empty))
    subjects = steps.alias()
    connection.execute(delete(steps).where(steps.c.about.is_not(None), ~exists().where(subjects.c.id == steps.c.about)))


def authors(connection: Connection) -> list[str]:
    """Everyone who has made a step."""
    return list(connection.scalars(select(steps.c.who).where(steps.c.who.is_not(None)).distinct()))


def sources_of(connection: Connection, ids: set[int], action: str) -> set[str]:
    """The files, such as family trees, from which steps of this kind told of these people."""
    return set(
        connection.scalars(select(steps.c.source).where(steps.c.action == action, steps.c.id.in_(_steps_of(ids))))
    )


def replace_author(connection: Connection, who: str, other: str) -> None:
    connection.execute(update(steps).where(steps.c.who == who), {"who": other})


def rewrite_sources(connection: Connection, rewrite: Callable[[str], str]) -> None:
    """Rewrite the names of the files that steps came from."""
    for source in connection.scalars(select(steps.c.source).where(steps.c.source.contains(".")).distinct()).all():
        if (other := rewrite(source)) != source:
            connection.execute(update(steps).where(steps.c.source == source), {"source": other})


def _names_of(values: list[Any]) -> list[str]:
    row = dict(zip(TRACKED["people"].columns, values, strict=False))
    return [row["name"], *json.loads(row.get("other_names") or "[]")]


def _steps_of(ids: set[int]) -> Select[int]:
    return select(mentions.c.step_id).where(among(mentions.c.person_id, ids))


def _drop_merge(connection: Connection, merge: int, undone_in: int) -> None:
    """Drop an undone merge, and the undone changes to its people from while it stood, which mix their details."""
    both = set(connection.scalars(select(mentions.c.person_id).where(mentions.c.step_id == merge)))
    during = select(steps).where(steps.c.id > merge, steps.c.id < undone_in, ~STANDS, steps.c.id.in_(_steps_of(both)))
    for step in connection.execute(during).all():
        if step.action == "merge":
            _drop_merge(connection, step.id, step.undone_in)
        rows = changes.c.step_id == step.id, changes.c.key.in_([f"[{one}]" for one in both])
        connection.execute(delete(changes).where(OF_PEOPLE, *rows))
    connection.execute(delete(steps).where(steps.c.id == merge))
