"""Photo -> faces -> embeddings -> decision."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from lineament.errors import PhotoError
from lineament.faces.choose import FaceChoice, OneFace, check_choice
from lineament.faces.pipeline import Crop, Pipeline
from lineament.matching.decisions import Judge
from lineament.matching.thresholds import check_rate
from lineament.models.calibration import load_calibration
from lineament.models.cards import encoder_card
from lineament.models.runtime import Precision
from lineament.parallel import map_photos
from lineament.photos import Photo, PhotoSource
from lineament.results import Face, Verification

_Source = TypeVar("_Source", bound=PhotoSource)


class Recognizer:
    """Finds faces and compares them. One instance may be used from many threads.

    `threads` limits the cores used. `calibration` is a file written by `lineament calibrate`.
    """

    def __init__(
        self,
        model: str = "sface",
        *,
        threads: int | None = None,
        precision: Precision = "auto",
        calibration: str | os.PathLike[str] | None = None,
    ) -> None:
        self._card = encoder_card(model)
        self._judge = Judge(load_calibration(self._card, calibration))
        self._pipeline = Pipeline.load(self._card, threads=threads, precision=precision)

    @property
    def model(self) -> str:
        return self._card.name

    def faces(self, photo: PhotoSource, *, face: FaceChoice = "all", aligned: bool = False) -> list[Face]:
        """The photo's faces, largest first. With any `face` but "all" there is exactly one, or an error."""
        check_choice(face, allow_all=True)
        return self._faces(Photo(photo), face, aligned)

    def faces_of_each(
        self, photos: Iterable[_Source], *, face: FaceChoice = "all", aligned: bool = False
    ) -> Iterator[tuple[_Source, list[Face] | PhotoError]]:
        """Each photo with its faces or its error, in order, using every core and holding few photos at a time."""
        check_choice(face, allow_all=True)
        return map_photos(lambda photo: self._faces(Photo(photo), face, aligned), photos, self._pipeline.workers)

    def verify(
        self,
        a: PhotoSource | Face,
        b: PhotoSource | Face,
        *,
        fmr: float = 1e-4,
        face_a: OneFace = "dominant",
        face_b: OneFace = "dominant",
        aligned: bool = False,
    ) -> Verification:
        """Whether two photos show one person, at a threshold that different people pass at the rate `fmr`."""
        check_rate("fmr", fmr)
        first, second = self._one_face(a, face_a, aligned), self._one_face(b, face_b, aligned)
        return self._judge.verify(first, second.embedding[np.newaxis], np.array([second.measures]), fmr)

    def _one_face(self, photo: PhotoSource | Face, choice: OneFace, aligned: bool) -> Face:
        check_choice(choice, allow_all=False)
        return photo if isinstance(photo, Face) else self._faces(Photo(photo), choice, aligned)[0]

    def _faces(self, photo: Photo, choice: FaceChoice, aligned: bool) -> list[Face]:
        return [self._describe(crop, photo) for crop in self._pipeline.crops(photo, choice, aligned=aligned)]

    def _describe(self, crop: Crop, photo: Photo) -> Face:
        embedding, measures = self._pipeline.embed(crop)
        quality, reasons = self._judge.quality(measures, embedding)
        embedding.flags.writeable = crop.pixels.flags.writeable = False
        x1, y1, x2, y2 = crop.detection.xyxy.clip(0, [photo.width, photo.height] * 2).round(1).tolist()
        return Face(
            box=(x1, y1, x2, y2),
            landmarks=tuple((x, y) for x, y in crop.detection.landmarks.round(2).tolist()),
            confidence=round(crop.detection.confidence, 4),
            quality=quality,
            reasons=reasons,
            measures=measures,
            embedding=embedding,
            crop=crop.pixels,
        )
