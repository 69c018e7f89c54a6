"""What a gallery's people look like, as far as words can be weighed against them. Held in memory only."""

import io
import threading
from functools import cached_property

import numpy as np
from PIL import Image

from lineament.arrays import Floats
from lineament.errors import GalleryError
from lineament.faces.align import thumbnail
from lineament.matching.descriptions import Reading, read_marks, support
from lineament.models.describer import Describer
from lineament.storage.database import Database
from lineament.storage.index.exact import Index, leaders
from lineament.storage.queries.faces import five_point_crops
from lineament.storage.queries.people import descriptions

_THIS_PHOTO, _ANOTHER_PHOTO = 0, 1
# A crop takes a millisecond to read, so only those of the leaders are read, and each once.
_CLOSER_CANDIDATES, _CLOSER_FACES = 20, 1000
_AT_ONCE = 128


class Appearances:
    """Weighs words against a gallery's faces, as a log likelihood ratio of this person against most people."""

    def __init__(self, describer: Describer, database: Database, index: Index) -> None:
        self._describer, self._database, self.index = describer, database, index
        self._owners = np.repeat(np.arange(len(index.person_ids)), np.diff(index.starts))
        self._logits = describer.see(index.embeddings)
        self._stored = self._read_stored()
        self._looking = threading.Lock()
        self._corrections: dict[int, Floats] = {}  # of a face's logits, by its crop

    def combine(self, reading: Reading, scores: Floats, weight: float) -> Floats:
        """Each person's best of a probe's `scores`, plus `weight` times the evidence that the words are about them."""
        card, index = self._describer.card, self.index
        senses = weight * reading.senses * np.array(card.emphases, np.float32)
        by_face = index.best_of_each(scores)
        combined: Floats = by_face + self._person_support @ senses
        people = leaders(combined, _CLOSER_CANDIDATES)
        corrections = self._closer([index.best_row(person, scores) for person in people])[:, _ANOTHER_PHOTO]
        combined[people] = by_face[people] + support(card, self._person_logits[people] + corrections) @ senses
        return combined

    def evidence(self, reading: Reading) -> tuple[Floats, Floats]:
        """The evidence that the words are about each person, and about each enrolled face."""
        evidence = self._face_support @ reading.senses
        rows = leaders(evidence, _CLOSER_FACES)
        logits = (self._logits[rows] + self._closer(rows))[:, _THIS_PHOTO] + self._stored[self._owners[rows]]
        evidence[rows] = support(self._describer.card, logits) @ reading.senses
        return np.logaddexp.reduceat(evidence, self.index.starts[:-1]) - np.log(np.diff(self.index.starts)), evidence

    @cached_property
    def _person_logits(self) -> Floats:
        totals = np.add.reduceat(self._logits[:, _ANOTHER_PHOTO], self.index.starts[:-1])
        return totals / np.diff(self.index.starts).astype(np.float32)[:, np.newaxis] + self._stored

    @cached_property
    def _person_support(self) -> Floats:
        return support(self._describer.card, self._person_logits)

    @cached_property
    def _face_support(self) -> Floats:
        return support(self._describer.card, self._logits[:, _THIS_PHOTO] + self._stored[self._owners])

    def _closer(self, rows: list[int]) -> Floats:
        with self._looking:
            unseen = [row for row in rows if row not in self._corrections]
            for start in range(0, len(unseen), _AT_ONCE):
                self._look_at(unseen[start : start + _AT_ONCE])
        return np.array([self._corrections[row] for row in rows])

    def _look_at(self, rows: list[int]) -> None:
        wanted = dict(zip(self.index.face_ids[rows].tolist(), rows, strict=True))
        with self._database.reading() as connection:
            found = five_point_crops(connection, wanted)
        try:
            pictures = {wanted[face_id]: Image.open(io.BytesIO(png), formats=["PNG"]) for face_id, png in found.items()}
            thumbnails = [thumbnail(np.asarray(picture.convert("RGB"))) for picture in pictures.values()]
        except OSError as error:
            raise GalleryError(f"{self._database.name}: damaged gallery: a stored crop cannot be read") from error
        self._corrections |= dict.fromkeys(rows, np.zeros_like(self._logits[0]))  # a face may have no crop
        if kept := list(pictures):
            closer = self._describer.look_closer(thumbnails, self._logits[kept])
            self._corrections |= zip(kept, closer - self._logits[kept], strict=True)

    def _read_stored(self) -> Floats:
        """What each person's stored description adds to their logits."""
        with self._database.reading() as connection:
            stored = descriptions(connection)
        weights = np.array(self._describer.card.stored_weights, np.float32)
        texts, added = list(dict.fromkeys(stored.values())), dict[str | None, Floats]()
        for start in range(0, len(texts), 8 * _AT_ONCE):
            some = texts[start : start + 8 * _AT_ONCE]
            for text, marks in zip(some, self._describer.marks(some), strict=True):
                added[text] = read_marks(text, *marks).senses @ weights
        nothing = np.zeros(weights.shape[1], np.float32)
        return np.array([added.get(stored.get(person), nothing) for person in self.index.person_ids.tolist()])
