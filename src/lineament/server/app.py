"""Put the API, the page and their guards together."""

import logging
import mimetypes
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lineament import __version__
from lineament.server.access import Access
from lineament.server.acting import Acting
from lineament.server.api import api_routes
from lineament.server.failures import explain_failures
from lineament.server.intake import Intake
from lineament.server.observing import Metrics, Observing
from lineament.server.page_routes import page_routes
from lineament.server.service import Service

_PAGE = Path(__file__).with_name("page")


def create_app(
    service: Service, token: str | None, *, read_token: str | None = None, log_requests: bool = False
) -> ASGIApp:
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes the bytes that it trips on
    app = FastAPI(
        title="Lineament",
        version=__version__,
        summary="Face recognition that stays honest on poor photos",
        docs_url=None,  # both viewers load from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        # Otherwise the environment can make FastAPI export requests and errors.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    # `Access` checks the token. This only tells OpenAPI of it.
    app.include_router(api_routes(service), dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])
    app.include_router(page_routes(service), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, and a browser then refuses the module
    app.mount("/static", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    metrics = Metrics()
    app.get("/metrics", include_in_schema=False)(metrics.answer)
    explain_failures(app, service.gallery.path)
    return Observing(Access(Intake(Acting(app, service.identity)), token, read_token), metrics, log=log_requests)
