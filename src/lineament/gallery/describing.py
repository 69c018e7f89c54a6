"""Order a gallery's people by a written description. Words never give anyone a name."""

import heapq
import threading
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.scorer import Scorer
from lineament.errors import GalleryError
from lineament.gallery.appearances import Appearances
from lineament.matching import wording
from lineament.matching.descriptions import Reading, read_marks, weight_at
from lineament.matching.stored_words import shared_words
from lineament.media.names import check_description
from lineament.models.describer import Describer
from lineament.models.describer_card import describer_card
from lineament.results import Candidate, Face, Identification, Search
from lineament.storage.database import Database
from lineament.storage.index.exact import Index, leaders
from lineament.storage.queries import people

_UNREAD = Reading(np.zeros(0, np.float32), (), cut=False)


class Describing:
    """Uses descriptions in a gallery's searches. It loads nothing until there are words to read."""

    def __init__(self, database: Database, threads: int) -> None:
        self._database, self._threads = database, threads
        self._loading = threading.RLock()
        self._describer: Describer | None = None
        self._appearances: Appearances | None = None

    def forget(self) -> None:
        self._appearances = None

    def read(self, description: str) -> Reading:
        text = check_description(description) or ""
        if not any(map(str.isalnum, text)):
            return _UNREAD
        return read_marks(text, *self._loaded().marks([text])[0])

    def reorder(
        self, found: Identification, face: Face, reading: Reading, index: Index, scorer: Scorer | None, top: int
    ) -> Identification:
        """Order candidates by face and words together, and keep the `top`. `found` must list all who pass."""
        candidates = tuple(replace(one, moved=0) for one in found.candidates[:top])
        if reading.words and candidates:
            cosines, scores = (
                index.embeddings @ face.embedding,
                index.likeness(scorer, face.embedding[np.newaxis])(slice(None))[:, 0],
            )
            passing = {one.person_id for one in found.candidates if one.match}
            by_face, weight = index.best_of_each(scores), weight_at(self._loaded().card, face.quality)
            combined = self._appearances_of(index).combine(reading, scores, weight)
            candidates = tuple(
                replace(
                    index.candidate(person, cosines),
                    match=index.person_ids[person] in passing,
                    combined=float(combined[person]),
                    # Of people with one score, the earlier enrolled comes first.
                    moved=int((by_face > by_face[person]).sum() + (by_face[:person] == by_face[person]).sum()) - rank,
                )
                for rank, person in enumerate(leaders(combined, len(candidates)))
            )
        note = wording.description_note(reading.words, reading.cut, "so the order is by the face alone")
        return replace(found, candidates=candidates, words_used=reading.words, note=note)

    def search(self, description: str, index: Index, top: int) -> Search:
        """Order people by their faces and their stored words. Those who are stored with all the words come first."""
        reading, scores = self.read(description), dict[int, float]()
        by_face: Floats = np.zeros(len(index.face_ids))
        with self._database.reading() as connection:
            shared = shared_words(description, people.descriptions(connection), reading.words)
        if reading.words and len(index.face_ids):
            by_person, by_face = self._appearances_of(index).evidence(reading)
            rows = [*leaders(by_person, top), *np.flatnonzero(np.isin(index.person_ids, [*shared.evidence]))]
            scores = dict(zip(index.person_ids[rows].tolist(), by_person[rows].tolist(), strict=True))
        scores = shared.added_to(scores)
        best = heapq.nlargest(top, scores, key=lambda one: (scores[one], -one))
        known = self._known(best, index)
        candidates = tuple(_candidate(one, *known[one], scores[one], index, by_face) for one in best if one in known)
        words = reading.words + shared.words
        note = wording.description_note(words, reading.cut, "so nobody is listed")
        return Search(description=description, candidates=candidates, words_used=words, note=note)

    def _known(self, person_ids: list[int], index: Index) -> dict[int, tuple[str, str | None]]:
        """Each one's name and external id. The index may lack someone who has no face."""
        known = {one: (index.names[one], index.external_ids.get(one)) for one in person_ids if one in index.names}
        if others := [one for one in person_ids if one not in known]:
            with self._database.reading() as connection:
                known |= {
                    one.person_id: (one.person, one.external_id) for one in people.list_people(connection, others)
                }
        return known

    def _loaded(self) -> Describer:
        with self._loading:
            if self._describer is None:
                if self._database.embedding_space != describer_card().embedding_space:
                    raise GalleryError(
                        f"{self._database.name}: made with {self._database.model}, but descriptions need a gallery in "
                        "the embedding space of sface"
                    )
                self._describer = Describer(self._threads)
            return self._describer

    def _appearances_of(self, index: Index) -> Appearances:
        with self._loading:
            held = self._appearances
            if held is None or held.index is not index:
                held = self._appearances = Appearances(self._loaded(), self._database, index)
            return held


def _candidate(
    person_id: int, name: str, external_id: str | None, score: float, index: Index, by_face: Floats
) -> Candidate:
    first, end = np.searchsorted(index.owners, [person_id, person_id + 1])
    face_id = int(index.face_ids[first + by_face[first:end].argmax()]) if first < end else None
    return Candidate(person=name, person_id=person_id, score=score, face_id=face_id, external_id=external_id)
