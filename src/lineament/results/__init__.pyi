# Type checkers read this file, and so does __init__.py.
# isort: skip_file

from .archive import (
    Catalogued as Catalogued,
    Correction as Correction,
    FoundPhoto as FoundPhoto,
    Group as Group,
    GroupPreview as GroupPreview,
    HistoryStep as HistoryStep,
    JobRecord as JobRecord,
    Overview as Overview,
    Page as Page,
    PhotoFaces as PhotoFaces,
    Print as Print,
    Scanned as Scanned,
    ScanStatus as ScanStatus,
    Shortlisted as Shortlisted,
    Sidecar as Sidecar,
    Sighting as Sighting,
    Unplaced as Unplaced,
)
from .faces import (
    AttendedPair as AttendedPair,
    Box as Box,
    Cell as Cell,
    Comparison as Comparison,
    Explanation as Explanation,
    Face as Face,
    Faces as Faces,
    Grid as Grid,
    GroupedFace as GroupedFace,
    Measures as Measures,
    Reason as Reason,
    RegionPair as RegionPair,
    Verdict as Verdict,
    Verification as Verification,
)
from .people import (
    Candidate as Candidate,
    Duplicates as Duplicates,
    Enrolment as Enrolment,
    Identification as Identification,
    MergedPerson as MergedPerson,
    Person as Person,
    Relation as Relation,
    Relative as Relative,
    Remnant as Remnant,
    RemnantKind as RemnantKind,
    Search as Search,
    StoredFace as StoredFace,
    Tree as Tree,
    TreePerson as TreePerson,
)
from .printing import printed_fields as printed_fields, to_json as to_json
from .questions import Choice as Choice, Question as Question
from .sharing import Shared as Shared, ShareKind as ShareKind
from .stories import Companion as Companion, DatedFace as DatedFace, Gap as Gap, Story as Story
