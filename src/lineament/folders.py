"""List the photos under the paths that a user gave."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from lineament.errors import LineamentError, PhotoError, reason
from lineament.photos import has_photo_header

_EXTENSIONS = (".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".gif", ".bmp")
# What NAS boxes and file managers leave beside photos. Names that start with a dot are passed over too.
_CLUTTER = {"@eadir", "@__thumb", "@recycle", "#recycle", "$recycle.bin", "__macosx", "thumbs.db", "desktop.ini"}


@dataclass
class Listing:
    photos: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)  # neither named nor built like a photo
    passed_over: list[PhotoError] = field(default_factory=list)  # unreadable folders and misplaced photos


def list_photos(paths: Iterable[str]) -> Listing:
    """Folders are searched recursively in sorted order. Any other path is taken to be a photo, as given."""
    listing = Listing()
    for path in paths:
        if os.path.isdir(path):
            _search(path, listing)
        else:
            listing.photos.append(path)
    return listing


def list_people(folder: str) -> tuple[list[tuple[str, str]], Listing]:
    """The (name, photo) pairs of a folder with a subfolder a person, and what was passed over."""
    try:
        entries = _visible_entries(folder)
    except OSError as error:
        raise LineamentError(f"{folder}: {reason(error)}") from error
    labelled: list[tuple[str, str]] = []
    listing = Listing()
    for path in entries:
        if os.path.isdir(path):
            before = len(listing.photos)
            _search(path, listing)
            labelled += [(os.path.basename(path), photo) for photo in listing.photos[before:]]
        elif _is_photo(path):
            listing.passed_over.append(PhotoError(path, "not in a person's subfolder"))
    if not labelled:
        raise LineamentError(f"{folder}: no photos in subfolders; expected a subfolder a person, such as Ada/1.jpg")
    return labelled, listing


def _search(root: str, listing: Listing) -> None:
    visited = set()
    pending = [root]
    while pending:
        path = pending.pop()
        if not os.path.isdir(path):
            (listing.photos if _is_photo(path) else listing.other_files).append(path)
        elif (real := os.path.realpath(path)) not in visited:  # links may form a loop
            visited.add(real)
            try:
                pending += reversed(_visible_entries(path))
            except OSError as error:
                listing.passed_over.append(PhotoError(path, reason(error)))


def _visible_entries(folder: str) -> list[str]:
    names = sorted(os.listdir(folder))
    return [os.path.join(folder, name) for name in names if name[0] != "." and name.lower() not in _CLUTTER]


def _is_photo(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS) or has_photo_header(path)
