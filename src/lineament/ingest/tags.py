"""Take names from XMP. A name follows the face, and never the place.

The gallery remembers which face each region was read or written for, so a region that an edit or a renaming has left on
another face names nobody. For each face and source it also keeps a digest of the name last seen there. That tells a
change made in a photo manager, which is taken, from an old name that was since corrected here, which is not.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lineament.arrays import Floats
from lineament.ingest.records import Source, Tag
from lineament.media.boxes import pair_boxes
from lineament.media.names import same_spelling
from lineament.media.regions import IN_PHOTO, digest_of
from lineament.storage.database import Connection
from lineament.storage.history.tracking import Step
from lineament.storage.queries import entries
from lineament.storage.queries.embeddings import dimensions_of, embeddings_of
from lineament.storage.queries.faces import face_ids, faces_in, store_face
from lineament.storage.queries.people import add_person, known_as
from lineament.storage.queries.tags import faces_of_region, record_region, tags_in
from lineament.storage.records import HeldFace

_SAME_FACE = 0.5  # a score


class Taken(NamedTuple):
    named: int
    notes: list[str]
    date: str | None


def belongs(connection: Connection, key: bytes, face: int | Floats | None) -> bool | None:
    """Whether a region is on the face that it was for, given by id or embedding. None if it is new to the gallery."""
    if not (ids := faces_of_region(connection, key)):
        return None
    if face is None or (isinstance(face, int) and face in ids):
        return face is not None
    embeddings = embeddings_of(connection, dimensions_of(connection), [*ids, face] if isinstance(face, int) else ids)
    own = embeddings.pop(face, None) if isinstance(face, int) else face
    return own is not None and any(own @ other >= _SAME_FACE for other in embeddings.values())


def take_names(step: Step, photo_id: int, sources: Sequence[Source], *, after_erasure: bool) -> Taken:
    """Confirm the names in a photo's XMP regions. A later source overrules an earlier."""
    connection, notes, listed, date = step.connection, list[str](), dict[str, str](), None
    seen, news = tags_in(connection, photo_id) if sources else {}, dict[HeldFace, tuple[str, bool]]()
    for source in sources:
        placed, refused = _on_faces(connection, photo_id, source)
        notes += [
            f"the region of {tag.name} in {os.path.basename(source.file)} was not used: {why}" for tag, why in refused
        ]
        file = digest_of(os.path.abspath(source.file))
        for face, tag in placed.items():
            last = seen.get((face.id, source.number))
            if last is None or last.name != digest_of(tag.name):
                # A sidecar that the photo has come back to holds no news, however it differs from the last.
                is_old = bool(
                    last and last.file not in (None, file) and face.id in faces_of_region(connection, tag.key)
                )
                news[face] = tag.name, is_old
            step.remember(
                "tags", (face.id, source.number), [digest_of(tag.name).hex(), file.hex()], tracked=face in news
            )
            record_region(connection, face.id, tag.key)
        if not refused and not source.doubt:
            date = source.date or date
            if not (after_erasure and source.number == IN_PHOTO):  # the photo itself still holds the erased name
                listed |= {same_spelling(name): name for name in source.people}
    for name in (tag.name for source in sources for tag in source.tags):
        listed.pop(same_spelling(name), None)
    if entries.replace_own_names(connection, photo_id, list(listed.values())):
        entries.set_pending(connection, True)
    named = 0
    for face, (name, is_old) in news.items():
        came_from_there = any(
            key[0] == face.id and last.name == digest_of(face.name or "") for key, last in seen.items()
        )
        if face.name == name or (is_old and not face.name):
            continue
        if face.name is None or (came_from_there and not is_old):
            step.confirm([face.id], _person(step, name, face.id))
            named += 1
        else:
            notes.append(f"a face stays {face.name}, though its XMP region says {name}")
    return Taken(named, notes, date)


def _on_faces(
    connection: Connection, photo_id: int, source: Source
) -> tuple[dict[HeldFace, Tag], list[tuple[Tag, str]]]:
    """Match regions to faces, and list those refused. A trusted region becomes a face even if none was found."""
    faces, refused, trusted = faces_in(connection, photo_id), [], []
    pairs = pair_boxes([tag.box for tag in source.tags], [face.box for face in faces])
    for one, tag in enumerate(source.tags):
        if one not in pairs and not tag.face:  # it is at the place of an erased face
            continue
        known = belongs(
            connection, tag.key, faces[pairs[one]].id if one in pairs or not tag.face else tag.face.face.embedding
        )
        is_second = one not in pairs and {*faces_of_region(connection, tag.key)} & {face.id for face in faces}
        if is_second or not (tag.same_pixels or known or (known is None and tag.same_pixels is None)):
            refused.append((tag, "it was written for another face, or before the photo was edited"))
        elif not (tag.same_pixels or known) and (doubt := source.doubt or tag.doubt):
            refused.append((tag, doubt))
        elif one in pairs:
            trusted.append((faces[pairs[one]], tag))
        elif tag.face:
            trusted.append((HeldFace(store_face(connection, tag.face, photo_id), None, tag.box, None, None), tag))
    return dict(trusted), refused


def _person(step: Step, name: str, face_id: int) -> int:
    """Find or add the person whom a region names. Among namesakes it is the one with the most similar face."""
    connection = step.connection
    namesakes = [person_id for person_id, _ in known_as(connection, name)]
    if len(namesakes) < 2:
        return namesakes[0] if namesakes else step.created("people", add_person(connection, name))
    dimensions = dimensions_of(connection)
    own = embeddings_of(connection, dimensions, [face_id]).values()

    def likeness(person_id: int) -> float:
        theirs = embeddings_of(connection, dimensions, face_ids(connection, person_id)).values()
        return max((float(one @ other) for one in own for other in theirs), default=-1)

    return max(namesakes, key=likeness)
