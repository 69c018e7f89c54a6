"""Take names from XMP regions.

For each face and source, the gallery keeps a digest of the name that it last read or wrote there. That tells a change
made in a photo manager, which is taken, from an old name that was since corrected here, which is not.
"""

import hashlib

from lineament.boxes import pair_boxes
from lineament.ingest.records import Tag
from lineament.storage.database import Connection
from lineament.storage.embeddings import embeddings_of
from lineament.storage.faces import confirm_face, face_ids, faces_in, record_tag, tag_digests
from lineament.storage.people import add_person, known_as
from lineament.storage.records import HeldFace


def digest_of(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=8).digest()


def take_names(
    connection: Connection, photo_id: int, dimensions: int, tags: dict[int, list[Tag]]
) -> tuple[int, list[str]]:
    """How many faces got a name, and where a file disagrees with a name that was confirmed here."""
    faces, news = faces_in(connection, photo_id), dict[HeldFace, str]()
    known = {face: tag_digests(connection, face.id) for face in faces} if tags else {}
    for source, theirs in sorted(tags.items()):
        for one, other in pair_boxes([tag.box for tag in theirs], [face.box for face in faces]).items():
            face, name = faces[other], theirs[one].name
            if known[face].get(source) != digest_of(name):
                news[face] = name
                record_tag(connection, face.id, source, digest_of(name))
    named, disagreements = 0, []
    for face, name in news.items():
        if face.name == name:
            continue
        if face.name is None or digest_of(face.name) in known[face].values():
            confirm_face(connection, face.id, _person(connection, name, face.id, dimensions))
            named += 1
        else:
            disagreements.append(f"face {face.id} stays {face.name}, though its XMP region says {name}")
    return named, disagreements


def _person(connection: Connection, name: str, face_id: int, dimensions: int) -> int:
    """A region has no id, so among namesakes it means the one with the most similar face."""
    namesakes = [person_id for person_id, _ in known_as(connection, name)]
    if len(namesakes) < 2:
        return namesakes[0] if namesakes else add_person(connection, name)
    own = embeddings_of(connection, dimensions, [face_id]).values()

    def likeness(person_id: int) -> float:
        theirs = embeddings_of(connection, dimensions, face_ids(connection, person_id)).values()
        return max((float(one @ other) for one in own for other in theirs), default=-1)

    return max(namesakes, key=likeness)
