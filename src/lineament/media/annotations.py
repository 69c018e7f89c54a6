"""What a user or a catalogue says of a photo, and its place in a sidecar.

Each field that Lineament writes has a twin in its own namespace. So a later export knows its own text from a photo
manager's, and puts back what it replaced.
"""

from collections.abc import Callable
from typing import NamedTuple

from lxml.etree import _Element as Element

from lineament.errors import LineamentError
from lineament.media import rdf
from lineament.media.dates import plain_date
from lineament.media.keywords import NOT_IN_XML, add_missing
from lineament.media.names import tidy
from lineament.media.xmp import Packet

MAX_TEXT_LENGTH = 50_000
_DESCRIPTION, _PARAGRAPH = "dc:description", "\n\n"


class Annotation(NamedTuple):
    date: str | None = None  # EDTF
    place: str | None = None
    notes: str | None = None
    caption: str | None = None

    def over(self, earlier: "Annotation | None") -> "Annotation":
        """With the earlier one's parts where it says nothing."""
        return (
            Annotation(*(old if new is None else new for old, new in zip(earlier, self, strict=True)))
            if earlier
            else self
        )

    def rewritten(self, rewrite: Callable[[str], str]) -> "Annotation":
        """With each of its texts, but not its date, put through `rewrite`."""
        return Annotation(self.date, *(text and rewrite(text) for text in self[1:]))


NOTHING_SAID = Annotation()


def check_text(text: str) -> str:
    """A place, a note or a caption as it is stored."""
    if len(text) > MAX_TEXT_LENGTH:
        raise LineamentError(f"a place, a note or a caption has at most {MAX_TEXT_LENGTH:,} characters")
    return tidy(NOT_IN_XML.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def annotation_in(packet: Packet) -> Annotation:
    """What Lineament last wrote."""
    return Annotation(*(packet.text(f"lineament:{name}") for name in ("Date", "Place", "Notes")))


def annotate(packet: Packet, wanted: Annotation) -> None:
    """Write a date, a place and notes. A field is touched only if ours has changed since it was last written."""
    last = annotation_in(packet)
    if wanted.date != last.date:
        dates = (text and plain_date(text) for text in (last.date, wanted.date))
        _replace(packet, "photoshop:DateCreated", "lineament:FormerDate", *dates)
    if wanted.place != last.place:
        _replace(packet, "Iptc4xmpCore:Location", "lineament:FormerPlace", last.place, wanted.place)
    if wanted.notes != last.notes:
        _describe(packet, last.notes, wanted.notes)
    for name, before, text in zip(("Date", "Place", "Notes"), last, wanted, strict=False):
        if text != before:
            _put(packet, f"lineament:{name}", text)


def _replace(packet: Packet, field: str, spare: str, last: str | None, text: str | None) -> None:
    now = packet.text(field)
    theirs = packet.text(spare) if now == last else now
    _put(packet, field, text or theirs)
    _put(packet, spare, theirs if text else None)


def _describe(packet: Packet, last: str | None, notes: str | None) -> None:
    """Keep the notes as the description's last paragraph."""
    field = packet.find(_DESCRIPTION)
    item = next(iter(rdf.items(field)), None)
    held = ((packet.text(_DESCRIPTION) if item is None else item.text) or "").strip()
    theirs = "".join(held.rsplit(last, 1)).strip() if last else held
    text = _PARAGRAPH.join(filter(None, [theirs, notes]))
    if item is not None and (text or len(rdf.items(field)) > 1):
        item.text = text
    else:
        _put(packet, _DESCRIPTION, None)
        add_missing(packet, {_DESCRIPTION: [text] * bool(text)})


def _put(packet: Packet, name: str, text: str | None) -> None:
    holders: list[Element] = packet.root.findall("rdf:Description", rdf.SPACES)
    for holder in holders:
        holder.attrib.pop(rdf.tag(name), "")
        for field in holder.findall(name, rdf.SPACES):
            holder.remove(field)
    if text:
        rdf.element(holders[-1] if holders else rdf.description(packet.root), name).text = text
