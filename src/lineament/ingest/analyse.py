"""The slow step of a scan: find and embed a file's faces, and read its names. It touches no database."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from lineament.errors import PhotoError
from lineament.ingest.erased_faces import found_in_photo, found_in_sequence, with_prints
from lineament.ingest.records import Analysis, Copied, EarlierFace, Edited, Task
from lineament.ingest.sources import date_of_sequence, read_sources
from lineament.media.album_pages import AlbumPrint, find_prints
from lineament.media.boxes import one_to_one, pair_boxes, scaled
from lineament.media.metadata import read_metadata
from lineament.media.photos import Photo
from lineament.media.pictures import picture_at
from lineament.pipeline.engine import Engine
from lineament.pipeline.sequences import FileSequence
from lineament.results import Face
from lineament.storage.records import Erased, FaceRow

# Cosines between a face before and after its photo was edited.
_SAME_ANYWHERE, _SAME_IN_PLACE = 0.8, 0.5


def analyse(task: Task, engine: Engine, check: Callable[[], None] = lambda: None) -> Analysis:
    """Find a file's faces and names. A new photo's are left to be embedded. `check` may raise to stop the work."""
    try:
        seen = _analyse(task, engine, check)
    except PhotoError as error:
        raise error.about(task.photo) from error
    whole, given = (os.path.join(os.path.dirname(path), "") for path in (whole_path(task), task.photo))
    return replace(seen, problems=[given + text.removeprefix(whole) for text in seen.problems])


def completed(seen: Analysis, faces: list[Face], engine: Engine) -> Analysis:
    """An analysis with the `faces` of the crops that were waiting in it."""
    return replace(seen, rows=seen.rows + _rows_of(faces, seen.task, engine), waiting=())


def _rows_of(faces: list[Face], task: Task, engine: Engine) -> list[FaceRow]:
    return [FaceRow.of(face, engine.card, crop=task.crops) for face in faces]


def whole_path(task: Task) -> str:
    return os.fsdecode(task.path)


def _analyse(task: Task, engine: Engine, check: Callable[[], None]) -> Analysis:
    if sequence := engine.sequence(whole_path(task)):
        return _of_sequence(task, replace(sequence, check=check), engine)
    picture = cache(lambda: Photo(whole_path(task)))
    copied = task.change if isinstance(task.change, Copied) else None
    size = (whole := copied.twin if copied else picture()).width, whole.height
    crops = [] if copied else engine.pipeline.crops(picture(), "all", aligned=False)
    faces, successors = list[Face](), dict[int, int]()
    if isinstance(task.change, Edited):
        faces, crops = engine.embed(crops), []
        successors = _follow(task.change, picture(), faces, engine)
    boxes = copied.boxes if copied else [face.box for face in faces] + [crop.box for crop in crops]
    new = [] if copied else [box for one, box in enumerate(boxes) if one not in successors]
    followed = found_in_photo(picture(), new, task.erased.at_path) if task.erased.at_path else []
    followed += with_prints(whole_path(task), task.erased.marks + followed)
    erased = Erased(task.erased.marks + followed)
    metadata = read_metadata(whole_path(task))
    sources, problems = read_sources(whole_path(task), metadata, size, boxes, picture)
    for tags in (source.tags for source in sources):
        tagged = [tag.box for tag in tags]
        for one in set(range(len(tags))) - pair_boxes(tagged, boxes).keys() - erased.among(tagged, *size):
            face = engine.face_within(picture(), tagged[one])
            tags[one] = tags[one]._replace(face=FaceRow.of(face, engine.card, crop=task.crops))
    unread = copied.twin.unread if copied else "; ".join(picture().notes) or None
    rows, prints = _rows_of(faces, task, engine), _prints(task, [None] * len(boxes), lambda _: picture())
    return Analysis(task, size, rows, successors, sources, metadata.date, followed, problems, unread, prints, crops)


def _of_sequence(task: Task, sequence: FileSequence, engine: Engine) -> Analysis:
    """Analyse a document or a video. XMP has no regions for pages or tracks."""
    date = date_of_sequence(path := whole_path(task))

    def prints_among(rows: list[FaceRow]) -> list[AlbumPrint]:
        pages = [row.face.page for row in rows]
        return [] if sequence.kind == "video" else _prints(task, pages, lambda page: picture_at(path, page, None))

    if isinstance(task.change, Copied):
        twin, marks = task.change.twin, with_prints(path, task.erased.marks)
        return Analysis(task, (twin.width, twin.height), [], {}, [], date, marks, [], twin.unread, prints_among([]))
    shelf = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115  (it lasts as long as the rows)
    rows = [FaceRow.of(face, engine.card, crop=task.crops).shelved(shelf) for face in sequence]
    rows.sort(key=lambda row: (row.face.page or 0, row.face.start or 0))
    earlier = task.change.faces if isinstance(task.change, Edited) else []
    before, likely = np.array([old.embedding for old in earlier]), []
    for one, row in enumerate(rows if earlier else ()):
        scores = before @ row.face.embedding
        for other in np.flatnonzero(scores >= _SAME_ANYWHERE):
            old = earlier[other]
            likely.append((float(scores[other]) + 0.01 * ((old.page or 1) == row.face.page), one, old.id))
    successors = one_to_one(likely)
    new = [row for one, row in enumerate(rows) if one not in successors]
    followed = found_in_sequence(path, sequence.kind, new, sequence.size, task.erased.at_path, engine)
    followed += with_prints(path, task.erased.marks + followed)
    unread = "; ".join(sequence.notes) or None
    return Analysis(task, sequence.size, rows, successors, [], date, followed, [], unread, prints_among(rows))


def _prints(task: Task, pages: list[int | None], picture: Callable[[int | None], Photo]) -> list[AlbumPrint]:
    """The prints on each page that has several faces, given each face's page."""
    if isinstance(task.change, Copied) and task.change.prints is not None:
        return task.change.prints
    counts = Counter(task.change.pages if isinstance(task.change, Copied) else pages)
    crowded = sorted((page for page, faces in counts.items() if faces > 1), key=lambda page: page or 0)
    return [AlbumPrint(page, box) for page in crowded for box in find_prints(picture(page))]


def _follow(edit: Edited, picture: Photo, faces: list[Face], engine: Engine) -> dict[int, int]:
    """Pair an edited photo's faces with its earlier ones. One that was added by its box joins `faces`."""
    across, down = picture.width / edit.previous.width, picture.height / edit.previous.height
    boxes = [scaled(old.box, across, down) for old in edit.faces]
    in_place = pair_boxes([face.box for face in faces], boxes)

    def score(face: Face, old: EarlierFace) -> float:
        return float(np.dot(face.embedding, old.embedding))

    successors = one_to_one(
        [
            (score(face, old), one, old.id)
            for one, face in enumerate(faces)
            for other, old in enumerate(edit.faces)
            if score(face, old) >= (_SAME_IN_PLACE if in_place.get(one) == other else _SAME_ANYWHERE)
        ]
    )
    for other, old in enumerate(edit.faces):
        if old.id not in successors.values() and other not in in_place.values():
            face = engine.face_within(picture, boxes[other])
            if score(face, old) >= _SAME_ANYWHERE:
                successors[len(faces)] = old.id
                faces.append(face)
    return successors
