"""The slow step of a scan: find and embed one file's faces, and read its names. It touches no database."""

from collections.abc import Sequence

import numpy as np

from lineament.boxes import one_to_one, pair_boxes, scaled
from lineament.errors import GalleryError, PhotoError
from lineament.ingest.records import Analysis, EarlierFace, Tag, Task
from lineament.media.photos import Photo, read_metadata
from lineament.media.regions import IN_PHOTO, Frame, frame_of, read_sidecar, sidecars_of
from lineament.media.xmp import Packet
from lineament.names import parse_name
from lineament.recognizer import Recognizer
from lineament.results import Box, Face
from lineament.storage.records import FaceRow

# Cosines between a face before and after its photo was edited.
_SAME_ANYWHERE, _SAME_IN_PLACE = 0.8, 0.5


def analyse(task: Task, recognizer: Recognizer) -> Analysis:
    """Both arguments and the result can be pickled, so any process may run it. A recognizer travels as its `Config`."""
    picture = None if task.twin else Photo(task.photo)
    source = task.twin or picture
    assert source
    size = source.width, source.height
    faces = recognizer._faces(picture, "all", aligned=False) if picture else []
    successors = _follow(task, picture, faces, recognizer) if picture and task.previous else {}
    boxes = task.held + [face.box for face in faces]
    all_tags, problems = _read_tags(task.photo, size, boxes)
    for tags in all_tags.values():  # a named region is a face, whether or not the detector saw one
        tagged = [tag.box for tag in tags]
        for one in sorted(set(range(len(tags))) - pair_boxes(tagged, boxes).keys() - task.erased.among(tagged, *size)):
            picture = picture or Photo(task.photo)
            faces.append(recognizer._face_within(picture, tagged[one]))
            boxes.append(tagged[one])
    rows = [FaceRow.of(face, recognizer._card, crop=task.crops) for face in faces]
    return Analysis(task, size, rows, successors, all_tags, problems)


def _follow(task: Task, picture: Photo, faces: list[Face], recognizer: Recognizer) -> dict[int, int]:
    """Which faces of an edited photo are which of before. One that was added by its box joins `faces`."""
    assert task.previous
    across, down = picture.width / task.previous.width, picture.height / task.previous.height
    boxes = [scaled(old.box, across, down) for old in task.earlier]
    in_place = pair_boxes([face.box for face in faces], boxes)

    def score(face: Face, old: EarlierFace) -> float:
        return float(np.dot(face.embedding, old.embedding))

    successors = one_to_one(
        [
            (score(face, old), one, old.id)
            for one, face in enumerate(faces)
            for other, old in enumerate(task.earlier)
            if score(face, old) >= (_SAME_IN_PLACE if in_place.get(one) == other else _SAME_ANYWHERE)
        ]
    )
    for other, old in enumerate(task.earlier):
        if old.id not in successors.values() and other not in in_place.values():
            face = recognizer._face_within(picture, boxes[other])
            if score(face, old) >= _SAME_ANYWHERE:
                successors[len(faces)] = old.id
                faces.append(face)
    return successors


def _read_tags(path: str, size: tuple[int, int], faces: Sequence[Box]) -> tuple[dict[int, list[Tag]], list[str]]:
    """The named regions of each source, and what could not be read."""
    metadata, tags, problems = read_metadata(path), dict[int, list[Tag]](), []
    embedded = {IN_PHOTO: path} if b"metadataworkinggroup" in metadata.xmp else {}
    for source, file in (embedded | sidecars_of(path)).items():
        try:
            packet = Packet(path, metadata.xmp.rstrip(b"\0")) if source == IN_PHOTO else read_sidecar(file)
            frame = frame_of(packet, Frame(metadata.orientation, *size), faces)
            tags[source] = [Tag(parse_name(one.name), frame.to_photo(one.box)) for one in packet.regions if one.name]
        except (PhotoError, GalleryError) as error:
            problems.append(
                f"{file}: its names were not read: {error.cause if isinstance(error, PhotoError) else error}"
            )
    return tags, problems
