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
    """`check_choice` then says whether it is allowed."""
    return cast(OneFace, int(text) if text.isascii() and text.isdigit() and len(text) < 10 else text.lower())


def check_choice(choice: object, *, allow_all: bool) -> None:
    names = ["all"] * allow_all + ["dominant", "largest", "central"]
    if not (choice in names or (isinstance(choice, int) and choice >= 1)):
        raise LineamentError(f"{choice}: choose a face with {', '.join(names)}, or its number from 1")


def choose(faces: list[Detection], choice: FaceChoice, photo: Photo, confident: float) -> list[Detection]:
    """`faces` come largest first. Any choice but "all" gives exactly one, or fails."""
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
            raise AmbiguousFaceError(
                photo.name,
                f"{len(rivals) + 1} faces of similar size; choose with --face largest, --face central or a number "
                "(--face N, or --face-a N and --face-b N in verify); `lineament detect --draw DIR` shows the numbers",
            )
    return faces[:1]
