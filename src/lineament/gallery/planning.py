"""Keep the queue's heaps and shortlists near enough to the gallery that no question waits for them."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from lineament.clustering.stopping import Stoppable
from lineament.errors import StorageError
from lineament.gallery.heaps import Heaps, live_heaps, stored_heaps
from lineament.gallery.said import Taught
from lineament.gallery.shortlisting import Shortlister, Shortlists
from lineament.storage.database import Database, revision_of
from lineament.storage.queries import questions

SMALL = 2500  # faces. With no more, a plan is made for each question
REST_SECONDS = 20  # between plans in the background, each of which slows the answers that it meets
_ANSWER_SECONDS = 0.15


@dataclass(frozen=True, eq=False)
class Plan:
    """What to ask, as of one revision."""

    revision: int
    heaps: Heaps
    taught: Taught | None = None
    shortlists: Shortlists | None = None
    is_pending: bool = False  # it has only the stored groups, and a better one is on its way
    answered: set[int] = field(default_factory=set)  # the first face of each heap that has been answered since


class Planner:
    def __init__(self, database: Database, shortlister: Shortlister, can_rank: Callable[[], bool]) -> None:
        self._database, self._shortlister, self._can_rank = database, shortlister, can_rank
        self._planning, self._starting = threading.Lock(), threading.Lock()
        self._plan: Plan | None = None
        self._sketch: Plan | None = None
        self._thread: Stoppable | None = None
        self._planned_at, self._erasure = 0.0, 0

    def at_hand(self) -> Plan:
        """A plan without waiting. In a large gallery it may be some answers behind, or pending."""
        with self._database.reading() as connection:
            is_small = questions.last_face(connection) <= SMALL
        if is_small:
            return self.current()
        return self._plan or self._sketch or self._sketched()

    def current(self) -> Plan:
        """A plan of the gallery as it is now, however long that takes."""
        with self._planning:
            plan = self._plan
            if not plan or plan.revision != self._database.revision() or self._database.is_older:
                erasure, plan = self._database.last_erasure(), self._made()
                self._plan, self._sketch, self._planned_at, self._erasure = plan, None, time.monotonic(), erasure
            return plan

    def whole(self) -> Plan:
        """A plan that is not pending, though it may be behind."""
        if (plan := self.at_hand()).is_pending:
            with self._planning:  # which a plan that is being made holds
                plan = self._plan or plan
        return self.current() if plan.is_pending else plan

    def about(self, person_id: int) -> Plan:
        """A plan that knows a person's faces. In a large gallery it may be `REST_SECONDS` behind, but for erasures."""
        plan, is_recent = self.at_hand(), time.monotonic() - self._planned_at <= REST_SECONDS
        knows = plan.shortlists and person_id in plan.shortlists.with_faces()
        return plan if knows and is_recent and self._erasure == self._database.last_erasure() else self.current()

    def catch_up(self, plan: Plan, revision: int) -> None:
        """Start on a new plan in the background, if this one is behind and it is time."""
        is_due = plan.revision != revision and time.monotonic() - self._planned_at > REST_SECONDS
        with self._starting:
            if (plan.is_pending or is_due) and not (self._thread and self._thread.is_alive()):
                self._thread = Stoppable(self._in_the_background, "lineament-queue")
                self._thread.start()

    def give_way(self) -> None:
        """Leave the processor to an answer and the question after it."""
        if thread := self._thread:
            thread.pause(_ANSWER_SECONDS)

    def forget(self) -> None:
        """Stop any work in the background, and let go of the plans."""
        with self._starting:
            if self._thread:
                self._thread.stop()
            with self._planning:
                self._plan = self._sketch = self._thread = None

    def _in_the_background(self) -> None:
        with suppress(StorageError):  # the next question meets it too, and has someone to tell
            self.current()

    def _sketched(self) -> Plan:
        with self._database.reading() as connection:
            revision, faces = revision_of(connection), questions.unsettled(connection)
        self._sketch = sketch = Plan(revision, stored_heaps(faces), is_pending=True)
        return sketch

    def _made(self) -> Plan:
        with self._database.reading() as connection:
            revision, faces = revision_of(connection), questions.unsettled(connection)
        if self._can_rank():
            if shortlists := self._shortlister.current():
                return Plan(revision, live_heaps(faces, shortlists.taught, shortlists), shortlists.taught, shortlists)
            if len(faces.ids) and (taught := self._shortlister.taught()):
                return Plan(revision, live_heaps(faces, taught, None), taught)
        return Plan(revision, stored_heaps(faces))
