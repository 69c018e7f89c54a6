"""Face regions in XMP, as the Metadata Working Group defines them. All else in a packet is kept as it is."""

import math
from dataclasses import dataclass

from lxml import etree
from lxml.etree import _Element as Element

from lineament.errors import PhotoError
from lineament.results import Box

MAX_BYTES = 20_000_000
MAX_REGIONS = 5000
_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_SPACES["rdf"]}"/></x:xmpmeta>'.encode()
_NOT_NAMES = ("unknown", "ignored", "ffffffffffffffff")  # what photo managers call a face with none


@dataclass(frozen=True, eq=False)
class Region:
    name: str | None
    box: Box  # as shares of the width and the height
    node: Element


class Packet:
    """`source` names it in messages. Without `content`, it is a new one."""

    def __init__(self, source: str, content: bytes | None = None) -> None:
        self.source = source
        if content and len(content) > MAX_BYTES:
            raise PhotoError(source, f"XMP of over {MAX_BYTES // 10**6} MB")
        parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False)
        try:
            self._tree = etree.fromstring(_EMPTY if content is None else content, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise PhotoError(source, f"malformed XMP: {error.msg}") from error
        rdf = next(self._tree.iter(_tag("rdf:RDF")), None)
        if self._tree.docinfo.doctype or rdf is None:
            raise PhotoError(source, f"malformed XMP: it has {'no RDF' if rdf is None else 'a DOCTYPE'}")
        self._rdf, self._info = rdf, rdf.find("rdf:Description/mwg-rs:Regions", _SPACES)

        size = _child(self._info, "mwg-rs:AppliedToDimensions")
        self.size = self._numbers(size, "stDim:w", "stDim:h") if _text(size, "stDim:w") else None
        listed = _child(self._info, "mwg-rs:RegionList")
        self._list = None if listed is None else listed.find("*")
        items = [] if self._list is None else self._list.findall("rdf:li", _SPACES)
        if len(items) > MAX_REGIONS:
            raise PhotoError(source, f"over {MAX_REGIONS:,} regions")
        faces = (item for item in items if (_text(item, "mwg-rs:Type") or "face").casefold() == "face")
        self.regions = [region for item in faces if (region := self._region(item))]

    def add(self, name: str, box: Box, size: tuple[int, int]) -> None:
        """`size` is that of the picture that the box is a share of."""
        if self._info is None:
            about = next(iter(self._rdf.xpath("rdf:Description/@rdf:about", namespaces=_SPACES)), "")
            description = etree.SubElement(self._rdf, _tag("rdf:Description"), {_tag("rdf:about"): about}, _SPACES)
            self._info = _structure(description, "mwg-rs:Regions")
            dimensions = {"stDim:w": str(size[0]), "stDim:h": str(size[1]), "stDim:unit": "pixel"}
            _structure(self._info, "mwg-rs:AppliedToDimensions", dimensions)
        if self._list is None:
            listed = _child(self._info, "mwg-rs:RegionList")
            listed = _element(_holder(self._info), "mwg-rs:RegionList") if listed is None else listed
            self._list = _element(listed, "rdf:Bag")
        item = _structure(self._list, "rdf:li", {"mwg-rs:Name": name, "mwg-rs:Type": "Face"})
        x1, y1, x2, y2 = box
        area = {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "w": x2 - x1, "h": y2 - y1}
        fields = {f"stArea:{key}": f"{value:.6f}" for key, value in area.items()}
        _structure(item, "mwg-rs:Area", fields | {"stArea:unit": "normalized"})

    def rename(self, region: Region, name: str) -> None:
        holder, child = _holder(region.node), _child(region.node, "mwg-rs:Name")
        if _tag("mwg-rs:Name") in holder.attrib or (child is None and not len(holder)):
            holder.set(_tag("mwg-rs:Name"), name)
        else:
            (_element(holder, "mwg-rs:Name") if child is None else child).text = name

    def remove(self, region: Region) -> None:
        assert self._list is not None
        self._list.remove(region.node)

    def to_bytes(self) -> bytes:
        return etree.tostring(self._tree, encoding="utf-8") + b"\n"

    def _region(self, item: Element) -> Region | None:
        area = _child(item, "mwg-rs:Area")
        if _text(area, "stArea:w") is None:  # a point or a circle
            return None
        x, y, w, h = self._numbers(area, "stArea:x", "stArea:y", "stArea:w", "stArea:h")  # x and y are its centre
        if _text(area, "stArea:unit") == "pixel" and self.size and min(self.size) > 0:
            x, w, y, h = x / self.size[0], w / self.size[0], y / self.size[1], h / self.size[1]
        x1, y1, x2, y2 = max(x - w / 2, 0), max(y - h / 2, 0), min(x + w / 2, 1), min(y + h / 2, 1)
        name = _text(item, "mwg-rs:Name")
        if x1 >= x2 or y1 >= y2:
            raise PhotoError(self.source, f"malformed XMP: the region of {name or 'a face'} is outside the photo")
        return Region(name if name and name.casefold() not in _NOT_NAMES else None, (x1, y1, x2, y2), item)

    def _numbers(self, structure: Element | None, *names: str) -> list[float]:
        try:
            numbers = [float(_text(structure, name) or "") for name in names]
        except ValueError:
            numbers = [math.nan]
        if not all(map(math.isfinite, numbers)):
            raise PhotoError(self.source, f"malformed XMP: {', '.join(names)} must be numbers")
        return numbers


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{_SPACES[prefix]}}}{local}"


def _holder(structure: Element) -> Element:
    """RDF lets a structure's fields stand on its own element, or on a description inside it."""
    inner = structure.find("rdf:Description", _SPACES)
    return structure if inner is None else inner


def _child(structure: Element | None, name: str) -> Element | None:
    return None if structure is None else _holder(structure).find(name, _SPACES)


def _text(structure: Element | None, name: str) -> str | None:
    """A simple field is an attribute or an element."""
    if structure is None:
        return None
    child = _child(structure, name)
    return (_holder(structure).get(_tag(name), "") if child is None else child.text or "").strip() or None


def _element(parent: Element, name: str) -> Element:
    prefix = name.partition(":")[0]
    return etree.SubElement(parent, _tag(name), nsmap={prefix: _SPACES[prefix]})


def _structure(parent: Element, name: str, fields: dict[str, str] | None = None) -> Element:
    structure = _element(parent, name)
    structure.set(_tag("rdf:parseType"), "Resource")
    for field, text in (fields or {}).items():
        _element(structure, field).text = text
    return structure
