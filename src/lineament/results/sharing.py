"""What was written to be handed on."""

from dataclasses import dataclass
from typing import Literal

ShareKind = Literal["album", "sheet"]


@dataclass(frozen=True, kw_only=True)
class Shared:
    """An album or a sheet that was written."""

    place: str  # its folder or its file, as an absolute path
    photos: int  # a print, a page or a moment of film counts as one
    people: int  # who are named in it
    unnamed: int  # faces that it shows with no name
    left_out: int  # photos, for the sake of the people in `without`
    missing: tuple[str, ...]  # the originals that could not be read, and so are not in it
    written: int = 1  # files that are new or changed
    deleted: int = 0  # files of an earlier album
    numbers: tuple[int, ...] = ()  # of the people whom it asks about
