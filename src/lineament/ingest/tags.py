"""Take names from XMP. A name follows the face, and never the place.

The gallery remembers each region that it read or wrote for a face, and the edition of the sidecar that it was in. So a
region that an edit has left on another face names nobody, and an old name that comes back from a backup is no news. A
name that is new to its edition was changed in a photo manager. It is taken, unless the face has changed here as well.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lineament.arrays import Floats
from lineament.ingest.records import Source, Tag
from lineament.media.boxes import pair_boxes
from lineament.media.names import same_spelling
from lineament.media.regions import IN_PHOTO, digest_of, edition_key, keys_of
from lineament.storage import forgotten
from lineament.storage.database import Connection
from lineament.storage.forgotten import EVERYWHERE, UNKNOWN_NAME, name_key
from lineament.storage.history.tracking import Step
from lineament.storage.queries import entries
from lineament.storage.queries.embeddings import dimensions_of, embeddings_of
from lineament.storage.queries.faces import face_ids, faces_in, names_of, store_face
from lineament.storage.queries.people import add_person, known_as
from lineament.storage.queries.tags import Seen, faces_of_region, has_region, record_regions, tags_in
from lineament.storage.records import HeldFace

_SAME_FACE = 0.5  # a score


class _News(NamedTuple):
    name: str
    started_as_ours: bool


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


def take_names(step: Step, photo_id: int, sources: Sequence[Source], barred_here: set[bytes]) -> Taken:
    """Confirm the names in a photo's XMP regions. A later source overrules an earlier."""
    connection, notes, listed, date = step.connection, list[str](), dict[str, str](), None
    seen, news, old = tags_in(connection, photo_id) if sources else {}, dict[HeldFace, _News](), dict[HeldFace, str]()
    barred = _barred(connection, photo_id, sources, barred_here)
    for source in sources:
        placed, refused = _on_faces(connection, photo_id, source, barred)
        notes += [
            f"the region of {tag.name} in {os.path.basename(source.file)} was not used: {why}" for tag, why in refused
        ]
        file = digest_of(os.path.abspath(source.file))
        for face, tag in placed.items():
            last = seen.get((face.id, source.number))
            if is_changed := last is None or last.name != digest_of(tag.name):
                if _is_old(connection, face, tag, source.edition):
                    old[face] = tag.name
                else:
                    news[face] = _News(tag.name, _started_as(connection, face, source.edition, seen))
            values = [digest_of(tag.name).hex(), file.hex()]
            step.remember("tags", (face.id, source.number), values, tracked=is_changed and face in news)
            record_regions(connection, face.id, keys_of(tag.key, tag.name, source.edition))
        if not refused and not source.doubt:
            date = source.date or date
            if not (source.number == IN_PHOTO and UNKNOWN_NAME in barred_here):
                listed |= {same_spelling(name): name for name in source.people if name not in barred}
    for name in (tag.name for source in sources for tag in source.tags):
        listed.pop(same_spelling(name), None)
    if entries.replace_own_names(connection, photo_id, list(listed.values())):
        entries.set_pending(connection, True)
    if any(name_key(name) not in barred_here for name in barred):
        notes.append("it has the name of someone who was forgotten, which was not taken; name a namesake by hand")
    named = 0
    for face, (name, started_as_ours) in news.items():
        if face.name is None or (started_as_ours and face.name != name):
            step.confirm([face.id], _person(step, name, face.id))
            named += 1
        elif face.name != name:
            notes.append(f"a face stays {face.name}, though its XMP region says {name}")
    notes += [
        f"a face stays {face.name}; its XMP region says {name}, as it did before, so the file is an old one"
        for face, name in old.items()
        if face.name not in (None, name) and face not in news
    ]
    return Taken(named, notes, date)


def _barred(connection: Connection, photo_id: int, sources: Sequence[Source], here: set[bytes]) -> set[str]:
    """The names in these sources that are a forgotten person's, and nobody else's in this photo."""
    names = {name for source in sources for name in (*source.people, *(tag.name for tag in source.tags))}
    found = forgotten.barred(connection, names, [EVERYWHERE]) | {name for name in names if name_key(name) in here}
    return entries.unclaimed(connection, found, [photo_id])


def _is_old(connection: Connection, face: HeldFace, tag: Tag, edition: str | None) -> bool:
    """Whether the gallery has read or written this very name before. A copy of the face may still be given it."""
    if not edition:
        return has_region(connection, face.id, tag.key)
    key = edition_key(edition, tag.name)
    if has_region(connection, face.id, key):
        return True
    if not belongs(connection, key, face.id):
        return False
    return bool(face.name) or tag.name not in names_of(connection, faces_of_region(connection, key))


def _started_as(connection: Connection, face: HeldFace, edition: str | None, seen: dict[tuple[int, int], Seen]) -> bool:
    """Whether the photo manager changed the name that the face has now, and not one that was since changed here."""
    is_known = edition and has_region(connection, face.id, edition_key(edition, None))
    if is_known and not has_region(connection, face.id, edition_key(edition or "", face.name)):
        return False
    return any(face_id == face.id and last.name == digest_of(face.name or "") for (face_id, _), last in seen.items())


def _on_faces(
    connection: Connection, photo_id: int, source: Source, barred: set[str]
) -> tuple[dict[HeldFace, Tag], list[tuple[Tag, str]]]:
    """Match regions to faces, and list those refused. A trusted region becomes a face even if none was found."""
    faces, refused, trusted = faces_in(connection, photo_id), [], []
    pairs = pair_boxes([tag.box for tag in source.tags], [face.box for face in faces])
    for one, tag in enumerate(source.tags):
        if tag.name in barred or (one not in pairs and not tag.face):  # or it is at the place of an erased face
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
