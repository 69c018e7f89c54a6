"""What passes between the three steps of a scan. All of it can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lineament.arrays import Floats
from lineament.media.album_pages import AlbumPrint
from lineament.pipeline.crops import Crop
from lineament.results import Box
from lineament.storage.records import Erased, FaceRow, Mark, PhotoRow


class Tag(NamedTuple):
    """A named XMP region."""

    name: str
    box: Box  # in the upright photo
    key: bytes
    same_pixels: bool | None  # as Lineament wrote it for; None if it has no print
    doubt: str | None  # why it is not to be trusted, unless it is known
    face: FaceRow | None = None  # what is in its box, where no face was found


class Source(NamedTuple):
    """A photo's own XMP, or a sidecar."""

    number: int
    file: str
    tags: list[Tag]
    people: list[str]  # who are said to be in the photo
    date: str | None
    doubt: str | None  # why it may be about another photo
    edition: str | None  # of Lineament's last writing of it


class EarlierFace(NamedTuple):
    id: int
    box: Box
    page: int | None
    embedding: Floats


@dataclass(frozen=True)
class New:
    """No scan has seen this content or this path."""

    vacated: Sequence[PhotoRow] = ()  # records of it that were only enrolled, and whose files are gone


@dataclass(frozen=True)
class Copied:
    """A scanned file has the same content, which spares the search for faces. It may be this very file."""

    twin: PhotoRow
    boxes: list[Box]  # of the twin's faces
    pages: list[int | None]  # likewise
    prints: list[AlbumPrint] | None  # None if they were never looked for


@dataclass(frozen=True)
class Moved(Copied):
    """A copy whose original is gone."""

    vacated: Sequence[PhotoRow]  # the records that it may take over, the likeliest first


@dataclass(frozen=True)
class Edited:
    """Other content was at this path."""

    previous: PhotoRow
    faces: list[EarlierFace]


@dataclass(frozen=True, eq=False)
class Task:
    """One file, with all that the gallery knows of it."""

    photo: str  # as given
    path: bytes
    root: bytes | None  # the scanned folder that it lies under
    sha256: bytes
    stamp: str
    sidecars: str
    erased: Erased
    crops: bool
    change: New | Copied | Edited
    outdated: frozenset[int] = frozenset()  # records of this content that an earlier release read in part


@dataclass(frozen=True, eq=False)
class Analysis:
    task: Task
    size: tuple[int, int]
    rows: list[FaceRow]
    successors: dict[int, int]  # positions in `rows`, to ids of the earlier faces
    sources: list[Source]
    date: str | None  # by its EXIF
    erased: list[Mark]  # its marks that are new, or newly have a print
    problems: list[str]
    unread: str | None  # what of the file could not be read
    prints: list[AlbumPrint]
    waiting: Sequence[Crop] = ()  # to be embedded with those of other files, and only then among `rows`


@dataclass(frozen=True, eq=False)
class MovedAfterErasure:
    """A file whose faces were all erased, at a path that the marks of erasure do not know yet."""

    task: Task


@dataclass(frozen=True)
class Postponed:
    """A file with new content. Its old content may yet turn up under another name, so it waits for the rest."""

    photo: str
