"""Keep a gallery's shortlists in step with it. Nothing that names teach is stored, so an erasure leaves none of it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.decisions import Judge
from lineament.clustering.scenes import shared_scenes
from lineament.gallery.dating import Dating
from lineament.media.lives import Life
from lineament.shortlists.ages import Dates
from lineament.shortlists.candidates import Candidates
from lineament.shortlists.facts import Facts
from lineament.shortlists.ranking import LIKELY, SURE, Ranking, rank
from lineament.shortlists.spreading import NEIGHBOURS, NONE, Looks, Spread, spread_faces
from lineament.storage.database import Connection, Database
from lineament.storage.queries import groups, neighbours, people
from lineament.storage.queries.annotations import Picture
from lineament.storage.queries.embeddings import observed
from lineament.storage.queries.entries import read_entries
from lineament.storage.queries.faces import places_in_files
from lineament.storage.queries.lives import relatives_of
from lineament.storage.records import Within

_PLACED, _OPEN = 1.0, 0.6  # how far a list is believed: of a name that it puts on a face, and of the others


@dataclass(frozen=True, eq=False)
class Taught:
    """What a gallery's faces teach, whatever their names."""

    ids: Integers
    photos: Integers
    pictures: list[Picture]
    scenes: Integers  # pairs of a row and a scene
    spread: Spread

    @cached_property
    def nearest(self) -> Integers:
        """Each face's neighbours by their ids, or 0."""
        return np.where(self.spread.neighbours == NONE, 0, self.ids[self.spread.neighbours])


@dataclass(frozen=True, eq=False)
class Shortlists:
    """Every unnamed face's shortlist, at one revision. The ranking's people are places in `person_ids`."""

    taught: Taught
    ranking: Ranking
    person_ids: Integers
    names: dict[int, str]
    dating: Dating
    relations: dict[tuple[int, int], str]  # what the second is to the first

    def sure(self, grouped_with: Mapping[int, int | None]) -> dict[int, int]:
        """The faces whose first candidate is sure enough to suggest, each with that person."""
        ranking = self.ranking
        columns = self.taught.ids[ranking.rows], self.person_ids[ranking.people[:, 0]], ranking.probabilities[:, 0]
        firsts = zip(*(each.tolist() for each in columns), strict=True)
        return {
            face: one for face, one, chance in firsts if chance >= (LIKELY if grouped_with.get(face) == one else SURE)
        }

    def with_faces(self) -> set[int]:
        """The people who have a confirmed face to go by."""
        return {*self.person_ids[self.ranking.taught.counts > 0].tolist()}


class Shortlister:
    """Works shortlists out when they are asked for, and again only after a change."""

    def __init__(self, database: Database, judge: Callable[[], Judge]) -> None:
        self._database, self._judge, self._working = database, judge, threading.RLock()
        self._taught: Taught | None = None
        self._held: tuple[int, Shortlists | None] | None = None

    def forget(self) -> None:
        with self._working:
            self._taught = self._held = None

    def current(self) -> Shortlists | None:
        """None if no face lacks a name, or there is nobody whom one could be."""
        with self._working:
            revision = self._database.revision()
            if not self._held or self._held[0] != revision or self._database.is_older:
                earlier = self._held[1].ranking.candidates if self._held and self._held[1] else None
                self._held = None
                self._held = revision, self._ranked(earlier)
            return self._held[1]

    def relearn(self) -> Taught | None:
        """Find every face's neighbours afresh. None if there are no faces."""
        with self._working:
            self._held = None
            with self._database.reading() as connection:
                table = neighbours.face_table(connection)
            return self._learn(table, afresh=True) if table.size else None

    def _ranked(self, earlier: Candidates | None) -> Shortlists | None:
        with self._database.reading() as connection:
            table, names = neighbours.face_table(connection), dict(people.all_names(connection))
            if not names or table[2].all():
                return None
            said = _Said(connection, names)
        taught = self._learn(table)
        ranking = rank(taught.spread, said.facts(taught, table[2]), self._judge().thresholds, earlier)
        return Shortlists(taught, ranking, said.person_ids, names, said.dating, said.relations)

    def _learn(self, table: Integers, *, afresh: bool = False) -> Taught:
        ids, photos, held = table[0], table[1], self._taught
        with self._database.reading() as connection:
            within = places_in_files(connection)
            places = [within.get(face_id, Within()) for face_id in ids.tolist()]
            pictures = [(photo, place.print) for photo, place in zip(photos.tolist(), places, strict=True)]
            if held and not afresh and np.array_equal(held.ids, ids) and held.pictures == pictures:
                return held
            stored = neighbours.read_neighbours(connection, NEIGHBOURS)
        self._taught, looks = None, Looks.gathered(len(ids), self._looks(ids, photos, held))
        del held
        each = scenes_among(photos, places)
        scenes = np.column_stack([np.repeat(np.arange(len(ids)), [*map(len, each)]), [*chain.from_iterable(each)]])
        known, sought = np.full((len(ids), NEIGHBOURS), NONE), np.ones(len(ids), bool)
        if not afresh:  # a face is sought again if it is new, or one of its neighbours is gone
            rows, nearest = (_rows_of(ids, each) for each in stored)
            whole = (rows != NONE) & ((nearest != NONE) | (stored[1] == 0)).all(axis=1)
            known[rows[whole]], sought[rows[whole]] = nearest[whole], False
        spread = spread_faces(looks, np.array([scene.start for scene in each]), known, sought)
        self._taught = Taught(ids, photos, pictures, scenes, spread)
        return self._taught

    def _looks(self, ids: Integers, photos: Integers, held: Taught | None) -> Iterator[tuple[Integers, Looks]]:
        """Yield rows and their looks. Only new faces are profiled, a few to a transaction, so that no writer waits."""
        kept = np.zeros(len(ids), bool)
        if held:
            earlier = _rows_of(held.ids, ids)
            kept = (earlier != NONE) & (held.photos[earlier] == photos)
            yield np.flatnonzero(kept), held.spread.faces[earlier[kept]]
        new = np.flatnonzero(~kept)
        for rows in np.array_split(new, len(new) // 2048 + 1) if len(new) else ():
            with self._database.reading() as connection:
                faces = observed(connection, ids[rows])
            yield rows, Looks.of(self._judge().profile(faces))


def scenes_among(photos: Integers, places: Sequence[Within]) -> list[range]:
    """Each face's scenes. Each page, and each print on one, is a picture of its own."""
    pictures = [(photo, place.page, place.print) for photo, place in zip(photos.tolist(), places, strict=True)]
    return shared_scenes(pictures, [(place.start, place.end) for place in places])


class _Said:
    """All that users, catalogues and trees have said, as it is read in one transaction."""

    def __init__(self, connection: Connection, names: dict[int, str]) -> None:
        self.person_ids, self.dating = np.array(sorted(names)), Dating(connection)
        everyone = relatives_of(connection).items()
        self.relations = {(one, other.person_id): str(other.relation) for one, theirs in everyone for other in theirs}
        self._refused, self._entries, owners = (
            neighbours.refusals(connection),
            read_entries(connection),
            groups.owners(connection),
        )
        self._placed = {face: owners[group] for face, group in groups.reasoned(connection).items() if group in owners}

    def facts(self, taught: Taught, owner_ids: Integers) -> Facts:
        dating, ids, owners = self.dating, self.person_ids.tolist(), _rows_of(self.person_ids, owner_ids)
        dates = None
        if dating.lives:
            taken = [dating.annotations.date(*picture) for picture in taught.pictures]
            dates = Dates.of(
                taken, [dating.lives.get(one, Life()) for one in ids], [one in dating.copied for one in ids]
            )
        related, refused = (np.array([*pairs], np.int64).reshape(-1, 2) for pairs in (self.relations, self._refused))
        refused = np.column_stack([_rows_of(taught.ids, refused[:, 0]), _rows_of(self.person_ids, refused[:, 1])])
        kin, listed = _rows_of(self.person_ids, related), self._listed(taught, owner_ids)
        return Facts(len(ids), owners, taught.scenes, dates, kin, refused[refused[:, 0] != NONE], *listed)

    def _listed(self, taught: Taught, owner_ids: Integers) -> tuple[Integers, Floats]:
        """Each unnamed face with each name of its picture that is on no other face, and that name's chance."""
        rows_in, found = defaultdict[int, list[int]](list), list[tuple[int, int, float]]()
        for row in np.flatnonzero(
            np.isin(taught.photos, [*self._entries]) | np.isin(taught.ids, [*self._placed])
        ).tolist():
            rows_in[taught.pictures[row][0]].append(row)
        ids, owners = taught.ids.tolist(), owner_ids.tolist()
        for photo, rows in rows_in.items():
            found += [
                (row, self._placed[ids[row]], _PLACED) for row in rows if ids[row] in self._placed and not owners[row]
            ]
            for number in {taught.pictures[row][1] for row in rows}:
                theirs = [entry for entry in self._entries.get(photo, ()) if entry.print in (None, number)]
                is_own = any(entry.print for entry in theirs)
                beside = [row for row in rows if not is_own or taught.pictures[row][1] == number]
                names = {one.person_id for entry in theirs for one in entry.names if one.person_id}
                names -= {
                    owners[row] or self._placed.get(ids[row]) for row in beside if taught.pictures[row][1] == number
                }
                free = [row for row in beside if not owners[row] and ids[row] not in self._placed]
                share = _OPEN / max(len(names), len(free), 1)
                found += [(row, one, share) for row in free if taught.pictures[row][1] == number for one in names]
        table = np.array(found).reshape(-1, 3)
        table = table[np.argsort(table[:, 0], kind="stable")]
        pairs = np.column_stack([table[:, 0].astype(np.int64), _rows_of(self.person_ids, table[:, 1].astype(np.int64))])
        return pairs, table[:, 2]


def _rows_of(rising: Integers, ids: Integers) -> Integers:
    """Where each id is, or NONE."""
    rows = np.searchsorted(rising, ids).clip(max=len(rising) - 1)
    return np.where(rising[rows] == ids, rows, NONE)
