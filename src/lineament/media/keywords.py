"""What an XMP packet says of the whole photo: its people, the keywords that repeat them, its caption and its date."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from xml.sax.saxutils import escape, unescape

from lxml import etree
from lxml.etree import _Element as Element

from lineament.errors import GalleryError
from lineament.media import rdf
from lineament.media.dates import DateError, parse_date, plain_date
from lineament.media.names import same_spelling, tidy
from lineament.media.xmp import Packet, as_name

# Lists of keywords, whoever's they are. Most write a path, such as People|Ada or People/Ada.
_LISTS = ("subject", "hierarchicalSubject", "weightedFlatSubject", "TagsList", "LastKeywordXMP", "LastKeywordIPTC")
_LISTS_OF_PEOPLE = ("PersonInImage", "People")
_MORE_LISTS = ("CatalogSets", "keywords")
_PEOPLE = re.compile(r"(?:people|persons?|personen|personnes|personas)[|/](?:.*[|/])?([^|/]+)", re.IGNORECASE)
_ARRAYS = {"dc:title": "Alt", "dc:description": "Alt", "dc:rights": "Alt", "dc:creator": "Seq", "dc:subject": "Bag"}
_LEAF = "<Category[^<>]*>{}</Category>"  # ACDSee keeps its tree of keywords as XML within one field
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def people_in(packet: Packet) -> list[str]:
    """The people who are said to be in the photo, with or without a region."""
    texts = [name for name, _ in packet.placeless]
    for field, item in _keywords(packet):
        path = _PEOPLE.fullmatch(item.text or "")
        texts += [item.text or ""] if field in _LISTS_OF_PEOPLE else [path[1]] if path else []
    names: dict[str, str] = {}
    for text in texts:
        with suppress(GalleryError):
            names |= {same_spelling(name): name} if (name := as_name(text)) else {}
    return list(names.values())


def keywords_in(packet: Packet) -> set[str]:
    """All that `replace_name` could take for a name: each keyword, and each ending of one that is a path."""
    items = [_typed(item.text or "") for _, item in _keywords(packet)]
    endings = {text[match.end() :] for text in items for match in re.finditer("^|[|/]", text)}
    leaves = {unescape(leaf) for text in texts_in(packet) for leaf in re.findall(_LEAF.format("([^<>]+)"), text)}
    return (endings | leaves | {name for name, _ in packet.placeless}) - {""}


def texts_in(packet: Packet) -> list[str]:
    return [text for _, _, text in _texts(packet)]


def date_in(packet: Packet, overruled: Container[str] = ()) -> str | None:
    """A sidecar's date. Its copy of a capture date that the photo itself has `overruled` does not count."""
    captured = first_date([packet.text("exif:DateTimeOriginal")])
    created, ours = first_date([packet.text("photoshop:DateCreated")]), first_date([packet.text("lineament:Date")])
    if ours and created == plain_date(ours):
        return ours
    return created or (None if captured in overruled else captured)


def first_date(texts: Iterable[object]) -> str | None:
    for text in texts:
        with suppress(DateError):
            if isinstance(text, str) and (date := parse_date(text)) and not date.startswith("1601"):  # Windows' zero
                return date
    return None


def replace_name(packet: Packet, old: str, new: str | None) -> None:
    """Replace or remove a name in every list of keywords or people. Captions stay as their author wrote them."""
    wanted = same_spelling(old)
    for _, item in list(_keywords(packet)):
        text = _typed(item.text or "")
        head = text[: max(len(text) - len(old), 0)]
        if same_spelling(text[len(head) :]) == wanted and head[-1:] in ("", "|", "/"):
            if new and head + new not in (
                other.text for other in (*item.itersiblings(), *item.itersiblings(preceding=True))
            ):
                item.text = head + new
            else:
                rdf.remove(item)
    for name, item in packet.placeless:
        if same_spelling(name) == wanted:
            rdf.remove(item)
    leaf = re.compile(_LEAF.format(re.escape(escape(old))))
    for node, key, text in list(_texts(packet)):
        if "<Category" in text:
            _set(
                node,
                key,
                leaf.sub(lambda match: match[0].replace(f">{escape(old)}<", f">{escape(new)}<") if new else "", text),
            )


def strike_out(packet: Packet, name: str) -> None:
    """Remove a name from captions and all other text."""
    for node, key, text in list(_texts(packet)):
        if holds(text, [name]):
            _set(node, key, _as_words(name).sub("\u2026", tidy(text)))


def mentions(packet: Packet, names: Iterable[str]) -> bool:
    return holds("\n|".join(map(unescape, texts_in(packet))), names)


def holds(text: str, names: Iterable[str]) -> bool:
    return any(_as_words(name).search(tidy(text)) for name in names)


def add_missing(packet: Packet, fields: Mapping[str, list[str]]) -> None:
    """Copy a photo's captions into its sidecar, which would otherwise hide them from digiKam."""
    for name, values in fields.items():
        if values and packet.find(name) is None and not packet.text(name):
            field, values = (
                rdf.element(rdf.description(packet.root), name),
                [NOT_IN_XML.sub("", one) for one in values],
            )
            if name not in _ARRAYS:
                field.text = values[0]
                continue
            array = rdf.element(field, f"rdf:{_ARRAYS[name]}")
            for value in values:
                (item := rdf.element(array, "rdf:li")).text = value
                if _ARRAYS[name] == "Alt":
                    item.set("{http://www.w3.org/XML/1998/namespace}lang", "x-default")


def _keywords(packet: Packet) -> Iterator[tuple[str, Element]]:
    for field in packet.root.iterfind("rdf:Description/*", rdf.SPACES):
        if (name := etree.QName(field).localname) in (*_LISTS, *_LISTS_OF_PEOPLE, *_MORE_LISTS):
            yield from ((name, item) for item in rdf.items(field))


def _texts(packet: Packet) -> Iterator[tuple[Element, str | None, str]]:
    """Each value that a person may have written, with its element and its attribute's name."""
    for node in packet.root.iter("*"):
        values: list[tuple[str | None, str]] = [(None, node.text or ""), *node.items()]
        for key, text in values:
            if text.strip() and etree.QName(key or node).localname not in (
                "parseType",
                "Type",
                "unit",
                "lang",
                "Print",
                "Edition",
            ):
                yield node, key, text


def _set(node: Element, key: str | None, text: str) -> None:
    if key:
        node.set(key, text)
    else:
        node.text = text


def _typed(text: str) -> str:
    return " ".join(tidy(text).split())


def _as_words(name: str) -> re.Pattern[str]:
    """A pattern that finds a name as whole words, or anywhere in a script that puts no space between words."""
    body, edge = r"\s+".join(map(re.escape, name.split())), "[0-9a-z\u00c0-\u052f]"
    return re.compile(rf"(?<!{edge}){body}(?!{edge})", re.IGNORECASE)
