"""Take on only as much as fits in memory, and refuse the rest before reading it."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineament.server.answers import refusal

MOST_REQUESTS = 64
MOST_UPLOAD_BYTES, MOST_OTHER_BYTES = 100_000_000, 1_000_000  # of one request
MOST_BYTES_IN_ALL = 500_000_000
PATIENCE_SECONDS = 30  # for a body's next piece, so that a stalled client gives up its place
RETRY = {"Retry-After": "1"}
_BUSY = "the server is busy; try again in a moment"


class Intake:
    """Limits the size and number of waiting requests. It runs on the event loop alone, so it needs no lock."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, received = Headers(scope=scope), 0
        is_upload = headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit = MOST_UPLOAD_BYTES if is_upload else MOST_OTHER_BYTES
        too_large = f"the request is over the limit of {limit // 10**6} MB"
        too_large += "" if is_upload else "; send photos as multipart/form-data"

        async def counted() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"no more of the request came for {PATIENCE_SECONDS} seconds") from None
            size = len(message.get("body", b""))
            received += size
            self._bytes += size
            if received > limit:
                raise HTTPException(413, too_large)
            if size and self._bytes > MOST_BYTES_IN_ALL:
                raise HTTPException(503, _BUSY, RETRY)
            return message

        if int(headers.get("content-length", 0)) > limit:
            await refusal(413, too_large)(scope, receive, send)
        elif self._requests >= MOST_REQUESTS and scope["path"] not in ("/api/health", "/api/ready", "/metrics"):
            await refusal(503, _BUSY, RETRY)(scope, receive, send)
        else:
            self._requests += 1
            try:
                await self._app(scope, counted, send)
            finally:
                self._requests -= 1
                self._bytes -= received
