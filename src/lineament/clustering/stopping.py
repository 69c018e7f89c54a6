"""Let long sums on a thread of their own be paused or stopped between their parts."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress


class _StoppedError(Exception):
    pass


class Stoppable(threading.Thread):
    """A thread whose work ends at its next `stop_if_asked`, once `stop` is called."""

    def __init__(self, work: Callable[[], object], name: str) -> None:
        super().__init__(name=name, daemon=False)
        self._work, self.is_stopped, self.resumes_at = work, False, 0.0

    def run(self) -> None:
        with suppress(_StoppedError):
            self._work()

    def pause(self, seconds: float) -> None:
        """Have it rest at its next `stop_if_asked`, until this long from now. It does a part between any two rests."""
        self.resumes_at = time.monotonic() + seconds

    def stop(self) -> None:
        self.is_stopped = True
        self.join()


def stop_if_asked() -> None:
    """Stop the work of a `Stoppable` that was asked to, or whose program is ending. Any other thread goes on."""
    if isinstance(thread := threading.current_thread(), Stoppable):
        if thread.is_stopped or not threading.main_thread().is_alive():
            raise _StoppedError
        if (rest := thread.resumes_at - time.monotonic()) > 0:
            time.sleep(rest)
