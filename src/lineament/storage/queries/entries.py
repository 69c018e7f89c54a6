"""What a catalogue or a photo's own metadata says of a whole photo: who is in it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, select, true, update

from lineament.media.annotations import NOTHING_SAID, Annotation
from lineament.media.names import same_spelling
from lineament.storage.forgotten import name_key
from lineament.storage.history.steps import STANDS, TURN
from lineament.storage.queries.annotations import ANNOTATED
from lineament.storage.statements import among, among_or_all, in_parts, upsert
from lineament.storage.tables import entries, faces, listed, people, settings, steps

_OWN = entries.c.photo_id == bindparam("photo"), entries.c.step_id.is_(None)
_OWN_NAMES = select(listed.c.name).join(entries).where(*_OWN).order_by(listed.c.id)
_DROP_OWN = delete(entries).where(*_OWN)
_STANDING = entries.outerjoin(steps)


class Listed(NamedTuple):
    name: str | None  # None holds the place of someone who is not named
    face_id: int | None = None  # where a table gives a box
    person_id: int | None = None
    id: int = 0
    years: str | None = None  # of their life, as a heading writes them


class ListedRow(NamedTuple):
    id: int
    photo_id: int
    name: str | None  # as it was written
    person_id: int | None
    source: str | None  # its catalogue
    print: int | None


@dataclass(frozen=True)
class Entry:
    photo_id: int
    names: Sequence[Listed]
    place: str | None = None  # in its table, such as "line 12"; None for the photo's own metadata
    ordered: bool = False  # from left to right
    said: Annotation = NOTHING_SAID
    print: int | None = None  # of an album's page


def add_entries(connection: Connection, step_id: int | None, new: Sequence[Entry]) -> None:
    statement = entries.insert().returning(entries.c.id, sort_by_parameter_order=True)
    for some in in_parts(new):
        rows = [
            {
                "photo_id": one.photo_id,
                "step_id": step_id,
                "place": one.place,
                "ordered": int(one.ordered),
                "print": one.print,
            }
            | dict(zip(ANNOTATED, one.said, strict=True))
            for one in some
        ]
        names = [
            {"entry_id": entry_id} | {key: getattr(name, key) for key in ("name", "face_id", "person_id", "years")}
            for entry_id, entry in zip(connection.scalars(statement, rows).all(), some, strict=True)
            for name in entry.names
        ]
        if names:
            connection.execute(listed.insert(), names)


def replace_own_names(connection: Connection, photo_id: int, names: list[str]) -> bool:
    """Store the names in a photo's metadata, and say if there are new ones to place."""
    if list(connection.scalars(_OWN_NAMES, {"photo": photo_id})) == names:
        return False
    connection.execute(_DROP_OWN, {"photo": photo_id})
    add_entries(connection, None, [Entry(photo_id, [*map(Listed, names)])] * bool(names))
    return bool(names)


def read_entries(connection: Connection, photo_ids: list[int] | None = None) -> dict[int, list[Entry]]:
    """Read each photo's names: the latest catalogue's for it and for each print, then those of its own metadata."""
    wanted = among_or_all(entries.c.photo_id, photo_ids)
    owners = listed.join(entries).outerjoin(people, people.c.id == listed.c.person_id)
    columns = listed.c.name, people.c.name, listed.c.face_id, people.c.id, listed.c.id, listed.c.years
    names = defaultdict(list)
    for entry_id, written, current, *rest in connection.execute(
        select(listed.c.entry_id, *columns).select_from(owners).where(wanted).order_by(listed.c.id)
    ):
        names[entry_id].append(Listed(current or written, *rest))
    found = defaultdict[int, dict[tuple[bool, int], Entry]](dict)
    for row in connection.execute(select(entries).select_from(_STANDING).where(STANDS, wanted).order_by(TURN)):
        if row.id in names:
            entry = Entry(row.photo_id, names[row.id], row.place, bool(row.ordered), print=row.print)
            found[row.photo_id][not row.step_id, row.print or 0] = entry
    return {photo_id: [both[kind] for kind in sorted(both)] for photo_id, both in found.items()}


def link_people(connection: Connection, person_ids: Mapping[int, int]) -> None:
    """Link listed names to people, so that they follow a renaming or a merge."""
    if person_ids:
        rows = [{"row": row_id, "person_id": person_id} for row_id, person_id in person_ids.items()]
        connection.execute(update(listed).where(listed.c.id == bindparam("row")), rows)


def rows_of_person(connection: Connection, person_id: int) -> list[int]:
    return list(connection.scalars(select(listed.c.id).where(listed.c.person_id == person_id)))


def listing(
    connection: Connection, person_ids: Iterable[int], names: Iterable[str], *, standing: bool = False
) -> list[ListedRow]:
    """The rows that are linked to these people, and those that have these names and are linked to nobody."""
    spellings, ids = set(map(same_spelling, names)), set(person_ids)
    unlinked = listed.c.name.is_not(None) & ~exists().where(people.c.id == listed.c.person_id)
    query = select(listed.c.id, entries.c.photo_id, listed.c.name, listed.c.person_id, steps.c.source, entries.c.print)
    query = query.select_from(_STANDING.join(listed)).where(STANDS if standing else true())
    rows = map(ListedRow._make, connection.execute(query.where(among(listed.c.person_id, ids) | unlinked)))
    return [row for row in rows if row.person_id in ids or same_spelling(row.name or "") in spellings]


def unclaimed(connection: Connection, names: set[str], photo_ids: list[int]) -> set[str]:
    """Those of the names that nobody has whom these photos show or list, so that they cannot mean a namesake there."""
    if not names:
        return names
    written = select(listed.c.name, people.c.name).select_from(
        listed.join(entries).outerjoin(people, people.c.id == listed.c.person_id)
    )
    shown = select(people.c.name).join(faces, faces.c.person_id == people.c.id)
    queries = written.where(among(entries.c.photo_id, photo_ids)), shown.where(among(faces.c.photo_id, photo_ids))
    taken = {name_key(name) for query in queries for row in connection.execute(query) for name in row if name}
    return {name for name in names if name_key(name) not in taken}


def blank_names(connection: Connection, row_ids: Iterable[int]) -> None:
    connection.execute(update(listed).where(among(listed.c.id, row_ids)), dict.fromkeys(("name", "person_id", "years")))


def move_entries(connection: Connection, photo_id: int, successor_id: int) -> None:
    """Move a catalogue's entries to the edited photo. Its own metadata is read afresh."""
    theirs = entries.c.photo_id == photo_id, entries.c.step_id.is_not(None)
    connection.execute(update(entries).where(*theirs), {"photo_id": successor_id})


def set_pending(connection: Connection, pending: bool) -> None:
    """Whether a scan has read names that are still to be placed."""
    connection.execute(delete(settings).where(settings.c.key == "unplaced"))
    upsert(connection, settings, [{"key": "unplaced", "value": "yes"}] * pending)


def is_pending(connection: Connection) -> bool:
    return bool(connection.scalar(select(settings.c.key).where(settings.c.key == "unplaced")))
