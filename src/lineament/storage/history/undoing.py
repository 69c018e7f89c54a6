"""Undo and redo any step that no other rests on. Both are themselves recorded."""

import json
from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, select, update

from lineament.errors import GalleryError, NoSuchRecordError
from lineament.media.boxes import pair_boxes
from lineament.results import HistoryStep
from lineament.storage.history.merges import holder_of
from lineament.storage.history.steps import STANDS, TURN, UNDOABLE, list_steps
from lineament.storage.history.tracking import TRACKED, Key, Target, Values, add_step
from lineament.storage.statements import among, upsert
from lineament.storage.tables import (
    WITHDRAWN,
    box,
    changes,
    details,
    faces,
    groups,
    mentions,
    people,
    placements,
    steps,
)

_Moves = dict[Target, dict[Key, tuple[Values, Values]]]  # each row as it is expected to be, and as it is to become


def undo(connection: Connection, number: int | None) -> int:
    """Take a step back, and give its number. By default it is the latest that stands."""
    latest = select(steps).where(STANDS, UNDOABLE).order_by(TURN.desc()).limit(1)
    step = _numbered(connection, number) if number is not None else connection.execute(latest).first()
    if not step:
        raise GalleryError("nothing to undo")
    if step.about:
        return (redo if step.action == "undo" else undo)(connection, step.about)
    if step.undone_in:
        raise GalleryError(f"step {step.id} is undone already", code="step_unchanged")
    _check_free(connection, step.id, (step.turn or step.id) < TURN, "undone")
    _apply(connection, step.id, backwards=True)
    entry = add_step(connection, "undo", about=step.id)
    connection.execute(update(steps).where(steps.c.id == step.id), {"undone_in": entry})
    _drop_unused_people(connection, step.id)
    return int(step.id)


def redo(connection: Connection, number: int | None) -> int:
    """Make a step again, and give its number. By default it is the one that was undone last."""
    latest = select(steps).where(~STANDS).order_by(steps.c.undone_in.desc()).limit(1)
    step = _numbered(connection, number) if number is not None else connection.execute(latest).first()
    if not step or not step.undone_in:
        raise (
            GalleryError(f"step {step.id} is not undone", code="step_unchanged")
            if step
            else GalleryError("nothing to redo")
        )
    _check_free(connection, step.id, steps.c.id > step.id, "redone")
    if step.action == "add a face":
        _check_not_drawn_again(connection, step.id)
    _restore_people(connection, step.id)
    _apply(connection, step.id, backwards=False)
    entry = add_step(connection, "redo", about=step.id)
    connection.execute(update(steps).where(steps.c.id == step.id), {"undone_in": None, "turn": entry})
    return int(step.id)


def _numbered(connection: Connection, number: int) -> Row:  # type: ignore[type-arg]
    if not (step := connection.execute(select(steps).where(among(steps.c.id, [number]))).first()):
        raise NoSuchRecordError(f"no step has the number {number}")
    if step.action == "forget":
        raise GalleryError(f"step {number} is an erasure, which cannot be undone")
    return step


def _check_free(connection: Connection, step_id: int, is_later: ColumnElement[bool], verb: str) -> None:
    """Refuse if a later step changed one of this step's rows, removed one of its people, or used its group."""
    own, ours = changes.alias(), mentions.alias()
    later = select(steps.c.id, steps.c.action).where(STANDS, is_later).distinct()
    mine = select(own.c.target, own.c.key).where(own.c.step_id == step_id)
    my_people = select(ours.c.person_id).where(ours.c.step_id == step_id)
    their_changes = later.join(changes, changes.c.step_id == steps.c.id)
    their_people = later.join(mentions, mentions.c.step_id == steps.c.id).where(mentions.c.person_id.in_(my_people))
    queries = [
        their_changes.where(changes.c.face_id.in_(mine.with_only_columns(own.c.face_id))),
        their_changes.where((changes.c.target + changes.c.key).in_(mine.with_only_columns(own.c.target + own.c.key))),
        their_people.where(steps.c.action == "merge", ~exists().where(people.c.id == mentions.c.person_id)),
        their_people.where(mine.where(own.c.target == "groups", own.c.before != "null").exists()),
    ]
    if found := sorted({(row.id, row.action) for query in queries for row in connection.execute(query)}, reverse=True):
        listed = ", ".join(f"{number} ({action})" for number, action in found[:5]) + " and more" * (len(found) > 5)
        which = "step" if len(found) == 1 else "steps"
        blocker, work = found[0][0], _in_words(list_steps(connection, number=found[0][0]).items[0])
        raise GalleryError(
            f"step {step_id} cannot be {verb}, as later work rests on it; first undo {which} {listed}; "
            f"step {blocker} was {work}",
            code="step_blocked",
            verb=verb,
            blocker=blocker,
            blocker_words=work,
        )


def _in_words(step: HistoryStep) -> str:
    """What a step was, as in: "name" on 2 faces, for Ada, by sam."""
    names = ", ".join(step.people) + f" and {step.more_people} more" * bool(step.more_people)
    touched = f" on {step.faces} face{'s' * (step.faces != 1)}" * bool(step.faces)
    return f'"{step.action}"{touched}' + f", for {names}" * bool(names) + f", by {step.who}" * bool(step.who)


def _check_not_drawn_again(connection: Connection, step_id: int) -> None:
    """Refuse to bring back a drawn face where another has been added since."""
    drawn = faces.c.id.in_(select(changes.c.face_id).where(changes.c.step_id == step_id))
    withdrawn = exists().where(placements.c.face_id == faces.c.id, placements.c.not_a_face == WITHDRAWN)
    query = select(faces.c.photo_id, details.c.page, *box).select_from(faces.outerjoin(details))
    for photo_id, page, *corners in connection.execute(query.where(drawn, withdrawn)).all():
        others = query.where(faces.c.photo_id == photo_id, details.c.page == page, ~withdrawn)
        if pair_boxes([tuple(corners)], [row[2:] for row in connection.execute(others)]):
            raise GalleryError(
                f"step {step_id} cannot be redone, as that face has been added again since", code="step_outdated"
            )


def _apply(connection: Connection, step_id: int, *, backwards: bool) -> None:
    moves: _Moves = defaultdict(dict)
    order = changes.c.id.desc() if backwards else changes.c.id
    for change in connection.execute(select(changes).where(changes.c.step_id == step_id).order_by(order)):
        key, old, new = tuple(json.loads(change.key)), json.loads(change.before), json.loads(change.after)
        old, new = (new, old) if backwards else (old, new)
        moves[change.target][key] = moves[change.target].get(key, (old,))[0], new
    _move_people(connection, moves["people"], step_id, backwards=backwards)
    alive = set(
        connection.scalars(
            select(people.c.id).join(mentions, mentions.c.person_id == people.c.id).where(mentions.c.step_id == step_id)
        )
    )
    made = [key[0] for key, move in moves["faces"].items() if None in move]
    connection.execute(delete(placements).where(among(placements.c.face_id, made)))
    for target in list(TRACKED)[1:]:
        now, wanted = TRACKED[target].read(connection, list(moves[target])), dict[Key, Values]()
        for key, (old, new) in moves[target].items():
            if target in ("groups", "faces", "listed"):  # their one column is a person, who may have been erased
                was, owner = (values[0] if values and values[0] in alive else None for values in (old, new))
                if target == "faces" and now[key] != [was] and not backwards:
                    raise GalleryError(
                        f"step {step_id} cannot be redone, as face {key[0]} has had another name since",
                        code="step_outdated",
                    )
                if now[key] == [was] and not (target == "groups" and new is None):
                    wanted[key] = [owner]
            elif target != "relatives" or alive.issuperset(key):
                wanted[key] = new
        if target == "groups":  # a person has one group, and may have been given another meanwhile
            owners = (values[0] for values in wanted.values() if values and values[0])
            connection.execute(update(groups).where(among(groups.c.person_id, owners)), {"person_id": None})
        TRACKED[target].write(connection, now, wanted)
    if backwards:  # a face that the step added is kept out of sight, so that it can be redone
        withdrawn = {"group_id": None, "pinned": 0, "not_a_face": WITHDRAWN, "reason": None}
        upsert(connection, placements, [{"face_id": face_id} | withdrawn for face_id in made])
    else:
        merged = (key[0] for key, (old, new) in moves["people"].items() if old and new is None)
        for person_id in merged:
            if connection.scalar(select(faces.c.id).where(faces.c.person_id == person_id).limit(1)):
                raise GalleryError(
                    f"step {step_id} cannot be redone, as one of its people has gained faces since",
                    code="step_outdated",
                )
            connection.execute(delete(people).where(people.c.id == person_id))


def _move_people(
    connection: Connection, moves: dict[Key, tuple[Values, Values]], step_id: int, *, backwards: bool
) -> None:
    """Undo or redo the changes to people. Removing one waits until they have no faces."""
    now = TRACKED["people"].read(connection, list(moves))
    for key, (old, new) in sorted(moves.items(), key=lambda move: move[1][0] is None):
        if new is None or ((held := now[key]) and not old):
            continue
        if held and old:
            new = _merged(held, old, new)
        elif not backwards:
            _check_name_is_free(connection, key[0], new[0], step_id)
        if new[2:] and new[2] and holder_of(connection, str(new[2]), but_step=step_id) not in (None, key[0]):
            new[2] = None  # it has since been given to someone else
        TRACKED["people"].write(connection, now, {key: new})


def _merged(held: list[object], old: list[object], new: list[object]) -> list[object]:
    """Take the columns that the step changed, and leave the rest as they are now."""
    changed = {column: value for column, (was, value) in enumerate(zip(old, new, strict=False)) if was != value}
    return [changed.get(column, value) for column, value in enumerate(held)]


def _check_name_is_free(connection: Connection, person_id: int, name: str, step_id: int) -> None:
    undone_in = select(steps.c.undone_in).where(steps.c.id == step_id).scalar_subquery()
    namesakes = connection.scalars(select(people.c.id).where(people.c.name == name, people.c.id > person_id))
    made_since = (changes.c.target == "people", changes.c.before == "null", changes.c.step_id > undone_in)
    keys = [f"[{one}]" for one in namesakes]
    if keys and connection.scalar(select(func.count()).where(*made_since, changes.c.key.in_(keys))):
        raise GalleryError(
            f"step {step_id} cannot be redone, as another {name} has been added since", code="step_outdated"
        )


def _creations(connection: Connection, step_id: int) -> dict[int, Values]:
    """The people whom this step mentions, and whose creation is undone."""
    mentioned = set(connection.scalars(select(mentions.c.person_id).where(mentions.c.step_id == step_id)))
    query = select(changes.c.key, changes.c.after).join(steps, steps.c.id == changes.c.step_id)
    rows = connection.execute(query.where(~STANDS, changes.c.target == "people", changes.c.before == "null"))
    return {person: json.loads(row.after) for row in rows if (person := json.loads(row.key)[0]) in mentioned}


def _drop_unused_people(connection: Connection, step_id: int) -> None:
    created = _creations(connection, step_id).keys()
    standing = select(mentions.c.person_id).join(steps, steps.c.id == mentions.c.step_id).where(STANDS)
    unused = created - set(connection.scalars(standing.where(among(mentions.c.person_id, created))))
    connection.execute(
        delete(people).where(among(people.c.id, unused), ~exists().where(faces.c.person_id == people.c.id))
    )


def _restore_people(connection: Connection, step_id: int) -> None:
    own = select(changes.c.key).where(changes.c.step_id == step_id, changes.c.target == "people")
    created_here = {json.loads(key)[0] for key in connection.scalars(own.where(changes.c.before == "null"))}
    moves: dict[Key, tuple[Values, Values]] = {
        (one,): (None, row) for one, row in _creations(connection, step_id).items() if one not in created_here
    }
    _move_people(connection, moves, step_id, backwards=False)
