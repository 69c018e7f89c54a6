"""Who may ask. With no token, that is only a program on this machine, or the page itself."""

import ipaddress
import re
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineament.server.answers import Answer, refusal

_OPEN = re.compile(r"/|/static/(vendor/)?[\w.-]+|/api/health|/api/ready")  # these hold nothing of the gallery
# Beside every GET, these change nothing.
_READING = re.compile(
    r"/api/(verify|detect|embed|(batch/)?identify|search|find|(people/\d+|external/.+)/verify)"
    r"|/page/(question|compare|report|preview)"
)
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", re.ASCII)
_PROTECTIONS = [
    (b"cache-control", b"no-store"),  # a browser's cache would keep the faces of the forgotten
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, app: ASGIApp, token: str | None, read_token: str | None = None) -> None:
        self._app, self._token, self._read_token = app, token, read_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_PROTECTIONS]
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, protected)

    def _refusal(self, scope: Scope) -> Answer | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # Any site can point its own name at this machine. It cannot know a token, so with one, any name will do.
        if not self._token and not ((parts := _HOST.fullmatch(host)) and is_loopback(parts[1] or parts[2])):
            return refusal(403, "foreign Host: use localhost or 127.0.0.1, or serve with a token")
        if any(origin.lower() not in (f"http://{host}", f"https://{host}") for origin in headers.getlist("origin")):
            return refusal(403, "foreign Origin: only this server's own page may call it from a browser")
        if self._token and not _OPEN.fullmatch(scope["path"]):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            may_write, may_read = (
                bool(token)
                and scheme.lower() == "bearer"
                and secrets.compare_digest(given.encode(), str(token).encode())
                for token in (self._token, self._read_token)
            )
            is_reading = scope["method"] in ("GET", "HEAD") or (
                scope["method"] == "POST" and _READING.fullmatch(scope["path"])
            )
            if may_read and not (may_write or is_reading):
                return refusal(403, "this token may only read; ask for one that may make changes")
            if not (may_write or may_read):
                cause = "no valid token: send the header Authorization: Bearer TOKEN"
                return refusal(401, cause, {"WWW-Authenticate": "Bearer"})
        return None
