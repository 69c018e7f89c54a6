"""Turn what users, catalogues and trees have said into the facts that shortlists weigh."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.gallery.dating import Dating
from lineament.media.lives import Life
from lineament.shortlists.ages import Dates
from lineament.shortlists.facts import PASSED_OVER, Facts
from lineament.shortlists.searching import NONE, rows_of
from lineament.shortlists.spreading import Spread
from lineament.storage.database import Connection
from lineament.storage.queries import neighbours
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.entries import read_entries
from lineament.storage.queries.lives import relatives_of

_PLACED, _OPEN = 1.0, 0.6  # how far a list is believed: of a name that it puts on a face, and of the others


@dataclass(frozen=True, eq=False)
class Taught:
    """What a gallery's faces teach, whatever their names."""

    ids: Integers
    photos: Integers
    prints: Integers  # 0 for a face that is on none
    scenes: Integers  # pairs of a rising row and a scene
    spread: Spread

    @cached_property
    def nearest(self) -> Integers:
        """Each face's neighbours by their ids, or 0."""
        return np.where(self.spread.neighbours == NONE, 0, self.ids[self.spread.neighbours])

    def picture(self, row: int) -> Picture:
        return int(self.photos[row]), int(self.prints[row]) or None

    def pictures(self, rows: Integers) -> Iterator[Picture]:
        return zip(self.photos[rows].tolist(), (number or None for number in self.prints[rows].tolist()), strict=True)


class Said:
    """What is said of some people and of the faces in some photos, as one transaction reads it. None is all photos."""

    def __init__(
        self, connection: Connection, names: dict[int, str], dating: Dating, photo_ids: list[int] | None = None
    ) -> None:
        self.names, self.person_ids, self.dating = names, np.array(sorted(names)), dating
        self.relations = {  # what the second is to the first
            (one, other.person_id): str(other.relation)
            for one, theirs in relatives_of(connection, None if photo_ids is None else [*names]).items()
            for other in theirs
        }
        self._refused, self._entries = neighbours.refusals(connection, photo_ids), read_entries(connection, photo_ids)
        self._placed = neighbours.placed_by_lists(connection, photo_ids)

    def facts(self, taught: Taught, rows: Integers, owner_ids: Integers) -> Facts:
        """The facts of these rising rows, each of which is confirmed as a person or has 0. Others are passed over."""
        owners, dates = np.full(len(taught.ids), PASSED_OVER), None
        owners[rows] = rows_of(self.person_ids, owner_ids)
        if self.dating.lives:
            dating, ids, asked = self.dating, self.person_ids.tolist(), rows[owner_ids == 0]
            taken = [dating.annotations.date(*picture) for picture in taught.pictures(asked)]
            lives, copied = [dating.lives.get(one, Life()) for one in ids], [one in dating.copied for one in ids]
            dates = Dates.of(taken, lives, copied).placed(asked, len(owners))
        scenes = taught.scenes[owners[taught.scenes[:, 0]] != PASSED_OVER]
        related = _pairs([*self.relations], self.person_ids, self.person_ids)
        refused, listed = _pairs(self._refused, taught.ids, self.person_ids), self._listed(taught, rows, owner_ids)
        return Facts(len(self.person_ids), owners, scenes, dates, related, refused, *listed)

    def _listed(self, taught: Taught, rows: Integers, owner_ids: Integers) -> tuple[Integers, Floats]:
        """Each unnamed face with each name of its picture that is on no other face, and that name's chance."""
        has_list = np.isin(taught.photos[rows], [*self._entries]) | np.isin(taught.ids[rows], [*self._placed])
        rows, owner_ids, found = rows[has_list], owner_ids[has_list], list[tuple[int, int, float]]()
        photos = defaultdict[int, list[tuple[int, int | None, int]]](list)
        columns = rows.tolist(), taught.ids[rows].tolist(), taught.pictures(rows), owner_ids.tolist()
        for row, face_id, (photo, number), owner in zip(*columns, strict=True):
            placed = self._placed.get(face_id, 0)
            photos[photo].append((row, number, owner or placed))
            if placed and not owner:
                found.append((row, placed, _PLACED))
        for photo, faces in photos.items():
            for number in {number for _, number, _ in faces}:
                found += self._open_names((photo, number), faces)
        table = np.array(sorted(found)).reshape(-1, 3)
        pairs = np.column_stack([table[:, 0], rows_of(self.person_ids, table[:, 1])]).astype(np.int64)
        return pairs[pairs[:, 1] != NONE], table[pairs[:, 1] != NONE, 2]

    def _open_names(self, picture: Picture, faces: list[tuple[int, int | None, int]]) -> list[tuple[int, int, float]]:
        """Share a picture's spare names among its free faces. Each face of its photo is a row, a print and a person."""
        photo, number = picture
        entries = [entry for entry in self._entries.get(photo, ()) if entry.print in (None, number)]
        own = [(row, person) for row, on_print, person in faces if on_print == number]
        names = {one.person_id for entry in entries for one in entry.names if one.person_id} - {one for _, one in own}
        free = [row for row, person in own if not person]
        # A page's names may be of the faces on any of its prints.
        rivals = len(free) if any(entry.print for entry in entries) else sum(not person for _, _, person in faces)
        return [(row, one, _OPEN / max(len(names), rivals)) for row in free for one in names]


def _pairs(ids: list[tuple[int, int]], firsts: Integers, seconds: Integers) -> Integers:
    """Pairs of ids as rows of two rising arrays, without those that are not there."""
    table = np.array(ids, np.int64).reshape(-1, 2)
    pairs = np.column_stack([rows_of(firsts, table[:, 0]), rows_of(seconds, table[:, 1])])
    return np.asarray(pairs[(pairs != NONE).all(axis=1)])
