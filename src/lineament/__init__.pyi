# The public API. Type checkers read this file, and so does __init__.py.
# isort: skip_file

from . import inputs as inputs, outputs as outputs
from .config import Config as Config
from .errors import (
    AmbiguousFaceError as AmbiguousFaceError,
    CancelledError as CancelledError,
    GalleryError as GalleryError,
    GalleryWarning as GalleryWarning,
    LineamentError as LineamentError,
    ModelError as ModelError,
    NoFaceError as NoFaceError,
    NoSuchRecordError as NoSuchRecordError,
    PartlyReadWarning as PartlyReadWarning,
    PhotoError as PhotoError,
    ResearchOnlyWarning as ResearchOnlyWarning,
    StaleError as StaleError,
    StorageError as StorageError,
)
from .evaluation.own_photos import (
    CalibrationCheck as CalibrationCheck,
    calibrate as calibrate,
    calibrate_public as calibrate_public,
)
from .evaluation.running import (
    CaptionEvaluation as CaptionEvaluation,
    Evaluation as Evaluation,
    evaluate as evaluate,
    evaluate_captions as evaluate_captions,
)
from .gallery.enrolling import EnrolmentEntry as EnrolmentEntry
from .gallery.gallery import Gallery as Gallery
from .jobs.job import Job as Job
from .jobs.parallel import sharing as sharing
from .media.catalogues import CatalogueLayout as CatalogueLayout
from .models.catalogue import ModelInfo as ModelInfo, download_models as download_models, list_models as list_models
from .recognizer import Recognizer as Recognizer
from .results import (
    AttendedPair as AttendedPair,
    Candidate as Candidate,
    Catalogued as Catalogued,
    Comparison as Comparison,
    Correction as Correction,
    Duplicates as Duplicates,
    Enrolment as Enrolment,
    Explanation as Explanation,
    Face as Face,
    FoundPhoto as FoundPhoto,
    Group as Group,
    GroupedFace as GroupedFace,
    GroupPreview as GroupPreview,
    HistoryStep as HistoryStep,
    Identification as Identification,
    JobRecord as JobRecord,
    Measures as Measures,
    Overview as Overview,
    Page as Page,
    Person as Person,
    PhotoFaces as PhotoFaces,
    Print as Print,
    Question as Question,
    Choice as Choice,
    Companion as Companion,
    DatedFace as DatedFace,
    Gap as Gap,
    Story as Story,
    Relative as Relative,
    Shortlisted as Shortlisted,
    Tree as Tree,
    TreePerson as TreePerson,
    RegionPair as RegionPair,
    Scanned as Scanned,
    Search as Search,
    Shared as Shared,
    Sidecar as Sidecar,
    Sighting as Sighting,
    MergedPerson as MergedPerson,
    Remnant as Remnant,
    StoredFace as StoredFace,
    Unplaced as Unplaced,
    Verification as Verification,
)
from .storage.backends.addresses import without_passwords as without_passwords
from .storage.history.actor import acting as acting
from .training.entry import export as export, train as train

__version__: str
