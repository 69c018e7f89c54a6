"""Write an album: first the pictures that its folder lacks, and then the pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lineament.drawing.album.pictures import SMALL, as_jpeg, smaller
from lineament.errors import GalleryError, PhotoError
from lineament.gallery.sharing.addresses import large_of, portrait_of, small_of
from lineament.gallery.sharing.originals import Original, path_of
from lineament.gallery.sharing.selection import Selection
from lineament.gallery.sharing.shots import Shot
from lineament.gallery.sharing.site import Site
from lineament.jobs.job import Job
from lineament.jobs.parallel import map_photos
from lineament.media.album_folder import AlbumFolder
from lineament.media.pictures import sequence_kind
from lineament.results import Shared

_Lacking = tuple[int, Shot, set[str]]  # a shot's place on the shelf, and the names of its pictures that are to be made


def write_album(
    selection: Selection, folder: AlbumFolder, path: Path, title: str | None, threads: int, job: Job
) -> Shared:
    site = Site(selection, folder, title)

    def names_of(shot: Shot) -> list[str]:
        portraits = (portrait_of(shot, face) for face in shot.faces if site.has_page(face.person_id))
        return [large_of(shot), small_of(shot), *portraits]

    def take(at: int, shot: Shot, size: Sequence[int], names: list[str]) -> None:
        for name in names:
            folder.want(name)
        if not shot.size:
            folder.sizes[shot.stem] = size[0], size[1]
        selection.shown(shot)
        site.add(at, shot)

    def lacking() -> Iterator[_Lacking]:
        for at, shot in enumerate(job.progress(selection.shots, len(selection.shots), "Pictures")):
            names, size = names_of(shot), shot.size or folder.earlier_sizes.get(shot.stem)
            if (absent := {one for one in names if not folder.has(one)}) or not size:
                yield at, shot, absent
                continue
            try:
                path_of(shot)
            except PhotoError as error:
                selection.missed(error)
            else:
                take(at, shot, size, names)

    for (at, shot, _), size in map_photos(lambda one: _draw(folder, *one[1:]), lacking(), threads):
        if isinstance(size, PhotoError):
            selection.missed(size)
        elif size:
            take(at, shot, size, names_of(shot))
    selection.report_missing()
    if not site.photos and not folder.existed:
        raise GalleryError(f"{path}: there is no photo to put in this album")
    site.write(job)
    shared = selection.record("album", path)
    folder.finish()
    return replace(shared, written=folder.written, deleted=folder.deleted)


def _draw(folder: AlbumFolder, shot: Shot, names: set[str]) -> tuple[int, int] | None:
    """Add those of a shot's pictures, and give its original's size. A document or a film with no face has none."""
    if shot.size and not shot.faces and sequence_kind(path_of(shot)):
        return None
    original, pictures = Original(shot), {}
    if names & {large_of(shot), small_of(shot)}:
        pictures = {large_of(shot): (whole := original.whole()), small_of(shot): smaller(whole, SMALL)}
    pictures |= {name: original.portrait(face) for face in shot.faces if (name := portrait_of(shot, face)) in names}
    for name in names:  # only now, so that a damaged photo leaves none
        folder.add(name, as_jpeg(pictures[name]))
    return original.size
