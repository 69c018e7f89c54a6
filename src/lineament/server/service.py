"""What the routes work with: a gallery, its recognizer, and the threads that may hold a decoded photo."""

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from lineament import Gallery

Result = TypeVar("Result")


class Service:
    def __init__(
        self, gallery: Gallery, *, crops: bool, folders: Sequence[str] = (), shared: str | None = None
    ) -> None:
        self.folders = [os.path.abspath(folder) for folder in folders]  # that jobs may open
        beside = f"{os.path.splitext(gallery.path)[0]}-shared" if os.path.isfile(gallery.path) else None
        self.shared = os.path.abspath(folder) if (folder := shared or beside) else None  # for albums and sheets
        self.gallery, self.recognizer, self.crops = gallery, gallery.recognizer, crops
        self.pool = ThreadPoolExecutor(self.recognizer.workers)
        self.grouping = threading.Lock()
        self.identity = gallery.browse.identity()

    async def run(self, work: Callable[[], Result]) -> Result:
        """Run work on the pool, so that only a few photos are decoded at once, however many requests wait."""
        return await asyncio.wrap_future(self.pool.submit(copy_context().run, work))
