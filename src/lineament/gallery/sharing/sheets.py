"""Sheets that are one file each: a group photo with its key, and a life."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from lineament.drawing.album.pages import data_address, render
from lineament.drawing.album.pictures import as_jpeg
from lineament.drawing.album.views import Link, Tile
from lineament.errors import GalleryError, PhotoError
from lineament.gallery.photo_search import date_order
from lineament.gallery.sharing.lives import Appearance, face_of, face_tile, spread, year_of
from lineament.gallery.sharing.originals import Original, path_of, photo_view
from lineament.gallery.sharing.selection import Selection
from lineament.jobs.job import Job
from lineament.media.output_files import replacing
from lineament.results import Shared

_FOR_PRINT = 2400  # pixels, which is over 300 to the inch across a page
_MOST_KEYS = 100


def write_key(selection: Selection, path: Path, name: str, page: int | None, number: int | None, job: Job) -> Shared:
    """A page for each picture of one file that has a face. `name` is what messages call the file."""
    chosen = [one for one in selection.shots if one.faces and page in (None, one.page) and number in (None, one.print)]
    if not chosen:
        cause = "it shows or lists someone who is to be left out" if selection.reader.left_out else "it has no face"
        cause = "the gallery has no file of it" if selection.reader.fileless else cause
        raise GalleryError(f"{name}: there is no key to write, as {cause}{' there' * bool(page or number)}")
    if len(chosen) > _MOST_KEYS:
        raise GalleryError(f"{name}: has faces in over {_MOST_KEYS} pictures; choose a page")
    photos = []
    for shot in job.progress(chosen, len(chosen), "Pictures"):
        original = Original(shot)
        photos.append(photo_view(shot, original.size, inline(original.whole(_FOR_PRINT)), selection.cast))
        selection.shown(shot)
    return save_sheet(selection, path, "key_sheet", photos=photos)


def write_life(selection: Selection, path: Path, job: Job) -> Shared:
    (person_id,), cast = selection.chosen, selection.cast
    dated = sorted(_appearances(selection, person_id), key=lambda one: one[0])
    tiles = list[tuple[int, Tile]]()
    for one in job.progress(chosen := spread([one for _, one in dated]), len(chosen), "Pictures"):
        face = face_of(shot := selection.shots[one.at], person_id)
        assert face
        try:
            tiles.append((one.merit, face_tile(shot, person_id, cast, None, inline(Original(shot).portrait(face)))))
        except PhotoError as error:
            selection.missed(error)
        else:
            selection.shown(shot, face.face_id)
    selection.report_missing()
    if not tiles:
        raise GalleryError(f"{path}: there is no confirmed face of {cast.names[person_id]} to put on this sheet")

    def relative(other: int) -> Link:
        selection.named.add(other)
        return Link(None, cast.names[other])

    selection.named.add(person_id)
    card = cast.card(person_id, None, max(tiles, key=lambda one: one[0])[1].image, len(dated))
    return save_sheet(
        selection, path, "life_sheet", life=cast.life(card, person_id, [one for _, one in tiles], relative)
    )


def inline(picture: Image.Image) -> str:
    return data_address(as_jpeg(picture))


def save_sheet(selection: Selection, path: Path, template: str, **values: object) -> Shared:
    with replacing(path) as file:
        file.write(render(template, **values).encode(errors="backslashreplace"))
        return selection.record("sheet", path)


def _appearances(selection: Selection, person_id: int) -> Iterator[tuple[str, Appearance]]:
    """Each of a person's faces whose file is in place, with what sorts it by date."""
    for at, shot in enumerate(selection.shots):
        face = face_of(shot, person_id)
        try:
            path_of(shot)
        except PhotoError as error:
            selection.missed(error)
        else:
            yield date_order(shot.date), Appearance(at, year_of(shot.date), face.merit if face else 0)
