"""Pick among the faces of a photo."""

from typing import Literal, cast

import numpy as np

from lineament.errors import AmbiguousFaceError, LineamentError, NoFaceError, PhotoError
from lineament.faces.detection import Detection
from lineament.media.photos import Photo

# A number counts from 1, largest face first.
OneFace = Literal["dominant", "largest", "central"] | int
FaceChoice = Literal["all"] | OneFace


def parse_choice(text: str) -> OneFace:
    """Read a choice of face from text, such as "largest" or "2". It is checked where it is used."""
    return cast(OneFace, int(text) if text.isascii() and text.isdigit() and len(text) < 10 else text.lower())


def check_choice(choice: object, *, allow_all: bool) -> None:
    names = ["all"] * allow_all + ["dominant", "largest", "central"]
    if not (choice in names or (isinstance(choice, int) and choice >= 1)):
        raise LineamentError(f"{choice}: choose a face with {', '.join(names)}, or its number from 1")


def choose(faces: list[Detection], choice: FaceChoice, photo: Photo, confident: float) -> list[Detection]:
    """Choose among `faces`, which come largest first. Any choice but "all" gives exactly one, or fails."""
    if choice == "all":
        return faces
    if not faces:
        raise NoFaceError(photo.name, "no face found")
    if isinstance(choice, int):
        if choice > len(faces):
            raise PhotoError(photo.name, f"there is no face {choice}; the photo has {len(faces)}")
        return [faces[choice - 1]]
    if choice == "central":
        centre = np.array([photo.width, photo.height]) / 2
        return [min(faces, key=lambda face: float(np.linalg.norm(face.centre - centre)))]
    if choice == "dominant":
        rivals = [face for face in faces[1:] if face.confidence >= confident and face.size**2 >= faces[0].size ** 2 / 2]
        if rivals:
            raise ambiguous(photo.name, len(rivals) + 1, "of similar size")
    return faces[:1]


def ambiguous(photo: str, faces: int, how: str) -> AmbiguousFaceError:
    advice = 'set `face` (in verify, `face_a` and `face_b`) to "largest", "central", or a number from 1 for the largest'
    return AmbiguousFaceError(photo, f"{faces} faces {how}", advice=advice, faces=faces)
