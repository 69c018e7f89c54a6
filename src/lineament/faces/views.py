"""The ways of showing a photo to a detector. Whatever the view, what is seen comes back in the photo's coordinates."""

import math
from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.align import invert, mirrored, transform, warp
from lineament.faces.detection import Detection, Detector, Survey
from lineament.faces.mosaic import Mosaic
from lineament.faces.tiles import tiles_of
from lineament.media.photos import Photo

# Sizes in the detector's input, where it finds faces of about 10 to 300 pixels.
OVERVIEW_SIDE, _OVERVIEW_MARGIN = 192, 16  # the margin is for faces that fill the frame
_CLOSE_UP_SIDE, CLOSE_UP_FACE = 128, 80
_QUARTER_FACE = 40  # in each quarter of a close-up's picture
USUAL_SIDES = (_CLOSE_UP_SIDE, OVERVIEW_SIDE + 2 * _OVERVIEW_MARGIN)  # of the pictures that every photo needs

_MIRRORED_ORDER = [1, 0, 2, 4, 3]
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Views:
    """Runs the detector on views of a photo. `turns` are anticlockwise quarter turns."""

    def __init__(self, detector: Detector, photo: Photo) -> None:
        self._detector, self._photo = detector, photo
        self._least = detector.card.confidences.candidate
        self._resized = lru_cache(maxsize=1)(photo.resized)  # the turns of one scale share their pixels

    def whole(self, scale: float, turns: int, *, mirror: bool = False) -> list[Detection]:
        tiles = self._tiles(scale, turns, mirror)
        return [_in_photo(face, matrix, mirror) for matrix, tile in tiles for face in self._detector(tile, self._least)]

    def traced(self, scale: float) -> Survey:
        """The whole photo as it lies, with the traces of faces that lie otherwise."""
        faces, traces = list[Detection](), list[Floats]([np.zeros((0, 4))])
        for matrix, tile in self._tiles(scale, 0, mirror=False):
            seen = self._detector.survey(tile)
            faces += (face.moved(matrix) for face in seen.faces)
            traces.append(transform(seen.traces.reshape(-1, 2), matrix).reshape(-1, 4))
        return Survey(faces, np.concatenate(traces))

    def _tiles(self, scale: float, turns: int, mirror: bool) -> Iterator[tuple[Floats, Pixels]]:
        """The parts of one view of the whole photo, each with the matrix that takes it to the photo."""
        photo = self._photo
        width, height = max(1, round(photo.width * scale)), max(1, round(photo.height * scale))
        view = _turned(self._resized(width, height), turns, mirror)
        if max(width, height) <= OVERVIEW_SIDE:
            margin = _OVERVIEW_MARGIN
            framed = np.zeros((view.shape[0] + 2 * margin, view.shape[1] + 2 * margin, 3), np.uint8)
            framed[margin:-margin, margin:-margin] = view
            view = framed
        to_photo = _linear(90 * turns, mirror).T * [[photo.width / width], [photo.height / height]]
        photo_centre = (np.array([photo.width, photo.height]) - 1) / 2
        view_centre = (np.array(view.shape[1::-1]) - 1) / 2
        for corner, tile in tiles_of(view):
            yield np.column_stack([to_photo, photo_centre + to_photo @ (corner - view_centre)]), tile

    def parts(self, mosaic: Mosaic, turns: int) -> list[Detection]:
        """The faces in the parts of the photo that a mosaic holds."""
        if not len(mosaic.slots):
            return []
        back, centre = _linear(90 * turns, mirror=False).T, np.full(2, (len(mosaic.pixels) - 1) / 2)
        to_mosaic = np.column_stack([back, centre - back @ centre])
        seen = self._detector(_turned(mosaic.pixels, turns, mirror=False), self._least)
        return [placed for face in seen if (placed := mosaic.in_photo(face.moved(to_mosaic)))]

    def close_up(
        self, suspect: Detection, degrees: float, *, mirror: bool, size: float = CLOSE_UP_FACE
    ) -> Detection | None:
        """The suspect, shown `size` pixels large in the middle of a small picture."""
        centre = (_CLOSE_UP_SIDE - 1) / 2
        matrix = _centred(suspect, _linear(degrees, mirror) * size / suspect.size, centre)
        faces = self._detector(warp(self._photo, matrix, _CLOSE_UP_SIDE), self._least)
        face = _face_at(faces, centre, centre, size)
        return face and _in_photo(face, invert(matrix), mirror)

    def each_way_up(self, suspect: Detection, degrees: float = 0) -> list[float]:
        """The suspect's score after `degrees` and 0, 1, 2 and 3 turns, from one picture that shows all four.

        Close up, an upside-down face scores nearly as well as an upright one. Shown this small, it does not.
        """
        side = _CLOSE_UP_SIDE // 2
        centre = (side - 1) / 2
        linear = _linear(degrees, mirror=False) * _QUARTER_FACE / suspect.size
        patch = warp(self._photo, _centred(suspect, linear, centre), side)
        corners = [(0, 0), (side, 0), (side, side), (0, side)]
        picture = np.empty((_CLOSE_UP_SIDE, _CLOSE_UP_SIDE, 3), np.uint8)
        for turns, (left, top) in enumerate(corners):
            picture[top : top + side, left : left + side] = _turned(patch, turns, mirror=False)
        faces = self._detector(picture, self._least)
        seen = (_face_at(faces, left + centre, top + centre, _QUARTER_FACE) for left, top in corners)
        return [face.confidence if face else 0 for face in seen]


def _turned(pixels: Pixels, turns: int, mirror: bool) -> Pixels:
    """Turn and then mirror a picture. NumPy would copy it a byte at a time, ten times as slowly."""
    turned = np.asarray(cv2.rotate(pixels, _TURNS[turns]), np.uint8) if turns else pixels
    return mirrored(turned) if mirror else turned


def _linear(degrees: float, mirror: bool) -> Floats:
    """What turning a picture anticlockwise, and then mirroring it, does to an (x, y) offset from its centre."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[-cos, -sin] if mirror else [cos, sin], [-sin, cos]], dtype=np.float64)


def _centred(face: Detection, linear: Floats, centre: float) -> Floats:
    return np.column_stack([linear, centre - linear @ face.centre])


def _face_at(faces: list[Detection], x: float, y: float, size: float) -> Detection | None:
    for face in faces:
        face_x, face_y = face.centre.tolist()
        if max(abs(face_x - x), abs(face_y - y)) < 0.35 * size and 0.5 < face.size / size < 2:
            return face
    return None


def _in_photo(face: Detection, to_photo: Floats, mirror: bool) -> Detection:
    return (Detection(face.xyxy, face.landmarks[_MIRRORED_ORDER], face.confidence) if mirror else face).moved(to_photo)
