"""The errors that Lineament raises. Each message is one line that names the file and the cause."""


class LineamentError(Exception):
    """Base class of every error that bad input or a missing resource can cause."""


class PhotoError(LineamentError):
    """A photo cannot be used."""

    def __init__(self, photo: str, cause: str) -> None:
        super().__init__(photo, cause)
        self.photo = photo
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.photo}: {self.cause}"


class NoFaceError(PhotoError):
    """The photo was read, and shows no face."""


class AmbiguousFaceError(PhotoError):
    """One face was needed, and the photo has several of similar size."""


class ModelError(LineamentError):
    """A model is unknown, or its file is missing or damaged."""


class GalleryError(LineamentError):
    """A gallery cannot be opened, read or changed as asked."""


class NoSuchRecordError(GalleryError):
    """The gallery has no such person, face, group or photo."""


class StaleError(GalleryError):
    """What was to be changed has changed since the caller saw it."""


class StorageError(GalleryError):
    """The gallery's file is at fault, and not what was asked of it."""


class CancelledError(LineamentError):
    """The work stopped because its `Job` was cancelled."""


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
