"""The command that serves a gallery's page and API."""

import os
import re
import secrets
import sys
import threading
import webbrowser
from dataclasses import replace
from typing import Annotated

import typer

from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.output import complain, say
from lineament.errors import require_extra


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
    read_token: Annotated[
        str | None, typer.Option(metavar="TEXT", envvar="LINEAMENT_READ_TOKEN", help="A token that may only read.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Processes that answer.")] = 1,
    log_requests: Annotated[bool, typer.Option("--log-requests", help="A line of JSON each, with no names.")] = False,
    photos: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="A folder that the page may scan. Repeatable.")
    ] = None,
    share_to: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where the page writes albums. Default: beside the gallery.")
    ] = None,
    open_page: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
    no_crops: options.NoCrops = False,
) -> None:
    """Serve a review page and an HTTP API for a gallery, and create it if need be."""
    require_extra("server", "fastapi uvicorn python_multipart prometheus_client", "serve")
    from lineament.server.access import is_loopback
    from lineament.server.listening import address_of, listen
    from lineament.server.serving import Settings, serve_here, serve_in_workers

    if not all(re.fullmatch(r"[\w.~+/=-]{16,512}", each, re.ASCII) for each in (token, read_token) if each is not None):
        raise LineamentError("a token has 16 to 512 characters: letters, digits, and any of - . _ ~ + / =")
    if token and token == read_token:
        raise LineamentError("the token that may only read must differ from the other")
    if workers > 1 and (os.name != "posix" or gallery == ":memory:"):
        raise LineamentError("--workers needs Linux or macOS, and a gallery in a file or a database")
    if workers > 1 and not config.threads:
        config = replace(config, threads=max((os.cpu_count() or 1) // workers, 1))
    if absent := [folder for folder in photos or () if not os.path.isdir(folder)]:
        raise LineamentError(f"{absent[0]}: no such folder")
    with (
        listen(host, port) as listener,
        options.gallery_to_fill(gallery, config) as opened,
    ):
        address = address_of(listener)
        if is_exposed := not is_loopback(listener.getsockname()[0]):
            complain("other machines can connect, and nothing is encrypted; use a TLS proxy or an SSH tunnel")
        if token is None and (is_exposed or read_token):
            token = secrets.token_urlsafe(24)
            address += f"#token={token}"  # a browser sends no fragment, so no proxy logs it
        settings = Settings(gallery, not no_crops, photos or [], token, read_token, log_requests, share_to)
        app = settings.app(opened)  # with workers too, so that a fault of the model is told once
        say(f"Serving {gallery} at {address}")
        if token and "#" not in address:
            say("The page will ask for the token that you set")
        say("Press Ctrl+C to stop")
        if open_page:  # the socket is listening already, so the browser only waits a moment
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        sys.stdout.flush()
        if workers > 1:
            serve_in_workers(settings, config, listener, workers)
        else:
            serve_here(app, listener)
