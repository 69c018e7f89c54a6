"""The order in which threads take up work, and what becomes of work that they never reach."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from lineament.jobs.parallel import Workers, sharing


def test_urgent_work_passes_the_queue_and_each_result_is_its_items():
    done, queued = [], threading.Event()

    def work(item):
        assert queued.wait(20)
        done.append(item)
        return item.upper()

    def urgent():
        yield from "xy"
        queued.set()

    def usual():
        yield from "abcd"
        assert [*workers.map(work, urgent(), urgent=True)] == [("x", "X"), ("y", "Y")]

    with Workers(1) as workers:
        assert [*workers.map(work, usual())] == [*zip("abcd", "ABCD", strict=True)]
    assert "".join(done) in ("axybcd", "xyabcd")  # the thread takes its first while they are being queued


def test_nobody_waits_for_work_that_a_shared_pool_has_dropped():
    pool, dropped = ThreadPoolExecutor(1), threading.Event()

    def items():
        yield from range(3)
        pool.shutdown(wait=False, cancel_futures=True)
        dropped.set()

    with sharing(pool), Workers(2) as workers, pytest.raises(CancelledError):
        list(workers.map(lambda _: dropped.wait(20), items()))
