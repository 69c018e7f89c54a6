"""Find all that is one person's, by following their ids. Their name links only what has no id."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from lineament.errors import GalleryError, NoSuchRecordError
from lineament.gallery.lookup import Lookup
from lineament.media.answer_tables import cites
from lineament.media.keywords import holds
from lineament.media.names import PersonKey, fold, parse_key, telling_word
from lineament.media.regions import digest_of
from lineament.results import Person
from lineament.storage.database import Connection
from lineament.storage.forgotten import name_key
from lineament.storage.history import forgetting as history
from lineament.storage.queries import entries, people
from lineament.storage.queries.annotations import texts_of_photos
from lineament.storage.queries.entries import ListedRow
from lineament.storage.queries.erasure import with_unnamed_twins
from lineament.storage.queries.faces import face_ids, faces_in, photos_with, withdrawn_among
from lineament.storage.queries.groups import quoted_answers, suggested_for
from lineament.storage.queries.tags import photos_tagged


@dataclass
class Traces:
    record: Person
    ids: set[int]  # with those of the people who were merged into them, and of their undone enrolments
    names: set[str]  # every one that they have had, rightly or by mistake
    own_names: set[str] = field(default_factory=set)  # those of them that mean this person wherever they stand
    faces: set[int] = field(default_factory=set)  # to erase
    suggested: set[int] = field(default_factory=set)  # those of the faces that nobody confirmed
    listed: list[ListedRow] = field(default_factory=list)
    doubtful: list[ListedRow] = field(default_factory=list)  # a former name, in a photo that may show someone else
    photos: dict[int, set[str]] = field(default_factory=dict)  # that are linked to them, with the names that are theirs


def trace(connection: Connection, lookup: Lookup, key: PersonKey, spare: Collection[int] | None) -> Traces:
    """Gather a person's traces. `spare` are suggested faces to leave, and None leaves them all."""
    undone = history.undone_people(connection)
    record = _record(connection, lookup, key, undone)
    traces = Traces(record, set(), {record.person, *(record.other_names or ())})
    for person_id in {record.person_id, *(one.person_id for one in undone if _is_same(one, record, undone))}:
        ids, names = history.former_selves(connection, person_id)
        traces.ids, traces.names = traces.ids | ids, traces.names | names
    ever, suggested = history.faces_ever_named(connection, traces.ids), suggested_for(connection, record.person_id)
    if unknown := {*(spare or ())} - suggested:
        raise GalleryError(
            f"{lookup.name}: face {min(unknown)} is not suggested for {record.person}, so nothing was erased",
            code="faces_changed",
        )
    confirmed, suggested = {*face_ids(connection, record.person_id)}, suggested - {*(spare or ())}
    withdrawn = {
        face for face in withdrawn_among(connection, ever) if history.people_given(connection, face) <= traces.ids
    }
    traces.suggested = set() if spare is None else suggested
    traces.faces = with_unnamed_twins(connection, confirmed | withdrawn | traces.suggested)

    everyone = people.all_names(connection) + people.other_names(connection)
    taken = {name_key(name) for person_id, name in everyone if person_id not in traces.ids}
    _sort_listed(connection, traces, photos_with(connection, traces.faces | suggested | ever), taken)
    by_name = photos_tagged(connection, map(digest_of, traces.own_names)) | {row.photo_id for row in traces.listed}
    traces.own_names |= {name for name in record.other_names or () if " " in name and name_key(name) not in taken}
    by_name |= _photos_noting(connection, {name for name in traces.own_names if " " in name})
    traces.photos = {photo_id: {*traces.own_names} for photo_id in by_name}
    for row in traces.listed:
        traces.photos[row.photo_id] |= {row.name} if row.name else set()
    traces.photos |= dict.fromkeys(photos_with(connection, traces.faces | ever), traces.names)
    return traces


def _photos_noting(connection: Connection, names: set[str]) -> set[int]:
    """The photos whose place, notes or caption hold any of these names."""
    words = [*map(telling_word, names)]
    texts = texts_of_photos(connection) if names else []
    return {photo for photo, text in texts if any(word in fold(text) for word in words) and holds(text, names)}


def _record(connection: Connection, lookup: Lookup, key: PersonKey, undone: list[Person]) -> Person:
    """The person, even if they are only in a step that is undone, or only named in a table or the history."""
    try:
        return lookup.record(connection, key)
    except NoSuchRecordError:
        if found := [one for one in undone if parse_key(key) in (one.person, one.person_id)]:
            return found[-1]
        if isinstance(name := parse_key(key), int):
            raise
        is_author = name_key(name) in map(name_key, history.authors(connection))
        is_giver = any(cites(reason, name) for reason in quoted_answers(connection))
        if not (is_author or is_giver or entries.listing(connection, [], [name])):
            raise
        return Person(person=name, person_id=0, faces=0, description=None)


def _is_same(one: Person, record: Person, undone: list[Person]) -> bool:
    """Whether an undone enrolment is an earlier try at this person. Another external id makes it a namesake's."""
    theirs = {version.external_id for version in undone if version.person_id == one.person_id} - {None}
    if theirs and record.external_id:
        return record.external_id in theirs
    return one.person == record.person


def _sort_listed(connection: Connection, traces: Traces, shown: set[int], taken: set[bytes]) -> None:
    """Decide which listed names are theirs. `shown` are the photos with their face, and `taken` others' names."""
    by_name, current = defaultdict[bytes, list[ListedRow]](list), name_key(traces.record.person)
    for row in entries.listing(connection, traces.ids, traces.names):
        by_name[name_key(row.name or "")].append(row)
    traces.own_names = {traces.record.person} if current not in taken else set()
    certain = {current, *map(name_key, history.names_from_lists(connection, traces.ids))}
    for key, rows in by_name.items():
        # A former name that is never listed with their face was likely given by mistake.
        is_borne_out, left = key in certain or any(row.photo_id in shown for row in rows), list[ListedRow]()
        for row in rows:
            others = [face.name for face in faces_in(connection, row.photo_id) if face.id not in traces.faces]
            has_namesake = key in (name_key(name) for name in others if name)
            if row.person_id in traces.ids:
                is_theirs = row.photo_id in shown or (not has_namesake and (is_borne_out or None not in others))
            else:
                is_theirs = not has_namesake and (row.photo_id in shown or (key == current and key not in taken))
            (traces.listed if is_theirs else left).append(row)
        if key not in taken:
            traces.doubtful += left
            traces.own_names |= set() if left else {row.name for row in rows if row.name}
