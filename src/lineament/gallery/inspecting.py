"""The slow half of a scan, done with no lock held: find out what is new about one file."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lineament.faces.boxes import one_to_one, pair_boxes, scaled
from lineament.gallery.database import Database
from lineament.gallery.erasure import Erased, erased_from, is_remembered, remember
from lineament.gallery.face_rows import FaceRow, read_embeddings
from lineament.gallery.photo_rows import HeldFace, PhotoRow, faces_in, photo_rows, stamp_of
from lineament.gallery.regions import sidecars_of
from lineament.gallery.tagging import Tag, read_tags
from lineament.photos import Photo, file_sha256
from lineament.recognizer import Recognizer
from lineament.results import Face, Scanned

# Cosines between a face before and after its photo was edited.
_SAME_ANYWHERE, _SAME_IN_PLACE = 0.8, 0.5


@dataclass(frozen=True)
class Postponed:
    """A file with new content. Its old content may yet turn up under another name, so it waits for the rest."""

    photo: str


@dataclass(eq=False)
class Inspection:
    photo: str  # as given
    path: bytes
    sha256: bytes
    stamp: str
    sidecars: str
    erased: Erased
    size: tuple[int, int]
    searched: bool  # if not, the faces are those of a file with the same content
    vacated: list[PhotoRow]  # records of this content whose files are gone, the most like this one first
    previous: PhotoRow | None  # what was at this path before an edit
    rows: list[FaceRow] = field(default_factory=list)
    successors: dict[int, int] = field(default_factory=dict)  # positions in `rows`, to ids of the previous faces
    tags: dict[int, list[Tag]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Inspector:
    def __init__(self, database: Database, recognizer: Recognizer, *, crops: bool) -> None:
        self._database, self._recognizer, self._crops = database, recognizer, crops

    def __call__(self, photo: str, *, may_postpone: bool) -> Inspection | Scanned | Postponed:
        path, stamp = os.fsencode(os.path.abspath(photo)), stamp_of(photo)
        sidecars = " ".join(f"{n} {stamp_of(file)}" for n, file in sidecars_of(photo).items() if os.path.exists(file))
        with self._database.reading() as connection:
            here = next(iter(photo_rows(connection, "path = ? AND missing IS NOT 1", path)), None)
            if here and (here.stamp, here.sidecars) == (stamp, sidecars):
                return Scanned(photo=photo, status="unchanged", faces=len(faces_in(connection, here.id)))
        sha256 = here.sha256 if here and here.stamp == stamp else file_sha256(photo)
        with self._database.reading() as connection:
            same, erased = photo_rows(connection, "sha256 = ?", sha256), erased_from(connection, sha256, path)
            twin = max((row for row in same if row.stamp), key=lambda row: row.path == path, default=None)
            held = [face.box for face in faces_in(connection, twin.id)] if twin else []
            at_path = photo_rows(connection, "path = ?", path)
            followed = is_remembered(connection, path)
        if erased.nobody_left and not same:
            if not followed:  # it has moved
                with self._database.writing() as connection:
                    remember(connection, sha256, path, erased)
            return Scanned(photo=photo, status="unchanged", faces=0)
        previous = None if same else here or next(iter(at_path), None)
        if previous and may_postpone:
            return Postponed(photo)

        vacated = [] if any(row.path == path for row in same) else [row for row in same if not row.is_in_place()]
        vacated.sort(key=lambda row: -len(set(Path(os.fsdecode(row.path)).parts) & set(Path(photo).absolute().parts)))
        picture = None if twin else Photo(photo)
        source = twin or picture
        assert source
        size = source.width, source.height
        seen = Inspection(photo, path, sha256, stamp, sidecars, erased, size, not twin, vacated, previous)
        faces = self._recognizer._faces(picture, "all", aligned=False) if picture else []
        if previous and picture:
            seen.successors = self._follow(previous, picture, faces)
        boxes = held + [face.box for face in faces]
        seen.tags, seen.problems = read_tags(photo, size, boxes)
        for tags in seen.tags.values():  # a named region is a face, whether or not the detector saw one
            tagged = [tag.box for tag in tags]
            for one in sorted(set(range(len(tags))) - pair_boxes(tagged, boxes).keys() - erased.among(tagged, *size)):
                picture = picture or Photo(photo)
                faces.append(self._recognizer._face_within(picture, tagged[one]))
                boxes.append(tagged[one])
        seen.rows = [FaceRow.of(face, self._recognizer._card, crop=self._crops) for face in faces]
        return seen

    def _follow(self, previous: PhotoRow, picture: Photo, faces: list[Face]) -> dict[int, int]:
        """Which faces of an edited photo are which of before. One that was added by its box joins `faces`."""
        with self._database.reading() as connection:
            before = faces_in(connection, previous.id)
            parts = read_embeddings(connection, self._recognizer._card.dimensions, "photo_id = ?", [previous.id])
            embeddings = {face_id: row for ids, rows in parts for face_id, row in zip(ids.tolist(), rows, strict=True)}
        boxes = [scaled(old.box, picture.width / previous.width, picture.height / previous.height) for old in before]
        in_place = pair_boxes([face.box for face in faces], boxes)

        def score(face: Face, old: HeldFace) -> float:
            return float(np.dot(face.embedding, embeddings[old.id]))

        successors = one_to_one(
            [
                (score(face, old), one, old.id)
                for one, face in enumerate(faces)
                for other, old in enumerate(before)
                if score(face, old) >= (_SAME_IN_PLACE if in_place.get(one) == other else _SAME_ANYWHERE)
            ]
        )
        for other, old in enumerate(before):
            if old.id not in successors.values() and other not in in_place.values():
                face = self._recognizer._face_within(picture, boxes[other])
                if score(face, old) >= _SAME_ANYWHERE:
                    successors[len(faces)] = old.id
                    faces.append(face)
        return successors
