"""Where each page and picture lies in an album. A name is made of ids, and never of a user's text."""

from lineament.gallery.sharing.shots import Shot, Spot

_IN_A_FOLDER = 500  # photos; a memory stick's FAT32 takes about 20,000 files in one folder


def page_of(shot: Shot) -> str:
    return f"photos/{shot.photo_id // _IN_A_FOLDER}/{shot.key}.html"


def large_of(shot: Shot) -> str:
    return f"pictures/{shot.photo_id // _IN_A_FOLDER}/{shot.stem}.jpg"


def small_of(shot: Shot) -> str:
    return f"pictures/{shot.photo_id // _IN_A_FOLDER}/{shot.stem}-s.jpg"


def portrait_of(shot: Shot, face: Spot) -> str:
    return f"pictures/{shot.photo_id // _IN_A_FOLDER}/{shot.stem}-{face.face_id}.jpg"


def numbered(base: str, number: int = 1) -> str:
    """One of the pages of a long list, such as years/1923."""
    return f"{base}.html" if number == 1 else f"{base}-part{number}.html"
