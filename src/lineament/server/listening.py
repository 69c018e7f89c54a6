"""Open a port, and answer on it until told to stop."""

import errno
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from lineament import LineamentError

# uvicorn's own log of requests is off, because a request's line may hold a name.
SERVER_OPTIONS: dict[str, Any] = {
    "access_log": False,
    "log_level": "error",
    "lifespan": "off",
    "ws": "none",
    "proxy_headers": False,
    "server_header": False,
    "timeout_graceful_shutdown": 30,
}


def listen(host: str, port: int) -> socket.socket:
    try:
        places = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(places)  # IPv4 first
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        causes = {
            errno.EADDRINUSE: "the port is in use; choose another with --port",
            errno.EADDRNOTAVAIL: "not an address of this machine",
            errno.EACCES: "no permission to use this port; choose one above 1023 with --port",
        }
        told = str(getattr(error, "strerror", None) or error).lower()
        raise LineamentError(f"{host}:{port}: {causes.get(getattr(error, 'errno', 0), told)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def server_for(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, **SERVER_OPTIONS))
