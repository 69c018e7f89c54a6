"""The command that serves a gallery's page and API."""

import os
import re
import secrets
import sys
import threading
import webbrowser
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
    photos: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="A folder that the page may scan. Repeatable.")
    ] = None,
    open_page: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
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
    if absent := [folder for folder in photos or () if not os.path.isdir(folder)]:
        raise LineamentError(f"{absent[0]}: no such folder")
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
        app = create_app(Engine(opened, crops=not no_crops, folders=photos or ()), token)
        say(f"Serving {gallery} at {address}")
        if token and "#" not in address:
            say("The page will ask for the token that you set")
        say("Press Ctrl+C to stop")
        if open_page:  # the socket is listening already, so the browser only waits a moment
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server_for(app).run([listener])
