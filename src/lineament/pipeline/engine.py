"""From any photo to its `Face` records."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed
from lineament.calibration.record import load_calibration, uncalibrated
from lineament.calibration.templates import shares_of
from lineament.config import Config
from lineament.errors import ModelError, PartlyReadWarning, PhotoError
from lineament.faces.choose import FaceChoice, OneFace, check_choice
from lineament.faces.cues import CUES
from lineament.jobs.parallel import Workers, or_error, usable_cores
from lineament.matching import explanation
from lineament.media.files import name_of
from lineament.media.folders import list_photos
from lineament.media.photos import Photo, PhotoSource, in_memory
from lineament.media.pictures import sequence_kind
from lineament.models.cards import SFACE, CaptionCard
from lineament.models.fuser import Fuser
from lineament.models.registry import encoder_card
from lineament.models.runtime import Precision
from lineament.models.splitter import Split
from lineament.pipeline.batches import embed_together
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.pipeline.sequences import FileSequence, choose_among
from lineament.pipeline.splitting import load_splitter, split_face
from lineament.results import Box, Face, Faces, Measures

FaceSource = PhotoSource | Face
Side = FaceSource | Sequence[FaceSource]
_Source = TypeVar("_Source", bound=FaceSource)
_LEAST_BOX_SIDE = 4
MAX_PHOTOS = 1000  # a side


class _Started(NamedTuple):
    name: str
    crops: list[Crop]
    faces: list[Face]
    notes: tuple[str, ...]


class Engine:
    """A loaded model with its calibration. The recognizer, the gallery, a scan and the evaluations all share one."""

    def __init__(self, config: Config) -> None:
        self.config, self.card = config, encoder_card(config.model or SFACE.name)
        self.judge = Judge(load_calibration(self.card, config.calibration))
        self.pipeline = Pipeline.load(
            self.card, threads=config.threads, precision=config.precision, device=config.device
        )
        self.precision: Precision = config.precision if config.device == "cpu" else "float32"

    @cached_property
    def face_judge(self) -> Judge:
        """The judge of a face alone. That of a model of CGFR is calibrated on fused embeddings."""
        if not (self.card.takes_descriptions and self.judge.calibration.strangers):
            return self.judge
        return Judge(load_calibration(SFACE) if self.card.face_card is SFACE else uncalibrated(self.card))

    def open(self, source: PhotoSource) -> Photo:
        """Open a photo for decoding, in the configured channel order."""
        return Photo(source, bgr=self.config.bgr)

    def checked(self, face: Face) -> Face:
        """Return the face, unless its embedding is of another space or shape, where a score would mean nothing."""
        card, space, embedding = self.card.face_card, face.embedding_space, face.embedding
        if space not in (None, card.embedding_space):
            raise PhotoError(
                name_of(face),
                f"made with {face.model} in the embedding space {space}, but {self.card.name} works in "
                f"{card.embedding_space}; embed its photo again",
                code="wrong_embedding_space",
            )
        is_vector = isinstance(embedding, np.ndarray) and embedding.ndim == 1 and embedding.dtype.kind == "f"
        if not is_vector or (len(embedding) != card.dimensions and not card.takes_descriptions):
            raise PhotoError(
                name_of(face), f"its embedding is not an array of {self.card.name}'s {card.dimensions} floats"
            )
        if not abs((squared := float(embedding @ embedding)) - 1) < 0.02:
            raise PhotoError(
                name_of(face), f"its embedding has the length {squared**0.5:.3g}, and must have the length 1"
            )
        if face.cues is not None and face.cues.shape != (CUES,):
            raise PhotoError(name_of(face), "its cues are not those that Lineament measures")
        return face

    @cached_property
    def splitter(self) -> Callable[[Pixels], Split]:
        """The function that splits a crop's embedding into its regions."""
        return load_splitter(self.card, self.pipeline, self.precision)

    @cached_property
    def fuser(self) -> Fuser:
        """The networks that fuse a face with its description."""
        if not isinstance(self.card, CaptionCard):
            raise ModelError(
                f"{self.card.name}: takes no captions; use cgfr, or a model exported from a recipe of CGFR"
            )
        return Fuser(self.card, threads=usable_cores(self.config.threads), precision=self.precision)

    @cached_property
    def _average_regions(self) -> Floats | None:
        given = self.judge.calibration.average_regions
        return load_calibration(self.card).average_regions if given is None else given

    def side(self, side: Side, choice: OneFace, aligned: bool) -> list[Face]:
        """One face from each photo of a folder or a list, or from a single photo."""
        is_folder = isinstance(side, str | os.PathLike) and os.path.isdir(side)
        photos = list_photos([name_of(side)], stills=True).photos if is_folder else as_list(side)
        check_side(name_of(side), len(photos))
        return self.one_face_of_each(photos, choice, aligned)

    def one_face_of_each(self, photos: Sequence[FaceSource], choice: OneFace, aligned: bool) -> list[Face]:
        """The chosen face of each photo. A photo that cannot be used raises."""
        check_choice(choice, allow_all=False)
        unread = [photo for photo in photos if not isinstance(photo, Face)]
        if len(unread) < 2:
            return [self.one_face(photo, choice, aligned) for photo in photos]
        found = iter([faces[0] for _, faces in raising(self.faces_of_each(unread, choice, aligned))])
        return [self.checked(photo) if isinstance(photo, Face) else next(found) for photo in photos]

    def one_face(self, photo: FaceSource, choice: OneFace, aligned: bool) -> Face:
        """The chosen face of a photo."""
        check_choice(choice, allow_all=False)
        return self.faces(photo, choice, aligned)[0]

    def faces(self, source: FaceSource, choice: FaceChoice, aligned: bool) -> list[Face]:
        """The chosen faces of a photo, a document or a video."""
        return self._finish(started := self._start(source, choice, aligned), self.embed(started.crops))

    def _start(self, source: FaceSource, choice: FaceChoice, aligned: bool) -> _Started:
        """Cut out a photo's faces. They are embedded later, together with those of other photos."""
        if isinstance(source, Face):
            return _Started(name_of(source), [], [self.checked(source)], ())
        file, name = in_memory(source), name_of(source)
        if not aligned and (sequence := self.sequence(file)):
            return _Started(name, [], choose_among(list(sequence), choice, name), sequence.notes)
        photo = self.open(file)
        return _Started(name, self.pipeline.crops(photo, choice, aligned=aligned), [], tuple(photo.notes))

    def _finish(self, started: _Started, embedded: list[Face]) -> list[Face]:
        found = [*started.faces, *embedded]
        if not started.notes:
            return found
        faces = Faces(found)
        faces.notes = started.notes
        for note in started.notes:
            warnings.warn(f"{started.name}: {note}", PartlyReadWarning, stacklevel=4)
        return faces

    def sequence(self, source: object) -> "FileSequence | None":
        """The pages or tracks of a document or a video; None for a single picture."""
        if not isinstance(source, str | bytes | os.PathLike) or not (kind := sequence_kind(source)):
            return None
        return FileSequence(source, kind, self.pipeline, self.embed, self.face_judge)

    def faces_in_picture(self, photo: Photo, choice: FaceChoice, aligned: bool) -> list[Face]:
        """The chosen faces of an open picture."""
        return self.embed(self.pipeline.crops(photo, choice, aligned=aligned))

    def face_within(self, photo: Photo, box: Box) -> Face:
        """The face in a box, whether or not the detector sees one there."""
        detection = self.pipeline.finder.within(photo, np.array(box, np.float64))
        return self.embed([self.pipeline.crop(photo, detection)])[0]

    def faces_of_each(
        self, photos: Iterable[_Source], choice: FaceChoice, aligned: bool
    ) -> Iterator[tuple[_Source, list[Face] | PhotoError]]:
        """Yield each photo with its faces or its error, in order, using every core."""
        with Workers(self.pipeline.workers) as workers:
            begun = workers.map(or_error(lambda photo: self._start(photo, choice, aligned)), photos)
            items = (((photo, its), [] if isinstance(its, PhotoError) else its.crops) for photo, its in begun)
            for photo, started, faces in embed_together(workers, self.embed, items, lambda item, faces: (*item, faces)):
                yield photo, started if isinstance(started, PhotoError) else self._finish(started, faces)

    def embed(self, crops: Sequence[Crop]) -> list[Face]:
        """Embed crops, and rate their quality."""
        if not crops:
            return []
        faces, observed = [], Observed(*self.pipeline.observe(crops))
        profiles = self.face_judge.profile(observed)
        for row, (crop, (quality, reasons)) in enumerate(zip(crops, profiles.appraised(), strict=True)):
            embedding, measures = observed.embeddings[row].copy(), Measures(*observed.measures[row].tolist())
            embedding.flags.writeable = crop.pixels.flags.writeable = False
            faces.append(
                Face(
                    box=crop.box,
                    landmarks=tuple((x, y) for x, y in crop.detection.landmarks.round(2).tolist()),
                    confidence=round(crop.detection.confidence, 4),
                    quality=quality,
                    reasons=reasons,
                    measures=measures,
                    embedding=embedding,
                    crop=crop.pixels,
                    detector=self.card.detector_card.name if 0 < crop.detection.confidence < 1 else None,
                    cues=observed.cues[row],
                    model=self.card.face_card.name,
                    embedding_space=self.card.face_card.embedding_space,
                )
            )
        self.face_judge.remember(faces, profiles)
        return faces

    def split(self, faces: list[Face]) -> tuple[Face, Split]:
        """The face with the most weight in a side's template, and that template's regions."""
        shares = shares_of(self.judge.profiles_of(faces))
        splits = [explanation.from_average(split_face(self.splitter, face), self._average_regions) for face in faces]
        return faces[int(shares.argmax())], explanation.pooled_split(splits, shares)


def check_side(name: str, photos: int) -> None:
    if not photos:
        raise PhotoError(name, "is a folder or a list with no photos in it")
    if photos > MAX_PHOTOS:
        raise PhotoError(name, f"a side takes at most {MAX_PHOTOS:,} photos of one person, and this has {photos:,}")


def checked_box(photo: Photo, box: Box) -> Box:
    """Check a caller's box, and clip it to the photo."""
    try:
        x1, y1, x2, y2 = np.array(box, np.float64).clip(0, [photo.width, photo.height] * 2).tolist()
        if np.size(box) == 4 and x2 - x1 >= _LEAST_BOX_SIDE and y2 - y1 >= _LEAST_BOX_SIDE:
            return x1, y1, x2, y2
    except (TypeError, ValueError):
        pass
    needed = f"at least {_LEAST_BOX_SIDE} px a side, within its {photo.width} x {photo.height} pixels"
    raise PhotoError(photo.name, f"a box is x1, y1, x2, y2, {needed}")


def as_list(side: Side | Iterable[FaceSource]) -> Sequence[FaceSource]:
    """Make a list of photos. A path, bytes, an array and a file are each one photo, though they can be iterated."""
    if isinstance(side, str | bytes | np.ndarray) or hasattr(side, "read") or not isinstance(side, Iterable):
        return [cast(FaceSource, side)]
    return list(side)


def raising(results: Iterable[tuple[_Source, list[Face] | PhotoError]]) -> Iterator[tuple[_Source, list[Face]]]:
    for photo, faces in results:
        if isinstance(faces, PhotoError):
            raise faces
        yield photo, faces
