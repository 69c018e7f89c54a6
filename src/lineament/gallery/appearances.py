"""What a gallery's people look like, as far as words can be weighed against them. Held in memory only."""

import io
import threading
from functools import cached_property

import numpy as np
from PIL import Image

from lineament.arrays import Floats, Integers
from lineament.errors import GalleryError
from lineament.faces.align import thumbnail
from lineament.gallery.database import Database
from lineament.gallery.index import Index
from lineament.matching.descriptions import Reading, read_marks, support
from lineament.models.describer import Describer

_THIS_PHOTO, _ANOTHER_PHOTO = 0, 1
_CLOSER_LOOKS = 1000  # faces a search; each takes about a millisecond, once
_AT_ONCE = 128


class Appearances:
    """Evidence is a log likelihood ratio: above 0, the words fit the person better than they fit most people."""

    def __init__(self, describer: Describer, database: Database, index: Index) -> None:
        self._describer, self._database, self.index = describer, database, index
        self._owners = np.repeat(np.arange(len(index.person_ids)), np.diff(index.starts))
        self._logits = describer.see(index.embeddings)
        self._stored = self._read_stored()
        self._looking = threading.Lock()
        self._looked = np.zeros(len(index.face_ids), bool)

    def of_another_photo(self, reading: Reading) -> Floats:
        """For each person, the evidence that they are the one described, in a photo that is not enrolled."""
        return self._person_support @ reading.senses

    def of_enrolled_photos(self, reading: Reading) -> tuple[Floats, Floats]:
        """The evidence for each person and for each face. Crops are consulted for the faces that fit best."""
        evidence = self._embedding_support @ reading.senses
        rows = np.argsort(-evidence, kind="stable")[:_CLOSER_LOOKS]
        with self._looking:
            unseen = rows[~self._looked[rows]]
            for start in range(0, len(unseen), _AT_ONCE):
                self._look_at(unseen[start : start + _AT_ONCE])
            evidence[rows] = self._crop_support[rows] @ reading.senses
        return np.logaddexp.reduceat(evidence, self.index.starts[:-1]) - np.log(np.diff(self.index.starts)), evidence

    @cached_property
    def _person_support(self) -> Floats:
        totals = np.add.reduceat(self._logits[:, _ANOTHER_PHOTO], self.index.starts[:-1])
        counts = np.diff(self.index.starts).astype(np.float32)
        return support(self._describer.card, totals / counts[:, np.newaxis] + self._stored)

    @cached_property
    def _embedding_support(self) -> Floats:
        return support(self._describer.card, self._logits[:, _THIS_PHOTO] + self._stored[self._owners])

    @cached_property
    def _crop_support(self) -> Floats:
        return self._embedding_support.copy()  # which stands for a face that was enrolled without its crop

    def _look_at(self, rows: Integers) -> None:
        query = "SELECT png FROM crops WHERE face_id = ? AND alignment = 'five-point-112'"
        with self._database.reading() as connection:
            found = {row: connection.execute(query, (int(self.index.face_ids[row]),)).fetchone() for row in rows}
        try:
            pictures = {row: Image.open(io.BytesIO(held[0]), formats=["PNG"]) for row, held in found.items() if held}
            thumbnails = [thumbnail(np.asarray(picture.convert("RGB"))) for picture in pictures.values()]
        except OSError as error:
            raise GalleryError(f"{self._database.name}: damaged gallery: a stored crop cannot be read") from error
        if kept := list(pictures):
            logits = self._describer.look_closer(thumbnails, self._logits[kept])[:, _THIS_PHOTO]
            self._crop_support[kept] = support(self._describer.card, logits + self._stored[self._owners[kept]])
        self._looked[rows] = True

    def _read_stored(self) -> Floats:
        """What each person's stored description adds to their logits."""
        with self._database.reading() as connection:
            stored = dict(connection.execute("SELECT id, description FROM people WHERE description IS NOT NULL"))
        weights = np.array(self._describer.card.stored_weights, np.float32)
        texts, added = list(dict.fromkeys(stored.values())), {}
        for start in range(0, len(texts), 8 * _AT_ONCE):
            some = texts[start : start + 8 * _AT_ONCE]
            for text, marks in zip(some, self._describer.marks(some), strict=True):
                added[text] = read_marks(text, *marks).senses @ weights
        nothing = np.zeros(weights.shape[1], np.float32)
        return np.array([added.get(stored.get(person), nothing) for person in self.index.person_ids.tolist()])
