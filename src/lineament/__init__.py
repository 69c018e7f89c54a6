"""Face recognition that stays honest on poor photos."""

from importlib import import_module
from typing import TYPE_CHECKING

from lineament.errors import (
    AmbiguousFaceError,
    GalleryError,
    LineamentError,
    ModelError,
    NoFaceError,
    PhotoError,
    ResearchOnlyWarning,
)

if TYPE_CHECKING:
    from lineament.gallery.gallery import Gallery
    from lineament.recognizer import Recognizer
    from lineament.results import (
        AttendedPair,
        Candidate,
        Comparison,
        Correction,
        Enrolment,
        Explanation,
        Face,
        Group,
        GroupedFace,
        Identification,
        Measures,
        Person,
        RegionPair,
        Scanned,
        Search,
        Sidecar,
        Sighting,
        StoredFace,
        Verification,
    )

__version__ = "0.1.0"
__all__ = [
    "AmbiguousFaceError",
    "AttendedPair",
    "Candidate",
    "Comparison",
    "Correction",
    "Enrolment",
    "Explanation",
    "Face",
    "Gallery",
    "GalleryError",
    "Group",
    "GroupedFace",
    "Identification",
    "LineamentError",
    "Measures",
    "ModelError",
    "NoFaceError",
    "Person",
    "PhotoError",
    "Recognizer",
    "RegionPair",
    "ResearchOnlyWarning",
    "Scanned",
    "Search",
    "Sidecar",
    "Sighting",
    "StoredFace",
    "Verification",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # NumPy and the runtime load on first use, so that `lineament --help` answers at once.
        if name not in __all__:
            raise AttributeError(f"module 'lineament' has no attribute {name!r}")
        module = {"Gallery": "gallery.gallery", "Recognizer": "recognizer"}.get(name, "results")
        return getattr(import_module(f"lineament.{module}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
