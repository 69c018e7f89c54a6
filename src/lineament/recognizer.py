"""The front door for photos: find faces, compare them and group them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import TypeVar

from lineament.calibration.thresholds import check_rate
from lineament.clustering.grouping import group_faces
from lineament.config import Config, Device
from lineament.errors import LineamentError, PhotoError
from lineament.faces.choose import FaceChoice, OneFace, check_choice
from lineament.jobs.job import Job
from lineament.matching import explanation, fusion, pools
from lineament.matching.verifying import compare_faces, verify_faces
from lineament.media.files import name_of
from lineament.media.folders import list_photos
from lineament.media.kinds import is_other_media
from lineament.models.cards import SFACE
from lineament.models.registry import encoder_card, require_faces_alone
from lineament.models.runtime import Precision
from lineament.pipeline.engine import Engine, FaceSource, Side, as_list, check_side, checked_box, raising
from lineament.results import Box, Comparison, Face, GroupedFace, Verification

_Source = TypeVar("_Source", bound=FaceSource)


class Recognizer:
    """Finds faces and compares them. One instance may be used from many threads, after a fork, and pickled.

    It takes a `Config`, or that class's arguments. A photo is a path, bytes, an open binary file, a PIL image, a uint8
    array of RGB or grey values, or a `Face` that was found before.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Config = "sface",
        *,
        threads: int | None = None,
        precision: Precision = "auto",
        calibration: str | os.PathLike[str] | None = None,
        device: Device = "cpu",
        bgr: bool = False,
    ) -> None:
        given = Config(None, threads, precision, calibration, device, bgr)
        if isinstance(model, Config) and given != Config():
            raise LineamentError("a Recognizer takes a Config or other arguments, and not both")
        config = model if isinstance(model, Config) else replace(given, model=model)
        self.engine = Engine(replace(config, model=config.model or SFACE.name))  # for the package's own use

    def __reduce__(self) -> tuple[Callable[[Config], "Recognizer"], tuple[Config]]:
        return shared_recognizer, (self.engine.config,)

    @property
    def model(self) -> str:
        """The model's name."""
        return self.engine.card.name

    @property
    def config(self) -> Config:
        """What it was made with."""
        return self.engine.config

    @property
    def workers(self) -> int:
        """How many photos it is best given at once, from threads of your own."""
        return self.engine.pipeline.workers

    @property
    def explains(self) -> bool:
        """Whether `verify` takes `explain` with this model."""
        return bool(self.engine.card.blocks) and not self.engine.card.takes_descriptions

    def faces(
        self, photo: FaceSource, *, face: FaceChoice = "all", aligned: bool = False, boxes: Iterable[Box] | None = None
    ) -> list[Face]:
        """The photo's faces, largest first. With any `face` but "all" there is exactly one, or an error.

        With `boxes` of your own (x1, y1, x2, y2 in the upright photo) there is one face for each, in their order.
        A TIFF or a PDF gives the faces of each `page`, and a video gives one for each track, with `start` and `end`.
        """
        check_choice(face, allow_all=True)
        require_faces_alone(self.engine.card)
        if boxes is None:
            return self.engine.faces(photo, face, aligned)
        if aligned or face != "all" or isinstance(photo, Face):
            raise LineamentError("boxes say where a whole photo's faces are, so they go with no face, aligned or Face")
        picture = self.engine.open(photo)
        return [self.engine.face_within(picture, checked_box(picture, box)) for box in boxes]

    def faces_of_each(
        self, photos: Iterable[_Source], *, face: FaceChoice = "all", aligned: bool = False
    ) -> Iterator[tuple[_Source, list[Face] | PhotoError]]:
        """Yield each photo with its faces or its error, in order, using every core and holding few photos at a time."""
        check_choice(face, allow_all=True)
        require_faces_alone(self.engine.card)
        return self.engine.faces_of_each(photos, face, aligned)

    def verify(
        self,
        a: Side,
        b: Side,
        *,
        fmr: float = 1e-4,
        face_a: OneFace = "dominant",
        face_b: OneFace = "dominant",
        aligned: bool = False,
        explain: bool = False,
        describe_a: str | None = None,
        describe_b: str | None = None,
    ) -> Verification:
        """Whether two photos show one person, at a threshold that different people pass at the rate `fmr`.

        A side may also be a list or a folder of one person's photos, which are pooled. They match only if most of
        them speak for it, so that a stranger's photo among them does not.
        The model cgfr needs a description of each face, and no other model takes one.
        """
        check_rate("fmr", fmr)
        self.engine.judge.require_thresholds()
        descriptions = fusion.check_descriptions(self.engine.card, describe_a, describe_b, explain=explain)
        first, second = self.engine.side(a, face_a, aligned), self.engine.side(b, face_b, aligned)
        if descriptions:
            if len(first) + len(second) > 2:
                raise LineamentError(f"{self.model}: takes one photo a side, each with its description")
            return fusion.verify(self.engine.fuser, self.engine.judge, (first[0], second[0]), descriptions, fmr)
        result = verify_faces(self.engine.judge, first, second, fmr)
        if not explain:
            return result
        if any(face.agreement for face in (*first, *second)):
            raise LineamentError("a track's score is pooled over its frames, so it cannot be split into regions")
        (shown_a, split_a), (shown_b, split_b) = self.engine.split(first), self.engine.split(second)
        return replace(result, explanation=explanation.explain(shown_a, shown_b, split_a, split_b))

    def odd_ones(self, faces: Sequence[Face]) -> list[tuple[int, int]]:
        """Of faces that should be one person's, those that seem to be someone else's, for a user to look at.

        Each is given as its index, with that of a face to show beside it. Of two that differ, it is the later.
        An uncalibrated model finds none.
        """
        require_faces_alone(self.engine.card)
        if len(faces) < 2 or not self.engine.judge.calibration.measured:
            return []
        checked = self.engine.side(faces, "dominant", aligned=False)
        return pools.odd_ones(self.engine.judge, self.engine.judge.profiles_of(checked))

    def compare(
        self,
        a: Iterable[FaceSource],
        b: Iterable[FaceSource],
        *,
        fmr: float = 1e-4,
        face: OneFace = "dominant",
        aligned: bool = False,
    ) -> Comparison:
        """Judge each of `a` against each of `b`, as `verify` would. `fmr` is for each pair on its own."""
        check_rate("fmr", fmr)
        self.engine.judge.require_thresholds()
        require_faces_alone(self.engine.card)
        first, second = (self.engine.one_face_of_each(as_list(side), face, aligned) for side in (a, b))
        return compare_faces(self.engine.judge, first, second, fmr)

    def group(
        self, photos: Iterable[FaceSource], *, face: FaceChoice = "all", aligned: bool = False
    ) -> list[GroupedFace]:
        """Every face of the photos, in order, with groups numbered from 1 for the largest. A bad photo raises."""
        found = raising(self.faces_of_each(photos, face=face, aligned=aligned))
        return self.group_found((name_of(photo), faces) for photo, faces in found)

    def group_found(self, found: Iterable[tuple[str, list[Face]]]) -> list[GroupedFace]:
        """Group as `group` does, from each photo's name and the faces that were found in it."""
        return group_faces(((name, [*map(self.engine.checked, faces)]) for name, faces in found), self.engine.judge)

    def side(
        self, path: str | os.PathLike[str], *, face: OneFace = "dominant", aligned: bool = False, job: Job | None = None
    ) -> list[tuple[str, Face]]:
        """One person's photo or folder, as each photo's name and face, for `verify` and a report.

        A folder's photos that cannot be used are left out, and named in the job's notes.
        """
        name, job = name_of(path), job or Job()
        if not os.path.isdir(path):
            return [(name, self.engine.one_face(path, face, aligned))]
        check_choice(face, allow_all=False)
        listing, side = list_photos([name], stills=True), []
        listing.report(job)
        check_side(name, len(listing.photos))
        for photo, faces in job.progress(
            self.engine.faces_of_each(listing.photos, face, aligned), len(listing.photos), name
        ):
            if isinstance(faces, PhotoError):
                job.skip(faces)
            else:
                side.append((photo, faces[0]))
        if not side:
            raise LineamentError(f"{name}: none of its photos could be used")
        return side

    def sides(
        self,
        a: str | os.PathLike[str],
        b: str | os.PathLike[str],
        *,
        face_a: OneFace = "dominant",
        face_b: OneFace = "dominant",
        aligned: bool = False,
        job: Job | None = None,
    ) -> tuple[list[tuple[str, Face]], list[tuple[str, Face]]]:
        """Each `side` of a comparison. Two photos are read at once."""
        # A folder or a video uses every core already, and can be interrupted only on this thread.
        is_long = any(os.path.isdir(path) or is_other_media(name_of(path)) for path in (a, b))
        with ThreadPoolExecutor(min(self.workers, 2)) as pool:
            first, second = (map if is_long else pool.map)(
                lambda path, face: self.side(path, face=face, aligned=aligned, job=job), (a, b), (face_a, face_b)
            )
        return first, second


def for_faces_alone(given: Recognizer | Config | None) -> Recognizer:
    """Get a recognizer that needs no descriptions. Any other model is refused before it is loaded."""
    if isinstance(given, Recognizer):
        require_faces_alone(given.engine.card)
        return given
    require_faces_alone(encoder_card(given.model if given and given.model else SFACE.name))
    return Recognizer(given or Config())


@cache
def shared_recognizer(config: Config) -> Recognizer:
    """This process's one recognizer for a config, so a worker loads its models once for all its tasks."""
    return Recognizer(config)
