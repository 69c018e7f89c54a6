"""What the API's requests hold. A misspelt field is refused, because its default may be a looser threshold."""

from typing import Annotated

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from lineament.matching.thresholds import GREATEST_RATE, LEAST_RATE
from lineament.matching.wording import MAX_DESCRIPTION_LENGTH
from lineament.photos import Upload

GREATEST_ID = 2**53 - 1  # the last that JavaScript holds exactly
Id = Annotated[int, Field(ge=1, le=GREATEST_ID)]
Description = Annotated[str, Field(max_length=MAX_DESCRIPTION_LENGTH, description="What the person looks like")]
_Rate = Annotated[float, Field(ge=LEAST_RATE, le=GREATEST_RATE)]
_Fmr = Annotated[_Rate, Field(description="How often different people may match")]
_Top = Annotated[int, Field(ge=1, le=1000, description="How many candidates to list")]
_OneFace = Annotated[str, Field(max_length=20, description="dominant, largest, central, or a number from 1")]
_AnyFaces = Annotated[str, Field(max_length=20, description="all, dominant, largest, central, or a number from 1")]


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")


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


class Probe(OnePhoto):
    top: _Top = 5
    fpir: Annotated[_Rate, Field(description="How often a stranger may be given a name")] = 0.01
    describe: Description | None = None


class Enrolling(_Photos):
    photo: Annotated[list[UploadFile], Field(description="One or more")]
    name: Annotated[str | None, Field(description="Starts a new person, even if the name is taken")] = None
    person_id: Annotated[Id | None, Field(description="Adds to this person")] = None
    description: Description | None = None
    face: _OneFace = "dominant"
    min_quality: Annotated[float, Field(ge=0, le=1, description="Refuse poorer faces")] = 0.0


class Words(Fields):
    description: Description
    top: _Top = 10


class Renaming(Fields):
    name: str


def photo_in(file: UploadFile) -> Upload:
    """Call it on a worker: a large upload waits on disk until then."""
    photo = Upload(file.file.read())
    photo.name = file.filename or "the photo"
    return photo
