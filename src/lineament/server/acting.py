"""Tell the library who is asking, and which gallery and revision they had seen."""

from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from lineament import acting
from lineament.server.answers import refusal


def is_from_page(scope: Scope) -> bool:
    return "x-lineament-page" in Headers(scope=scope)


class Acting:
    def __init__(self, app: ASGIApp, identity: str) -> None:
        self._app, self._identity = app, identity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if headers.get("x-gallery", self._identity) != self._identity:  # its ids would mean other faces here
            cause = "This address now serves another gallery, so nothing was done."
            await refusal(409, cause, code="other_gallery")(scope, receive, send)
            return
        seen, who = headers.get("x-revision"), unquote(headers.get("x-lineament-user", ""))
        if seen is not None and not (seen.isascii() and seen.isdigit() and len(seen) < 19):
            await refusal(422, "X-Revision is a number, as /api/revision gives it")(scope, receive, send)
            return
        with acting(who, "the page" if is_from_page(scope) else "the API", seen=int(seen) if seen else None):
            await self._app(scope, receive, send)
