"""What the routes work with: a gallery, its recognizer, and the threads that may hold a decoded photo."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lineament.gallery.gallery import Gallery

Result = TypeVar("Result")


class Engine:
    def __init__(self, gallery: Gallery, *, crops: bool) -> None:
        self.gallery, self.recognizer, self.crops = gallery, gallery._loaded(), crops
        self._workers = ThreadPoolExecutor(self.recognizer._pipeline.workers)

    async def run(self, work: Callable[[], Result]) -> Result:
        """Only a few photos are decoded at once, however many requests wait."""
        return await asyncio.wrap_future(self._workers.submit(work))
