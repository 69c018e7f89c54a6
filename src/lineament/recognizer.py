"""Photo -> faces -> embeddings -> decision."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple, TypeVar, cast

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed
from lineament.calibration.record import load_calibration, uncalibrated
from lineament.calibration.thresholds import check_rate
from lineament.config import Config, Device
from lineament.errors import LineamentError, ModelError, PartlyReadWarning, PhotoError
from lineament.faces.choose import FaceChoice, OneFace, check_choice
from lineament.faces.cues import CUES
from lineament.faces.pipeline import Crop, Pipeline
from lineament.faces.splitting import load_splitter, split_face
from lineament.jobs import Job
from lineament.matching import explanation, fusion
from lineament.matching.clustering import group_faces
from lineament.matching.templates import check_side, shares_of
from lineament.matching.verifying import compare_faces, verify_faces
from lineament.media.folders import list_photos
from lineament.media.photos import Photo, PhotoSource, in_memory, name_of
from lineament.media.pictures import sequence_kind
from lineament.models.cards import SFACE, CaptionCard, EncoderCard
from lineament.models.encoder import BATCH
from lineament.models.fuser import Fuser
from lineament.models.registry import encoder_card, require_faces_alone
from lineament.models.runtime import Precision
from lineament.models.splitter import Split
from lineament.parallel import Workers, or_error, usable_cores
from lineament.results import Box, Comparison, Face, Faces, GroupedFace, Measures, Verification
from lineament.sequences import FileSequence, choose_among

FaceSource = PhotoSource | Face
Side = FaceSource | Sequence[FaceSource]
_Source = TypeVar("_Source", bound=FaceSource)
_LEAST_BOX_SIDE = 4


class _Begun(NamedTuple):
    name: str
    crops: list[Crop]
    faces: list[Face]
    notes: tuple[str, ...]


_Cut = tuple[_Source, _Begun | PhotoError]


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
        self._config = config = replace(config, model=config.model or SFACE.name)
        self._card = encoder_card(config.model or SFACE.name)
        self._judge = Judge(load_calibration(self._card, config.calibration))
        self._pipeline = Pipeline.load(
            self._card, threads=config.threads, precision=config.precision, device=config.device
        )
        self._precision: Precision = config.precision if config.device == "cpu" else "float32"
        self._cores = min(config.threads or usable_cores(), usable_cores())

    def __reduce__(self) -> tuple[Callable[[Config], "Recognizer"], tuple[Config]]:
        return shared_recognizer, (self._config,)

    @property
    def model(self) -> str:
        """The model's name."""
        return self._card.name

    @property
    def config(self) -> Config:
        """What it was made with."""
        return self._config

    @property
    def workers(self) -> int:
        """How many photos it is best given at once, from threads of your own."""
        return self._pipeline.workers

    @property
    def explains(self) -> bool:
        """Whether `verify` takes `explain` with this model."""
        return bool(self._card.blocks) and not isinstance(self._card, CaptionCard)

    def faces(
        self, photo: FaceSource, *, face: FaceChoice = "all", aligned: bool = False, boxes: Iterable[Box] | None = None
    ) -> list[Face]:
        """The photo's faces, largest first. With any `face` but "all" there is exactly one, or an error.

        With `boxes` of your own (x1, y1, x2, y2 in the upright photo) there is one face for each, in their order.
        A TIFF or a PDF gives the faces of each `page`, and a video gives one for each track, with `start` and `end`.
        """
        check_choice(face, allow_all=True)
        require_faces_alone(self._card)
        if boxes is None:
            return self._faces_in(photo, face, aligned)
        if aligned or face != "all" or isinstance(photo, Face):
            raise LineamentError("boxes say where a whole photo's faces are, so they go with no face, aligned or Face")
        picture = self._photo(photo)
        return [self._face_within(picture, box_in(picture, box)) for box in boxes]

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
        self._judge.require_thresholds()
        descriptions = fusion.check_descriptions(self._card, describe_a, describe_b, explain=explain)
        first, second = self._side(a, face_a, aligned), self._side(b, face_b, aligned)
        if descriptions:
            if len(first) + len(second) > 2:
                raise LineamentError(f"{self.model}: takes one photo a side, each with its description")
            return fusion.verify(self._fuser, self._judge, (first[0], second[0]), descriptions, fmr)
        result = verify_faces(self._judge, first, second, fmr)
        if not explain:
            return result
        if any(face.agreement for face in (*first, *second)):
            raise LineamentError("a track's score is pooled over its frames, so it cannot be split into regions")
        (shown_a, split_a), (shown_b, split_b) = self._split(first), self._split(second)
        return replace(result, explanation=explanation.explain(shown_a, shown_b, split_a, split_b))

    def compare(
        self,
        a: Iterable[FaceSource],
        b: Iterable[FaceSource],
        *,
        fmr: float = 1e-4,
        face: OneFace = "dominant",
        aligned: bool = False,
    ) -> Comparison:
        """Each of `a` against each of `b`, as `verify` would judge them. `fmr` is for each pair on its own."""
        check_rate("fmr", fmr)
        self._judge.require_thresholds()
        require_faces_alone(self._card)
        first, second = (self._one_face_of_each(listed(side), face, aligned) for side in (a, b))
        return compare_faces(self._judge, first, second, fmr)

    def group(
        self, photos: Iterable[FaceSource], *, face: FaceChoice = "all", aligned: bool = False
    ) -> list[GroupedFace]:
        """Every face of the photos, in order, with groups numbered from 1 for the largest. A bad photo raises."""
        found = _raising(self.faces_of_each(photos, face=face, aligned=aligned))
        return self.group_found((name_of(photo), faces) for photo, faces in found)

    def group_found(self, found: Iterable[tuple[str, list[Face]]]) -> list[GroupedFace]:
        """As `group`, from each photo's name and the faces that were found in it."""
        return group_faces(((name, [*map(self._checked, faces)]) for name, faces in found), self._judge)

    def side(
        self, path: str | os.PathLike[str], *, face: OneFace = "dominant", aligned: bool = False, job: Job | None = None
    ) -> list[tuple[str, Face]]:
        """One person's photo or folder, as each photo's name and face, for `verify` and a report.

        A folder's photos that cannot be used are left out, and named in the job's notes.
        """
        name, job = name_of(path), job or Job()
        if not os.path.isdir(path):
            return [(name, self._one_face(path, face, aligned))]
        check_choice(face, allow_all=False)
        listing, side = list_photos([name], stills=True), []
        listing.report(job)
        check_side(name, len(listing.photos))
        for photo, faces in job.progress(self._faces_of_each(listing.photos, face, aligned), len(listing.photos), name):
            if isinstance(faces, PhotoError):
                job.note(str(faces))
            else:
                side.append((photo, faces[0]))
        if not side:
            raise LineamentError(f"{name}: none of its photos could be used")
        return side

    def _photo(self, source: PhotoSource) -> Photo:
        return Photo(source, bgr=self._config.bgr)

    def _checked(self, face: Face) -> Face:
        """A score with a face of another space, or of another length, would be a number that means nothing."""
        card, space, embedding = self._face_card, face.embedding_space, face.embedding
        if space not in (None, card.embedding_space):
            raise PhotoError(
                name_of(face),
                f"made with {face.model} in the embedding space {space}, but {self.model} works in "
                f"{card.embedding_space}; embed its photo again",
            )
        is_vector = isinstance(embedding, np.ndarray) and embedding.ndim == 1 and embedding.dtype.kind == "f"
        if not is_vector or (len(embedding) != card.dimensions and not isinstance(card, CaptionCard)):
            raise PhotoError(name_of(face), f"its embedding is not an array of {self.model}'s {card.dimensions} floats")
        if not abs((squared := float(embedding @ embedding)) - 1) < 0.02:
            raise PhotoError(
                name_of(face), f"its embedding has the length {squared**0.5:.3g}, and must have the length 1"
            )
        if face.cues is not None and face.cues.shape != (CUES,):
            raise PhotoError(name_of(face), "its cues are not those that Lineament measures")
        return face

    @cached_property
    def _face_card(self) -> EncoderCard:
        """A model of CGFR embeds a face alone as its frozen encoder does."""
        return SFACE if isinstance(self._card, CaptionCard) and self._card.file == SFACE.file else self._card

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
        return Judge(load_calibration(SFACE) if self._card.file == SFACE.file else uncalibrated(self._card))

    @cached_property
    def _average_regions(self) -> Floats | None:
        given = self._judge.calibration.average_regions
        return load_calibration(self._card).average_regions if given is None else given

    def _split(self, faces: list[Face]) -> tuple[Face, Split]:
        """A side's weightiest face, and the parts of its template."""
        shares = shares_of(self._judge.profiles_of(faces))
        splits = [explanation.from_average(split_face(self._splitter, face), self._average_regions) for face in faces]
        return faces[int(shares.argmax())], explanation.pooled_split(splits, shares)

    def _side(self, side: Side, choice: OneFace, aligned: bool) -> list[Face]:
        is_folder = isinstance(side, str | os.PathLike) and os.path.isdir(side)
        photos = list_photos([name_of(side)], stills=True).photos if is_folder else listed(side)
        check_side(name_of(side), len(photos))
        return self._one_face_of_each(photos, choice, aligned)

    def _one_face_of_each(self, photos: Sequence[FaceSource], choice: OneFace, aligned: bool) -> list[Face]:
        check_choice(choice, allow_all=False)
        unread = [photo for photo in photos if not isinstance(photo, Face)]
        if len(unread) < 2:
            return [self._one_face(photo, choice, aligned) for photo in photos]
        found = iter([faces[0] for _, faces in _raising(self._faces_of_each(unread, choice, aligned))])
        return [self._checked(photo) if isinstance(photo, Face) else next(found) for photo in photos]

    def _one_face(self, photo: FaceSource, choice: OneFace, aligned: bool) -> Face:
        check_choice(choice, allow_all=False)
        return self._faces_in(photo, choice, aligned)[0]

    def _faces_in(self, source: FaceSource, choice: FaceChoice, aligned: bool) -> list[Face]:
        return self._finished(begun := self._begun(source, choice, aligned), iter(self._describe(begun.crops)))

    def _begun(self, source: FaceSource, choice: FaceChoice, aligned: bool) -> _Begun:
        """A photo's faces are only cut out here, so that those of several can be embedded together."""
        if isinstance(source, Face):
            return _Begun(name_of(source), [], [self._checked(source)], ())
        file, name = in_memory(source), name_of(source)
        if not aligned and (sequence := self._sequence(file)):
            return _Begun(name, [], choose_among(list(sequence), choice, name), sequence.notes)
        photo = self._photo(file)
        return _Begun(name, self._pipeline.crops(photo, choice, aligned=aligned), [], tuple(photo.notes))

    def _finished(self, begun: _Begun, embedded: Iterator[Face]) -> list[Face]:
        found = [*begun.faces, *islice(embedded, len(begun.crops))]
        if not begun.notes:
            return found
        faces = Faces(found)
        faces.notes = begun.notes
        for note in begun.notes:
            warnings.warn(f"{begun.name}: {note}", PartlyReadWarning, stacklevel=4)
        return faces

    def _sequence(self, source: object) -> "FileSequence | None":
        """None for a single picture."""
        if not isinstance(source, str | bytes | os.PathLike) or not (kind := sequence_kind(source)):
            return None
        return FileSequence(source, kind, self._pipeline, self._describe, self._face_judge)

    def _faces(self, photo: Photo, choice: FaceChoice, aligned: bool) -> list[Face]:
        return self._describe(self._pipeline.crops(photo, choice, aligned=aligned))

    def _face_within(self, photo: Photo, box: Box) -> Face:
        detection = self._pipeline.finder.within(photo, np.array(box, np.float64))
        return self._describe([self._pipeline.crop(photo, detection)])[0]

    def _faces_of_each(
        self, photos: Iterable[_Source], choice: FaceChoice, aligned: bool
    ) -> Iterator[tuple[_Source, list[Face] | PhotoError]]:
        with Workers(self._pipeline.workers) as workers:
            groups = _filling_batches(workers.map(or_error(lambda photo: self._begun(photo, choice, aligned)), photos))
            for group, faces in workers.map(lambda group: iter(self._describe(_crops_in(group))), groups):
                for photo, begun in group:
                    yield photo, begun if isinstance(begun, PhotoError) else self._finished(begun, faces)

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
                    model=self._face_card.name,
                    embedding_space=self._face_card.embedding_space,
                )
            )
        self._face_judge.remember(faces, profiles)
        return faces


def for_faces_alone(given: Recognizer | Config | None) -> Recognizer:
    """A model that needs descriptions is refused before it is loaded."""
    if isinstance(given, Recognizer):
        require_faces_alone(given._card)
        return given
    require_faces_alone(encoder_card(given.model if given and given.model else SFACE.name))
    return Recognizer(given or Config())


@cache
def shared_recognizer(config: Config) -> Recognizer:
    """A worker loads its models once, however many tasks bring the recognizer along."""
    return Recognizer(config)


def box_in(photo: Photo, box: Box) -> Box:
    """Cut to the photo's edges."""
    try:
        x1, y1, x2, y2 = np.array(box, np.float64).clip(0, [photo.width, photo.height] * 2).tolist()
        if np.size(box) == 4 and x2 - x1 >= _LEAST_BOX_SIDE and y2 - y1 >= _LEAST_BOX_SIDE:
            return x1, y1, x2, y2
    except (TypeError, ValueError):
        pass
    needed = f"at least {_LEAST_BOX_SIDE} px a side, within its {photo.width} x {photo.height} pixels"
    raise PhotoError(photo.name, f"a box is x1, y1, x2, y2, {needed}")


def listed(side: Side | Iterable[FaceSource]) -> Sequence[FaceSource]:
    """A path, bytes, an array and a file are each one photo, though they can be iterated."""
    if isinstance(side, str | bytes | np.ndarray) or hasattr(side, "read") or not isinstance(side, Iterable):
        return [cast(FaceSource, side)]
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
    return [crop for _, begun in group if not isinstance(begun, PhotoError) for crop in begun.crops]
