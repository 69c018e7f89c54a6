"""Keep a gallery's shortlists in step with it. Nothing that names teach is stored, so an erasure leaves none of it."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lineament.arrays import Integers
from lineament.calibration.decisions import Judge
from lineament.clustering.scenes import shared_scenes
from lineament.clustering.stopping import stop_if_asked
from lineament.gallery.dating import Dating
from lineament.gallery.said import Said, Taught
from lineament.results import Sighting
from lineament.shortlists.candidates import Candidates
from lineament.shortlists.ranking import LIKELY, SURE, Ranking, is_shortlisted, rank
from lineament.shortlists.searching import NONE, rows_of
from lineament.shortlists.spreading import NEIGHBOURS, Looks, spread_faces
from lineament.storage.database import Connection, Database
from lineament.storage.queries import neighbours, people
from lineament.storage.queries.embeddings import observed
from lineament.storage.queries.faces import places_in_files
from lineament.storage.records import Within

_BEST, _LATEST = 5, 3  # the people who are weighed again for one face: its likeliest, and those who were changed last


@dataclass(frozen=True, eq=False)
class Shortlists:
    """Every unnamed face's shortlist, at one revision. The ranking's people are places in `person_ids`."""

    taught: Taught
    ranking: Ranking
    said: Said

    @property
    def person_ids(self) -> Integers:
        return self.said.person_ids

    def places(self, face_ids: Integers) -> Integers:
        """Where each face is in the ranking, or NONE."""
        return rows_of(self.ranking.rows, rows_of(self.taught.ids, face_ids))

    def sure(self, grouped_with: Mapping[int, int | None]) -> dict[int, int]:
        """The faces whose first candidate is sure enough to suggest, each with that person."""
        ranking = self.ranking
        columns = self.taught.ids[ranking.rows], self.person_ids[ranking.people[:, 0]], ranking.probabilities[:, 0]
        firsts = zip(*(each.tolist() for each in columns), strict=True)
        return {
            face: one for face, one, chance in firsts if chance >= (LIKELY if grouped_with.get(face) == one else SURE)
        }

    def chances_of(self, person_id: int) -> dict[int, float]:
        """The faces whose shortlists have this person, each with their probability."""
        ranking = self.ranking
        at, column = np.nonzero(is_shortlisted(ranking.probabilities) & (self.person_ids[ranking.people] == person_id))
        ids, chances = self.taught.ids[ranking.rows[at]], ranking.probabilities[at, column]
        return dict(zip(ids.tolist(), chances.tolist(), strict=True))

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

    def of_one(
        self, connection: Connection, face: Sighting, taught: Taught, earlier: Shortlists | None
    ) -> Shortlists | None:
        """One unnamed face's shortlist as it is now, without a pass over the gallery.

        It weighs only the people whom the face had `earlier`, and those whom a change since may have brought near.
        """
        (row,), person_ids = rows_of(taught.ids, asked := np.array([face.face_id])), [face.suggested_id or 0]
        if earlier and (place := earlier.places(asked)[0]) != NONE:
            person_ids += earlier.person_ids[earlier.ranking.people[place, :_BEST]].tolist()
        photo_id = int(taught.photos[row])
        if not (names := neighbours.people_around(connection, taught.nearest[row], photo_id, person_ids, _LATEST)):
            return None
        ids, owner_ids = neighbours.faces_around(connection, names, photo_id)
        dating = Dating(connection, [photo_id], names, copied=earlier.said.dating.copied if earlier else set())
        said, rows = Said(connection, names, dating, [photo_id]), rows_of(taught.ids, ids)
        facts = said.facts(taught, rows[rows != NONE], owner_ids[rows != NONE])
        ranking = rank(taught.spread, facts, self._judge().thresholds, whole=earlier.ranking if earlier else None)
        return Shortlists(taught, ranking, said)

    def taught(self, *, afresh: bool = False) -> Taught | None:
        """What the faces teach; None if there are none. `afresh` finds every face's neighbours again."""
        with self._working:
            self._held = None if afresh else self._held
            with self._database.reading() as connection:
                table = neighbours.face_table(connection)
            return self._learn(table, afresh=afresh) if table.size else None

    def _ranked(self, earlier: Candidates | None) -> Shortlists | None:
        with self._database.reading() as connection:
            table, names = neighbours.face_table(connection), dict(people.all_names(connection))
            if not names or table[2].all():
                return None
            said = Said(connection, names, Dating(connection))
        taught = self._learn(table)
        facts = said.facts(taught, np.arange(len(taught.ids)), table[2])
        return Shortlists(taught, rank(taught.spread, facts, self._judge().thresholds, earlier), said)

    def _learn(self, table: Integers, *, afresh: bool = False) -> Taught:
        ids, photos, held = table[0], table[1], self._taught
        with self._database.reading() as connection:
            within, whole_file = places_in_files(connection), Within()
            places = [within.get(face_id, whole_file) for face_id in ids.tolist()]
            prints = np.array([place.print or 0 for place in places])
            if held and not afresh and np.array_equal((held.ids, held.photos, held.prints), (ids, photos, prints)):
                return held
            stored = neighbours.read_neighbours(connection, NEIGHBOURS)
        self._taught, looks = None, Looks.gathered(len(ids), self._looks(ids, photos, held))
        del held
        each = scenes_among(photos, places)
        scenes = np.column_stack([np.repeat(np.arange(len(ids)), [*map(len, each)]), [*chain.from_iterable(each)]])
        known, sought = np.full((len(ids), NEIGHBOURS), NONE), np.ones(len(ids), bool)
        if not afresh:  # a face is sought again if it is new, or one of its neighbours is gone
            rows, nearest = (rows_of(ids, each) for each in stored)
            whole = (rows != NONE) & ((nearest != NONE) | (stored[1] == 0)).all(axis=1)
            known[rows[whole]], sought[rows[whole]] = nearest[whole], False
        spread = spread_faces(looks, np.array([scene.start for scene in each]), known, sought)
        self._taught = Taught(ids, photos, prints, scenes, spread)
        return self._taught

    def _looks(self, ids: Integers, photos: Integers, held: Taught | None) -> Iterator[tuple[Integers, Looks]]:
        """Yield rows and their looks. Only new faces are profiled, a few to a transaction, so that no writer waits."""
        kept = np.zeros(len(ids), bool)
        if held:
            earlier = rows_of(held.ids, ids)
            kept = (earlier != NONE) & (held.photos[earlier] == photos)
            yield np.flatnonzero(kept), held.spread.faces[earlier[kept]]
        new = np.flatnonzero(~kept)
        for rows in np.array_split(new, len(new) // 2048 + 1) if len(new) else ():
            stop_if_asked()
            with self._database.reading() as connection:
                faces = observed(connection, ids[rows])
            yield rows, Looks.of(self._judge().profile(faces))


def scenes_among(photos: Integers, places: Sequence[Within]) -> list[range]:
    """Each face's scenes. Each page, and each print on one, is a picture of its own."""
    pictures = [(photo, place.page, place.print) for photo, place in zip(photos.tolist(), places, strict=True)]
    return shared_scenes(pictures, [(place.start, place.end) for place in places])
