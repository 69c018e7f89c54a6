"""The faces of a file that is more than one picture: a document's, page by page, or a video's, as tracks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from lineament.calibration.decisions import Judge
from lineament.clustering.tracks import FrameFace, Tracker
from lineament.errors import NoFaceError, PhotoError
from lineament.faces.choose import FaceChoice, ambiguous
from lineament.faces.following import find_in_run, runs_of
from lineament.jobs.parallel import Workers, or_error
from lineament.media.documents import Document, open_document
from lineament.media.files import File, name_of
from lineament.media.kinds import Kind
from lineament.media.photos import Photo
from lineament.media.video import Sample, open_video
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.results import Face

_ONE_PERSON = 0.45  # the score at which two faces of a file are no rivals for "dominant"


@dataclass
class FileSequence:
    """A document's or a video's faces. Iterate it once; it then has a `size`, and `notes` on what was not read."""

    source: File
    kind: Kind
    pipeline: Pipeline
    describe: Callable[[list[Crop]], list[Face]]
    judge: Judge
    check: Callable[[], None] = lambda: None  # may raise, to stop the work
    page: int | None = None  # the only one to search
    size: tuple[int, int] = (1, 1)  # of its first picture
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Face]:
        if self.kind == "video":
            yield from self._tracks()
        else:
            with open_document(self.source, self.kind) as document:
                yield from self._pages(document)

    def _pages(self, document: Document) -> Iterator[Face]:
        def read(number: int) -> tuple[tuple[int, int] | None, list[Face]]:
            if not (page := document.page(number)):
                return None, []
            faces = self.describe(self.pipeline.crops(page, "all", aligned=False))
            return (page.width, page.height), [replace(face, page=number) for face in faces]

        failed, size, numbers = dict[int, PhotoError](), None, range(1, document.pages + 1)
        if self.page is not None:
            if self.page not in numbers:
                raise PhotoError(name_of(self.source), f"there is no page {self.page}; it has {document.pages:,}")
            size = self.size if self.size != (1, 1) else _first_size(document, self.page)
            numbers = range(self.page, self.page + 1)
        with Workers(self.pipeline.workers, ahead=1) as workers:
            for number, result in workers.map(or_error(read), numbers):
                self.check()
                if isinstance(result, PhotoError):
                    failed[number] = result
                else:
                    size = size or result[0]
                    yield from result[1]
        if failed and len(failed) == len(numbers):
            raise failed[numbers[0]]
        causes = [f"{_pages(list(failed))} could not be read: {error.cause}" for error in list(failed.values())[:1]]
        causes += [f"{_pages(document.shrunk)} had to be shrunk to 80 megapixels"] * bool(document.shrunk)
        causes += [f"{_pages(document.damaged)} could be read only in part"] * bool(document.damaged)
        self.size, self.notes = size or self.size, ("; ".join(causes),) * bool(causes)

    def _tracks(self) -> Iterator[Face]:
        def look(run: list[Sample]) -> list[list[FrameFace]]:
            found = find_in_run(self.pipeline.finder, run)
            crops = [
                Crop.of(one.photo, face, self.pipeline.alignment)
                for one, its in zip(run, found, strict=True)
                for face in its
            ]
            faces = self.describe(crops)
            if not faces:
                return [[] for _ in run]
            profiles = self.judge.profiles_of(faces)
            weighed = zip(faces, profiles.scored, (profiles.usable * profiles.base_quality).tolist(), strict=True)
            return [
                [FrameFace(*one, sample.jolt(one[0].box)) for one in islice(weighed, len(its))]
                for sample, its in zip(run, found, strict=True)
            ]

        tracker = Tracker()
        with open_video(self.source) as video, Workers(self.pipeline.workers, ahead=1) as workers:
            for run, frame_faces in workers.map(look, runs_of(video.samples())):
                self.check()
                self.size = run[0].photo.width, run[0].photo.height
                for sample, its in zip(run, frame_faces, strict=True):
                    yield from tracker.step(sample.time, sample.since, its, cut=sample.cut)
            yield from tracker.finish(video.read)
            self.notes = tuple(video.notes)


def _first_size(document: Document, before: int) -> tuple[int, int] | None:
    pages = map(or_error(document.page), range(1, before))
    return next(((page.width, page.height) for page in pages if isinstance(page, Photo)), None)


def choose_among(faces: list[Face], choice: FaceChoice, name: str) -> list[Face]:
    """Choose among a file's faces. "Largest" and "central" mean the most prominent, by size and time."""
    faces = sorted(faces, key=lambda face: (face.page or 0, face.start or 0, -_area(face)))
    if choice == "all":
        return faces
    if not faces:
        raise NoFaceError(name, "no face found")
    if isinstance(choice, int):
        if choice > len(faces):
            raise PhotoError(name, f"there is no face {choice}; the file has {len(faces)}")
        return [faces[choice - 1]]
    weights = np.array([_area(face) * ((face.end or 1) - (face.start or 0)) for face in faces])
    first = faces[int(weights.argmax())]
    rivals = (weights >= weights.max() / 2) & np.array(
        [face.embedding @ first.embedding < _ONE_PERSON for face in faces]
    )
    if choice == "dominant" and rivals.any():
        raise ambiguous(name, int(rivals.sum()) + 1, "are about as prominent")
    return [first]


def _area(face: Face) -> float:
    return (face.box[2] - face.box[0]) * (face.box[3] - face.box[1])


def _pages(numbers: list[int]) -> str:
    listed = ", ".join(map(str, sorted(numbers)[:5])) + f" and {len(numbers) - 5:,} more" * (len(numbers) > 5)
    return f"page{'s' * (len(numbers) > 1)} {listed}"
