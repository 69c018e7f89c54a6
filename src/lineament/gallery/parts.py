"""What an open gallery holds: its database, its index and its model. Each is loaded when first needed."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from lineament.calibration.decisions import Judge
from lineament.calibration.record import load_calibration
from lineament.config import Config
from lineament.errors import GalleryError, GalleryWarning, ModelError
from lineament.gallery.dating import Dating
from lineament.gallery.describing import Describing
from lineament.gallery.identification import Identifier
from lineament.gallery.questions import Queue
from lineament.gallery.reasons import with_shortlists
from lineament.gallery.shortlisting import Shortlister
from lineament.jobs.parallel import usable_cores
from lineament.models.cards import SFACE, EncoderCard
from lineament.models.registry import encoder_card, require_faces_alone
from lineament.recognizer import Recognizer
from lineament.results import Sighting
from lineament.storage.database import Database
from lineament.storage.index.exact import Index
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries.photos import at_path


class GalleryParts:
    def __init__(self, path: str | os.PathLike[str], given: Recognizer | Config | None, *, create: bool) -> None:
        self._recognizer = given if isinstance(given, Recognizer) else None
        self._config = config = given.config if isinstance(given, Recognizer) else given or Config()
        self._chosen = self._recognizer.engine.card if self._recognizer else None
        if config.model and not self._chosen:
            self._chosen = encoder_card(config.model)
        require_faces_alone(self._chosen or SFACE)
        self.database = Database(path, create_for=(self._chosen or SFACE) if create else None)
        self.threads = usable_cores(config.threads)
        self.index, self.describing = LiveIndex(self.database), Describing(self.database, self.threads)
        self.shortlister = Shortlister(self.database, lambda: self.judge)
        self.queue = Queue(self.database, self.shortlister, lambda: self._can_rank)
        try:
            # With a Config that names no model, people can be listed and erased even if the model is gone.
            if self._chosen or given is None:
                _check_space(self.database, self.card)
        except GalleryError:
            self.database.close()
            raise

    @property
    def recognizer(self) -> Recognizer:
        if self._recognizer is None:
            _check_space(self.database, self.card)
            self._recognizer = Recognizer(replace(self._config, model=self._config.model or self.database.model_source))
        return self._recognizer

    def check_output(self, path: str | os.PathLike[str]) -> None:
        """Refuse to write over the gallery or one of its photos."""
        if os.path.exists(path):
            with self.database.reading() as connection:
                recorded = at_path(connection, os.fsencode(os.path.abspath(path)))
            if recorded or (os.path.exists(self.database.name) and os.path.samefile(path, self.database.name)):
                raise GalleryError(f"{os.fsdecode(path)}: is the gallery or one of its photos, so it was left alone")

    @cached_property
    def card(self) -> EncoderCard:
        try:
            return self._chosen or encoder_card(self.database.model_source)
        except ModelError as error:
            raise GalleryError(
                f"{self.database.name}: made with {self.database.model}, which was not found ({error})",
                code="gallery_model_missing",
                advice="give it as `model`",
            ) from error

    @cached_property
    def judge(self) -> Judge:
        _check_space(self.database, self.card)
        return (
            self._recognizer.engine.judge
            if self._recognizer
            else Judge(load_calibration(self.card, self._config.calibration))
        )

    @cached_property
    def identify(self) -> Identifier:
        return Identifier(self.index, self.card.dimensions, self.judge, self.describing)

    def shortlisted(self, faces: Sequence[Sighting]) -> list[Sighting]:
        """Add shortlists and conflicts. With no calibrated model to be had, the faces are still listed."""
        with self.database.reading() as connection:
            conflicts = Dating(connection, (), {face.person_id for face in faces if face.person_id}).conflicts()
        is_wanted = not all(face.person_id for face in faces) and self._can_rank
        return with_shortlists(faces, self.shortlister.current() if is_wanted else None, conflicts)

    @cached_property
    def _can_rank(self) -> bool:
        try:
            return self.judge.calibration.measured
        except (GalleryError, ModelError) as error:
            warnings.warn(f"{error}; so there are no shortlists", GalleryWarning, stacklevel=2)
            return False

    def current_index(self) -> Index:
        return self.index.current(self.card.dimensions)


def _check_space(database: Database, card: EncoderCard) -> None:
    if card.embedding_space != database.embedding_space:
        raise GalleryError(
            f"{database.name}: made with {database.model} in the embedding space {database.embedding_space}, "
            f"but {card.name} works in {card.embedding_space}",
            code="wrong_embedding_space",
        )
