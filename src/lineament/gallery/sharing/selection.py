"""Read all that one album or sheet may show, at one moment; and record whom it held, so that `forget` can name it."""

import os
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import starmap
from pathlib import Path

from lineament.errors import GalleryError, PhotoError, StorageError
from lineament.gallery.lookup import Lookup
from lineament.gallery.sharing.cast import Cast
from lineament.gallery.sharing.choosing import People, choose
from lineament.gallery.sharing.shots import Shelf, Shot, ShotReader
from lineament.jobs.job import Job
from lineament.media.names import tidy
from lineament.results import Shared, ShareKind
from lineament.storage.database import Connection, Database
from lineament.storage.forgotten import erasures
from lineament.storage.queries.people import list_people
from lineament.storage.queries.shares import Held, record_share
from lineament.storage.queries.shots import photos_of
from lineament.storage.queries.whole_photos import photos_in_use


class Selection:
    """The `shots` that were chosen. Tell it what is `shown` and what is `missed`, and then `record` it."""

    def __init__(self, database: Database, connection: Connection, people: People, without: People, job: Job) -> None:
        self._database, self._job, self._erasures = database, job, erasures(connection)
        self.chosen, self._left_out = choose(connection, Lookup(database), people, without)
        self.cast, self.shots = Cast(list_people(connection), self._left_out), Shelf()
        self.reader = ShotReader(connection, self.chosen, self._left_out, self.cast.redactor)
        self.named, self._faces, self._captioned = set[int](), array("q"), array("q")
        self._missing, self._photos, self._unnamed = dict[str, str](), 0, 0

    def shown(self, shot: Shot, face_id: int | None = None) -> None:
        """Count a shot as handed on with its names and caption, or else only one face of it."""
        self._photos += 1
        if face_id:
            self._faces.append(face_id)
            return
        self.named.update(shot.people)
        self._faces.extend(face.face_id for face in shot.faces)
        self._unnamed += sum(not face.person_id for face in shot.faces)
        if shot.caption or shot.place:
            self._captioned.append(shot.photo_id)

    def missed(self, error: PhotoError) -> None:
        self._missing.setdefault(error.photo, error.cause)

    def report_missing(self) -> None:
        """Note each original that was missed. If all were, as when their drive is unplugged, refuse to go on."""
        for error in starmap(PhotoError, sorted(self._missing.items())):
            if not self._photos:
                raise error.within(f"{self._database.name}: none of its photos can be read, so nothing was written")
            self._job.skip(error)

    def record(self, kind: ShareKind, place: Path) -> Shared:
        """Call it before the files take their place, so that no kill leaves one unrecorded."""
        path, held = os.path.abspath(place), Held(self.named, self._faces, self._captioned, self._left_out.ids)
        try:
            with self._database.noting() as connection:
                if erasures(connection) != self._erasures:
                    raise GalleryError(f"{place}: was not written, since someone was forgotten meanwhile; try again")
                record_share(connection, kind, tidy(path), held)
        except StorageError as error:  # such as a gallery that is read-only
            self._job.note(f"{error}; so `forget` will not name this {kind}")
        return Shared(
            place=path,
            photos=self._photos,
            people=len(self.named),
            unnamed=self._unnamed,
            left_out=self.reader.left_out,
            missing=tuple(sorted(self._missing)),
        )


@contextmanager
def selected(
    database: Database,
    people: People,
    without: People,
    job: Job,
    *,
    photo: Callable[[Connection], int] | None = None,
    every_track: bool = False,
) -> Iterator[Selection]:
    """Select the shots of all files, or of the one `photo`, that show any of the `people`."""
    with database.reading() as connection:
        selection = Selection(database, connection, people, without, job)
        ids: Iterable[int] = [photo(connection)] if photo else _photo_ids(connection, selection.chosen, job)
        selection.shots.fill(selection.reader.read(ids, every_track=every_track))
    if fileless := selection.reader.fileless:
        job.note(f"{fileless:,} of the photos cannot be shown, since the gallery was given no file for them")
    with closing(selection.shots):
        yield selection


def _photo_ids(connection: Connection, chosen: set[int], job: Job) -> Iterator[int]:
    ids = photos_of(connection, chosen) if chosen else photos_in_use(connection)
    return job.progress(map(int, ids), len(ids), "Choosing")
