"""Ask about whole photos: who is in them together, and when they were taken."""

import filecmp
import os
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lineament.arrays import Floats
from lineament.errors import LineamentError, PhotoError, reason
from lineament.gallery.photo_search import PhotoQuery, PhotoSearch
from lineament.jobs.job import Job
from lineament.media.album_pages import AlbumPrint
from lineament.media.lives import Life, years_of_all
from lineament.media.names import same_spelling, tidy
from lineament.media.output_files import replacing
from lineament.results import FoundPhoto, Page, Print
from lineament.storage.database import Connection, Database
from lineament.storage.queries import entries, whole_photos
from lineament.storage.queries.annotations import Annotations
from lineament.storage.queries.embeddings import dimensions_of, embeddings_of
from lineament.storage.queries.entries import Entry
from lineament.storage.queries.lives import all_lives
from lineament.storage.queries.photos import photo_row, prints_of

_NEARLY_THE_SAME = 0.9  # the score of each face with its double
_MISSING = "missing photos.txt"
_COMPARED_WITH = 5000  # earlier results


def find_photos(database: Database, search: PhotoSearch, query: PhotoQuery, page: slice) -> Page[FoundPhoto]:
    """Find the photos that show these people within a span, by date, with the undated last."""
    with database.reading() as connection:
        ordered = search(connection, query)
        shown = whole_photos.contents(connection, ids := ordered[page])
        found = describe_photos(connection, [shown[photo] for photo in ids])
        face_ids = [face.id for one in shown.values() for face in one.faces]
        embeddings = embeddings_of(connection, dimensions_of(connection), face_ids)
    doubles = _near_duplicates([shown[photo] for photo in ids], embeddings)
    stacked = [
        replace(one, duplicate_of=found[doubles[at]].photo) if at in doubles else one for at, one in enumerate(found)
    ]
    return Page(stacked, len(ordered))


def describe_photos(connection: Connection, shown: Sequence[whole_photos.Shown]) -> list[FoundPhoto]:
    ids = [one.id for one in shown]
    said, prints = Annotations(connection, ids), prints_of(connection, ids)
    lives = all_lives(connection, {face.person_id for one in shown for face in one.faces if face.person_id})
    listed = entries.read_entries(connection, ids)
    return [_described(one, said, lives, prints.get(one.id, []), listed.get(one.id, [])) for one in shown]


def copy_photos(database: Database, found: Sequence[FoundPhoto], folder: Path, job: Job, *, link: bool) -> list[Path]:
    """Copy or link photos into a folder. No file is overwritten, and a repeat adds nothing."""
    made = []
    for one in job.progress(found, len(found), "Linking" if link else "Copying"):
        with database.reading() as connection:
            row = photo_row(connection, one.photo_id)
        try:
            if row is None:
                raise PhotoError(f"photo {one.photo_id}", "was not given as a file, so the gallery does not have it")
            made.append(_put(Path(row.check_in_place()), folder, link=link))
        except PhotoError as error:
            job.skip(error)
        except OSError as error:
            raise LineamentError(f"{folder}: cannot write: {reason(error)}") from error
    return made


def write_zip(database: Database, found: Sequence[FoundPhoto], path: Path) -> int:
    taken, tried, missing = {_MISSING}, dict[str, Iterator[str]](), []
    with replacing(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        for one in found:
            with database.reading() as connection:
                row = photo_row(connection, one.photo_id)
            name = Path(tidy(os.path.basename(one.photo or "an uploaded photo")).replace("\\", "_"))
            if not row or not row.is_in_place():
                missing.append(f"{name}\n")
                continue
            names = tried.setdefault(name.name.casefold(), _numbered(name))
            free = next(other for other in names if other.casefold() not in taken)
            taken.add(free.casefold())
            archive.write(os.fsdecode(row.path), free)
        if missing:
            archive.writestr(_MISSING, "".join(missing))
    return len(found) - len(missing)


def _numbered(photo: Path) -> Iterator[str]:
    return (photo.name if number == 1 else f"{photo.stem} ({number}){photo.suffix}" for number in count(1))


def _put(photo: Path, folder: Path, *, link: bool) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for target in (folder / name for name in _numbered(photo)):
        if not os.path.lexists(target):
            break
        if target.is_file() and filecmp.cmp(photo, target, shallow=False):
            return target
    if link:
        target.symlink_to(photo)
    else:
        with photo.open("rb") as source, replacing(target) as file:
            shutil.copyfileobj(source, file)
        os.utime(target, ns=(photo.stat().st_atime_ns, photo.stat().st_mtime_ns))
    return target


def _described(
    shown: whole_photos.Shown, said: Annotations, lives: dict[int, Life], prints: list[AlbumPrint], listed: list[Entry]
) -> FoundPhoto:
    def about(number: int | None) -> dict[str, Any]:
        faces, known = [face for face in shown.faces if number in (None, face.print)], said.of(shown.id, number)
        is_open = not known.date and (number or not prints)
        years = years_of_all(lives.get(face.person_id or 0, Life()) for face in faces) if is_open else None
        return known._asdict() | {"people": _once(face.person for face in faces), "possible_dates": years}

    confirmed, suggested = _once(face.person for face in shown.faces), _once(face.suggested for face in shown.faces)
    placed = {*map(same_spelling, confirmed + suggested)}
    others = _once(
        one.name for entry in listed for one in entry.names if one.name and same_spelling(one.name) not in placed
    )
    return FoundPhoto(
        photo_id=shown.id,
        photo=shown.path,
        **about(None),
        prints=tuple(Print(print=at, page=page, box=box, **about(at)) for at, (page, box) in enumerate(prints, 1))
        or None,
        suggested=suggested,
        listed=others,
        missing=shown.missing,
        duplicate_of=None,
    )


def _once(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def _near_duplicates(shown: list[whole_photos.Shown], embeddings: dict[int, Floats]) -> dict[int, int]:
    """Each one's earlier double: the same file, or one whose every face is nearly the same."""
    doubles, contents = dict[int, int](), dict[bytes, int]()
    alike = defaultdict[int, list[tuple[int, Floats]]](list)
    for at, one in enumerate(shown):
        if (first := contents.setdefault(one.sha256, at)) != at:
            doubles[at] = first
        elif theirs := [embeddings[face.id] for face in one.faces if face.id in embeddings]:
            alike[len(theirs)].append((at, np.array(theirs)))
    for some in alike.values():
        sums = np.array([faces.sum(axis=0) for _, faces in some])
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        for row, (at, faces) in enumerate(some):
            start = max(row - _COMPARED_WITH, 0)
            for other in start + np.flatnonzero(sums[start:row] @ sums[row] >= _NEARLY_THE_SAME):
                if (faces @ some[other][1].T).max(axis=1).min() >= _NEARLY_THE_SAME:
                    doubles[at] = some[other][0]
                    break
    for at in sorted(doubles):
        doubles[at] = doubles.get(doubles[at], doubles[at])
    return doubles
