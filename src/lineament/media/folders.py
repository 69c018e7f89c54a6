"""List the photos under the paths that a user gave."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lineament.errors import LineamentError, PhotoError, reason
from lineament.jobs.job import Job
from lineament.media.album_folder import MANIFEST
from lineament.media.files import without_media
from lineament.media.kinds import named_as
from lineament.media.tried import Tried

# What NAS boxes and file managers leave beside photos. Names that start with a dot are passed over too.
_CLUTTER = {"@eadir", "@__thumb", "@recycle", "#recycle", "$recycle.bin", "__macosx", "thumbs.db", "desktop.ini"}


@dataclass
class Listing:
    """What was found under some paths."""

    paths: list[str] = field(default_factory=list)  # that were looked at
    photos: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)  # that no decoder knows, and that are not named as photos
    passed_over: list[PhotoError] = field(default_factory=list)  # unreadable folders and misplaced photos

    def report(self, job: Job) -> None:
        """Note all that is not among `photos`."""
        for error in self.passed_over:
            job.skip(error)
        if others := self.other_files:
            # One line for all: an archive may have a sidecar beside every photo.
            what = "1 file that is not a photo" if len(others) == 1 else f"{len(others):,} files that are not photos"
            job.note(f"passed over {what}: {', '.join(others[:5])}{', ...' * (len(others) > 5)}{without_media()}")


class Roots:
    """The folders and files that a scan was given. `in` tells whether an absolute path is one, or lies under one."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {os.fsencode(os.path.abspath(path)) for path in paths}

    def __contains__(self, path: bytes) -> bool:
        return path in self._paths or self.folder_of(path) is not None

    def folder_of(self, path: bytes) -> bytes | None:
        """The outermost root that holds `path`, with a separator at its end."""
        found = None
        while (parent := os.path.dirname(path)) != path:
            path, found = parent, os.path.join(parent, b"") if parent in self._paths else found
        return found


def list_photos(paths: Iterable[str], *, stills: bool = False, within: Sequence[str] | None = None) -> Listing:
    """List the photos under folders, in sorted order. Any other path is taken to be a photo, as given.

    A pattern such as *.jpg, which Windows' shells pass on as it is, stands for the paths that it matches.
    With `stills`, a folder's PDFs and videos count among its other files. A link that leads out of the folders
    `within` is passed over.
    """
    listing = Listing([match for path in paths for match in (_expanded(path) if within is None else [path])])
    for path in listing.paths:
        if os.path.isdir(path) or within is not None:
            with Tried(path) as tried:
                _search(path, listing, tried, stills=stills, within=within)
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
    with Tried(folder) as tried:
        for path in entries:
            if os.path.isdir(path):
                before = len(listing.photos)
                _search(path, listing, tried)
                labelled += [(os.path.basename(path), photo) for photo in listing.photos[before:]]
            else:
                _search(path, loose := Listing(), tried)
                listing.passed_over += [PhotoError(photo, "not in a person's subfolder") for photo in loose.photos]
    if not labelled:
        raise LineamentError(f"{folder}: no photos in subfolders; expected a subfolder a person, such as Ada/1.jpg")
    return labelled, listing


def is_within(path: str, folders: Iterable[str]) -> bool:
    """Whether a path lies in one of the folders, once every link and `..` is followed."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)


def stays_within(photo: str, folders: Sequence[str]) -> bool:
    """Whether a photo and its sidecars all lie in these folders."""
    sidecars = (stem + ending for stem in (photo, os.path.splitext(photo)[0]) for ending in (".xmp", ".XMP"))
    return all(is_within(path, folders) for path in (photo, *filter(os.path.islink, sidecars)))


def sidecars_under(
    roots: Iterable[str], folders: Iterable[str], within: Sequence[str] | None
) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its XMP files: all that lie under the `roots`, and the other `folders` themselves."""
    visited = set()
    for top, deep in [*((root, True) for root in roots), *((folder, False) for folder in folders)]:
        for folder, below, names in os.walk(os.path.normpath(top), followlinks=True):
            is_new = (real := os.path.realpath(folder)) not in visited
            is_allowed = within is None or is_within(real, within)
            leads_there = is_allowed or any(is_within(allowed, [real]) for allowed in within or ())
            below[:] = [name for name in below if deep and is_new and leads_there and name[0] != "."]
            visited.add(real)
            if is_new and is_allowed:
                yield folder, [os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(".xmp")]


def lone_sidecars(listing: Listing) -> list[str]:
    """The XMP files that lie beside no photo of their name."""
    stems = {stem for photo in listing.photos for stem in (photo, os.path.splitext(photo)[0])}
    return [path for path in listing.other_files if path.lower().endswith(".xmp") and path[:-4] not in stems]


def _expanded(path: str) -> list[str]:
    is_pattern = ("*" in path or "?" in path) and not os.path.lexists(path)
    return (sorted(glob.glob(path.replace("[", "[[]"))) if is_pattern else []) or [path]


def _search(
    root: str, listing: Listing, tried: Tried, *, stills: bool = True, within: Sequence[str] | None = None
) -> None:
    visited = set()
    pending = [root]
    while pending:
        path = pending.pop()
        if within is not None and not stays_within(path, within):
            listing.passed_over.append(PhotoError(path, "it or its sidecar is a link out of the allowed folders"))
        elif not os.path.isdir(path):
            try:
                kind = None if path.lower().endswith(".xmp") else named_as(path) or tried.kind(path)
            except PhotoError as error:
                listing.passed_over.append(error)
            else:
                is_wanted = kind and not (stills and kind in ("pdf", "video"))
                (listing.photos if is_wanted else listing.other_files).append(path)
        elif (real := os.path.realpath(path)) not in visited:  # links may form a loop
            visited.add(real)
            if path != root and os.path.exists(os.path.join(path, MANIFEST)):  # its pictures are copies
                listing.passed_over.append(PhotoError(path, "passed over, since it is an album that Lineament wrote"))
                continue
            try:
                pending += reversed(_visible_entries(path))
            except OSError as error:
                listing.passed_over.append(PhotoError(path, reason(error)))


def _visible_entries(folder: str) -> list[str]:
    names = sorted(os.listdir(folder))
    return [os.path.join(folder, name) for name in names if name[0] != "." and name.lower() not in _CLUTTER]
