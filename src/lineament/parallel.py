"""Spread work over threads, keeping its order and holding only a few results at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from lineament.errors import PhotoError

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_photos(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[tuple[Item, Result | PhotoError]]:
    """Each item with its result, in order. A photo that cannot be used gives its error, and the rest go on."""

    def attempt(item: Item) -> Result | PhotoError:
        try:
            return work(item)
        except PhotoError as error:
            return type(error)(error.photo, error.cause)  # without the traceback, which holds the decoded photo

    pool = ThreadPoolExecutor(threads)
    pending: deque[tuple[Item, Future[Result | PhotoError]]] = deque()
    try:
        for item in items:
            pending.append((item, pool.submit(attempt, item)))
            if len(pending) > 8 * threads:
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for item, future in pending:
            yield item, future.result()
    finally:
        pool.shutdown(cancel_futures=True)
