"""Know an erased face again in a file that was saved anew, by a print of its pixels. No embedding of it is kept."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from lineament.errors import PhotoError
from lineament.media.boxes import pair_boxes, scaled
from lineament.media.documents import open_document
from lineament.media.kinds import Kind
from lineament.media.photos import Photo
from lineament.media.pictures import picture_at, sequence_kind
from lineament.media.prints import print_of, shows_near, still_shows
from lineament.media.video import open_video
from lineament.pipeline.engine import Engine
from lineament.results import Box, Face
from lineament.storage.records import FaceRow, Inset, Mark

_SAME_PERSON = 0.5  # a cosine, between two moments of one film


def with_prints(path: str, marks: Sequence[Mark]) -> list[Mark]:
    """Take the prints that are missing, from the file that the marks are of. Where that fails, the place must do."""
    printed, picture, shown = [], None, None
    for mark in (mark for mark in marks if mark.print == b""):
        page, moment = mark.inset[:2] if mark.inset else (None, None)
        try:
            if not mark.inset and sequence_kind(path):  # an earlier release erased it
                raise PhotoError(path, "its page or moment is not known")
            if not picture or shown != (page, moment):
                picture, shown = picture_at(path, page, moment), (page, moment)
        except PhotoError:
            printed.append(mark._replace(print=None))
            continue
        mark = mark._replace(inset=mark.inset and mark.inset._replace(size=(picture.width, picture.height)))
        printed.append(mark._replace(print=print_of(picture, _window(mark))))
    return printed


def found_in_photo(picture: Photo, boxes: Sequence[Box], earlier: Sequence[Mark]) -> list[Mark]:
    """Mark the faces that were erased from an earlier version of a picture. A crop may have moved them."""
    found, places = [], [scaled(box, 1 / picture.width, 1 / picture.height) for box in boxes]
    for mark in earlier:
        if mark.print is None or (mark.print and still_shows(picture, _window(mark), mark.print)):
            found.append(Mark(_window(mark), mark.print))
        elif mark.print:
            found += [Mark(place, b"") for place in places if shows_near(picture, place, mark.print)]
    return found


def found_in_sequence(
    path: str, kind: Kind, rows: Sequence[FaceRow], size: tuple[int, int], earlier: Sequence[Mark], engine: Engine
) -> list[Mark]:
    """Likewise in a document or a video, whose pages or moments may have moved."""
    faces, marks = [row.face for row in rows], [mark for mark in earlier if mark.print and mark.inset]
    search = _tracks_of(path, faces, marks, engine) if kind == "video" else _on_pages(path, kind, faces, marks)
    found = [
        Mark(scaled(rows[one].spot, 1 / size[0], 1 / size[1]), b"", Inset(face.page, face.moment, face.box))
        for one in sorted({*search} if marks and faces else ())
        for face in [faces[one]]
    ]
    return found + [mark for mark in earlier if mark.print is None]


def _on_pages(path: str, kind: Kind, faces: list[Face], marks: list[Mark]) -> Iterator[int]:
    with open_document(path, kind) as document:
        for number, numbered in groupby(enumerate(faces), key=lambda item: item[1].page or 1):
            positions, boxes = zip(*((one, face.box) for one, face in numbered), strict=True)
            if page := document.page(number):
                found = [scaled(mark.shares, page.width, page.height) for mark in found_in_photo(page, boxes, marks)]
                yield from (positions[one] for one in pair_boxes(boxes, found))


def _tracks_of(path: str, faces: list[Face], marks: list[Mark], engine: Engine) -> Iterator[int]:
    """Find each mark's frame, and then the tracks of whoever is in its box there."""
    with open_video(path) as video:
        for frame in video.pictures(lambda time: any((one.start or 0) <= time <= (one.end or 0) for one in faces)):
            for mark in [mark for mark in marks if still_shows(frame, _window(mark), mark.print or b"")]:
                seen = engine.face_within(frame, scaled(_window(mark), frame.width, frame.height)).embedding
                if tracks := [one for one, face in enumerate(faces) if face.embedding @ seen >= _SAME_PERSON]:
                    yield from tracks
                    marks = [other for other in marks if other is not mark]
            if not marks:
                return


def _window(mark: Mark) -> Box:
    """Its box, as shares of its own picture."""
    if mark.inset and mark.inset.size:
        return scaled(mark.inset.box, 1 / mark.inset.size[0], 1 / mark.inset.size[1])
    return mark.shares
