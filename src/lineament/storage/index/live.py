"""Keep the index in step with the gallery by reading only the people who have changed."""

import threading
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from lineament.arrays import Floats
from lineament.calibration.scorer import Scorer
from lineament.errors import StorageError
from lineament.storage.database import Database
from lineament.storage.index.exact import Index
from lineament.storage.index.loading import NAMED, load_index
from lineament.storage.index.pgvector import rank_in_database
from lineament.storage.index.ranking import Ranking, rank_people
from lineament.storage.statements import among, integers, joined
from lineament.storage.tables import clock, faces, people

_MOST_CHANGED = 5000  # people; past that, loading everyone is as quick
_MOST_RECENT = 10_000  # faces, before they are merged with the rest
_CLOCK = select(clock.c.tick, clock.c.removals)


class _Held(NamedTuple):
    tick: int | tuple[int, int]
    removals: int
    layers: tuple[Index, ...]  # all as they were loaded; then, if any have changed since, those people


class LiveIndex:
    """An index that follows a gallery. Changed people are searched apart, and their old rows passed over."""

    def __init__(self, database: Database) -> None:
        self._database, self._updating = database, threading.RLock()
        self._held: _Held | None = None

    def refresh(self) -> None:
        """Update the index now, if one is held. Whatever happens, the old one is let go."""
        if held := self._held:
            try:
                self.current(held.layers[0].embeddings.shape[1])
            except StorageError:
                self._held = None

    def rank(
        self, dimensions: int, probes: Floats, top: int, scorer: Scorer | None = None, *, in_memory: bool = False
    ) -> Ranking:
        """Rank people by the `scorer`, or else the cosine. A database searches for itself, unless `in_memory`."""
        if self._database.is_remote and not in_memory:
            return rank_in_database(self._database, dimensions, probes, top, scorer)
        layers = self._layers(dimensions)
        shown, named = map(sum, zip(*(index.size() for index in layers), strict=True))
        return Ranking(rank_people(layers, probes, top, scorer), layers, shown, named)

    def current(self, dimensions: int) -> Index:
        """Everyone, as one index."""
        if len(layers := self._layers(dimensions)) == 1:
            return layers[0]
        with self._updating:
            layers = self._layers(dimensions)
            assert self._held
            self._held = self._held._replace(layers=(merged := _merged(*layers) if layers[1:] else layers[0],))
            return merged

    def of_person(self, connection: Connection, dimensions: int, person_id: int) -> Index:
        return load_index(self._database, connection, dimensions, among(faces.c.person_id, [person_id]))

    def _layers(self, dimensions: int) -> tuple[Index, ...]:
        with self._database.reading() as connection:
            held, (tick, _) = self._held, self._clock(connection)
        if held and held.tick == tick:
            return held.layers
        with self._updating, self._database.reading() as connection:
            held, (tick, removals) = self._held, self._clock(connection)
            if not held or held.tick != tick:
                layers = self._updated(connection, held, removals) if held else None
                held = self._held = None  # so that the old and the new are not both in memory
                layers = layers or (load_index(self._database, connection, dimensions, NAMED),)
                held = self._held = _Held(tick, removals, layers)
            return held.layers

    def _clock(self, connection: Connection) -> tuple[int | tuple[int, int], int]:
        row = connection.execute(_CLOCK).first()
        return (row.tick, row.removals) if row else (self._database.file_stamp(), 0)

    def _updated(self, connection: Connection, held: _Held, removals: int) -> tuple[Index, ...] | None:
        """Load the people who have changed. Gives None if they are so many that loading everyone is quicker."""
        if not isinstance(held.tick, int):
            return None
        first, *recent = held.layers
        changed = np.array(connection.scalars(select(people.c.id).where(people.c.revision > held.tick)).all(), np.int64)
        if removals != held.removals:
            known = np.concatenate([index.person_ids for index in held.layers])
            changed = np.union1d(changed, np.setdiff1d(known, integers(connection.scalar(select(joined(people.c.id))))))
        if len(changed := np.unique(changed)) > _MOST_CHANGED:
            return None
        new = load_index(
            self._database, connection, first.embeddings.shape[1], among(faces.c.person_id, changed), changed
        )
        new = _merged(recent[0].without(changed), new) if recent else new
        layers = first.without(np.union1d(first.outdated, changed)), new
        # Someone who was erased, by whichever process, does not stay in memory.
        return (_merged(*layers),) if removals != held.removals or len(new.face_ids) > _MOST_RECENT else layers


def _merged(old: Index, new: Index) -> Index:
    """Merge two indexes. The rows of `new` take the place of those that are outdated."""
    ids, parts, last = old.outdated, [], 0
    edges = (np.searchsorted(index.owners, ids + after).tolist() for index in (old, new) for after in (0, 1))
    for start, end, new_start, new_end in zip(*edges, strict=True):
        parts += [(old, slice(last, start)), (new, slice(new_start, new_end))]
        last = end
    parts.append((old, slice(last, None)))
    face_ids, owners, embeddings = (
        np.concatenate([getattr(index, name)[part] for index, part in parts])
        for name in ("face_ids", "owners", "embeddings")
    )
    names, external_ids = dict(old.names), dict(old.external_ids)
    for person_id in ids.tolist():
        names.pop(person_id, None)
        external_ids.pop(person_id, None)
    return Index(face_ids, owners, embeddings, old.observe, names | new.names, external_ids | new.external_ids)
