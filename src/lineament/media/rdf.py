"""Read and write XMP's structures, in whichever of RDF's forms a program chose."""

from lxml import etree
from lxml.etree import _Element as Element

SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "lineament": "urn:lineament:xmp:1/",
}


def tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{SPACES[prefix]}}}{local}"


def holder(structure: Element) -> Element:
    """The element that holds a structure's fields: itself, or a description inside it."""
    inner = structure.find("rdf:Description", SPACES)
    return structure if inner is None else inner


def child(structure: Element | None, name: str) -> Element | None:
    return None if structure is None else holder(structure).find(name, SPACES)


def text(structure: Element | None, name: str) -> str | None:
    """Read a simple field, whether it is an attribute or an element."""
    if structure is None:
        return None
    found = child(structure, name)
    return (holder(structure).get(tag(name), "") if found is None else found.text or "").strip() or None


def set_text(structure: Element, name: str, value: str) -> None:
    fields, found = holder(structure), child(structure, name)
    if tag(name) in fields.attrib or (found is None and not len(fields) and tag("rdf:parseType") not in fields.attrib):
        fields.set(tag(name), value)
    else:
        (element(fields, name) if found is None else found).text = value


def items(array: Element | None) -> list[Element]:
    return [] if array is None else array.findall("*/rdf:li", SPACES)


def element(parent: Element, name: str) -> Element:
    prefix = name.partition(":")[0]
    return etree.SubElement(parent, tag(name), nsmap={prefix: SPACES[prefix]})


def structure(parent: Element, name: str, fields: dict[str, str] | None = None) -> Element:
    made = element(parent, name)
    made.set(tag("rdf:parseType"), "Resource")
    for field, value in (fields or {}).items():
        element(made, field).text = value
    return made


def bag(parent: Element, name: str) -> Element:
    """The list of an array field, which is made if need be."""
    array = found if (found := child(parent, name)) is not None else element(holder(parent), name)
    return listed if (listed := array.find("*")) is not None else element(array, "rdf:Bag")


def description(rdf: Element) -> Element:
    """Add an rdf:Description, about what the others are about."""
    about = next(iter(rdf.xpath("rdf:Description/@rdf:about", namespaces=SPACES)), "")
    return etree.SubElement(rdf, tag("rdf:Description"), {tag("rdf:about"): about})


def remove(node: Element) -> None:
    if (parent := node.getparent()) is not None:
        parent.remove(node)
