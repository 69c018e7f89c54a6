"""Write confirmed names to XMP sidecars. ingest/tags.py reads them, and says what the digests are for."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from lineament.boxes import pair_boxes
from lineament.errors import LineamentError
from lineament.ingest.tags import digest_of
from lineament.jobs import Job
from lineament.media.photos import read_metadata
from lineament.media.regions import BY_NAME, Frame, frame_of, read_sidecar, sidecars_of
from lineament.media.xmp import Packet
from lineament.names import tidy
from lineament.output_files import replacing
from lineament.parallel import in_batches
from lineament.results import Sidecar
from lineament.storage.database import Database
from lineament.storage.erasure import erased_from
from lineament.storage.faces import faces_in, record_tag, tag_digests
from lineament.storage.photos import all_photos
from lineament.storage.records import PhotoRow


def write_sidecars(database: Database, job: Job) -> Iterator[Sidecar]:
    """A result for each photo that has a confirmed name or a sidecar. Files are written with no lock held."""
    with database.reading() as connection:
        rows = all_photos(connection)
    present = {row.path for row in rows if not row.missing}
    wanted = [row for row in rows if not (row.missing and row.path in present)]
    yield from filter(None, job.progress(_write_each(database, wanted), len(wanted), "Writing sidecars"))


def _write_each(database: Database, rows: list[PhotoRow]) -> Iterator[Sidecar | None]:
    for batch in in_batches((_write_sidecar(database, row) or (None, []) for row in rows), seconds=0.5):
        if news := [pair for _, written in batch for pair in written]:
            with database.writing() as connection:
                for face_id, name in news:
                    record_tag(connection, face_id, BY_NAME, digest_of(name))
        yield from (result for result, _ in batch)


def _write_sidecar(database: Database, row: PhotoRow) -> tuple[Sidecar, list[tuple[int, str]]] | None:
    photo = os.fsdecode(row.path)
    existing = sidecars_of(photo).get(BY_NAME)
    path = existing or f"{photo}.xmp"
    with database.reading() as connection:
        faces, erased = faces_in(connection, row.id), erased_from(connection, row.sha256, row.path)
        known = {face.id: tag_digests(connection, face.id).get(BY_NAME) for face in faces}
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
            if theirs and digest_of(theirs) != known[face.id]:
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
    return result, [(face_id, name) for face_id, name in names if known[face_id] != digest_of(name)]


def _save(path: Path, content: bytes) -> None:
    with replacing(path.resolve()) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, file.name)
