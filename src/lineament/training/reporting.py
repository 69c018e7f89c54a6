"""How long work tells its caller where it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from lineament.jobs import Job

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]: ...


@dataclass(frozen=True)
class Reporter:
    note: Callable[[str], None]
    progress: Progress
    update: Callable[[str, int, int], None] = lambda stage, done, total: None
    job: Job = field(default_factory=Job)

    @classmethod
    def of(cls, job: Job | None) -> "Reporter":
        return cls(job.note, job.progress, job.update, job) if job else SILENT


SILENT = Reporter(lambda text: None, lambda items, total, label: iter(items))
