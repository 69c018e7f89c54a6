"""Whom an album or a sheet is of, and whom it must leave out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lineament.errors import GalleryError, NoSuchRecordError
from lineament.gallery.lookup import Lookup
from lineament.media.names import PersonKey, fold, parse_key
from lineament.storage.database import Connection
from lineament.storage.history.forgetting import former_selves
from lineament.storage.queries import entries, people
from lineament.storage.queries.shots import contents_of, pages_showing

People = PersonKey | Iterable[PersonKey]


@dataclass
class LeftOut:
    """The people to leave out, and where they are. Files go by their content, so that a copy is left out too."""

    ids: set[int] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # every one that they have had
    pages: set[tuple[bytes, int | None]] = field(default_factory=set)  # that show them; None for a photo or a film
    listed: set[bytes] = field(default_factory=set)  # they may be anywhere in these

    def holds(self, sha256: bytes, page: int | None) -> bool:
        return sha256 in self.listed or (sha256, page) in self.pages


def choose(connection: Connection, lookup: Lookup, wanted: People, without: People) -> tuple[set[int], LeftOut]:
    """The ids of the people who are `wanted`, and who is left out. A name that means nobody is refused."""
    chosen = dict(lookup.person(connection, key) for key in _each(wanted))
    left_out, keys = LeftOut(), [*map(parse_key, _each(without))]
    if not keys:
        return {*chosen}, left_out
    everyone = people.all_names(connection) + people.other_names(connection)
    for key in keys:
        try:
            left_out.ids.add(lookup.person(connection, key)[0])
        except NoSuchRecordError:
            alike = {one for one, name in everyone if isinstance(key, str) and fold(name) == fold(key)}
            if not alike and not (isinstance(key, str) and entries.listing(connection, [], [key], standing=True)):
                raise
            left_out.ids |= alike
            left_out.names.add(str(key))
    if both := [name for one, name in chosen.items() if one in left_out.ids]:
        raise GalleryError(f"{lookup.name}: {both[0]} cannot be both chosen and left out")
    others = {fold(name) for one, name in everyone if one not in left_out.ids}
    left_out.names |= {name for one, name in everyone if one in left_out.ids}
    for person_id in left_out.ids:
        left_out.names |= {name for name in former_selves(connection, person_id)[1] if fold(name) not in others}
    listing = entries.listing(connection, left_out.ids, left_out.names, standing=True)
    left_out.names |= {row.name for row in listing if row.name and fold(row.name) not in others}
    left_out.listed = contents_of(connection, {row.photo_id for row in listing})
    left_out.pages = pages_showing(connection, left_out.ids)
    return {*chosen}, left_out


def _each(keys: People) -> Iterable[PersonKey]:
    return [keys] if isinstance(keys, str | int) else keys
