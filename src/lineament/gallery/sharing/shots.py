"""The pictures that may be handed on: photos, the prints of an album's page, pages with faces, and moments of film."""

import marshal
import math
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from lineament.gallery.dating import Dating, copied_people
from lineament.gallery.sharing.choosing import LeftOut
from lineament.media.album_folder import digest_of
from lineament.media.album_pages import AlbumPrint
from lineament.media.boxes import pair_boxes, scaled
from lineament.media.redaction import Redactor
from lineament.results import Box
from lineament.storage.database import Connection
from lineament.storage.forgotten import photo_keys
from lineament.storage.queries.erasure import erased_from
from lineament.storage.queries.photos import photo_rows, prints_of
from lineament.storage.queries.shots import FileFace, faces_of_files, keys_of_erasures
from lineament.storage.records import Mark, PhotoRow
from lineament.storage.statements import in_parts

SUGGESTED = -1  # in place of the group of a face that is suggested as someone
_AT_ONCE = 500  # files
_AMPLE = 200  # pixels; a larger face makes no better portrait
_Part = tuple[int | None, int | None, float | None]  # of a file: a page, a print and a moment


class Spot(NamedTuple):
    """A face in a shot."""

    face_id: int
    person_id: int | None
    group: int | None
    merit: int  # as a portrait
    box: Box


class Shot(NamedTuple):
    """One picture to show. Its texts are already redacted."""

    key: str  # of ids alone, so that it can name a file
    stem: str  # of its pictures' names; it changes when what they show does
    photo_id: int
    path: bytes
    sha256: bytes
    stamp: str | None
    size: Sequence[int] | None  # of the whole picture; None for a page or a frame, until it is opened
    page: int | None
    print: int | None
    moment: float | None
    frame: Box | None  # of a print
    covered: Sequence[Box]  # faces that were erased from the gallery
    date: str | None
    place: str | None
    caption: str | None
    also: Sequence[int]  # the other people in a film at that time
    people: Sequence[int]  # those, after the ones who are confirmed in it
    faces: Sequence[Spot]


class Shelf:
    """Shots in a temporary file with no name, so that a large album takes little memory and a kill leaves nothing."""

    def __init__(self) -> None:
        self._file, self._ends = tempfile.TemporaryFile(), array("q", [0])  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def fill(self, shots: Iterable[Shot]) -> None:
        for shot in shots:
            plain: Any = shot[:-1], [*map(tuple, shot.faces)]
            self._ends.append(self._ends[-1] + self._file.write(marshal.dumps(plain)))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[Shot]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, at: int) -> Shot:
        self._file.seek(self._ends[at])
        values, faces = marshal.loads(self._file.read(self._ends[at + 1] - self._ends[at]))
        return Shot._make((*values, [*map(Spot._make, faces)]))


class ShotReader:
    """Reads the shots that show any of the `chosen`, or all, and counts those that it leaves out."""

    def __init__(self, connection: Connection, chosen: set[int], left_out: LeftOut, redactor: Redactor) -> None:
        self._connection, self._chosen, self._left_out, self._redactor = connection, chosen, left_out, redactor
        self._copied, self._erased = copied_people(connection), keys_of_erasures(connection)
        self.left_out = self.fileless = 0

    def read(self, photo_ids: Iterable[int], *, every_track: bool = False) -> Iterator[Shot]:
        """Without `every_track`, a film gives only the moments of named people, or else its best one."""
        for some in in_parts(photo_ids, _AT_ONCE):
            rows, faces = photo_rows(self._connection, some), faces_of_files(self._connection, some)
            prints, dating = prints_of(self._connection, some), Dating(self._connection, some, (), copied=self._copied)
            self.fileless += len(some) - len(rows)
            for row in (rows[one] for one in some if one in rows):
                for shot in self._of_file(row, faces[row.id], prints.get(row.id, []), dating, every_track):
                    if self._chosen and not any(face.person_id in self._chosen for face in shot.faces):
                        continue
                    if self._left_out.holds(row.sha256, shot.page):
                        self.left_out += 1
                    else:
                        yield shot

    def _of_file(
        self, row: PhotoRow, faces: list[FileFace], prints: list[AlbumPrint], dating: Dating, every_track: bool
    ) -> Iterator[Shot]:
        is_erased = self._erased and not self._erased.isdisjoint(photo_keys(row.sha256, row.path))
        marks = erased_from(self._connection, row.sha256, row.path).marks if is_erased else []
        is_film = any(face.start is not None for face in faces)
        if marks and is_film:
            return  # someone who was erased may be anywhere in a film
        parts = _parts_of(faces, prints)
        if is_film and not every_track:
            named = [part for part in parts if any(face.person_id for face in part[1])]
            parts = named or [max(parts, key=lambda part: _merit(part[1][0]))]
        whole, sha256 = dating.annotations.of(row.id), row.sha256.hex()
        for (page, number, moment), theirs in parts:
            said = dating.annotations.of(row.id, number) if number else whole
            named_ids = [face.person_id for face in theirs if face.person_id]
            is_of_copy = any(dating.date_for(one, (row.id, number)) is None for one in named_ids if one in self._copied)
            place, caption = said.place or whole.place, said.caption or whole.caption
            within = f"-t{theirs[0].id}" if is_film else f"-p{page}" * bool(page) + f"-{number}" * bool(number)
            key = f"{row.id}{within}"
            frame = prints[number - 1].box if number else None
            covered = _covered(marks, row, page, faces) if marks else []
            yield Shot(
                key=key,
                stem=f"{key}-{digest_of([sha256, moment, frame, covered]):016x}",
                photo_id=row.id,
                path=row.path,
                sha256=row.sha256,
                stamp=None if row.missing else row.stamp,
                size=None if page or is_film else (row.width, row.height),
                page=page,
                print=number,
                moment=moment,
                frame=frame,
                covered=covered,
                date=None if is_of_copy else said.date,
                place=place and self._redactor.text(place),
                caption=caption and self._redactor.text(caption),
                also=(also := _others_at(moment or 0, faces, named_ids) if is_film else []),
                people=[*dict.fromkeys(named_ids), *also],
                faces=[*map(_spot, theirs)],
            )


def _parts_of(faces: list[FileFace], prints: list[AlbumPrint]) -> list[tuple[_Part, list[FileFace]]]:
    """A file's pictures in order, each with its faces."""
    parts: dict[_Part, list[FileFace]] = {(page, number, None): [] for number, (page, _) in enumerate(prints, 1)}
    for face in faces:
        parts.setdefault((face.page, face.print if prints else None, face.moment), []).append(face)
    return sorted(parts.items(), key=lambda part: [one or 0 for one in part[0]]) or [((None, None, None), [])]


def _others_at(moment: float, tracks: list[FileFace], named_ids: list[int]) -> list[int]:
    present = {one.person_id for one in tracks if one.person_id and (one.start or 0) <= moment <= (one.end or 0)}
    return sorted(present - {*named_ids})


def _covered(marks: list[Mark], row: PhotoRow, page: int | None, faces: list[FileFace]) -> list[Box]:
    """Where faces were erased from a photo or a page, but for those that someone has put back."""
    here = (mark for mark in marks if (mark.inset and mark.inset.page) == page)
    boxes = [mark.inset.box if mark.inset else scaled(mark.shares, row.width, row.height) for mark in here]
    restored = pair_boxes(boxes, [_spot(face).box for face in faces if face.page == page])
    return [box for at, box in enumerate(boxes) if at not in restored]


def _spot(face: FileFace) -> Spot:
    group = SUGGESTED if face.suggested_id else face.group
    return Spot(face.id, face.person_id, group, _merit(face), (face.x1, face.y1, face.x2, face.y2))


def _merit(face: FileFace) -> int:
    """Large, sharp and facing the camera."""
    return round(10 * min(face.size, _AMPLE) * (1.1 - face.blur) * math.cos(math.radians(min(abs(face.turn), 80))) ** 2)
