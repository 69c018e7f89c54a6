"""What the routes work with: a gallery, its recognizer, and the threads that may hold a decoded photo."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lineament import Gallery

Result = TypeVar("Result")


class Engine:
    def __init__(self, gallery: Gallery, *, crops: bool) -> None:
        self.gallery, self.recognizer, self.crops = gallery, gallery.recognizer, crops
        self._workers = ThreadPoolExecutor(self.recognizer.workers)
        self.grouping = threading.Lock()

    async def run(self, work: Callable[[], Result]) -> Result:
        """Only a few photos are decoded at once, however many requests wait."""
        return await asyncio.wrap_future(self._workers.submit(work))
