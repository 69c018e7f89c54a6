"""Write confirmed names to XMP sidecars. ingest/tags.py reads them, and says what the gallery remembers of each."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lineament.errors import LineamentError
from lineament.ingest.cleaning import clean_beside, clean_new_sidecar
from lineament.ingest.tags import belongs
from lineament.jobs.job import Job
from lineament.jobs.parallel import in_batches
from lineament.media.annotations import Annotation, annotate
from lineament.media.boxes import pair_boxes, scaled
from lineament.media.folders import stays_within
from lineament.media.keywords import replace_name, strike_out
from lineament.media.metadata import read_metadata
from lineament.media.output_files import sweep_drafts
from lineament.media.photos import Photo
from lineament.media.prints import print_of
from lineament.media.regions import (
    BY_NAME,
    BY_STEM,
    Frame,
    digest_of,
    file_holds,
    keys_of,
    place_regions,
    read_sidecar,
    region_key,
    save_sidecar,
    sharing_stem,
    sidecars_of,
)
from lineament.media.xmp import Packet, Region
from lineament.results import Box, Sidecar
from lineament.storage.database import Database
from lineament.storage.forgotten import erasures
from lineament.storage.queries.annotations import Annotations
from lineament.storage.queries.erasure import erased_from
from lineament.storage.queries.faces import faces_in
from lineament.storage.queries.photos import all_photos, with_names
from lineament.storage.queries.tags import Seen, has_region, record_written, tags_in
from lineament.storage.records import HeldFace, PhotoRow

_Written = tuple[int, int, Seen, list[bytes]]  # a face, a source, what was written there, and the region's keys


def write_sidecars(database: Database, job: Job, within: Sequence[str] | None) -> Iterator[Sidecar]:
    """Write the sidecars that have or should have a name, a date, a place or notes, and yield a result for each."""
    with database.reading() as connection:
        rows, named = all_photos(connection), with_names(connection)
    present = {row.path for row in rows if not row.missing}
    wanted = [row for row in rows if not (row.missing and row.path in present)]
    outside = {row.id for row in wanted if within is not None and not stays_within(os.fsdecode(row.path), within)}
    for photo in (os.fsdecode(row.path) for row in wanted if row.id in outside and row.id in named):
        yield _skipped(photo, f"{photo}.xmp", f"{photo}: it or its sidecar is outside the allowed folders")
    wanted = [row for row in wanted if row.id not in outside]
    for folder in {os.path.dirname(row.path) for row in wanted}:
        sweep_drafts(Path(os.fsdecode(folder)))
    for batch in in_batches(
        (_Export(database, row).run() for row in job.progress(wanted, len(wanted), "Writing sidecars")), 0.5
    ):
        if news := [each for export in batch for each in export.written]:
            with database.writing() as connection:
                for each in news:
                    record_written(connection, *each)
        yield from (result for export in batch for result in export.results)


def _skipped(photo: str, sidecar: str, cause: str) -> Sidecar:
    return Sidecar(photo=photo, sidecar=sidecar, status="skipped", names=0, notes=(cause,))


@dataclass
class _Edit:
    """One sidecar, as it is being brought up to date."""

    source: int
    packet: Packet
    notes: list[str] = field(default_factory=list)
    disputed: set[int] = field(default_factory=set)  # faces for which it has a name that was never read
    dropped: dict[str, str | None] = field(default_factory=dict)  # names, and what took their place


class _Export:
    def __init__(self, database: Database, row: PhotoRow) -> None:
        self._database, self._row, self._photo = database, row, os.fsdecode(row.path)
        self.results: list[Sidecar] = []
        self.written: list[_Written] = []
        self._erasures = 0
        with database.reading() as connection:
            self._faces, self._seen = faces_in(connection, row.id), tags_in(connection, row.id)
            self._erased = erased_from(connection, row.sha256, row.path)
            date, place, notes, _ = Annotations(connection, [row.id]).given((row.id, None))
        self._said = Annotation(date or None, place or None, notes or None)

    def run(self) -> "_Export":
        files, named = sidecars_of(self._photo), [face for face in self._faces if face.name]
        if any(face.page or face.start is not None for face in self._faces):
            cause = f"{self._photo}: XMP has no regions for pages or tracks; the CSV has their names"
            self.results += [_skipped(self._photo, f"{self._photo}.xmp", cause)] * bool(named)
            self._faces, named = [], []
            if not any(self._said) and not any(file_holds(path, ["urn:lineament"]) for path in files.values()):
                return self
        self._clean()
        if BY_STEM in files and all(source != BY_STEM for _, source in self._seen) and sharing_stem(self._photo):
            del files[BY_STEM]  # it may be the other photo's
        for source, path in (files or ({BY_NAME: f"{self._photo}.xmp"} if named or any(self._said) else {})).items():
            try:
                self._write(source, path, exists=bool(files))
            except (LineamentError, ValueError) as error:  # lxml refuses a few characters that a name may have
                self.results += [_skipped(self._photo, path, str(error))] * bool(named or self._seen or any(self._said))
        self._clean()  # someone may have been forgotten since their name was read
        return self

    def _clean(self) -> None:
        with self._database.reading() as connection:
            count = erasures(connection)
        if count != self._erasures:
            clean_beside(self._database, self._photo)
        self._erasures = count

    @cached_property
    def _picture(self) -> Photo:
        return Photo(self._photo)

    def _write(self, source: int, path: str, *, exists: bool) -> None:
        metadata = read_metadata(self._row.check_in_place())
        edit = _Edit(
            source, read_sidecar(path) if exists else clean_new_sidecar(self._database, path, self._photo, metadata)
        )
        packet, stored = edit.packet, Frame(metadata.orientation, self._row.width, self._row.height)
        before, boxes = packet.to_bytes(), [face.box for face in self._faces]
        for kind in (False, True):
            placed = {
                one: box for one, box in place_regions(packet, stored, boxes).boxes.items() if one.microsoft == kind
            }
            self._revise(edit, placed, is_new=not exists)
        self._add_the_rest(edit, stored)
        for old, new in edit.dropped.items():
            if all(region.name != old for region in packet.regions):
                replace_name(packet, old, new)
        annotate(packet, self._said)
        if changed := not exists or packet.to_bytes() != before:
            packet.put_named_first()
            packet.start_edition()
            save_sidecar(path, packet)
        written = self._remember(edit, path, stored)
        if changed or written or edit.notes:
            notes = tuple(dict.fromkeys(edit.notes))
            self.results.append(
                Sidecar(
                    photo=self._photo,
                    sidecar=path,
                    status="written" if changed else "unchanged",
                    names=written,
                    notes=notes,
                )
            )

    def _revise(self, edit: _Edit, placed: dict[Region, Box], *, is_new: bool) -> None:
        regions, boxes, path = list(placed), list(placed.values()), edit.packet.source
        pairs = pair_boxes(boxes, [face.box for face in self._faces])
        erased = self._erased.among(boxes, self._row.width, self._row.height) - pairs.keys()
        for one, region in enumerate(regions):
            face = self._faces[pairs[one]] if one in pairs else None
            if not region.name or (face and region.name == face.name):
                if face and face.name and not region.name:
                    edit.packet.rename(region, face.name)
                continue
            with self._database.reading() as connection:
                known = belongs(connection, region_key(digest_of(region.name), region.box), face and face.id)
            if one in erased or known is False:
                edit.packet.remove(region)
                edit.dropped.setdefault(region.name, None)
                edit.notes += [f"{path}: dropped the region of {region.name}, which was for another face"] * (
                    one not in erased
                )
                if one in erased and is_new:
                    strike_out(edit.packet, region.name)
            elif face and (self._has_seen(face, region.name) or (known and face.name)):
                edit.dropped[region.name] = face.name
                edit.packet.rename(region, face.name) if face.name else edit.packet.remove(region)
            elif face and face.name:
                edit.notes.append(
                    f"{path}: keeps {region.name} for a face that is {face.name} here; scan its folder first"
                )
                edit.disputed.add(face.id)

    def _has_seen(self, face: HeldFace, name: str) -> bool:
        return any(face_id == face.id and seen.name == digest_of(name) for (face_id, _), seen in self._seen.items())

    def _add_the_rest(self, edit: _Edit, stored: Frame) -> None:
        packet, boxes = edit.packet, [face.box for face in self._faces]
        placed = place_regions(packet, stored, boxes)
        for microsoft in (False, True)[: 1 + packet.has_microsoft_regions]:
            theirs = [box for region, box in placed.boxes.items() if region.microsoft == microsoft]
            covered = {*pair_boxes(theirs, boxes).values()}
            for one, face in enumerate(self._faces):
                if not face.name or one in covered or face.id in edit.disputed:
                    continue
                if microsoft:
                    packet.add_microsoft(face.name, placed.microsoft_frame.from_photo(face.box))
                    continue
                if not placed.fits and any(region.name and not region.microsoft for region in placed.boxes):
                    raise LineamentError(f"{packet.source}: its face regions are for a picture of another shape")
                shares = scaled(face.box, 1 / stored.width, 1 / stored.height)
                inside = max(shares[0], 0), max(shares[1], 0), min(shares[2], 1), min(shares[3], 1)
                packet.add(
                    face.name, placed.frame.from_photo(face.box), placed.frame.size, print_of(self._picture, inside)
                )

    def _remember(self, edit: _Edit, path: str, stored: Frame) -> int:
        """How many faces it names."""
        placed, named = place_regions(edit.packet, stored, [face.box for face in self._faces]), set()
        for region, box in placed.boxes.items():
            for face in self._faces:
                if face.name and face.name == region.name and pair_boxes([box], [face.box]):
                    seen = Seen(digest_of(face.name), digest_of(os.path.abspath(path)))
                    keys = keys_of(region_key(seen.name, region.box), face.name, edit.packet.edition)
                    with self._database.reading() as connection:
                        is_known = all(has_region(connection, face.id, key) for key in keys)
                    if self._seen.get((face.id, edit.source)) != seen or not is_known:
                        self.written.append((face.id, edit.source, seen, keys))
                    named.add(face.id)
        return len(named)
