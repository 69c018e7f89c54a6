"""What the API's requests hold. A misspelt field is refused, because its default may be a looser threshold."""

import io
import re
from collections import Counter
from typing import Annotated, Any, get_origin

from fastapi import HTTPException, Path, Query, Request, UploadFile
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, Json
from pydantic.fields import FieldInfo

from lineament.inputs import (
    GREATEST_RATE,
    LEAST_RATE,
    MAX_DESCRIPTION_LENGTH,
    MAX_NAME_LENGTH,
    parse_choice,
    parse_name,
)

GREATEST_ID = 2**53 - 1  # the last that JavaScript holds exactly
Id = Annotated[int, Field(ge=1, le=GREATEST_ID)]
PathId = Annotated[int, Path(ge=1, le=GREATEST_ID)]
QueryId = Annotated[int | None, Query(ge=1, le=GREATEST_ID)]
Offset = Annotated[int, Query(ge=0)]
Limit = Annotated[int | None, Query(ge=0)]
Description = Annotated[str, Field(max_length=MAX_DESCRIPTION_LENGTH, description="What the person looks like")]
_Rate = Annotated[float, Field(ge=LEAST_RATE, le=GREATEST_RATE)]
_Fmr = Annotated[_Rate, Field(description="How often different people may match")]
_Top = Annotated[int, Field(ge=1, le=1000, description="How many candidates to list")]
_OneFace = Annotated[str, Field(max_length=20, description="dominant, largest, central, or a number from 1")]
_AnyFaces = Annotated[str, Field(max_length=20, description="all, dominant, largest, central, or a number from 1")]


def _mark_files(schema: dict[str, Any]) -> None:
    """Give uploads the format by which client generators know a file. They pass over `contentMediaType`."""
    for field in schema.get("properties", {}).values():
        if (value := field.get("items", field)).get("contentMediaType") == "application/octet-stream":
            value["format"] = "binary"


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra=_mark_files)


class _Photos(Fields):
    aligned: Annotated[bool, Field(description="Each photo already is a square five-point crop")] = False


class Pair(_Photos):
    a: UploadFile
    b: UploadFile
    fmr: _Fmr = 1e-4
    face: _OneFace = "dominant"
    face_a: _OneFace | None = None
    face_b: _OneFace | None = None
    explain: Annotated[bool, Field(description="Add which regions made the score")] = False


class OnePhoto(_Photos):
    photo: UploadFile
    face: _AnyFaces = "all"


class Claim(_Photos):
    photo: UploadFile
    fmr: _Fmr = 1e-4
    face: _OneFace = "dominant"


class Identifying(_Photos):
    face: _AnyFaces = "all"
    top: _Top = 5
    fpir: Annotated[_Rate, Field(description="How often a stranger may be given a name")] = 0.01


class Probe(Identifying):
    photo: UploadFile
    describe: Description | None = None


class Finding(_Photos):
    photo: UploadFile
    face: _OneFace = "dominant"
    top: _Top = 20
    fpir: Annotated[_Rate, Field(description="How often a stranger may get a match")] = 0.01


class EnrolmentOptions(_Photos):
    face: _OneFace = "dominant"
    min_quality: Annotated[float, Field(ge=0, le=1, description="Refuse poorer faces")] = 0.0

    def options(self) -> dict[str, Any]:
        return {"face": parse_choice(self.face), "aligned": self.aligned, "min_quality": self.min_quality}


class Enrolling(EnrolmentOptions):
    photo: Annotated[list[UploadFile], Field(description="One or more")]
    name: Annotated[str | None, Field(description="Starts a new person, even if the name is taken")] = None
    person_id: Annotated[Id | None, Field(description="Adds to this person")] = None
    external_id: Annotated[
        str | None, Field(max_length=MAX_NAME_LENGTH, description="Your own id for them; with it, a repeat adds nobody")
    ] = None
    data: Annotated[Json[dict[str, Any]] | None, Field(description="A small JSON object to keep with them")] = None
    description: Description | None = None


class Words(Fields):
    description: Description
    top: _Top = 10


class Renaming(Fields):
    name: str


class Describing(Fields):
    description: Description


class Someone(Fields):
    """A known person, or else a name."""

    person_id: Id | None = None
    name: str = ""

    def key(self) -> int | str:
        return self.person_id or parse_name(self.name)


class SomeoneOrNew(Someone):
    new: Annotated[bool, Field(description="Start a new person, though the name is taken")] = False


class Faces(Fields):
    ids: list[Id]


class NamedFaces(Faces, Someone):
    """Faces, and who they are."""


class Groups(Fields):
    ids: Annotated[list[Id], Field(max_length=1000)]


async def no_repeats(request: Request) -> None:
    """Refuse a repeated field, of which FastAPI would keep the last and drop the rest."""
    if request.headers.get("content-type", "").lower().startswith(("multipart/", "application/x-www-form")):
        for name, times in Counter(name for name, _ in (await request.form()).multi_items()).items():
            if times > 1 and not _takes_many(request.scope["route"], name):
                raise HTTPException(422, f"{name[:40]}: this field takes one value, and was sent {times} times")


def _takes_many(route: APIRoute, name: str) -> bool:
    """Whether a route's form has a list of this name. JSON in one field is not one."""
    form = route.body_field and route.body_field.field_info.annotation
    field: FieldInfo | None = getattr(form, "model_fields", {}).get(name)
    return field is not None and get_origin(field.annotation) is list and Json not in map(type, field.metadata)


def photo_in(file: UploadFile) -> io.BytesIO:
    """Read an upload into memory. Call it on a worker, since a large one waits on disk until then."""
    photo = io.BytesIO(file.file.read())
    photo.name = file.filename or "the photo"
    return photo


def safe_name(file: UploadFile) -> str:
    """A short, plain name for an upload, for messages and the history."""
    return re.sub(r"[^\w. -]", "_", file.filename or "")[-60:].strip(". ") or "upload"
