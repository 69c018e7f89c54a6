"""Names in and out through XMP regions.

For each face and source, the gallery keeps a digest of the name that it last read or wrote there. That tells a change
made in a photo manager, which is taken, from an old name that was since corrected here, which is not.
"""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats
from lineament.errors import GalleryError, LineamentError, PhotoError
from lineament.faces.boxes import pair_boxes
from lineament.gallery.database import Database, insert
from lineament.gallery.erasure import erased_from
from lineament.gallery.face_rows import EMBEDDING_TYPE
from lineament.gallery.people import parse_name, tidy
from lineament.gallery.photo_rows import HeldFace, PhotoRow, faces_in, photo_rows
from lineament.gallery.regions import BY_NAME, IN_PHOTO, Frame, frame_of, read_sidecar, sidecars_of
from lineament.output_files import replacing
from lineament.parallel import in_batches
from lineament.photos import read_metadata
from lineament.results import Box, Sidecar
from lineament.xmp import Packet


class Tag(NamedTuple):
    name: str
    box: Box  # in the upright photo


def read_tags(path: str, size: tuple[int, int], faces: Sequence[Box]) -> tuple[dict[int, list[Tag]], list[str]]:
    """The named regions of each source, and what could not be read."""
    metadata, tags, problems = read_metadata(path), dict[int, list[Tag]](), []
    embedded = {IN_PHOTO: path} if b"metadataworkinggroup" in metadata.xmp else {}
    for source, file in (embedded | sidecars_of(path)).items():
        try:
            packet = Packet(path, metadata.xmp.rstrip(b"\0")) if source == IN_PHOTO else read_sidecar(file)
            frame = frame_of(packet, Frame(metadata.orientation, *size), faces)
            tags[source] = [Tag(parse_name(one.name), frame.to_photo(one.box)) for one in packet.regions if one.name]
        except (PhotoError, GalleryError) as error:
            problems.append(
                f"{file}: its names were not read: {error.cause if isinstance(error, PhotoError) else error}"
            )
    return tags, problems


def take_names(connection: sqlite3.Connection, photo_id: int, tags: dict[int, list[Tag]]) -> tuple[int, list[str]]:
    """How many faces got a name, and where a file disagrees with a name that was confirmed here."""
    faces, news = faces_in(connection, photo_id), dict[HeldFace, str]()
    known = {face: _last_seen(connection, face.id) for face in faces} if tags else {}
    for source, theirs in sorted(tags.items()):
        for one, other in pair_boxes([tag.box for tag in theirs], [face.box for face in faces]).items():
            face, name = faces[other], theirs[one].name
            if known[face].get(source) != _digest(name):
                news[face] = name
                _saw(connection, face.id, source, name)
    named, disagreements = 0, []
    for face, name in news.items():
        if face.name == name:
            continue
        if face.name is None or _digest(face.name) in known[face].values():
            connection.execute(
                "UPDATE faces SET person_id = ? WHERE id = ?", (_person(connection, name, face), face.id)
            )
            connection.execute("DELETE FROM placements WHERE face_id = ?", (face.id,))
            named += 1
        else:
            disagreements.append(f"face {face.id} stays {face.name}, though its XMP region says {name}")
    return named, disagreements


def write_sidecars(database: Database) -> Iterator[Sidecar]:
    """A result for each photo that has a confirmed name or a sidecar. Files are written with no lock held."""
    with database.reading() as connection:
        rows = photo_rows(connection, "1")[::-1]
    present = {row.path for row in rows if not row.missing}
    outcomes = (_write_sidecar(database, row) for row in rows if not (row.missing and row.path in present))
    for batch in in_batches(filter(None, outcomes), seconds=0.5):
        if news := [pair for _, written in batch for pair in written]:
            with database.writing() as connection:
                for face_id, name in news:
                    _saw(connection, face_id, BY_NAME, name)
        yield from (result for result, _ in batch)


def _write_sidecar(database: Database, row: PhotoRow) -> tuple[Sidecar, list[tuple[int, str]]] | None:
    photo = os.fsdecode(row.path)
    existing = sidecars_of(photo).get(BY_NAME)
    path = existing or f"{photo}.xmp"
    with database.reading() as connection:
        faces, erased = faces_in(connection, row.id), erased_from(connection, row.sha256, row.path)
        known = {face.id: _last_seen(connection, face.id).get(BY_NAME) for face in faces}
    if not any(face.name for face in faces) and not (existing and (erased.shares or any(known.values()))):
        return None
    try:
        stored = Frame(read_metadata(row.check_in_place()).orientation, row.width, row.height)
        packet = read_sidecar(path) if existing else Packet(path)
        frame, before = frame_of(packet, stored, [face.box for face in faces]), packet.to_bytes()
        boxes = [frame.to_photo(region.box) for region in packet.regions]
        pairs, notes = pair_boxes(boxes, [face.box for face in faces]), []
        unwritten = {face.id: face for face in faces if face.name}
        for one, other in pairs.items():
            region, face = packet.regions[one], faces[other]
            theirs = region.name and " ".join(tidy(region.name).split())
            unwritten.pop(face.id, None)
            if theirs == face.name:
                continue
            if theirs and _digest(theirs) != known[face.id]:
                notes += [f"{path}: keeps {theirs} for face {face.id}, who is {face.name} here; scan it first"] * bool(
                    face.name
                )
                known.pop(face.id)
            elif face.name:
                packet.rename(region, face.name)
            else:
                packet.remove(region)
        for one in erased.among(boxes, row.width, row.height) - pairs.keys():
            packet.remove(packet.regions[one])
        for face in unwritten.values():
            packet.add(str(face.name), frame.from_photo(face.box), frame.size)
        if changed := (content := packet.to_bytes()) != before:
            _save(Path(path), content)
    except (LineamentError, ValueError) as error:  # lxml refuses a few characters that a name may have
        return Sidecar(photo=photo, sidecar=path, status="skipped", names=0, notes=(str(error),)), []
    names = [(face.id, face.name) for face in faces if face.name and face.id in known]
    result = Sidecar(
        photo=photo, sidecar=path, status="written" if changed else "unchanged", names=len(names), notes=tuple(notes)
    )
    return result, [(face_id, name) for face_id, name in names if known[face_id] != _digest(name)]


def _save(path: Path, content: bytes) -> None:
    with replacing(path.resolve()) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, file.name)


def _person(connection: sqlite3.Connection, name: str, face: HeldFace) -> int:
    """A region has no id, so among namesakes it means the one with the most similar face."""
    namesakes = [one for (one,) in connection.execute("SELECT id FROM people WHERE name = ?", (name,))]
    if len(namesakes) < 2:
        return namesakes[0] if namesakes else insert(connection, "people (name)", name)

    def embeddings(column: str, value: int) -> list[Floats]:
        rows = connection.execute(f"SELECT embedding FROM faces WHERE {column} = ?", (value,))
        return [np.frombuffer(blob, EMBEDDING_TYPE) for (blob,) in rows]

    (own,) = embeddings("id", face.id)
    return int(max(namesakes, key=lambda one: max((own @ other for other in embeddings("person_id", one)), default=-1)))


def _last_seen(connection: sqlite3.Connection, face_id: int) -> dict[int, bytes]:
    return dict(connection.execute("SELECT source, digest FROM tags WHERE face_id = ?", (face_id,)))


def _saw(connection: sqlite3.Connection, face_id: int, source: int, name: str) -> None:
    query = "INSERT OR REPLACE INTO tags SELECT id, ?, ? FROM faces WHERE id = ?"
    connection.execute(query, (source, _digest(name), face_id))


def _digest(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=8).digest()
