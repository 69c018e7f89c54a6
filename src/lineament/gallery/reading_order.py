"""The order in which the faces of a group photo are read out."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lineament.clustering.rows import rows_of_faces
from lineament.results import Sighting


def in_rows(faces: Sequence[Sighting]) -> list[list[int]]:
    """A file's face ids: picture by picture, row by row from the back, and from the left."""
    pictures = defaultdict(list)
    for face in faces:
        pictures[face.page or 0, face.print is None, face.print or 0, face.moment or 0].append(face)
    return [
        [theirs[at].face_id for at in row]
        for _, theirs in sorted(pictures.items())
        for row in rows_of_faces(np.array([face.box for face in theirs]))
    ]
