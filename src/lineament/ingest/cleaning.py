"""Take forgotten people out of sidecars. It goes by digests, so it works on a file that turns up years later."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from lineament.errors import LineamentError, PhotoError
from lineament.media.annotations import annotate, annotation_in
from lineament.media.boxes import pair_boxes
from lineament.media.files import file_sha256
from lineament.media.keywords import keywords_in, replace_name, strike_out, texts_in
from lineament.media.metadata import Metadata, read_metadata
from lineament.media.photos import Photo
from lineament.media.regions import (
    Frame,
    digest_of,
    new_sidecar,
    place_regions,
    read_sidecar,
    region_key,
    save_sidecar,
    sidecars_of,
)
from lineament.media.xmp import Packet, Region
from lineament.storage import forgotten
from lineament.storage.database import Connection, Database
from lineament.storage.forgotten import EVERYWHERE, REGION, name_key
from lineament.storage.queries import entries, photos
from lineament.storage.queries.erasure import erased_from
from lineament.storage.queries.faces import faces_in
from lineament.storage.queries.tags import faces_of_region


@dataclass
class _Scene:
    """What the gallery knows of a sidecar's photo. It is empty for a sidecar that lies alone."""

    scopes: list[bytes] = field(default_factory=list)
    photo_ids: list[int] = field(default_factory=list)
    on_erased: set[Region] = field(default_factory=set)


def clean_sidecar(database: Database, path: str, photo: str | None, *, linked: bool = False) -> bool:
    """Clean one sidecar, and say if it changed. Unless it is `linked` to an erasure, only a barred word starts that."""
    packet = read_sidecar(path)
    with database.reading() as connection:
        keys = [*map(name_key, _names_in(packet)), *map(_key_of, packet.regions)]
        in_notes = any(forgotten.names_within(connection, text) for text in annotation_in(packet) if text)
        if not (linked or in_notes or forgotten.scopes_of(connection, keys)):
            return False
    before = packet.to_bytes()
    _purge(database, packet, photo)
    if changed := packet.to_bytes() != before:
        save_sidecar(path, packet)
    return changed


def clean_beside(database: Database, photo: str) -> tuple[list[str], bool]:
    """Clean a photo's sidecars. Gives notes, and whether nothing is left to try again."""
    notes, is_done = list[str](), True
    for path in sidecars_of(photo).values():
        note, is_clean = try_to_clean(database, path, photo)
        notes, is_done = notes + note, is_done and is_clean
    return notes, is_done


def try_to_clean(database: Database, path: str, photo: str | None) -> tuple[list[str], bool]:
    try:
        return [f"{path}: took out someone who was forgotten"] * clean_sidecar(database, path, photo), True
    except PhotoError:  # a scan says that it cannot be read
        return [], True
    except LineamentError as error:
        return [f"{error}, so it still names someone who was forgotten"], False


def clean_new_sidecar(database: Database, path: str, photo: str, metadata: Metadata) -> Packet:
    """Start a sidecar from a photo's own metadata, without the people who were forgotten."""
    packet = new_sidecar(path, metadata)
    with database.reading() as connection:
        if not forgotten.erasures(connection):
            return packet
    scene = _purge(database, packet, photo)
    with database.reading() as connection:
        found = {
            text[start:end] for text in texts_in(packet) for start, end in forgotten.names_within(connection, text)
        }
        for name in forgotten.barred(connection, found, scene.scopes):
            strike_out(packet, name)
    return packet


def _purge(database: Database, packet: Packet, photo: str | None) -> _Scene:
    scene = _scene(database, packet, photo) if photo else _Scene()
    with database.reading() as connection:
        names = entries.unclaimed(connection, _names_in(packet), scene.photo_ids)
        here, anywhere = (forgotten.barred(connection, names, scopes) for scopes in (scene.scopes, [EVERYWHERE]))
        erased = forgotten.scopes_of(connection, map(_key_of, packet.regions))
        gone = [
            region
            for region in packet.regions
            if region.name in here
            or (region in scene.on_erased and (region.name is None or region.name in names))
            or _was_theirs(connection, region, REGION in erased.get(_key_of(region), ()), region.name in anywhere)
        ]
        noted = annotation_in(packet).rewritten(lambda text: forgotten.struck_out(connection, text, scene.scopes))
    annotate(packet, noted)
    theirs = here | (anywhere if gone else set())
    for region in [one for one in packet.regions if one in gone or (one.microsoft and one.name in theirs)]:
        packet.remove(region)
    for name in theirs | (names & {region.name for region in gone}):
        if name and all(region.name != name for region in packet.regions):
            replace_name(packet, name, None)
    return scene


def _was_theirs(connection: Connection, region: Region, of_erased_face: bool, has_their_name: bool) -> bool:
    """Whether a region was for an erased face and no other, or is one of ours with a forgotten name."""
    is_known = bool(faces_of_region(connection, _key_of(region)))
    return (of_erased_face and not is_known) or (has_their_name and bool(region.print or is_known))


def _scene(database: Database, packet: Packet, photo: str) -> _Scene:
    path, sha256, frame = os.fsencode(os.path.abspath(photo)), b"", None
    with suppress(PhotoError):  # the sidecar of a missing photo is still known by its path
        sha256 = file_sha256(photo)
        frame = Frame(read_metadata(photo).orientation, (picture := Photo(photo)).width, picture.height)
    with database.reading() as connection:
        same, here = photos.with_content(connection, sha256), photos.at_path(connection, path)
        rows = [row for row in here if row in same] or same or here
        boxes = [face.box for row in rows for face in faces_in(connection, row.id)]
        marks = erased_from(connection, sha256, path)
    scene = _Scene(forgotten.photo_keys(sha256, path), [row.id for row in rows])
    if frame and marks.marks:
        placed = place_regions(packet, frame, boxes + marks.boxes(frame.width, frame.height)).boxes
        for microsoft in (False, True):
            regions = [region for region in placed if region.microsoft == microsoft]
            places = [placed[region] for region in regions]
            erased = marks.among(places, frame.width, frame.height) - pair_boxes(places, boxes).keys()
            scene.on_erased |= {regions[one] for one in erased}
    return scene


def _names_in(packet: Packet) -> set[str]:
    return keywords_in(packet) | {region.name for region in packet.regions if region.name}


def _key_of(region: Region) -> bytes:
    return region_key(digest_of(region.name or ""), region.box)
