"""Photo -> faces -> embeddings -> decision."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import TypeVar

import numpy as np

from lineament.arrays import Pixels
from lineament.errors import ModelError, PhotoError
from lineament.faces.blend import BlendedEncoder, blended_split, load_both
from lineament.faces.choose import FaceChoice, OneFace, check_choice
from lineament.faces.pipeline import Crop, Device, Pipeline
from lineament.matching import explanation, fusion
from lineament.matching.clustering import group_faces
from lineament.matching.decisions import Judge
from lineament.matching.thresholds import check_rate
from lineament.models.calibration import load_calibration
from lineament.models.cards import CaptionCard, LowresCard
from lineament.models.encoder import BATCH
from lineament.models.files import obtain
from lineament.models.fuser import Fuser
from lineament.models.registry import encoder_card, require_faces_alone
from lineament.models.runtime import Precision
from lineament.models.splitter import Split, Splitter
from lineament.parallel import Workers, or_error, usable_cores
from lineament.photos import Photo, PhotoSource, name_of
from lineament.results import Box, Face, GroupedFace, Verification

_Source = TypeVar("_Source", bound=PhotoSource)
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
        a: PhotoSource | Face,
        b: PhotoSource | Face,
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

        The model cgfr needs a description of each face, and no other model takes one.
        """
        check_rate("fmr", fmr)
        descriptions = fusion.check_descriptions(self._card, describe_a, describe_b, explain=explain)
        first, second = self._one_face(a, face_a, aligned), self._one_face(b, face_b, aligned)
        if descriptions:
            return fusion.verify(self._fuser, self._judge, (first, second), descriptions, fmr)
        result = self._judge.verify(first, second.embedding[np.newaxis], np.array([second.measures]), fmr)
        if not explain:
            return result
        splits = self._splitter(first.crop), self._splitter(second.crop)
        return replace(result, explanation=explanation.explain(first, second, *splits))

    def group(
        self, photos: Iterable[PhotoSource], *, face: FaceChoice = "all", aligned: bool = False
    ) -> list[GroupedFace]:
        """Every face of the photos, in order, with groups numbered from 1 for the largest. A bad photo raises."""

        def usable() -> Iterator[tuple[str, list[Face]]]:
            for photo, faces in self.faces_of_each(photos, face=face, aligned=aligned):
                if isinstance(faces, PhotoError):
                    raise faces
                yield name_of(photo), faces

        return group_faces(usable(), self._judge.thresholds)

    @cached_property
    def _splitter(self) -> Callable[[Pixels], Split]:
        card, encoder, paths = self._card, self._pipeline.encoder, obtain(self._card.files)
        load = partial(Splitter, side=self._pipeline.alignment.side, precision=self._precision)
        if isinstance(card, LowresCard) and isinstance(encoder, BlendedEncoder):
            return partial(blended_split, encoder, load_both(card, paths, load))
        return load(card, paths)

    @cached_property
    def _fuser(self) -> Fuser:
        if not isinstance(self._card, CaptionCard):
            raise ModelError(f"{self.model}: takes no captions; use cgfr, or a model exported from a recipe of CGFR")
        return Fuser(self._card, threads=self._cores, precision=self._precision)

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
        faces = []
        for crop, (embedding, measures) in zip(crops, self._pipeline.embed(crops), strict=True):
            quality, reasons = self._judge.quality(measures, embedding)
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
                )
            )
        return faces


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
