"""Photo -> faces -> embeddings -> decision."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TypeVar

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.errors import LineamentError, ModelError, PhotoError
from lineament.faces.choose import FaceChoice, OneFace, check_choice
from lineament.faces.pipeline import Crop, Device, Pipeline
from lineament.faces.splitting import load_splitter
from lineament.folders import list_photos
from lineament.matching import explanation, fusion
from lineament.matching.clustering import group_faces
from lineament.matching.decisions import Judge
from lineament.matching.profiles import Observed
from lineament.matching.templates import check_side, shares_of
from lineament.matching.thresholds import check_rate
from lineament.matching.verifying import compare_faces, verify_faces
from lineament.models.calibration import load_calibration, stand_in
from lineament.models.cards import SFACE, CaptionCard
from lineament.models.encoder import BATCH
from lineament.models.fuser import Fuser
from lineament.models.registry import encoder_card, require_faces_alone
from lineament.models.runtime import Precision
from lineament.models.splitter import Split
from lineament.parallel import Workers, or_error, usable_cores
from lineament.photos import Photo, PhotoSource, name_of
from lineament.results import Box, Comparison, Face, GroupedFace, Measures, Verification

_Source = TypeVar("_Source", bound=PhotoSource)
Side = PhotoSource | Face | Sequence[PhotoSource | Face]
_Cut = tuple[_Source, list[Crop] | PhotoError]


class Recognizer:
    """Finds faces and compares them. One instance may be used from many threads.

    `model` is a name or a model folder. `threads` limits the cores used. `calibration` is a file written by
    `lineament calibrate`. With the `device` "cuda" the encoder runs on a GPU; faces are still found on the CPU.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "sface",
        *,
        threads: int | None = None,
        precision: Precision = "auto",
        calibration: str | os.PathLike[str] | None = None,
        device: Device = "cpu",
    ) -> None:
        self._card = encoder_card(model)
        self._judge = Judge(load_calibration(self._card, calibration))
        self._pipeline = Pipeline.load(self._card, threads=threads, precision=precision, device=device)
        self._precision: Precision = precision if device == "cpu" else "float32"
        self._cores = min(threads or usable_cores(), usable_cores())

    @property
    def model(self) -> str:
        return self._card.name

    def faces(self, photo: PhotoSource, *, face: FaceChoice = "all", aligned: bool = False) -> list[Face]:
        """The photo's faces, largest first. With any `face` but "all" there is exactly one, or an error."""
        check_choice(face, allow_all=True)
        require_faces_alone(self._card)
        return self._faces(Photo(photo), face, aligned)

    def faces_of_each(
        self, photos: Iterable[_Source], *, face: FaceChoice = "all", aligned: bool = False
    ) -> Iterator[tuple[_Source, list[Face] | PhotoError]]:
        """Each photo with its faces or its error, in order, using every core and holding few photos at a time."""
        check_choice(face, allow_all=True)
        require_faces_alone(self._card)
        return self._faces_of_each(photos, face, aligned)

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

        A side may also be a list or a folder of one person's photos, which are pooled.
        The model cgfr needs a description of each face, and no other model takes one.
        """
        check_rate("fmr", fmr)
        descriptions = fusion.check_descriptions(self._card, describe_a, describe_b, explain=explain)
        first, second = self._side(a, face_a, aligned), self._side(b, face_b, aligned)
        if descriptions:
            if len(first) + len(second) > 2:
                raise LineamentError(f"{self.model}: takes one photo a side, each with its description")
            return fusion.verify(self._fuser, self._judge, (first[0], second[0]), descriptions, fmr)
        result = verify_faces(self._judge, first, second, fmr)
        if not explain:
            return result
        (shown_a, split_a), (shown_b, split_b) = self._split(first), self._split(second)
        return replace(result, explanation=explanation.explain(shown_a, shown_b, split_a, split_b))

    def compare(
        self,
        a: Iterable[PhotoSource | Face],
        b: Iterable[PhotoSource | Face],
        *,
        fmr: float = 1e-4,
        face: OneFace = "dominant",
        aligned: bool = False,
    ) -> Comparison:
        """Each of `a` against each of `b`, as `verify` would judge them. `fmr` is for each pair on its own."""
        check_rate("fmr", fmr)
        require_faces_alone(self._card)
        first, second = (self._one_face_of_each(_listed(side), face, aligned) for side in (a, b))
        return compare_faces(self._judge, first, second, fmr)

    def group(
        self, photos: Iterable[PhotoSource], *, face: FaceChoice = "all", aligned: bool = False
    ) -> list[GroupedFace]:
        """Every face of the photos, in order, with groups numbered from 1 for the largest. A bad photo raises."""
        found = _raising(self.faces_of_each(photos, face=face, aligned=aligned))
        return group_faces(((name_of(photo), faces) for photo, faces in found), self._judge)

    @cached_property
    def _splitter(self) -> Callable[[Pixels], Split]:
        return load_splitter(self._card, self._pipeline, self._precision)

    @cached_property
    def _fuser(self) -> Fuser:
        if not isinstance(self._card, CaptionCard):
            raise ModelError(f"{self.model}: takes no captions; use cgfr, or a model exported from a recipe of CGFR")
        return Fuser(self._card, threads=self._cores, precision=self._precision)

    @cached_property
    def _face_judge(self) -> Judge:
        """A model of CGFR is calibrated on fused embeddings, which a face alone does not have."""
        if not (isinstance(self._card, CaptionCard) and self._judge.calibration.strangers):
            return self._judge
        return Judge(load_calibration(SFACE) if self._card.file == SFACE.file else stand_in(self._card))

    @cached_property
    def _average_regions(self) -> Floats | None:
        given = self._judge.calibration.average_regions
        return load_calibration(self._card).average_regions if given is None else given

    def _split(self, faces: list[Face]) -> tuple[Face, Split]:
        """A side's weightiest face, and the parts of its template."""
        shares = shares_of(self._judge.profiles_of(faces))
        splits = [explanation.from_average(self._splitter(face.crop), self._average_regions) for face in faces]
        return faces[int(shares.argmax())], explanation.pooled_split(splits, shares)

    def _side(self, side: Side, choice: OneFace, aligned: bool) -> list[Face]:
        is_folder = isinstance(side, str | os.PathLike) and os.path.isdir(side)
        photos = list_photos([name_of(side)]).photos if is_folder else _listed(side)
        check_side(name_of(side), len(photos))
        return self._one_face_of_each(photos, choice, aligned)

    def _one_face_of_each(self, photos: Sequence[PhotoSource | Face], choice: OneFace, aligned: bool) -> list[Face]:
        check_choice(choice, allow_all=False)
        unread = [photo for photo in photos if not isinstance(photo, Face)]
        if len(unread) < 2:
            return [self._one_face(photo, choice, aligned) for photo in photos]
        found = iter([faces[0] for _, faces in _raising(self._faces_of_each(unread, choice, aligned))])
        return [photo if isinstance(photo, Face) else next(found) for photo in photos]

    def _one_face(self, photo: PhotoSource | Face, choice: OneFace, aligned: bool) -> Face:
        check_choice(choice, allow_all=False)
        return photo if isinstance(photo, Face) else self._faces(Photo(photo), choice, aligned)[0]

    def _faces(self, photo: Photo, choice: FaceChoice, aligned: bool) -> list[Face]:
        return self._describe(self._pipeline.crops(photo, choice, aligned=aligned))

    def _face_within(self, photo: Photo, box: Box) -> Face:
        detection = self._pipeline.finder.within(photo, np.array(box, np.float64))
        return self._describe([Crop.of(photo, detection, self._pipeline.alignment)])[0]

    def _faces_of_each(
        self, photos: Iterable[_Source], choice: FaceChoice, aligned: bool
    ) -> Iterator[tuple[_Source, list[Face] | PhotoError]]:
        def cut(photo: _Source) -> list[Crop]:
            return self._pipeline.crops(Photo(photo), choice, aligned=aligned)

        with Workers(self._pipeline.workers) as workers:
            groups = _filling_batches(workers.map(or_error(cut), photos))
            for group, faces in workers.map(lambda group: iter(self._describe(_crops_in(group))), groups):
                for photo, crops in group:
                    yield photo, crops if isinstance(crops, PhotoError) else list(islice(faces, len(crops)))

    def _describe(self, crops: list[Crop]) -> list[Face]:
        if not crops:
            return []
        faces, observed = [], Observed(*self._pipeline.observe(crops))
        profiles = self._face_judge.profile(observed)
        for row, (crop, (quality, reasons)) in enumerate(zip(crops, profiles.appraised(), strict=True)):
            embedding, measures = observed.embeddings[row].copy(), Measures(*observed.measures[row].tolist())
            embedding.flags.writeable = crop.pixels.flags.writeable = False
            x1, y1, x2, y2 = crop.detection.xyxy.round(1).tolist()
            faces.append(
                Face(
                    box=(x1, y1, x2, y2),
                    landmarks=tuple((x, y) for x, y in crop.detection.landmarks.round(2).tolist()),
                    confidence=round(crop.detection.confidence, 4),
                    quality=quality,
                    reasons=reasons,
                    measures=measures,
                    embedding=embedding,
                    crop=crop.pixels,
                    detector=self._card.detector_card.name if 0 < crop.detection.confidence < 1 else None,
                    cues=observed.cues[row],
                )
            )
        self._face_judge.remember(faces, profiles)
        return faces


def _listed(side: Side | Iterable[PhotoSource | Face]) -> Sequence[PhotoSource | Face]:
    """A path, bytes and an array are each one photo, though they can be iterated."""
    if isinstance(side, str | bytes | np.ndarray) or not isinstance(side, Iterable):
        return [side]
    return list(side)


def _raising(results: Iterable[tuple[_Source, list[Face] | PhotoError]]) -> Iterator[tuple[_Source, list[Face]]]:
    for photo, faces in results:
        if isinstance(faces, PhotoError):
            raise faces
        yield photo, faces


def _filling_batches(results: Iterable[_Cut[_Source]]) -> Iterator[list[_Cut[_Source]]]:
    """Runs of photos whose faces fill the encoder's batches exactly, where a short run can."""
    group: list[_Cut[_Source]] = []
    for result in results:
        group.append(result)
        if len(_crops_in(group)) % BATCH == 0 or len(group) == 2 * BATCH:
            yield group
            group = []
    yield group


def _crops_in(group: list[_Cut[_Source]]) -> list[Crop]:
    return [crop for _, crops in group if not isinstance(crops, PhotoError) for crop in crops]
