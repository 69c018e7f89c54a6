"""The one rule that finds faces in every photo: survey it at a few scales, then check each find close up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.align import TEMPLATE, invert, warp
from lineament.faces.detection import Detection, Detector, overlaps
from lineament.photos import Photo

_TURN_MARGIN = 0.03
_TILT_MARGIN = 0.02  # a levelled view may score this much less, and still have the better landmarks
_LEVEL = 6  # degrees of tilt that are not worth following
_OVERSHOOT = 1.8  # the detector reports little more than half of a tilt
_SAME_PRINT = 3  # within this many face widths of an upright face, nothing much smaller is on its side

# Sizes in the detector's input, where it finds faces of about 10 to 300 pixels.
_OVERVIEW_SIDE, _OVERVIEW_MARGIN = 192, 16  # the margin is for faces that fill the frame
_SURVEY_SIDE, _LARGEST_REDUCTION = 1000, 4
_SCALE_STEP = 6
_LARGEST_ENLARGED = 1500  # the long side of a photo
_BARELY_VISIBLE = 20
_TILE, _TILE_OVERLAP = 1280, 256
_CLOSE_UP_SIDE, _CLOSE_UP_FACE = 128, 80
USUAL_SIDES = (_CLOSE_UP_SIDE, _OVERVIEW_SIDE + 2 * _OVERVIEW_MARGIN)  # of the pictures that every photo needs

_BOX_CENTRE, _BOX_SIZE = (56, 60), 88  # of a usual box, in a five-point crop
_MIRRORED_ORDER = [1, 0, 2, 4, 3]


@dataclass(frozen=True, eq=False)
class _Find:
    detection: Detection  # in the photo's coordinates
    turns: int  # anticlockwise quarter turns of the photo that stand this face upright

    @property
    def merit(self) -> float:
        """A face that needs no turn has the benefit of the doubt."""
        return self.detection.confidence - _TURN_MARGIN * bool(self.turns)


class FaceFinder:
    def __init__(self, detector: Detector) -> None:
        self.detector, self._levels = detector, detector.card.confidences

    def __call__(self, photo: Photo) -> list[Detection]:
        """The photo's faces, largest first."""
        search = _Search(self.detector, photo)
        scales = _survey_scales(max(photo.width, photo.height))
        search.survey(scales, turns=0)

        # Faces that lie on their side say which way to turn the photo. With no clear face at all, try every way.
        turns = {find.turns for find in search.finds if find.detection.confidence >= self._levels.accepted}
        if not any(find.detection.confidence >= self._levels.confident for find in search.finds):
            turns = {0, 1, 2, 3}
        for turn in sorted(turns - {0}):
            search.survey(scales, turn)

        # Faces at the limit of what was visible suggest more just beyond it.
        scale = scales[-1]
        while scale < 1 and (small := search.turns_of_faces_under(_BARELY_VISIBLE / scale)):
            scale = min(1, 2 * scale)
            for turn in small:
                search.survey([scale], turn)
        # The smallest faces show only when the photo is enlarged, which is dear for a large one.
        if scale < 2 and max(photo.width, photo.height) <= _LARGEST_ENLARGED:
            for turn in search.turns_of_faces_under(_BARELY_VISIBLE) if search.faces() else [0]:
                search.survey_enlarged(turn)
        # Only what the photo shows of a face counts towards its size.
        clipped = (replace(face, xyxy=face.xyxy.clip(0, [photo.width, photo.height] * 2)) for face in search.faces())
        return sorted((face for face in clipped if face.size), key=lambda face: -face.size)

    def within(self, photo: Photo, box: Floats) -> Detection:
        """The face that someone says is in a box. If none is seen, it is taken to be upright and to fill the box."""
        given = Detection(box, np.zeros((5, 2)), 0)
        given = replace(given, landmarks=given.centre + (TEMPLATE - _BOX_CENTRE) * given.size / _BOX_SIZE)
        photo.decode_for(_CLOSE_UP_FACE / given.size)
        find = _Search(self.detector, photo).check(given, turns=0)
        return (
            replace(find.detection, xyxy=box) if find and find.detection.confidence >= self._levels.suspected else given
        )


def _survey_scales(long_side: int) -> list[float]:
    """Rising scales: an overview, then up to one that shows a 50 px face in a photo of any size."""
    overview = _OVERVIEW_SIDE / long_side
    scale = 1 / min(max(round(long_side / _SURVEY_SIDE), 1), _LARGEST_REDUCTION)
    finer: list[float] = []
    while scale > 1.6 * overview:
        finer.insert(0, scale)
        scale /= _SCALE_STEP
    return [overview, *finer]


class _Search:
    """What has been found in one photo so far."""

    def __init__(self, detector: Detector, photo: Photo) -> None:
        self._detector, self._levels = detector, detector.card.confidences
        self._photo = photo
        self.finds: list[_Find] = []

    def survey(self, scales: list[float], turns: int) -> None:
        glimpses = [glimpse for scale in reversed(scales) for glimpse in self._look(scale, turns)]
        suspects = [face for face in glimpses if face.confidence >= self._levels.suspected or self._fills_frame(face)]
        self._check_each(suspects, turns)
        faint = [
            face
            for face in glimpses
            if face.confidence < self._levels.suspected and face.seen_at < 1.5 * _BARELY_VISIBLE
        ]
        self._check_faint(faint, turns)

    def survey_enlarged(self, turns: int) -> None:
        self._check_faint([face for face in self._look(2, turns) if face.size < 1.5 * _BARELY_VISIBLE], turns)

    def _check_faint(self, glimpses: list[Detection], turns: int) -> None:
        """A tiny face scores little until it is seen close up. So many specks are tried that it must then be clear."""
        new = _distinct(
            glimpses, [find.detection for find in self.finds if find.detection.confidence >= self._levels.accepted]
        )
        views = (self._close_up(glimpse, 90 * turns, mirror=False) for glimpse in new)
        self._check_each([view for view in views if view and view.confidence >= self._levels.confident], turns)

    def _check_each(self, suspects: list[Detection], turns: int) -> None:
        settled = [
            find.detection
            for find in self.finds
            if find.detection.confidence >= (self._levels.confident if find.turns == turns else self._levels.upright)
        ]
        suspects = _distinct(suspects, settled)
        if likely := [face.size for face in suspects if face.confidence >= self._levels.accepted]:
            self._photo.decode_for(_CLOSE_UP_FACE / min(likely))
        for suspect in suspects:
            if find := self.check(suspect, turns):
                self.finds.append(find)

    def turns_of_faces_under(self, size: float) -> list[int]:
        accepted = (find for find in self.finds if find.detection.confidence >= self._levels.accepted)
        return sorted({find.turns for find in accepted if find.detection.size < size})

    def faces(self) -> list[Detection]:
        found = [find.detection for find in sorted(self.finds, key=lambda find: -find.merit)]
        accepted = [face for face in found if face.confidence >= self._levels.accepted]
        # A hard profile or a blurred portrait scores low, but it is what the photo is of.
        subject = [face for face in found if face.confidence >= self._levels.suspected and self._fills_frame(face)][:1]
        return _distinct([*accepted, *subject], [], ranked=True)

    def _fills_frame(self, face: Detection) -> bool:
        return face.size >= 0.3 * math.sqrt(self._photo.width * self._photo.height)

    def _look(self, scale: float, turns: int) -> Iterator[Detection]:
        photo = self._photo
        width, height = max(1, round(photo.width * scale)), max(1, round(photo.height * scale))
        margin = _OVERVIEW_MARGIN if max(width, height) <= _OVERVIEW_SIDE else 0
        view = np.rot90(photo.resized(width, height), turns)
        if margin:
            framed = np.zeros((view.shape[0] + 2 * margin, view.shape[1] + 2 * margin, 3), np.uint8)
            framed[margin:-margin, margin:-margin] = view
            view = framed
        to_photo = np.diag([photo.width / width, photo.height / height]) @ _rotation(90 * turns).T
        photo_centre = (np.array([photo.width, photo.height]) - 1) / 2
        view_centre = (np.array(view.shape[1::-1]) - 1) / 2
        for corner, tile in _tiles(view):
            matrix = np.column_stack([to_photo, photo_centre + to_photo @ (corner - view_centre)])
            yield from (face.moved(matrix) for face in self._detector(tile, self._levels.glimpsed))

    def check(self, suspect: Detection, turns: int) -> _Find | None:
        """Look at a suspect close up, and decide which way up it is."""
        face = self._levelled(self._confirmed(suspect, turns), turns)
        find = _Find(face, turns) if face else None
        if turns == 0 and ((face and face.confidence >= self._levels.upright) or self._beside_upright_face(suspect)):
            return find
        for other in () if turns else (1, 2, 3):
            find = self._better(find, suspect, other)
        # An upside-down face can score well, so a turn stands only if it beats its opposite.
        return self._better(find, find.detection, (find.turns + 2) % 4) if find and find.turns else find

    def _confirmed(self, suspect: Detection, turns: int) -> Detection | None:
        """Pool two views, one mirrored. That steadies the landmarks, and few false finds survive both."""
        if suspect.confidence >= self._levels.certain and suspect.seen_at >= _CLOSE_UP_FACE * 0.8:
            return suspect
        if mirrored := self._close_up(suspect, 90 * turns, mirror=True):
            if suspect.seen_at < _CLOSE_UP_FACE / 2:  # too small for its landmarks to count
                suspect = self._close_up(mirrored, 90 * turns, mirror=False) or suspect
            return _pooled(suspect, mirrored)
        if suspect.confidence >= self._levels.suspected and self._fills_frame(suspect):
            return replace(suspect, confidence=suspect.confidence * self._levels.accepted)
        return None

    def _better(self, find: _Find | None, suspect: Detection, turns: int) -> _Find | None:
        """`find`, unless the suspect is more like a face when the photo is turned."""
        to_beat = find.merit if find else 0
        view = self._close_up(suspect, 90 * turns, mirror=False)
        if (
            view
            and view.confidence >= self._levels.accepted
            and (twin := self._close_up(view, 90 * turns, mirror=True))
        ):
            rival = _Find(self._levelled(_pooled(view, twin), turns) or view, turns)
            return rival if rival.merit > to_beat else find
        return find

    def _levelled(self, face: Detection | None, turns: int) -> Detection | None:
        """The detector pulls a tilted face's landmarks towards level, so follow the tilt until none is left."""
        if face is None or face.confidence < self._levels.suspected:
            return face
        angle, view = 90.0 * turns, face
        for _ in range(4):
            tilt = (view.tilt - angle + 180) % 360 - 180
            if abs(tilt) < _LEVEL or not (closer := self._close_up(view, angle + _OVERSHOOT * tilt, mirror=False)):
                break
            angle, view = angle + _OVERSHOOT * tilt, closer
        if view is face or not (twin := self._close_up(view, angle, mirror=True)):
            return face
        return max(face, _pooled(view, twin), key=lambda each: each.confidence + _TILT_MARGIN * (each is not face))

    def _beside_upright_face(self, suspect: Detection) -> bool:
        upright = (
            find.detection
            for find in self.finds
            if not find.turns and find.detection.confidence >= self._levels.upright
        )
        near = [face for face in upright if math.dist(face.centre, suspect.centre) < _SAME_PRINT * face.size]
        return any(suspect.confidence < self._levels.accepted or suspect.size < 0.6 * face.size for face in near)

    def _close_up(self, suspect: Detection, degrees: float, *, mirror: bool) -> Detection | None:
        linear = _rotation(degrees) * _CLOSE_UP_FACE / suspect.size
        if mirror:
            linear[0] *= -1
        centre = (_CLOSE_UP_SIDE - 1) / 2
        matrix = np.column_stack([linear, centre - linear @ suspect.centre])
        for face in self._detector(warp(self._photo, matrix, _CLOSE_UP_SIDE), self._levels.glimpsed):
            if np.abs(face.centre - centre).max() < 0.35 * _CLOSE_UP_FACE and 0.5 < face.size / _CLOSE_UP_FACE < 2:
                landmarks = face.landmarks[_MIRRORED_ORDER] if mirror else face.landmarks
                return Detection(face.xyxy, landmarks, face.confidence).moved(invert(matrix))
        return None


def _rotation(degrees: float) -> Floats:
    """What turning a picture anticlockwise does to an (x, y) offset from its centre."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]], dtype=np.float64)


def _tiles(view: Pixels) -> Iterator[tuple[Floats, Pixels]]:
    """Overlapping parts with their top-left corners, so that the detector's memory does not grow with the photo."""
    height, width = view.shape[:2]
    for top in range(0, max(1, height - _TILE_OVERLAP), _TILE - _TILE_OVERLAP):
        for left in range(0, max(1, width - _TILE_OVERLAP), _TILE - _TILE_OVERLAP):
            yield np.array([left, top], dtype=np.float64), view[top : top + _TILE, left : left + _TILE]


def _pooled(first: Detection, second: Detection) -> Detection:
    return Detection(
        (first.xyxy + second.xyxy) / 2,
        (first.landmarks + second.landmarks) / 2,
        (first.confidence + second.confidence) / 2,
    )


def _distinct(faces: list[Detection], known: list[Detection], *, ranked: bool = False) -> list[Detection]:
    """`faces` without those that mostly lie on a better one, or on one of `known`."""
    if not ranked:
        faces = sorted(faces, key=lambda face: -face.confidence)
    boxes = np.array([face.xyxy for face in (*known, *faces)]).reshape(-1, 4)
    kept = np.arange(len(boxes)) < len(known)
    for index in range(len(known), len(boxes)):
        kept[index] = not kept.any() or overlaps(boxes[index], boxes[kept])[1].max() < 0.6
    return [face for face, keep in zip(faces, kept[len(known) :], strict=True) if keep]
