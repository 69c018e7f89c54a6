"""Let long sums on a thread of their own be stopped between their parts."""

import threading
from collections.abc import Callable
from contextlib import suppress


class _StoppedError(Exception):
    pass


class Stoppable(threading.Thread):
    """A thread whose work ends at its next `stop_if_asked`, once `stop` is called."""

    def __init__(self, work: Callable[[], object], name: str) -> None:
        super().__init__(name=name, daemon=False)
        self._work, self.is_stopped = work, False

    def run(self) -> None:
        with suppress(_StoppedError):
            self._work()

    def stop(self) -> None:
        self.is_stopped = True
        self.join()


def stop_if_asked() -> None:
    """Stop the work of a `Stoppable` that was asked to, or whose program is ending. Any other thread goes on."""
    thread = threading.current_thread()
    if isinstance(thread, Stoppable) and (thread.is_stopped or not threading.main_thread().is_alive()):
        raise _StoppedError
