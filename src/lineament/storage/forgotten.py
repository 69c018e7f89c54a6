"""Know a forgotten person's name or XMP region when it comes back, from one-way digests.

A name is barred in the photos that were linked to the person. It is also barred everywhere, until it is given to
someone again.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, bindparam, delete, select, union

from lineament.media.names import same_spelling, tidy
from lineament.storage.statements import in_parts, upsert
from lineament.storage.tables import forgotten, listed, people, settings

EVERYWHERE, REGION = b"", b"region"  # scopes that are no photo
UNKNOWN_NAME = b""  # the key for a photo that someone was erased from before format 5
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")  # between spaces and ASCII's punctuation
_MOST_WORDS = 12
_WITH_KEYS = select(forgotten).where(forgotten.c.key.in_(bindparam("keys", expanding=True)))
_IN_SCOPES = select(forgotten).where(forgotten.c.scope.in_(bindparam("scopes", expanding=True)))
_ERASURES = select(settings.c.value).where(settings.c.key == "erasures")
_NAMES = people.c.name, listed.c.name
_ALLOW = delete(forgotten).where(forgotten.c.key == bindparam("name"), forgotten.c.scope == EVERYWHERE)


def name_key(name: str) -> bytes:
    """A digest that is the same in any case, spacing and punctuation."""
    spelling = same_spelling(tidy(name))
    return _digest("".join(_WORD.findall(spelling)) or spelling)


def photo_keys(sha256: bytes, path: bytes | None) -> list[bytes]:
    """Digests of a photo's content and its path, by which a file is known after a move or an edit."""
    return [hashlib.blake2b(one, digest_size=16, person=b"erased").digest() for one in (sha256, path) if one]


def erasures(connection: Connection) -> int:
    """A number that rises with each erasure, and is 0 until the first."""
    return int(connection.scalar(_ERASURES) or 0)


def count_erasure(connection: Connection) -> None:
    upsert(connection, settings, [{"key": "erasures", "value": str(erasures(connection) + 1)}])


def bar(connection: Connection, keys: Iterable[bytes], scopes: Iterable[bytes]) -> None:
    keys = list(keys)
    upsert(connection, forgotten, [{"key": key, "scope": scope} for scope in scopes for key in keys])


def allow(connection: Connection, name: str) -> None:
    """Lift the bar on a name that someone is given, but for the forgotten person's own photos."""
    connection.execute(_ALLOW, {"name": name_key(name)})


def scopes_of(connection: Connection, keys: Iterable[bytes]) -> dict[bytes, set[bytes]]:
    """Where each of these keys is barred. One that is barred nowhere is left out."""
    found: dict[bytes, set[bytes]] = {}
    for some in in_parts({*keys}):
        for row in connection.execute(_WITH_KEYS, {"keys": some}):
            found.setdefault(row.key, set()).add(row.scope)
    return found


def follow_photo(connection: Connection, scopes: list[bytes]) -> set[bytes]:
    """Bar under both of a photo's keys what is barred under either, and give those names' keys."""
    rows = {(row.key, row.scope) for row in connection.execute(_IN_SCOPES, {"scopes": scopes})}
    if len(rows) < len(scopes) * len(keys := {key for key, _ in rows}):
        bar(connection, keys, scopes)
    return keys


def barred(connection: Connection, names: Iterable[str], scopes: Iterable[bytes]) -> set[str]:
    """Those of the names that are barred in any of the scopes."""
    keys, wanted = {name: name_key(name) for name in names}, {*scopes}
    found = scopes_of(connection, keys.values())
    return {name for name, key in keys.items() if found.get(key, set()) & wanted}


def names_within(connection: Connection, text: str, about: Iterable[bytes] | None = None) -> list[tuple[int, int]]:
    """Where a text has a forgotten name, which is not the name of someone else, nor a part of it.

    In a text `about` a photo with these keys, a name of one word counts only if the photo was linked to them.
    """
    spans = list(_spans(text))
    found, folded = scopes_of(connection, (key for key, _, _ in spans)), text.casefold()
    if about is not None:
        here = {*about}
        spans = [
            (key, start, end)
            for key, start, end in spans
            if found.get(key, set()) & (here | {EVERYWHERE} if " " in text[start:end] else here)
        ]

    def is_anothers(words: str) -> bool:
        alike = (select(column).where(column.icontains(words, autoescape=True)) for column in _NAMES)
        return any(name.casefold() in folded for name in connection.scalars(union(*alike)).all())

    return [(start, end) for key, start, end in spans if key in found and not is_anothers(tidy(text[start:end]))]


def struck_out(connection: Connection, text: str, about: Iterable[bytes] | None = None) -> str:
    """A text with an ellipsis in place of each forgotten name."""
    parts, done = [], 0
    for start, end in names_within(connection, text, about):
        parts += [text[done:start], "\u2026"] * (start >= done)
        done = max(done, end)
    return "".join(parts) + text[done:]


def _spans(text: str) -> Iterator[tuple[bytes, int, int]]:
    words = [(same_spelling(tidy(word[0])), *word.span()) for word in _WORD.finditer(text)]
    for first, (_, start, _) in enumerate(words):
        joined = ""
        for word, _, end in words[first : first + _MOST_WORDS]:
            yield _digest(joined := joined + word), start, end


def _digest(letters: str) -> bytes:
    return hashlib.blake2b(letters.encode(), digest_size=12, person=b"forgotten").digest()
