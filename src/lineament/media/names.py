"""What may be stored about a person, and how one is referred to."""

import json
import re
import unicodedata
from collections.abc import Mapping

from lineament.errors import GalleryError

# A name, an id, or an id written as "id:7".
PersonKey = str | int

MAX_NAME_LENGTH, MAX_DESCRIPTION_LENGTH, MAX_DATA_LENGTH = 500, 10_000, 16_000
_WRITTEN_ID = re.compile(r"id:(\d{1,18})", re.ASCII)
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"  # letters and signs that are drawn as nothing
# Letters that Unicode does not take apart, and the typographer's apostrophe.
_UNACCENTED = str.maketrans("øłđðħ\u0131\u2019", "olddhi'") | {ord("æ"): "ae", ord("œ"): "oe", ord("þ"): "th"}


def tidy(text: str) -> str:
    """One spelling for text that looks the same: macOS stores accents apart, and a folder's name may not be UTF-8."""
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode()).strip()


def fold(name: str) -> str:
    """Drop a name's accents and case, as someone would type it to search."""
    if name.isascii():
        return name.lower()
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_UNACCENTED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def telling_word(name: str) -> str:
    """A name's longest run of letters, folded. A text without it does not hold the name, which is quick to tell."""
    return max(re.split(r"[\W_]", fold(name)), key=len)


def same_spelling(name: str) -> str:
    """A key that is equal for two ways to type one name. Accents count, since they tell some names apart."""
    if name.isascii():
        return name.lower()
    return "".join(letter for letter in name.casefold() if unicodedata.category(letter) != "Cf").replace("\u2019", "'")


def parse_key(key: PersonKey) -> PersonKey:
    """An id as a number, or a name that is fit to store."""
    if isinstance(key, int):
        return key
    name = " ".join(tidy(key).split())
    if written := _WRITTEN_ID.fullmatch(name):
        return int(written[1])
    if all(letter in _BLANKS or unicodedata.category(letter) in ("Cf", "Zs", "Mn", "Me") for letter in name):
        raise GalleryError(
            "a person's name cannot be empty" + ", or only invisible characters" * bool(name), code="bad_name"
        )
    if len(name) > MAX_NAME_LENGTH or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise GalleryError(
            f"{name[:40]!r}: a name has at most {MAX_NAME_LENGTH} characters, and no control characters",
            code="bad_name",
        )
    return name


def parse_name(text: str) -> str:
    """The name as it would be stored. Text that would be taken for an id is refused."""
    if isinstance(name := parse_key(text), int):
        raise GalleryError(f"{text}: this form is kept for ids, and cannot be a name", code="bad_name")
    return name


def too_long(description: str) -> str:
    return f"a description has at most {MAX_DESCRIPTION_LENGTH:,} characters, and this one has {len(description):,}"


def check_description(description: str | None) -> str | None:
    if description and len(description) > MAX_DESCRIPTION_LENGTH:
        raise GalleryError(too_long(description))
    return tidy((description or "").replace("\0", "")) or None


def joined_descriptions(held: str | None, new: str | None) -> str | None:
    """Two descriptions as one, which repeats neither. If that would be too long, `held` stays as it is."""
    if not new or f"; {new}; " in f"; {held or ''}; ":
        return held
    both = new if not held or f"; {held}; " in f"; {new}; " else f"{held}; {new}"
    return both if len(both) <= MAX_DESCRIPTION_LENGTH else held


def check_external_id(external_id: str) -> str:
    """Return the caller's own id exactly as given, or refuse it."""
    if not (isinstance(external_id, str) and 0 < len(external_id) <= MAX_NAME_LENGTH and external_id.isprintable()):
        raise GalleryError(
            f"{external_id!r:.40}: an external id is text of 1 to {MAX_NAME_LENGTH} printable characters"
        )
    return external_id


def data_as_json(data: Mapping[str, object]) -> str:
    try:
        text = json.dumps({**data}, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise GalleryError(f"a person's data must be a JSON object: {error}") from None
    if len(text) > MAX_DATA_LENGTH:
        raise GalleryError(f"a person's data has at most {MAX_DATA_LENGTH:,} characters of JSON, not {len(text):,}")
    return text
