"""Read all that a photo's own XMP and its sidecars say, and check each region against the pixels."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from lineament.errors import PhotoError
from lineament.ingest.records import Source, Tag
from lineament.media.boxes import pair_boxes, scaled
from lineament.media.keywords import date_in, first_date, people_in
from lineament.media.metadata import Metadata, read_metadata
from lineament.media.photos import Photo
from lineament.media.prints import print_of, still_shows
from lineament.media.regions import (
    BY_STEM,
    IN_PHOTO,
    Frame,
    digest_of,
    place_regions,
    read_sidecar,
    region_key,
    sharing_stem,
    sidecars_of,
)
from lineament.media.xmp import Packet
from lineament.results import Box

_OF_PEOPLE = (b"metadataworkinggroup", b"RegionInfo", b"PersonInImage")


def read_sources(
    path: str, metadata: Metadata, size: tuple[int, int], faces: Sequence[Box], picture: Callable[[], Photo]
) -> tuple[list[Source], list[str]]:
    """Read a photo's own XMP and its sidecars. Also says what could not be read."""
    sources, problems = [], []
    for number, file in ({IN_PHOTO: path} if metadata.xmp else {}).items() | sidecars_of(path).items():
        try:
            packet = metadata.packet(path) if number == IN_PHOTO else read_sidecar(file)
        except PhotoError as error:
            if number != IN_PHOTO or any(word in metadata.xmp for word in _OF_PEOPLE):
                problems.append(f"{file}: its names were not read: {error.cause}")
            continue
        problems += [f"{file}: {problem}" for problem in packet.problems]
        tags, people = _tags(packet, Frame(metadata.orientation, *size), faces, picture), people_in(packet)
        doubt = _shared_with(path, packet, tags, picture) if number == BY_STEM and (tags or people) else None
        date = None if number == IN_PHOTO else date_in(packet, metadata.dates[1:])
        sources.append(Source(number, file, tags, people, date, doubt, packet.edition))
    return sorted(sources, key=lambda source: source.number), sorted(problems)


def date_of_sequence(path: str) -> str | None:
    """A document's or a video's date: its sidecar's, or else its own."""
    dates = [read_metadata(path).date]
    for number, file in sorted(sidecars_of(path).items()):
        with suppress(PhotoError):
            if number != BY_STEM or not sharing_stem(path):
                dates.append(date_in(packet := read_sidecar(file)) or first_date([packet.text("xmp:CreateDate")]))
    return next(filter(None, reversed(dates)), None)


def _tags(packet: Packet, stored: Frame, faces: Sequence[Box], picture: Callable[[], Photo]) -> list[Tag]:
    placed, tags = place_regions(packet, stored, faces), list[Tag]()
    for region, box in sorted(placed.boxes.items(), key=lambda item: item[0].microsoft):
        repeats = region.microsoft and any(tag.name == region.name or pair_boxes([box], [tag.box]) for tag in tags)
        if region.name and not repeats:
            shares = scaled(box, 1 / stored.width, 1 / stored.height)
            same_pixels = still_shows(picture(), shares, region.print) if region.print else None
            doubt = None if placed.fits or region.microsoft else "it is for a picture of another shape"
            tags.append(Tag(region.name, box, region_key(digest_of(region.name), region.box), same_pixels, doubt))
    return tags


def _shared_with(path: str, packet: Packet, tags: list[Tag], picture: Callable[[], Photo]) -> str | None:
    """Why a.xmp may not be about this a.jpg, where another picture has the same stem."""
    for other in sharing_stem(path):
        try:
            theirs, ours = Photo(other), picture()
        except PhotoError:
            continue
        places = [scaled(tag.box, 1 / ours.width, 1 / ours.height) for tag in tags] or [(0, 0, 1, 1)]
        if all(still_shows(theirs, shares, print_of(ours, shares)) for shares in places):
            continue
        stated = packet.text("photoshop:SidecarForExtension")
        sizes = [
            sorted(size) == sorted(packet.size or ())
            for size in ((ours.width, ours.height), (theirs.width, theirs.height))
        ]
        if not (path.lower().endswith(f".{stated.lower()}") if stated else sizes == [True, False]):
            return f"it may be for {os.path.basename(other)}, another picture; add its photo's extension to its name"
    return None
