"""Face regions in XMP: the Metadata Working Group's and Microsoft's. All else in a packet is kept as it is."""

import math
import re
import secrets
from dataclasses import dataclass

from lxml import etree
from lxml.etree import _Element as Element

from lineament.errors import GalleryError, PhotoError
from lineament.media import rdf
from lineament.media.names import parse_name
from lineament.results import Box

MAX_BYTES = 20_000_000
MAX_REGIONS = 5000
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{rdf.SPACES["rdf"]}"/></x:xmpmeta>'.encode()
_NOT_NAMES = ("unknown", "ignored", "unconfirmed", "ffffffffffffffff")  # what photo managers call a face with none
_NAME = {False: "mwg-rs:Name", True: "MPReg:PersonDisplayName"}
_EDITION = "lineament:Edition"
_PRINT = re.compile(r"([0-9a-f]{36}) at (.*)")


@dataclass(frozen=True, eq=False)
class Region:
    name: str | None
    box: Box  # as shares of the width and the height
    node: Element
    microsoft: bool = False
    print: bytes | None = None  # of the pixels that Lineament wrote it for, unless it has been moved since


class Packet:
    """An XMP packet, or without `content` a new one. `source` names it in messages."""

    def __init__(self, source: str, content: bytes | None = None) -> None:
        self.source = source
        if content and len(content) > MAX_BYTES:
            raise PhotoError(source, f"XMP of over {MAX_BYTES // 10**6} MB")
        parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False)
        try:
            self._tree = etree.fromstring(_EMPTY if content is None else content, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise PhotoError(source, f"malformed XMP: {error.msg}") from error
        root = next(self._tree.iter(rdf.tag("rdf:RDF")), None)
        if self._tree.docinfo.doctype or root is None:
            raise PhotoError(source, f"malformed XMP: it has {'no RDF' if root is None else 'a DOCTYPE'}")
        self.root = root
        self._info, self._microsoft = self.find("mwg-rs:Regions"), self.find("MP:RegionInfo")
        size = _numbers(rdf.child(self._info, "mwg-rs:AppliedToDimensions"), "stDim:w", "stDim:h")
        self.size = size if all(0 < side < math.inf for side in size) else None

        standard = rdf.items(rdf.child(self._info, "mwg-rs:RegionList"))
        microsoft = rdf.items(rdf.child(self._microsoft, "MPRI:Regions"))
        if max(len(standard), len(microsoft)) > MAX_REGIONS:
            raise PhotoError(source, f"over {MAX_REGIONS:,} regions")
        self.by_lightroom = any(rdf.text(item, "mwg-rs:Rotation") for item in standard)
        self.regions: list[Region] = []
        self.placeless: list[tuple[str, Element]] = []  # names whose regions have no usable box
        self.problems: list[str] = []
        for item in standard:
            if (rdf.text(item, "mwg-rs:Type") or "face").casefold() == "face":
                self._read(item, self._area(item), microsoft=False)
        for item in microsoft:
            self._read(item, _rectangle(item), microsoft=True)

    def find(self, name: str) -> Element | None:
        return self.root.find(f"rdf:Description/{name}", rdf.SPACES)

    def text(self, name: str) -> str | None:
        found = (rdf.text(each, name) for each in self.root.findall("rdf:Description", rdf.SPACES))
        return next(filter(None, found), None)

    @property
    def has_microsoft_regions(self) -> bool:
        return self._microsoft is not None

    @property
    def edition(self) -> str | None:
        """A token that Lineament changes whenever it writes names. It tells an old sidecar from an edited one."""
        return self.text(_EDITION)

    def start_edition(self) -> None:
        holders = (each for each in self.root.findall("rdf:Description", rdf.SPACES) if rdf.text(each, _EDITION))
        if (holder := next(holders, None)) is None:
            rdf.element(rdf.description(self.root), _EDITION).text = secrets.token_hex(8)
        else:
            rdf.set_text(holder, _EDITION, secrets.token_hex(8))

    def add(self, name: str, box: Box, size: tuple[int, int], pixels: bytes | None = None) -> None:
        """Add a region. `size` is that of the picture that the box is a share of, and `pixels` a hash of the box."""
        if self._info is None:
            self._info = rdf.structure(rdf.description(self.root), "mwg-rs:Regions")
        if not len(listed := rdf.bag(self._info, "mwg-rs:RegionList")):
            if (old := rdf.child(self._info, "mwg-rs:AppliedToDimensions")) is not None:
                rdf.remove(old)
            dimensions = {"stDim:w": str(size[0]), "stDim:h": str(size[1]), "stDim:unit": "pixel"}
            rdf.structure(rdf.holder(self._info), "mwg-rs:AppliedToDimensions", dimensions)
        item = rdf.structure(listed, "rdf:li", {"mwg-rs:Name": name, "mwg-rs:Type": "Face"})
        x1, y1, x2, y2 = box
        area = {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "w": x2 - x1, "h": y2 - y1}
        fields = {f"stArea:{key}": f"{value:.6f}" for key, value in area.items()}
        rdf.structure(item, "mwg-rs:Area", fields | {"stArea:unit": "normalized"})
        written = _within_photo(self._area(item) or box)
        if pixels:
            rdf.structure(item, "mwg-rs:Extensions", {"lineament:Print": f"{pixels.hex()} at {place_of(written)}"})
        self.regions.append(Region(name, written, item, print=pixels))

    def add_microsoft(self, name: str, box: Box) -> None:
        assert self._microsoft is not None
        x1, y1, x2, y2 = box
        rectangle = ", ".join(f"{value:.6f}" for value in (x1, y1, x2 - x1, y2 - y1))
        fields = {"MPReg:PersonDisplayName": name, "MPReg:Rectangle": rectangle}
        item = rdf.structure(rdf.bag(self._microsoft, "MPRI:Regions"), "rdf:li", fields)
        self.regions.append(Region(name, _within_photo(_rectangle(item) or box), item, microsoft=True))

    def rename(self, region: Region, name: str) -> None:
        rdf.set_text(region.node, _NAME[region.microsoft], name)
        self.regions[self.regions.index(region)] = Region(name, region.box, region.node, region.microsoft, region.print)

    def remove(self, region: Region) -> None:
        rdf.remove(region.node)
        self.regions.remove(region)

    def put_named_first(self) -> None:
        """Move the unnamed regions to the end, since digiKam reads no further than the first of them."""
        for item in rdf.items(rdf.child(self._info, "mwg-rs:RegionList")):
            if not rdf.text(item, "mwg-rs:Name") and (listed := item.getparent()) is not None:
                listed.append(item)

    def to_bytes(self) -> bytes:
        return etree.tostring(self._tree, encoding="utf-8") + b"\n"

    def _read(self, item: Element, box: Box | None, *, microsoft: bool) -> None:
        try:
            name = as_name(rdf.text(item, _NAME[microsoft]))
        except GalleryError as error:
            self.problems.append(f"a region was not read: {error}")
            return
        inside = box and all(map(math.isfinite, box)) and _within_photo(box)
        if inside and inside[0] < inside[2] and inside[1] < inside[3]:
            noted = _PRINT.fullmatch(rdf.text(rdf.child(item, "mwg-rs:Extensions"), "lineament:Print") or "")
            pixels = bytes.fromhex(noted[1]) if noted and noted[2] == place_of(inside) else None
            self.regions.append(Region(name, inside, item, microsoft, pixels))
        elif name:
            self.placeless.append((name, item))
            if box and any(box):
                self.problems.append(f"the region of {name} is malformed or outside the photo, so it names no face")

    def _area(self, item: Element) -> Box | None:
        area = rdf.child(item, "mwg-rs:Area")
        if rdf.text(area, "stArea:w") is None:  # a point or a circle
            return None
        x, y, w, h = _numbers(area, "stArea:x", "stArea:y", "stArea:w", "stArea:h")  # x and y are its centre
        if rdf.text(area, "stArea:unit") == "pixel" and self.size:
            x, w, y, h = x / self.size[0], w / self.size[0], y / self.size[1], h / self.size[1]
        return x - w / 2, y - h / 2, x + w / 2, y + h / 2


def as_name(text: str | None) -> str | None:
    return parse_name(text) if text and text.strip() and text.strip().casefold() not in _NOT_NAMES else None


def place_of(box: Box) -> str:
    """A box as text, coarse enough to outlast a program that writes the numbers again."""
    return " ".join(f"{edge + 3e-5:.3f}" for edge in box)  # a little off the round numbers that programs write


def _rectangle(item: Element) -> Box | None:
    if not (text := rdf.text(item, "MPReg:Rectangle")):
        return None
    left, top, width, height = [*map(_number, text.split(","))] if text.count(",") == 3 else [math.nan] * 4
    return left, top, left + width, top + height


def _within_photo(box: Box) -> Box:
    return max(box[0], 0), max(box[1], 0), min(box[2], 1), min(box[3], 1)


def _numbers(structure: Element | None, *names: str) -> list[float]:
    return [_number(rdf.text(structure, name) or "") for name in names]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
