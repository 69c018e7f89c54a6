"""Every failure becomes a status and one line. None puts a name, or the gallery's path, in a log."""

import logging
import traceback

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from lineament import LineamentError, ModelError, NoSuchRecordError, StaleError, StorageError
from lineament.server.acting import is_from_page
from lineament.server.answers import Answer, Refusal, refusal
from lineament.server.intake import RETRY
from lineament.server.page_wording import for_the_page

_log = logging.getLogger("lineament.server")


def explain_failures(app: FastAPI, gallery: str) -> None:
    @app.exception_handler(LineamentError)
    async def of_the_library(request: Request, error: LineamentError) -> Answer:
        cause = for_the_page(error.code, error.fields) if is_from_page(request.scope) else str(error)
        cause = cause.removeprefix(f"{gallery}: ")
        if isinstance(error, StorageError | ModelError):
            _log.error("%s", error)
            return refusal(503, cause, RETRY, error.code)
        status = 404 if isinstance(error, NoSuchRecordError) else 409 if isinstance(error, StaleError) else 422
        return refusal(status, cause, code=error.code)

    @app.exception_handler(RequestValidationError)
    async def of_the_request(request: Request, error: RequestValidationError) -> Answer:
        if is_from_page(request.scope):
            return refusal(422, "That address or entry cannot be used. Check it, or start again from Review.")
        causes = {}
        for fault in error.errors():
            field = [part for part in fault["loc"] if isinstance(part, str)][:2][-1]
            known = {"missing": "this field is missing", "extra_forbidden": "no such field"}
            not_a_file = "UploadFile" in fault["msg"] and "must be an uploaded file, not a path, a URL or text"
            causes[field[:40]] = known.get(fault["type"]) or not_a_file or fault["msg"]
        return refusal(422, "; ".join(f"{field}: {cause}" for field, cause in list(causes.items())[:5]))

    @app.exception_handler(HTTPException)
    async def of_the_protocol(request: Request, error: HTTPException) -> Answer:
        code = error.code if isinstance(error, Refusal) else None
        return refusal(error.status_code, error.detail, dict(error.headers or {}), code)

    app.add_middleware(_Faults)


class _Faults:
    """Logs where a fault of ours arose, and not its message, which may quote a name."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            await refusal(500, "a fault in Lineament; the server's log says where")(scope, receive, send)
