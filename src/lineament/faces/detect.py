"""The one rule that finds faces in every photo: survey it at a few scales, then check each find close up."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.faces.align import TEMPLATE
from lineament.faces.check import Checker, Find, fills_frame
from lineament.faces.crowd import weigh_crowd
from lineament.faces.detection import Detection, Detector, boxes_of, distinct
from lineament.faces.mosaic import Mosaic, mosaic_of
from lineament.faces.views import CLOSE_UP_FACE, OVERVIEW_SIDE, USUAL_SIDES, Views
from lineament.media.photos import Photo

__all__ = ["USUAL_SIDES", "FaceFinder"]

_SURVEY_SIDE, _LARGEST_REDUCTION = 1000, 4
_SCALE_STEP = 6
_LARGEST_ENLARGED = 1500  # the long side of a photo
_LARGEST_FRAME_ENLARGED = 720
_BARELY_VISIBLE = 20  # a face's size in the detector's input
_TURNED_SIDE = 448  # the long side of a survey for turned faces beside clear ones
_TRACED_SIDE = 672  # a smaller upright survey may show no trace of what that one would find
_MOSAIC_SIDES = (*USUAL_SIDES, 320)  # a larger mosaic would save little
_NO_ROOM = 0.35  # a subject of this share of the long side leaves little room for anyone else
_SMALLEST_COMPANION = 1 / 5  # of a portrait's subject: the least face that is looked for on its side

_BOX_CENTRE, _BOX_SIZE = (56, 60), 88  # of a usual box, in a five-point crop


class FaceFinder:
    def __init__(self, detector: Detector) -> None:
        self.detector, self._levels = detector, detector.card.confidences

    def __call__(self, photo: Photo, *, in_video: bool = False) -> list[Detection]:
        """The photo's faces, largest first. In a video's frame they all lie one way, so less is searched."""
        search = _Search(self.detector, photo)
        scales = _survey_scales(max(photo.width, photo.height))
        search.survey(scales, turns=0)

        # Any face may lie any way. Beside clear faces a coarser look for those will do, as it is three more surveys.
        turned = _turned_scales(photo, scales, search.clear_subject()) if search.clear_faces() else scales
        if in_video:
            turned = [] if search.clear_faces() else _turned_scales(photo, scales, None)
        search.survey_turned(turned, coarse=bool(search.clear_faces()))
        search.survey(scales, search.usual_turns())

        # Faces at the limit of what was visible suggest more just beyond it.
        scale = scales[-1]
        while scale < 1 and (small := search.turns_of_faces_under(_BARELY_VISIBLE / scale)):
            scale = min(1, 2 * scale)
            for turns in small:
                search.survey([scale], turns)
        # The smallest faces show only when the photo is enlarged, which is dear for a large one.
        if scale < 2 and max(photo.width, photo.height) <= (_LARGEST_FRAME_ENLARGED if in_video else _LARGEST_ENLARGED):
            for turns in search.turns_of_faces_under(_BARELY_VISIBLE) if search.faces() else [0]:
                search.survey_enlarged(turns)

        is_small_portrait = len(scales) == 1 and search.clear_subject()
        faces = search.faces() if is_small_portrait else search.faces_in_company()
        clipped = (face.within(photo) for face in faces)
        return sorted((face for face in clipped if face.size), key=lambda face: -face.size)

    def within(self, photo: Photo, box: Floats) -> Detection:
        """The face that someone says is in a box. If none is seen, it is taken to be upright and to fill the box."""
        given = Detection(box, np.zeros((5, 2)), 0)
        given = replace(given, landmarks=given.centre + (TEMPLATE - _BOX_CENTRE) * given.size / _BOX_SIZE)
        photo.decode_for(CLOSE_UP_FACE / given.size)
        find = Checker(self.detector, photo)(given, turns=0)
        return (
            replace(find.detection, xyxy=box) if find and find.detection.confidence >= self._levels.suspected else given
        )


def _survey_scales(long_side: int) -> list[float]:
    """Rising scales: an overview, then up to one that shows a 50 px face in a photo of any size."""
    overview = OVERVIEW_SIDE / long_side
    scale = 1 / min(max(round(long_side / _SURVEY_SIDE), 1), _LARGEST_REDUCTION)
    finer: list[float] = []
    while scale > 1.6 * overview:
        finer.insert(0, scale)
        scale /= _SCALE_STEP
    return [overview, *finer]


def _turned_scales(photo: Photo, scales: list[float], subject: Detection | None) -> list[float]:
    """The scales at which to look for turned faces in a photo that has clear ones."""
    long_side = max(photo.width, photo.height)
    scale = min(scales[-1], _TURNED_SIDE / long_side)
    if subject is None:
        return [scale]
    if len(scales) == 1 and subject.size >= _NO_ROOM * long_side:
        return []
    return [max(scales[0], min(scale, _BARELY_VISIBLE / (_SMALLEST_COMPANION * subject.size)))]


class _Search:
    """What has been found in one photo so far."""

    def __init__(self, detector: Detector, photo: Photo) -> None:
        self._photo, self._levels = photo, detector.card.confidences
        self._views, self._check = Views(detector, photo), Checker(detector, photo)
        self._surveys: defaultdict[int, dict[float, list[Detection]]] = defaultdict(dict)  # by turns, then scale
        self._enlarged: dict[int, list[Detection]] = {}  # by turns
        self._finds: list[Find] = []
        self._traces: Floats | None = None

    def survey(self, scales: list[float], turns: int) -> None:
        new = [scale for scale in scales[::-1] if scale not in self._surveys[turns]]
        self._check_surveys({scale: self._look(scale, turns) for scale in new}, turns)

    def _look(self, scale: float, turns: int) -> list[Detection]:
        is_fine = scale * max(self._photo.width, self._photo.height) >= _TRACED_SIDE
        if turns or self._traces is not None or not (is_fine and self._levels.trace):
            return self._views.whole(scale, turns)
        faces, self._traces = self._views.traced(scale)
        return faces

    def survey_turned(self, scales: list[float], *, coarse: bool) -> None:
        """Survey after each quarter turn. A `coarse` one sees only the places where the upright survey gave cause."""
        mosaic = self._mosaic(scales[0]) if scales and coarse else None
        for turns in (2, 1, 3):  # the detector is quicker on the shape that it saw last
            if mosaic:
                self._check_surveys({mosaic.scale: self._views.parts(mosaic, turns)}, turns)
            else:
                self.survey(scales, turns)

    def _mosaic(self, scale: float) -> Mosaic | None:
        """The surroundings of the traces and candidates that no clear face explains, if they are few enough."""
        if self._traces is None:
            return None
        traces = np.vstack([self._traces, *map(boxes_of, self._surveys[0].values())])
        known = boxes_of([find.detection for find in self.clear_faces()])
        centres = (traces[:, np.newaxis, :2] + traces[:, np.newaxis, 2:]) / 2
        explained = ((centres > known[:, :2]) & (centres < known[:, 2:])).all(axis=2).any(axis=1)
        sides = [side for side in _MOSAIC_SIDES if side**2 < self._photo.width * self._photo.height * scale**2]
        return mosaic_of(self._photo, traces[~explained], scale, sides)

    def _check_surveys(self, new: dict[float, list[Detection]], turns: int) -> None:
        if not new:
            return
        self._surveys[turns] |= new
        suspects, faint = list[Detection](), list[Detection]()
        for face in (face for seen in new.values() for face in seen):
            is_suspect = face.confidence >= self._levels.suspected or fills_frame(face, self._photo)
            (suspects if is_suspect else faint).append(face)
        self._check_each(suspects, turns)
        self._check_tiny(faint, turns)
        if turns == 0:
            self._check_other_ways(faint)

    def _check_other_ways(self, faint: list[Detection]) -> None:
        large = [face for face in faint if face.seen_at >= _BARELY_VISIBLE]
        for candidate in distinct(large, [find.detection for find in self._finds if self._is_believed(find)]):
            if find := self._check.turned(candidate):
                self._finds.append(find)

    def survey_enlarged(self, turns: int) -> None:
        """Survey the photo enlarged and mirrored, as a second opinion on what the other surveys saw."""
        self._enlarged[turns] = self._views.whole(2, turns, mirror=True)
        self._check_tiny([replace(face, seen_at=face.size) for face in self._enlarged[turns]], turns)

    def _check_tiny(self, weak: list[Detection], turns: int) -> None:
        """Check tiny candidates close up. So many specks are tried that each must then be clear."""
        tiny = [face for face in weak if face.seen_at < 1.5 * _BARELY_VISIBLE]
        new = distinct(tiny, [find.detection for find in self._finds if self._is_believed(find)])
        views = (self._views.close_up(candidate, 90 * turns, mirror=False) for candidate in new)
        self._check_each([view for view in views if view and view.confidence >= self._levels.confident], turns)

    def _check_each(self, suspects: list[Detection], turns: int) -> None:
        suspects = distinct(suspects, [find.detection for find in self.clear_faces()])
        if likely := [face.size for face in suspects if face.confidence >= self._levels.accepted]:
            self._photo.decode_for(CLOSE_UP_FACE / min(likely))
        for suspect in suspects:
            if find := self._check(suspect, turns):
                self._finds.append(find)

    def _is_believed(self, find: Find) -> bool:
        return find.detection.confidence >= self._levels.accepted

    def clear_faces(self) -> list[Find]:
        return [find for find in self._finds if find.detection.confidence >= self._levels.confident]

    def clear_subject(self) -> Detection | None:
        """The face that makes the photo a portrait."""
        return next((find.detection for find in self.clear_faces() if fills_frame(find.detection, self._photo)), None)

    def usual_turns(self) -> int:
        counts = Counter(find.turns for find in self.clear_faces() or filter(self._is_believed, self._finds))
        return max(range(4), key=lambda turns: counts[turns])

    def _accepted(self) -> list[Find]:
        """The finds to report. One that lies unlike the rest must be clear, as each turn may give a false find."""
        usual, clear = (0, self.usual_turns()), self._levels.confident
        believed = filter(self._is_believed, self._finds)
        return [find for find in believed if find.turns in usual or find.merit >= clear]

    def turns_of_faces_under(self, size: float) -> list[int]:
        return sorted({find.turns for find in self._accepted() if find.detection.size < size})

    def _ranked(self, finds: list[Find]) -> list[Detection]:
        usual, cost = self.usual_turns(), self._levels.turn_cost
        return [find.detection for find in sorted(finds, key=lambda find: find.doubt(usual, cost))]

    def faces(self) -> list[Detection]:
        # A hard profile or a blurred portrait scores low, but it is what the photo is of.
        suspected = (face for face in self._ranked(self._finds) if face.confidence >= self._levels.suspected)
        subject = [face for face in suspected if fills_frame(face, self._photo)][:1]
        return distinct([*self._ranked(self._accepted()), *subject], [], ranked=True)

    def faces_in_company(self) -> list[Detection]:
        turns = self.usual_turns()
        weak = [face for seen in self._surveys[turns].values() for face in seen]
        faces, mirrored = self.faces(), [self._enlarged[turns]] if turns in self._enlarged else []
        if faces and mirrored:  # a crowd of tiny faces, where each further view tells more of them from specks
            mirrored.append(self._views.whole(1, turns, mirror=True))
        return weigh_crowd(faces, weak, mirrored, turns, self._views, self._levels)
