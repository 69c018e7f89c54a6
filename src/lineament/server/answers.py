"""Answers in the commands' own JSON, with schemas made from the same records."""

import io
import json
from dataclasses import is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from PIL import Image
from pydantic import conlist, create_model
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from lineament import Measures, Page
from lineament.outputs import printed_fields, to_json

_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "no_such_route",
    408: "timeout",
    409: "conflict",
    413: "request_too_large",
    500: "internal_fault",
    503: "unavailable",
}
BINARY = {"schema": {"type": "string", "format": "binary"}}  # a file, in OpenAPI


class Answer(JSONResponse):
    def render(self, content: object) -> bytes:
        # As ASCII, because a file's name need not be valid Unicode.
        return json.dumps(to_json(content), allow_nan=False).encode()


class Refusal(HTTPException):
    """A refusal by a route, with a code of its own."""

    def __init__(self, status: int, cause: str, code: str) -> None:
        super().__init__(status, cause)
        self.code = code


def refusal(status: int, cause: str, headers: dict[str, str] | None = None, code: str | None = None) -> Answer:
    """Make a failure's answer. One that is not the library's takes its code from its status."""
    return Answer({"error": cause, "code": code or _CODES.get(status, "invalid_request")}, status, headers)


def jpeg(pixels: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=90)
    return file.getvalue()


def picture(pixels: Any) -> Response:
    return Response(status_code=204) if pixels is None else Response(jpeg(pixels), media_type="image/jpeg")


def paged(page: Page[Any]) -> Answer:
    return Answer(page.items, headers={"X-Total-Count": str(page.total)})


def model_of(name: str, /, **hints: Any) -> Any:
    """Make the schema of an answer that is not a record. An optional field is a hint and its default."""
    pairs = {field: hint if isinstance(hint, tuple) else (hint, ...) for field, hint in hints.items()}
    fields: dict[str, Any] = {field: (as_printed(hint), default) for field, (hint, default) in pairs.items()}
    return create_model(name, **fields)


@cache
def as_printed(hint: Any) -> Any:
    """The type of what `to_json` makes of a value of this type."""
    if hint is Measures:
        return model_of("Measures", **get_type_hints(Measures))
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        fields: dict[str, Any] = {
            name: (as_printed(hints[name]), ... if always else None) for name, always in printed_fields(hint).items()
        }
        return create_model(hint.__name__, **fields)
    if isinstance(hint, UnionType):
        return reduce(or_, map(as_printed, get_args(hint)))
    if get_origin(hint) in (list, tuple):  # no record has a tuple of mixed types
        item, *others = get_args(hint)
        length = None if get_origin(hint) is list or ... in others else len(get_args(hint))
        return conlist(as_printed(item), min_length=length, max_length=length)
    return hint
