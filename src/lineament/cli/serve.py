"""The command that serves a gallery's page and API."""

import re
import secrets
import sys
from contextlib import suppress
from typing import Annotated

import typer

from lineament.cli import options
from lineament.cli.output import complain, say
from lineament.errors import LineamentError

_SERVER_EXTRA = ("fastapi", "uvicorn", "python_multipart")


def serve(
    gallery: options.GalleryPath,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(metavar="TEXT", envvar="LINEAMENT_TOKEN", help="Require this token. One is made if needed."),
    ] = None,
    no_crops: options.NoCrops = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Serve a review page and an HTTP API for a gallery, and create it if need be."""
    options.limit_threads(threads)
    options.require_extra("serve", "server", _SERVER_EXTRA)
    from lineament.server.access import is_loopback
    from lineament.server.app import create_app
    from lineament.server.engine import Engine
    from lineament.server.listening import address_of, listen, server_for

    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,512}", token, re.ASCII):
        raise LineamentError("a token has 16 to 512 characters: letters, digits, and any of - . _ ~ + / =")
    with (
        listen(host, port) as listener,
        options.open_gallery(gallery, model, threads, precision, calibration, device, create=True) as opened,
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
