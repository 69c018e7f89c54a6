"""Metrics and a log of requests. Both know a request by its route's template, so neither can hold a name or a face."""

import json
import os
import sys
import time
from datetime import UTC, datetime

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # where several workers add up their counts
_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE")


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        labels = ("method", "route")
        self.requests = Counter("lineament_requests", "Answered", (*labels, "status"), registry=self._registry)
        self.seconds = Histogram("lineament_request_seconds", "Until answered", labels, registry=self._registry)

    def answer(self) -> Response:
        registry = self._registry
        if SHARED_FOLDER in os.environ:
            MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class Observing:
    def __init__(self, app: ASGIApp, metrics: Metrics, *, log: bool) -> None:
        self._app, self._metrics, self._log = app, metrics, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            seconds, route = time.perf_counter() - start, getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            self._metrics.requests.labels(method, route, status).inc()
            self._metrics.seconds.labels(method, route).observe(seconds)
            if self._log:
                line = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "method": method, "route": route}
                sys.stderr.write(json.dumps(line | {"status": status, "seconds": round(seconds, 4)}) + "\n")
