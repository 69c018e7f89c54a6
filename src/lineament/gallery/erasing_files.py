"""The part of an erasure that lies outside the gallery: prints of the erased faces, sidecars, and stray drafts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from lineament.errors import LineamentError, PhotoError
from lineament.ingest.cleaning import clean_new_sidecar, clean_sidecar
from lineament.ingest.erased_faces import with_prints
from lineament.jobs.job import Job
from lineament.media.files import file_sha256
from lineament.media.folders import is_within, sidecars_under
from lineament.media.keywords import holds, mentions
from lineament.media.metadata import Metadata, read_metadata
from lineament.media.output_files import sweep_drafts, sweep_stray_drafts
from lineament.media.regions import BY_NAME, BY_STEM, file_holds, read_sidecar, save_sidecar, sidecars_of
from lineament.results import Remnant, RemnantKind
from lineament.storage.database import Connection, Database
from lineament.storage.queries import photos
from lineament.storage.queries.erasure import erased_from, remember
from lineament.storage.queries.faces import faces_in
from lineament.storage.queries.tags import tags_in
from lineament.storage.records import PhotoRow

_WHY: dict[RemnantKind, str] = {
    "photo": "still holds the name, since Lineament never edits a photo; take it out with a photo manager or ExifTool",
    "text": "still holds the name, in a caption or where it may be a namesake's; take it out with a photo manager",
    "unwritable": "still holds the name, since it cannot be read or written; a scan tries again",
    "unreachable": "is out of reach, so it may still hold the name; the next scan that sees it cleans it",
    "outside": "lies outside the allowed folders, so it may still hold the name; a scan of its folder cleans it",
}


class PlannedPhoto(TypedDict):
    path: str
    sha256: str
    sidecars: list[str]  # that were ever read or written


class Plan(TypedDict):
    """What is left to do once the records are deleted. It is stored as JSON until it is done."""

    names: list[str]
    own_names: list[str]
    photos: list[PlannedPhoto]
    roots: list[str]
    within: list[str] | None  # the only folders that may be touched


@dataclass
class Cleaned:
    sidecars: list[str] = field(default_factory=list)
    remains: list[Remnant] = field(default_factory=list)


def planned_photo(connection: Connection, row: PhotoRow) -> PlannedPhoto:
    photo, sources = os.fsdecode(row.path), {source for _, source in tags_in(connection, row.id)} | row.sidecars_seen()
    paths = {BY_STEM: f"{os.path.splitext(photo)[0]}.xmp", BY_NAME: f"{photo}.xmp"}
    return PlannedPhoto(path=photo, sha256=row.sha256.hex(), sidecars=[paths[one] for one in paths if one in sources])


def clean_files(database: Database, plan: Plan, job: Job) -> Cleaned:
    cleaner = _Cleaner(database, plan)
    for photo in job.progress(plan["photos"], len(plan["photos"]), "Cleaning sidecars"):
        cleaner.clean(photo)
    if plan["names"]:
        cleaner.sweep()
    sweep_stray_drafts()
    if os.path.isfile(database.name):
        sweep_drafts(Path(database.name).parent)
    return cleaner.done


class _Cleaner:
    def __init__(self, database: Database, plan: Plan) -> None:
        self._database, self._plan, self._visited, self.done = database, plan, set[str](), Cleaned()

    def clean(self, planned: PlannedPhoto) -> None:
        photo, sha256 = planned["path"], bytes.fromhex(planned["sha256"])
        self._take_prints(photo, sha256)
        if not self._plan["names"]:
            return
        if not self._may_touch(photo):
            self._remain("outside", planned["sidecars"])
            return
        with self._database.reading() as connection:
            rows = photos.at_path(connection, os.fsencode(photo))
            others = [face.name for row in rows for face in faces_in(connection, row.id)]
        names, files = {*self._plan["names"]} - {*others}, [*sidecars_of(photo).values()]
        try:
            metadata = read_metadata(photo)
        except PhotoError:
            self._remain("unreachable", () if files else planned["sidecars"])
        else:
            if _in_photo(photo, metadata, names):
                self._remain("photo", [photo])
                if others and not files:
                    self._hide(photo, metadata)
        for path in files:
            self._edit(path, photo, names)

    def sweep(self) -> None:
        """Clean the other sidecars in the gallery's folders, since one may be left behind when its photo is moved."""
        with self._database.reading() as connection:
            folders = {*map(os.path.dirname, photos.all_paths(connection, rootless=True))}
        folders |= {os.path.dirname(photo["path"]) for photo in self._plan["photos"]}
        for folder, files in sidecars_under(self._plan["roots"], sorted(folders), self._plan["within"]):
            sweep_drafts(Path(folder))
            for path in files:
                if path not in self._visited and self._may_touch(path) and file_holds(path, self._plan["names"]):
                    self._edit(path, None, self._plan["own_names"])

    def _take_prints(self, photo: str, sha256: bytes) -> None:
        with self._database.reading() as connection:
            erased = erased_from(connection, sha256, os.fsencode(photo))
        try:
            marks = with_prints(photo, erased.marks) if erased.lacks_prints and file_sha256(photo) == sha256 else []
        except PhotoError:  # the next scan that sees it takes them
            return
        if marks:
            with self._database.noting() as connection:
                remember(connection, sha256, os.fsencode(photo), erased._replace(marks=marks))

    def _hide(self, photo: str, metadata: Metadata) -> None:
        """Start a sidecar without the name, which photo managers read in place of the photo's own metadata."""
        try:
            save_sidecar(path := f"{photo}.xmp", clean_new_sidecar(self._database, path, photo, metadata))
        except LineamentError:  # the photo is reported already
            return
        self.done.sidecars.append(path)

    def _edit(self, path: str, photo: str | None, names: Iterable[str]) -> None:
        self._visited.add(path)
        if not self._may_touch(path):
            self._remain("outside", [path])
            return
        try:
            self.done.sidecars += [path] * clean_sidecar(self._database, path, photo, linked=photo is not None)
            self._remain("text", [path] * mentions(read_sidecar(path), names))
        except LineamentError:
            self._remain("unwritable", [path] * file_holds(path, names))

    def _may_touch(self, path: str) -> bool:
        return self._plan["within"] is None or is_within(path, self._plan["within"])

    def _remain(self, kind: RemnantKind, paths: Iterable[str]) -> None:
        self.done.remains += [Remnant(kind=kind, place=path, why=_WHY[kind]) for path in paths]


def _in_photo(photo: str, metadata: Metadata, names: set[str]) -> bool:
    captions = "\n|".join(text for texts in metadata.captions.values() for text in texts)
    try:
        return holds(captions, names) or mentions(metadata.packet(photo), names)
    except PhotoError:
        return holds(metadata.xmp.decode(errors="replace"), names)
