"""Follow and cancel long work."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from lineament.errors import CancelledError, LineamentError

Item = TypeVar("Item")


class Job:
    """Follows and cancels a long call. Pass it to the call, then read it or cancel it from any thread.

    `stage`, `done` and `total` say where the work is, and `on_progress` is called with the job whenever they change.
    `notes` gathers what the command would print as warnings, such as each photo that could not be used.
    """

    def __init__(self, on_progress: Callable[["Job"], None] | None = None) -> None:
        self.stage, self.done, self.total = "", 0, 0
        self.notes: list[str] = []
        self.cancelled, self._on_progress = False, on_progress

    def cancel(self) -> None:
        """Make the call raise `CancelledError` after its current item. A scan keeps what it has saved."""
        self.cancelled = True

    def note(self, text: str) -> None:
        """Keep a warning from the work. Override it to show each as it comes."""
        self.notes.append(text)

    def skip(self, error: LineamentError) -> None:
        """Take the error of an item that the work leaves out. By default it becomes a note."""
        self.note(str(error))

    def progress(self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """Yield a stage's items, and count each as done."""
        self.update(label, 0, total)
        for done, item in enumerate(items, start=1):
            yield item
            self.update(label, done, total)

    def update(self, stage: str, done: int, total: int) -> None:
        """Record where the work is, and raise if it has been cancelled."""
        self.stage, self.done, self.total = stage, done, total
        if self._on_progress:
            self._on_progress(self)
        if self.cancelled:
            raise CancelledError(f"{stage.lower()} was cancelled after {done:,} of {total:,}")
