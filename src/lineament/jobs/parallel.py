"""Spread work over threads, keeping its order and holding only a few results at a time."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context, ContextVar
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any, Self, TypeVar

from lineament.errors import PhotoError

Item = TypeVar("Item")
Result = TypeVar("Result")

_shared: ContextVar[Executor | None] = ContextVar("shared", default=None)
_AHEAD_IF_SHARED = 2  # others' work waits behind these


def usable_cores(most: int | None = None) -> int:
    """How many cores this process may run on, up to `most`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, most or cores)


@contextmanager
def sharing(pool: Executor) -> Iterator[None]:
    """Make this thread's calls on many photos, within the block, use a `pool` of threads in place of their own.

    The pool's size then bounds the photos that are decoded at once. Do not make such a call from one of its threads.
    """
    token = _shared.set(pool)
    try:
        yield
    finally:
        _shared.reset(token)


class Workers:
    """Threads that several stages of one job can share."""

    def __init__(self, threads: int, ahead: int = 8) -> None:
        """Start the threads. `ahead` items for each are taken before their turn."""
        self._borrowed = _shared.get()
        self._pool = self._borrowed or ThreadPoolExecutor(threads)
        self._ahead = threads * (min(ahead, _AHEAD_IF_SHARED) if self._borrowed else ahead)
        self._waiting, self._tickets = PriorityQueue[tuple[bool, int, Future[Any], Callable[[], Any]]](), count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._borrowed:
            self._pool.shutdown(cancel_futures=True)

    def map(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        is_quick: Callable[[Item], bool] = lambda _: False,
        *,
        urgent: bool = False,
    ) -> Iterator[tuple[Item, Result]]:
        """Yield each item with its result, in order. One that `is_quick` is not worth handing to another thread.

        `urgent` work goes before whatever else waits for these threads.
        """
        pending: deque[tuple[Item, Future[Result]]] = deque()
        for item in items:
            pending.append((item, future := Future[Result]()))
            if is_quick(item):
                future.set_result(work(item))
            else:  # in an empty context, or a document would wait on a shared pool for its own pages
                self._waiting.put((not urgent, next(self._tickets), future, partial(work, item)))
                self._pool.submit(Context().run, self._do_next).add_done_callback(self._cancel_next)
            while pending and (len(pending) > self._ahead or pending[0][1].done()):
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for item, future in pending:
            yield item, future.result()

    def _do_next(self) -> None:
        *_, future, task = self._waiting.get()
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)

    def _cancel_next(self, turn: Future[None]) -> None:
        """Give up a task for each turn that a pool drops as it shuts down, so that nobody waits for it."""
        if turn.cancelled():
            self._waiting.get()[2].cancel()


def or_error(work: Callable[[Item], Result]) -> Callable[[Item], Result | PhotoError]:
    """Wrap `work` so that a photo that cannot be used gives its error, and the rest go on."""

    def attempt(item: Item) -> Result | PhotoError:
        try:
            return work(item)
        except PhotoError as error:
            return error.about(error.photo)  # a copy, without the traceback, which holds the decoded photo

    return attempt


def map_photos(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[tuple[Item, Result | PhotoError]]:
    with Workers(threads) as workers:
        yield from workers.map(or_error(work), items)


def in_batches(items: Iterable[Item], seconds: float, most: int = 256) -> Iterator[list[Item]]:
    """Runs of items, each closed once it has taken this long to gather."""
    batch: list[Item] = []
    due = time.monotonic() + seconds
    for item in items:
        batch.append(item)
        if len(batch) == most or time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + seconds
    if batch:
        yield batch
