"""Erase a person or a face: from the sidecars first, so that a repeat after a kill still finds them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from lineament.errors import LineamentError, NoSuchRecordError, PhotoError
from lineament.gallery.lookup import Lookup
from lineament.jobs.job import Job
from lineament.media.boxes import pair_boxes, scaled
from lineament.media.folders import sidecars_under
from lineament.media.keywords import holds, mentions, replace_name, strike_out
from lineament.media.metadata import Metadata, read_metadata
from lineament.media.names import PersonKey, parse_key, same_spelling
from lineament.media.output_files import sweep_drafts
from lineament.media.photos import Photo
from lineament.media.prints import print_of
from lineament.media.regions import (
    Frame,
    digest_of,
    file_holds,
    new_sidecar,
    place_regions,
    read_sidecar,
    region_key,
    save_sidecar,
    sidecars_of,
)
from lineament.media.xmp import Packet
from lineament.results import Person
from lineament.storage.database import Connection, Database
from lineament.storage.history import steps as history
from lineament.storage.history.tracking import add_step, check_unchanged
from lineament.storage.queries import entries, people, photos
from lineament.storage.queries.erasure import erase_faces
from lineament.storage.queries.faces import face_ids, faces_in, photos_with, stored_crop, withdrawn_among
from lineament.storage.queries.groups import release_suggestions
from lineament.storage.queries.jobs import clear_reports
from lineament.storage.queries.tags import faces_of_region, photos_tagged
from lineament.storage.records import HeldFace, PhotoRow


@dataclass
class _Traces:
    """The ids, names, faces and catalogue rows of one person."""

    record: Person
    ids: set[int]
    names: set[str]  # every one that they have had
    faces: set[int]
    listed: dict[int, int]  # rows that list them, with their photos
    shared: set[str] = field(default_factory=set)  # those of the names that someone else has


def erase_person(database: Database, key: PersonKey, job: Job) -> Person:
    database.finish_erasing()
    with database.reading() as connection:
        traces = _traces(connection, Lookup(database), key)
        check_unchanged(connection, [], traces.ids, None)
        linked = photos_with(connection, traces.faces) | {*traces.listed.values()}
        linked |= photos_tagged(connection, map(digest_of, traces.names - traces.shared))
        rows, roots = photos.all_photos(connection), photos.all_roots(connection)
    cleaner = _Cleaner(database, traces)
    theirs = [row for row in rows if row.id in linked]
    for row in job.progress(theirs, len(theirs), "Cleaning sidecars"):
        cleaner.clean(row)
    cleaner.sweep(roots, {os.path.dirname(row.path) for row in rows if not row.has_root})
    with database.erasing() as connection:
        traces = _traces(connection, Lookup(database), key)  # they may have gained faces meanwhile
        entries.blank_names(connection, traces.listed)
        release_suggestions(connection, traces.ids)
        erase_faces(connection, traces.faces, cleaner.prints)
        history.forget_people(connection, traces.ids, traces.names)
        people.delete_person(connection, traces.record.person_id)
        _record(connection)
    return replace(traces.record, cleaned=tuple(cleaner.cleaned), still_in=tuple(sorted(cleaner.still_in)))


def erase_face(database: Database, face_id: int, owner: PersonKey | None) -> None:
    """Erase one face. Its region leaves the sidecar at the next export."""
    with database.erasing() as connection:
        face = stored_crop(connection, face_id)
        if face is None or (owner is not None and face.person_id != Lookup(database).person(connection, owner)[0]):
            whose = "" if owner is None else f" of {owner}"
            raise NoSuchRecordError(f"{database.name}: no face{whose} has the id {face_id}")
        row = photos.photo_row(connection, face.photo_id)
        held = [one for one in faces_in(connection, face.photo_id) if one.id == face_id]
        erase_faces(connection, [face_id], _prints(row, held) if row else {})
        _record(connection)


def _record(connection: Connection) -> None:
    history.drop_empty_steps(connection)
    clear_reports(connection)
    add_step(connection, "forget")


def _traces(connection: Connection, lookup: Lookup, key: PersonKey) -> _Traces:
    """Gather a person's traces, even if the name is only in a catalogue or in a step that is undone."""
    try:
        record = lookup.record(connection, key)
    except NoSuchRecordError:
        name = str(parse_key(key))
        if not history.undone_people(connection, name) and not entries.listing(connection, [], [name]):
            raise
        record = Person(person=name, person_id=0, faces=0, description=None)
    ids, names = set[int](), {record.person}
    for person_id in {record.person_id, *history.undone_people(connection, record.person)}:
        more_ids, more_names = history.former_selves(connection, person_id)
        ids, names = ids | more_ids, names | more_names
    shared = names & {name for person_id, name in people.all_names(connection) if person_id not in ids}
    faces = {
        *face_ids(connection, record.person_id),
        *withdrawn_among(connection, history.faces_added_for(connection, ids)),
    }
    return _Traces(record, ids, names, faces, entries.listing(connection, ids, names - shared), shared)


def _prints(row: PhotoRow, faces: list[HeldFace]) -> dict[int, bytes]:
    try:
        stills = [face for face in faces if not face.page and face.start is None]
        picture = Photo(row.check_in_place()) if stills else None
    except PhotoError:
        return {}
    return {face.id: print_of(picture, scaled(face.box, 1 / row.width, 1 / row.height)) for face in stills if picture}


class _Cleaner:
    def __init__(self, database: Database, traces: _Traces) -> None:
        self._database, self._traces, self._visited = database, traces, set[str]()
        self._names = traces.names - traces.shared
        self.prints: dict[int, bytes] = {}
        self.cleaned: list[str] = []
        self.still_in: set[str] = set()

    def clean(self, row: PhotoRow) -> None:
        with self._database.reading() as connection:
            faces, photo = faces_in(connection, row.id), os.fsdecode(row.path)
        theirs = [face for face in faces if face.id in self._traces.faces]
        self.prints |= _prints(row, theirs)
        names = (self._traces.names if theirs else self._names) - {face.name for face in faces if face not in theirs}
        try:
            metadata = read_metadata(row.check_in_place())
        except PhotoError:  # its sidecars are still found by the sweep
            return
        files = list(sidecars_of(photo).values())
        if _in_photo(photo, metadata, names):
            self.still_in.add(photo)
            if not files and len(faces) > len(theirs):  # or a later export would copy the name from the photo
                files = [f"{photo}.xmp"]
        for path in files:
            self._edit(path, names, (row, metadata, faces))

    def sweep(self, roots: list[bytes], folders: set[bytes]) -> None:
        """Clean the other sidecars in these folders, since one may be left behind when its photo is moved."""
        for folder, files in sidecars_under(roots, folders):
            sweep_drafts(Path(folder))
            for path in files:
                if path not in self._visited and file_holds(path, self._traces.names):
                    self._edit(path, self._names, None)

    def _edit(self, path: str, names: set[str], photo: tuple[PhotoRow, Metadata, list[HeldFace]] | None) -> None:
        self._visited.add(path)
        try:
            is_new = photo is not None and not os.path.lexists(path)
            packet = new_sidecar(path, photo[1]) if photo and is_new else read_sidecar(path)
            before, spellings = packet.to_bytes(), {*map(same_spelling, names)}
            doomed = {*self._on_their_faces(packet, *photo)} if photo else set()
            with self._database.reading() as connection:
                for one, region in enumerate(packet.regions):
                    known = faces_of_region(connection, region_key(digest_of(region.name or ""), region.box))
                    is_ours = same_spelling(region.name or "") in spellings and (photo or region.print or known)
                    doomed |= {one} if is_ours or (known and self._traces.faces >= {*known}) else set()
            gone = [packet.regions[one] for one in doomed]
            for region in gone:
                packet.remove(region)
            dropped = {region.name for region in gone if region.name} | (names if photo or gone else set())
            for name in dropped:
                for region in [one for one in packet.regions if one.microsoft and one.name == name and name in names]:
                    packet.remove(region)
                if all(region.name != name for region in packet.regions):
                    replace_name(packet, name, None)
            for name in names if is_new else ():
                strike_out(packet, name)
            if is_new or packet.to_bytes() != before:
                save_sidecar(path, packet)
                self.cleaned.append(path)
            if mentions(packet, names):
                self.still_in.add(path)
        except LineamentError:
            if file_holds(path, names):
                self.still_in.add(path)

    def _on_their_faces(
        self, packet: Packet, row: PhotoRow, metadata: Metadata, faces: list[HeldFace]
    ) -> Iterator[int]:
        boxes = [face.box for face in faces]
        placed = place_regions(packet, Frame(metadata.orientation, row.width, row.height), boxes).boxes
        for kind in (False, True):
            regions = [region for region in placed if region.microsoft == kind]
            others = {face.name for face in faces if face.id not in self._traces.faces} - {None}
            for one, other in pair_boxes([placed[region] for region in regions], boxes).items():
                if faces[other].id in self._traces.faces and regions[one].name not in others - self._traces.names:
                    yield packet.regions.index(regions[one])


def _in_photo(photo: str, metadata: Metadata, names: set[str]) -> bool:
    captions = "\n|".join(text for texts in metadata.captions.values() for text in texts)
    try:
        return holds(captions, names) or mentions(metadata.packet(photo), names)
    except PhotoError:
        return holds(metadata.xmp.decode(errors="replace"), names)
