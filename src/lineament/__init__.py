"""Face recognition that stays honest on poor photos."""

from importlib import import_module
from typing import TYPE_CHECKING

from lineament.config import Config
from lineament.errors import (
    AmbiguousFaceError,
    CancelledError,
    GalleryError,
    GalleryWarning,
    LineamentError,
    ModelError,
    NoFaceError,
    NoSuchRecordError,
    PartlyReadWarning,
    PhotoError,
    ResearchOnlyWarning,
    StaleError,
    StorageError,
)
from lineament.jobs.job import Job
from lineament.storage.backends.addresses import without_passwords
from lineament.storage.history.actor import acting

if TYPE_CHECKING:
    from lineament import inputs, outputs
    from lineament.evaluation.own_photos import CalibrationCheck, calibrate, calibrate_public
    from lineament.evaluation.running import CaptionEvaluation, Evaluation, evaluate, evaluate_captions
    from lineament.gallery.gallery import Gallery
    from lineament.media.catalogues import CatalogueLayout
    from lineament.models.catalogue import ModelInfo, download_models, list_models
    from lineament.recognizer import Recognizer
    from lineament.results import (
        AttendedPair,
        Candidate,
        Catalogued,
        Comparison,
        Correction,
        Duplicates,
        Enrolment,
        Explanation,
        Face,
        FoundPhoto,
        Group,
        GroupedFace,
        GroupPreview,
        HistoryStep,
        Identification,
        JobRecord,
        Measures,
        Overview,
        Page,
        Person,
        PhotoFaces,
        Question,
        RegionPair,
        Scanned,
        Search,
        Sidecar,
        Sighting,
        StoredFace,
        Unplaced,
        Verification,
    )
    from lineament.training.entry import export, train

__version__ = "0.1.0"
__all__ = [
    "AmbiguousFaceError",
    "AttendedPair",
    "CalibrationCheck",
    "CancelledError",
    "Candidate",
    "CaptionEvaluation",
    "CatalogueLayout",
    "Catalogued",
    "Comparison",
    "Config",
    "Correction",
    "Duplicates",
    "Enrolment",
    "Evaluation",
    "Explanation",
    "Face",
    "FoundPhoto",
    "Gallery",
    "GalleryError",
    "GalleryWarning",
    "Group",
    "GroupPreview",
    "GroupedFace",
    "HistoryStep",
    "Identification",
    "Job",
    "JobRecord",
    "LineamentError",
    "Measures",
    "ModelError",
    "ModelInfo",
    "NoFaceError",
    "NoSuchRecordError",
    "Overview",
    "Page",
    "PartlyReadWarning",
    "Person",
    "PhotoError",
    "PhotoFaces",
    "Question",
    "Recognizer",
    "RegionPair",
    "ResearchOnlyWarning",
    "Scanned",
    "Search",
    "Sidecar",
    "Sighting",
    "StaleError",
    "StorageError",
    "StoredFace",
    "Unplaced",
    "Verification",
    "acting",
    "calibrate",
    "calibrate_public",
    "download_models",
    "evaluate",
    "evaluate_captions",
    "export",
    "inputs",
    "list_models",
    "outputs",
    "train",
    "without_passwords",
]
# Where each name is, if it is not in results.py.
_MODULES = {
    "gallery.gallery": ("Gallery",),
    "media.catalogues": ("CatalogueLayout",),
    "recognizer": ("Recognizer",),
    "evaluation.own_photos": ("CalibrationCheck", "calibrate", "calibrate_public"),
    "evaluation.running": ("CaptionEvaluation", "Evaluation", "evaluate", "evaluate_captions"),
    "models.catalogue": ("ModelInfo", "download_models", "list_models"),
    "training.entry": ("export", "train"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # NumPy and the runtime load on first use, so that `lineament --help` answers at once.
        if name not in __all__:
            raise AttributeError(f"module 'lineament' has no attribute {name!r}")
        if name in ("inputs", "outputs"):
            return import_module(f"lineament.{name}")
        module = next((module for module, names in _MODULES.items() if name in names), "results")
        return getattr(import_module(f"lineament.{module}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
