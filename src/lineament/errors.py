"""The errors that Lineament raises. Each has a stable code, fields, and one line that names the file and the cause."""

import copy
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Literal, Self

# The reference lists these with their comments. A code is never renamed or given another meaning.
Code = Literal[
    "invalid_input",  # An argument or a file cannot be used, for a cause with no code of its own
    "invalid_arguments",  # Arguments do not go together, or one needs another. `subject`, `rule`, `arguments`
    "missing_extra",  # A library is not installed. `extra`
    "newer_format",  # A later release wrote the file
    "already_exists",  # The output was left alone
    "cache_unusable",  # The cache cannot be read or written
    "cancelled",  # The job was cancelled
    "bad_photo",  # A photo cannot be used, for a cause with no code of its own. `photo`, as in the next ten
    "photo_unreadable",  # Its file is missing, or cannot be opened
    "not_a_photo",  # It is empty, or of no kind that can be decoded
    "photo_damaged",  # It is damaged or cut short
    "photo_too_large",  # It is over the limit
    "no_face",  # It shows no face
    "ambiguous_face",  # One face was needed, and several are as prominent. `faces`
    "poor_face",  # Its face is below `min_quality`. `quality`, `reasons`
    "already_enrolled",  # Its face is someone else's in this gallery. `person`, `face_id`
    "not_that_person",  # Its face does not match the person who has the external id. `person_id`
    "face_exists",  # The box is around a face that the gallery has. `face_id`
    "bad_model",  # A model or a calibration is unknown, damaged, or cannot run
    "download_failed",  # Model files are neither on disk nor to be had from the hub. `models`, `builtin_serves`
    "needs_export",  # The model must be converted first. `model`
    "uncalibrated",  # The model has no calibration. `model`
    "needs_descriptions",  # The model compares faces only with a description of each
    "wrong_feeding",  # An ONNX encoder's channels or scaling look wrong
    "wrong_embedding_space",  # A face, a gallery or a calibration is of another model's space
    "gallery_refused",  # The gallery cannot do this, for a cause with no code of its own
    "no_such_gallery",  # There is no gallery at the path or address
    "gallery_model_missing",  # The gallery's own model cannot be found
    "no_crops",  # The gallery kept no crops, and they are needed. `model`
    "no_such_person",  # Nobody has the name or the external id
    "no_such_record",  # No person, face, group, photo, step or job has the number
    "namesakes",  # Several people have the name. `name`, `person_ids`
    "external_id_taken",  # Someone else has the external id. `person_id`
    "bad_name",  # The text cannot be a name
    "faces_changed",  # The faces or the group are not as this correction needs them
    "step_blocked",  # Later steps rest on this one. `verb`; `blocker` is the latest, and `blocker_words` what it was
    "step_outdated",  # The step cannot be redone, as its people or faces have changed
    "step_unchanged",  # The step is already undone, or is not undone
    "stale",  # The gallery has changed since the revision that the caller saw
    "storage_failed",  # The gallery's file or server is at fault
    "no_header",  # A table has no header row with the columns that are needed
    "no_catalogue_header",  # Likewise, of a catalogue, whose columns can be named
    "several_names",  # A table to enrol from gives one photo several names
    "ambiguous_names",  # A cell could hold one name or several
    "ambiguous_date",  # A date could have its day or its month first
    "ambiguous_folder",  # A relative path means another file in each of several folders. `folders`
    "photos_missing",  # A benchmark lists photos that are not there
]


class LineamentError(Exception):
    """Base class of every error that bad input or a missing resource can cause.

    `code` says what happened, and `fields` has the facts. Its `problem` is the message without the `advice`, which
    names Python's arguments.
    """

    code: Code = "invalid_input"

    def __init__(self, problem: str, *, code: Code | None = None, advice: str = "", **fields: object) -> None:
        super().__init__(problem)
        self.code, self.advice = code or self.code, advice
        self.fields: dict[str, Any] = {"problem": problem} | fields

    def __str__(self) -> str:
        return "; ".join(filter(None, [str(self.fields["problem"]), self.advice]))

    def within(self, place: str) -> Self:
        """A copy whose message begins with `place`, such as a file's name."""
        placed = copy.copy(self)
        placed.fields = self.fields | {"problem": f"{place}: {self.fields['problem']}"}
        return placed


class PhotoError(LineamentError):
    """A photo cannot be used. `photo` is its name, and `cause` the problem without that."""

    code: Code = "bad_photo"

    def __init__(self, photo: str, cause: str, *, code: Code | None = None, advice: str = "", **fields: object) -> None:
        super().__init__(f"{photo}: {cause}", code=code, advice=advice, photo=photo, **fields)
        self.args, self.photo, self.cause = (photo, cause), photo, cause

    def about(self, photo: str) -> Self:
        """A copy that calls the photo by another name."""
        renamed = type(self)(photo, self.cause, code=self.code, advice=self.advice)
        renamed.fields = self.fields | renamed.fields
        return renamed


class NoFaceError(PhotoError):
    """The photo was read, and shows no face."""

    code: Code = "no_face"


class AmbiguousFaceError(PhotoError):
    """One face was needed, and the photo has several of similar size."""

    code: Code = "ambiguous_face"


class ModelError(LineamentError):
    """A model is unknown, or its file is missing or damaged."""

    code: Code = "bad_model"


class GalleryError(LineamentError):
    """A gallery cannot be opened, read or changed as asked."""

    code: Code = "gallery_refused"


class NoSuchRecordError(GalleryError):
    """The gallery has no such person, face, group or photo."""

    code: Code = "no_such_record"


class StaleError(GalleryError):
    """What was to be changed has changed since the caller saw it."""

    code: Code = "stale"


class StorageError(GalleryError):
    """The gallery's file is at fault, and not what was asked of it."""

    code: Code = "storage_failed"


class CancelledError(LineamentError):
    """The work stopped because its `Job` was cancelled."""

    code: Code = "cancelled"


class GalleryWarning(UserWarning):
    """A part of a gallery is damaged or unfinished, and the work went on without it."""


class PartlyReadWarning(UserWarning):
    """Only a part of a file could be read, and the faces are of that part."""


class ResearchOnlyWarning(UserWarning):
    """Weights were loaded whose licence allows only non-commercial research."""


def reason(error: BaseException) -> str:
    """The cause of a library's or the system's error, without its number, file name or further lines."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error).strip().partition("\n")[0] or type(error).__name__


def require_extra(extra: str, modules: str, purpose: str, kind: Callable[..., LineamentError] = LineamentError) -> None:
    """Raise an error of this `kind` unless all the `modules` are installed. None of them is imported."""
    if missing := [name for name in modules.split() if not find_spec(name)]:
        raise kind(
            f"{purpose} needs {missing[0]}, of the {extra} extra",
            code="missing_extra",
            advice=f'run `pip install ".[{extra}]"` in the clone',
            extra=extra,
        )


def misused(subject: str, rule: str, *arguments: str) -> LineamentError:
    """An error whose `rule` has a {} for each argument, so that a front end can spell them its own way."""
    problem = f"{subject}: {rule.format(*(f'`{name}`' for name in arguments))}"
    return LineamentError(problem, code="invalid_arguments", subject=subject, rule=rule, arguments=arguments)
