"""Reach any one picture of a file: the photo itself, a page, or a frame."""

import os

from lineament.arrays import Pixels
from lineament.errors import PhotoError
from lineament.media.documents import open_document
from lineament.media.files import File, name_of
from lineament.media.kinds import Kind, kind_of
from lineament.media.photos import Photo, PhotoSource, in_memory
from lineament.media.video import open_video
from lineament.results import Face


def sequence_kind(file: File) -> Kind | None:
    """The kind of a document or a video, or None for a single picture."""
    if (kind := kind_of(file)) == "tiff":
        with open_document(file, kind) as document:
            return kind if document.pages > 1 else None
    return kind if kind in ("pdf", "video") else None


def page_count(file: File) -> int:
    """How many pages a document has. Any other file has none."""
    if not (kind := sequence_kind(file)) or kind == "video":
        return 0
    with open_document(file, kind) as document:
        return document.pages


def picture_at(source: File, page: int | None, moment: float | None) -> Photo:
    """The picture that a face's box is in. A page that has only text is drawn too, since it is there to see."""
    if not (kind := sequence_kind(source)):
        return Photo(source)
    if kind == "video":
        with open_video(source) as video:
            return video.frame_at(moment or 0)
    with open_document(source, kind) as document:
        if not 0 < (number := page or 1) <= document.pages or not (picture := document.page(number, always=True)):
            raise PhotoError(name_of(source), f"there is no page {number}; it has {document.pages:,}")
        return picture


def picture_of(source: PhotoSource, face: Face | None) -> Photo:
    if isinstance(file := in_memory(source), str | bytes | os.PathLike):
        return picture_at(file, face.page, face.moment) if face else picture_at(file, None, None)
    return Photo(file)


def preview(photo: PhotoSource, side: int, face: Face | None = None) -> tuple[Pixels, tuple[int, int]]:
    """The upright photo, or a `face`'s page or frame, as RGB at most `side` pixels long; and its full size."""
    picture = picture_of(photo, face)
    return picture.fitted(side), (picture.width, picture.height)
