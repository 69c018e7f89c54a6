"""Hand a collection on to people who have no Lineament."""

import os
from pathlib import Path

from lineament.errors import GalleryError
from lineament.gallery.grouping import regroup
from lineament.gallery.lookup import Lookup
from lineament.gallery.parts import GalleryParts
from lineament.gallery.sharing.album import write_album
from lineament.gallery.sharing.asking import write_question_sheet
from lineament.gallery.sharing.choosing import People
from lineament.gallery.sharing.selection import selected
from lineament.gallery.sharing.sheets import write_key, write_life
from lineament.jobs.job import Job
from lineament.media.album_folder import album_folder
from lineament.media.annotations import check_text
from lineament.media.names import PersonKey
from lineament.results import Shared
from lineament.storage.queries.neighbours import was_grouped

_Path = str | os.PathLike[str]
_MOST_ASKED, _LONGEST_TITLE = 500, 200


class Sharer:
    """Writes albums and sheets, as `Gallery.share`. Only confirmed names go in, and no birth date of the living.

    `without` leaves out each photo that shows or lists any of those people, and their names in any text. An original
    that cannot be read is named in the job's notes and in `Shared.missing`, and the rest is written.
    """

    def __init__(self, parts: GalleryParts) -> None:
        self._parts, self._database = parts, parts.database

    def album(
        self,
        folder: _Path,
        *,
        people: People = (),
        without: People = (),
        title: str | None = None,
        job: Job | None = None,
    ) -> Shared:
        """Write a site that opens at index.html: of every photo, or of those that show any of the `people`.

        The folder is new, empty, or an earlier album, in which only what has changed is written or deleted.
        """
        if len(title or "") > _LONGEST_TITLE:
            raise GalleryError(f"a title has at most {_LONGEST_TITLE} characters")
        path, job = Path(folder), job or Job()
        with album_folder(path) as opened, selected(self._database, people, without, job) as selection:
            return write_album(selection, opened, path, check_text(title or ""), self._parts.threads, job)

    def key(
        self,
        path: _Path,
        photo: _Path | int,
        *,
        page: int | None = None,
        print: int | None = None,
        without: People = (),
        job: Job | None = None,
    ) -> Shared:
        """Write a group photo, by its path or its id, with a numbered key, as one HTML file to print.

        A document or an album's page gives a key for each picture with a face, or for that `page` or `print`.
        """
        file, job, lookup = self._sheet_at(path), job or Job(), Lookup(self._database)
        name = f"photo {photo}" if isinstance(photo, int) else os.fsdecode(photo)
        with selected(
            self._database, (), without, job, photo=lambda reading: lookup.photo(reading, photo)
        ) as selection:
            return write_key(selection, file, name, page, print, job)

    def life(self, path: _Path, person: PersonKey, *, without: People = (), job: Job | None = None) -> Shared:
        """Write a person's life on one sheet, with up to 20 faces from first to last, as one HTML file to print."""
        file, job = self._sheet_at(path), job or Job()
        with selected(self._database, person, without, job) as selection:
            return write_life(selection, file, job)

    def ask(
        self, path: _Path, *, most: int = 20, people: People = (), without: People = (), job: Job | None = None
    ) -> Shared:
        """Write "Do you know these people?" as one HTML file: the unnamed people who appear most, each with a number.

        With `people`, only their photos count. `Gallery.catalogue` takes the answers. A gallery that was never grouped
        is grouped first.
        """
        if not 1 <= most <= _MOST_ASKED:
            raise GalleryError(f"a sheet asks about 1 to {_MOST_ASKED} people, and not {most}")
        file, job = self._sheet_at(path), job or Job()
        with self._database.reading() as connection:
            is_grouped = was_grouped(connection)
        if not is_grouped:
            regroup(self._database, self._parts.judge, self._parts.shortlister, job)
        with selected(self._database, people, without, job, every_track=True) as selection:
            return write_question_sheet(self._database, selection, file, most, job)

    def _sheet_at(self, path: _Path) -> Path:
        self._parts.check_output(path)
        if (file := Path(path)).suffix.lower() not in (".html", ".htm"):
            raise GalleryError(f"{file}: a sheet is a web page, so end its name in .html; a browser prints it to PDF")
        return file
