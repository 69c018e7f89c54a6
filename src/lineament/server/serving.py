"""Answer on a socket until told to stop, in this process or in several."""

import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass, field

import uvicorn
from starlette.types import ASGIApp

from lineament import Config, Gallery, PartlyReadWarning
from lineament.server.app import create_app
from lineament.server.listening import SERVER_OPTIONS, server_for
from lineament.server.observing import SHARED_FOLDER
from lineament.server.service import Service

_VARIABLE = "LINEAMENT_SERVER"


@dataclass(frozen=True)
class Settings:
    """All that a worker needs, beside the model's `Config`."""

    gallery: str = field(repr=False)
    crops: bool
    folders: list[str]
    token: str | None = field(repr=False)
    read_token: str | None = field(repr=False)
    log_requests: bool
    shared: str | None

    def app(self, gallery: Gallery) -> ASGIApp:
        warnings.simplefilter("ignore", PartlyReadWarning)  # it would log an upload's name, which may be a person's
        # A request takes the interpreter back after each query. Beside a job or a plan, each turn would wait 5 ms.
        sys.setswitchinterval(0.0002)
        service = Service(gallery, crops=self.crops, folders=self.folders, shared=self.shared)
        return create_app(service, self.token, read_token=self.read_token, log_requests=self.log_requests)


def serve_here(app: ASGIApp, listener: socket.socket) -> None:
    # Once its requests are answered, uvicorn raises the signal again, and by default that would skip the closing.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server_for(app).run([listener])


def serve_in_workers(settings: Settings, config: Config, listener: socket.socket, workers: int) -> None:
    """Answer in several processes, and replace one that dies."""
    with tempfile.TemporaryDirectory() as counts:
        packed = json.dumps([asdict(settings), asdict(config)], default=os.fspath)
        os.environ |= {_VARIABLE: packed, SHARED_FOLDER: counts}
        uvicorn.run(
            f"{__name__}:worker",
            factory=True,
            fd=listener.fileno(),
            workers=workers,
            timeout_worker_healthcheck=60,
            **SERVER_OPTIONS,
        )


def _end_with_supervisor() -> None:
    """Stop this worker when its supervisor is gone, which a kill gives no chance to say."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)


def worker() -> ASGIApp:
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    settings, config = json.loads(os.environ[_VARIABLE])
    return Settings(**settings).app(Gallery(settings["gallery"], Config(**config), create=False))
