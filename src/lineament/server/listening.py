"""Open a port, and answer on it until told to stop."""

import errno
import logging
import socket

import uvicorn
from starlette.types import ASGIApp

from lineament import LineamentError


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
    # A request's line may hold a name, and the form parser quotes the bytes that it trips on.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    config = uvicorn.Config(
        app, access_log=False, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    return uvicorn.Server(config)
