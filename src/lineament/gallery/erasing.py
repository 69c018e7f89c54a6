"""Erase a person or a face.

One transaction deletes the records, and leaves a plan of the files to clean. A second drops the plan once they are
clean. Whoever opens the gallery after a kill finds the plan, and carries it out.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from lineament.errors import NoSuchRecordError
from lineament.gallery.background import strike_from_jobs
from lineament.gallery.erasing_files import Cleaned, Plan, clean_files, planned_photo
from lineament.gallery.lookup import Lookup
from lineament.gallery.tracing import Traces, trace
from lineament.jobs.job import Job
from lineament.media.keywords import holds
from lineament.media.names import PersonKey, fold, parse_key, telling_word
from lineament.results import Person, Remnant
from lineament.storage import forgotten
from lineament.storage.database import Connection, Database
from lineament.storage.forgotten import name_key
from lineament.storage.history import forgetting as history
from lineament.storage.history.tracking import add_step, check_unchanged
from lineament.storage.queries import entries, erasure, people, photos
from lineament.storage.queries.annotations import rewrite_texts
from lineament.storage.queries.faces import photos_with, stored_crop, withdrawn_among
from lineament.storage.queries.groups import release_suggestions, rewrite_answers
from lineament.storage.queries.shares import rewrite_places, shares_holding
from lineament.storage.records import PhotoRow

_IN_FILES = ("photo", "text", "unwritable", "unreachable", "outside", "album", "sheet")
_HANDED_ON = {
    "album": "an album that was written here held them; write it again, and replace any copy that was handed on",
    "sheet": "a sheet that was written here held them; delete it, and any copy that was handed on",
}
_IN_PATHS = str.maketrans("_.-", "   ")


def erase_person(
    database: Database, key: PersonKey, spare: Collection[int] | None, within: Sequence[str] | None, job: Job
) -> Person:
    with database.writing() as connection:
        traces = trace(connection, Lookup(database), key, spare)
        check_unchanged(connection, traces.suggested, traces.ids, None)
        suggested_in = sorted(
            os.fsdecode(row.path) for row in _rows(connection, photos_with(connection, traces.suggested))
        )
        trees, answers = (history.sources_of(connection, traces.ids, action) for action in ("tree", "answers"))
        shared = [*shares_holding(connection, traces.ids, traces.faces, traces.photos)]
        step_id, plan = _erase(connection, traces, within)
    files = _finish(database, step_id, plan, job)
    with database.reading() as connection:
        in_records, paths = [*_in_records(connection, traces, trees, answers)], photos.all_paths(connection)
    handed_on = (Remnant(kind=kind, place=place, why=_HANDED_ON[kind]) for kind, place in shared)
    remains = (*files.remains, *handed_on, *in_records, *_in_paths(paths, traces.own_names))
    return replace(
        traces.record,
        faces=len(traces.faces),
        suggested_in=tuple(suggested_in),
        cleaned=tuple(files.sidecars),
        still_in=tuple(sorted({one.place for one in remains if one.kind in _IN_FILES})),
        remains=(*remains, *_in_database(database)),
    )


def erase_face(database: Database, face_id: int, owner: PersonKey | None, within: Sequence[str] | None) -> None:
    """Erase one face. If it is the last of an undone enrolment, its person goes too."""
    with database.writing() as connection:
        face, lookup, undone = stored_crop(connection, face_id), Lookup(database), None
        if face and withdrawn_among(connection, [face_id]):
            given = history.people_given(connection, face_id)
            undone = next((one for one in history.undone_people(connection) if one.person_id in given), None)
        is_theirs = owner is None or (undone and parse_key(owner) in (undone.person, undone.person_id))
        if face is None or not (is_theirs or face.person_id == lookup.person(connection, owner or "")[0]):
            whose = "" if owner is None else f" of {owner}"
            raise NoSuchRecordError(f"{database.name}: no face{whose} has the id {face_id}")
        faces = erasure.with_unnamed_twins(connection, [face_id])
        traces = Traces(Person(person="", person_id=0, faces=0, description=None), set(), set(), faces=faces)
        if undone and (theirs := trace(connection, lookup, undone.person_id, ())).faces <= faces:
            traces.record, traces.ids, traces.names = theirs.record, theirs.ids, theirs.names
        # Nobody asked to forget the name, so it goes only from this face's photos.
        traces.photos = dict.fromkeys(photos_with(connection, faces), traces.names)
        step_id, plan = _erase(connection, traces, within)
    _finish(database, step_id, plan, Job())


def finish_erasures(database: Database) -> list[Remnant] | None:
    """Finish the erasures that were cut short, and give what they leave. None if there were none."""
    with database.reading() as connection:
        plans = erasure.unfinished(connection)
    remains = [one for step, plan in plans.items() for one in _finish(database, step, json.loads(plan), Job()).remains]
    return remains if database.finish_erasing() or plans else None


def _erase(connection: Connection, traces: Traces, within: Sequence[str] | None) -> tuple[int, Plan]:
    rows = _rows(connection, traces.photos)
    plan = Plan(
        names=sorted(traces.names),
        own_names=sorted(traces.own_names),
        photos=[planned_photo(connection, row) for row in rows],
        roots=[*map(os.fsdecode, photos.all_roots(connection))],
        within=None if within is None else [*within],
    )
    forgotten.count_erasure(connection)
    forgotten.bar(connection, map(name_key, traces.own_names), [forgotten.EVERYWHERE])
    for row in rows:
        forgotten.bar(connection, map(name_key, traces.photos[row.id]), forgotten.photo_keys(row.sha256, row.path))
    photos.read_names_again(connection, traces.photos)
    entries.blank_names(connection, (row.id for row in traces.listed))
    release_suggestions(connection, traces.ids)
    erasure.erase_faces(connection, traces.faces)
    history.forget_people(connection, traces.ids)
    people.delete_person(connection, traces.record.person_id)
    history.drop_empty_steps(connection)
    for rewrite in (history.rewrite_sources, rewrite_places, rewrite_answers):
        rewrite(connection, partial(forgotten.struck_out, connection))
    for row in rows if traces.names else ():
        keys = forgotten.photo_keys(row.sha256, row.path)
        rewrite_texts(connection, row.id, partial(forgotten.struck_out, connection, about=keys))
    strike_from_jobs(
        connection, traces.names, [os.fsdecode(row.path) for row in rows if not photos.photo_row(connection, row.id)]
    )
    step_id = add_step(connection, "forget")
    if not traces.record.person_id and not traces.listed:  # the name can mean nobody but its bearer in the history
        for who in _authors_named(connection, traces):
            history.replace_author(connection, who, "someone who was forgotten")
    erasure.keep_unfinished(connection, step_id, json.dumps(plan))
    return step_id, plan


def _finish(database: Database, step_id: int, plan: Plan, job: Job) -> Cleaned:
    cleaned = clean_files(database, plan, job)
    with database.erasing() as connection:
        erasure.drop_unfinished(connection, step_id)
    return cleaned


def _rows(connection: Connection, photo_ids: Collection[int]) -> list[PhotoRow]:
    return [row for photo_id in sorted(photo_ids) if (row := photos.photo_row(connection, photo_id))]


def _authors_named(connection: Connection, traces: Traces) -> list[str]:
    return [who for who in history.authors(connection) if name_key(who) in map(name_key, traces.own_names)]


def _in_records(connection: Connection, traces: Traces, trees: set[str], answers: set[str]) -> Iterator[Remnant]:
    for source in sorted({row.source for row in traces.listed if row.source} | answers):
        yield Remnant(kind="catalogue", place=source, why="this catalogue lists them, and Lineament never edits it")
    for source in sorted(trees):
        yield Remnant(kind="tree", place=source, why="this family tree has them, and Lineament never edits it")
    for name in sorted({row.name for row in traces.doubtful if row.name}):
        why = (
            "they once had this name, which is also listed for photos that may show someone else; if not, forget it too"
        )
        yield Remnant(kind="former_name", place=name, why=why)
    for who in _authors_named(connection, traces):
        why = "the history says that someone of this name made changes; if that is they, forget the name once more"
        yield Remnant(kind="who", place=who, why=why)


def _in_paths(paths: list[str], names: set[str]) -> Iterator[Remnant]:
    """The folders and files that are named after them, and stay in the gallery for other people's sake."""
    found = set[str]()
    for name in (name.translate(_IN_PATHS) for name in names):
        word = telling_word(name)
        for parts in (path.split(os.sep) for path in paths if word in fold(path)):
            ends = (depth + 1 for depth, part in enumerate(parts) if holds(part.translate(_IN_PATHS), [name]))
            found |= {os.sep.join(parts[:end]) for end in ends}
    why = "the gallery keeps this path, which holds the name, for other people's photos; rename it, and scan again"
    return (Remnant(kind="path", place=path, why=why) for path in sorted(found))


def _in_database(database: Database) -> Iterator[Remnant]:
    if database.is_remote:
        why = "PostgreSQL keeps the bytes of deleted rows until it uses their space again, and in its log and backups"
        later = "; its indexes and statistics are cleared when its present upkeep ends"
        yield Remnant(kind="database", place=database.name, why=why + later * bool(database.unfinished_erasure()))
