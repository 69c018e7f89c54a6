"""The command that serves a gallery's page and API."""

import re
import secrets
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.output import complain, say

_SERVER_EXTRA = ("fastapi", "uvicorn", "python_multipart")


@options.configured()
def serve(
    config: Config,
    gallery: options.GalleryPath,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(metavar="TEXT", envvar="LINEAMENT_TOKEN", help="Require this token. One is made if needed."),
    ] = None,
    no_crops: options.NoCrops = False,
) -> None:
    """Serve a review page and an HTTP API for a gallery, and create it if need be."""
    if missing := [name for name in _SERVER_EXTRA if find_spec(name) is None]:
        raise LineamentError(
            f'serve needs {missing[0]}, of the server extra: run `pip install ".[server]"` in the clone'
        )
    from lineament.server.access import is_loopback
    from lineament.server.app import create_app
    from lineament.server.engine import Engine
    from lineament.server.listening import address_of, listen, server_for

    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,512}", token, re.ASCII):
        raise LineamentError("a token has 16 to 512 characters: letters, digits, and any of - . _ ~ + / =")
    with (
        listen(host, port) as listener,
        options.gallery_to_fill(gallery, config) as opened,
    ):
        address = address_of(listener)
        if not is_loopback(listener.getsockname()[0]):
            complain("other machines can connect, and nothing is encrypted; use a TLS proxy or an SSH tunnel")
            if token is None:
                token = secrets.token_urlsafe(24)
                address += f"#token={token}"  # a browser sends no fragment, so no proxy logs it
        app = create_app(Engine(opened, crops=not no_crops), token)
        say(f"Serving {gallery} at {address}")
        say("Press Ctrl+C to stop")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server_for(app).run([listener])
