"""The page's routes that take photos. They are not part of the API, and may change in any release."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, File, HTTPException, Response, UploadFile
from pydantic import Field, Json

from lineament import Face, Verification
from lineament.inputs import GREATEST_RATE, LEAST_RATE, parse_name
from lineament.outputs import faults, preview, ratio_in_words, to_json, write_report
from lineament.server import forms
from lineament.server.answers import Answer
from lineament.server.forms import photo_in
from lineament.server.page_photos import inline
from lineament.server.record_routes import download
from lineament.server.service import Service

_PREVIEW_SIDE = 1400
_Picked = list[tuple[Any, Face]]  # photos, each with the face that was picked in it


class _Sides(forms.Fields):
    """Two sides to compare. Each photo comes with the number of its face."""

    a: list[UploadFile]
    b: list[UploadFile]
    faces: Json[tuple[list[forms.Id], list[forms.Id]]]
    fmr: Annotated[float, Field(ge=LEAST_RATE, le=GREATEST_RATE)]
    insist: bool = False  # that each side is one person


class _Portraits(forms.Fields):
    photo: list[UploadFile]
    faces: Json[list[forms.Id]]  # the number of the face in each
    name: str = ""
    person_id: forms.Id | None = None
    description: forms.Description | None = None
    insist: bool = False  # that they all show this person


def add_upload_routes(routes: APIRouter, service: Service) -> None:
    gallery, recognizer = service.gallery, service.recognizer

    def picked(uploads: list[UploadFile], numbers: list[int]) -> _Picked:
        if len(uploads) != len(numbers):
            raise HTTPException(422, "each photo needs the number of its face")
        files = zip(map(photo_in, uploads), numbers, strict=True)
        return [(file, recognizer.faces(file, face=number)[0]) for file, number in files]

    def faces_of(form: _Sides) -> list[_Picked]:
        return [*map(picked, (form.a, form.b), form.faces)]

    def strangers_among(faces: Sequence[Face], person_id: int | None) -> list[dict[str, int]]:
        if person_id and gallery.person(person_id).faces:
            return [{"index": at, "face_id": face_id} for at, face_id in gallery.browse.unlike(person_id, faces)]
        return [{"index": at, "other": other} for at, other in recognizer.odd_ones(faces)]

    def compared(sides: list[_Picked], fmr: float) -> Verification:
        first, second = ([face for _, face in side] for side in sides)
        explain = recognizer.explains and not any(face.agreement for face in first + second)
        return recognizer.verify(first, second, fmr=fmr, explain=explain)

    @routes.post("/compare")
    async def compare(form: Annotated[_Sides, File()]) -> Answer:
        """The verdict; or else `doubts`, if a side seems to hold two people."""

        def work() -> Answer:
            sides = faces_of(form)
            doubts = [
                {"side": number, "index": odd, "other": other}
                for number, side in enumerate(() if form.insist else sides)
                for odd, other in recognizer.odd_ones([face for _, face in side])
            ]
            if doubts:
                return Answer({"doubts": doubts})
            result = compared(sides, form.fmr)
            pictures = [inline(why.crop_a), inline(why.crop_b)] if (why := result.explanation) else []
            return Answer(to_json(result) | {"pictures": pictures, "ratio_in_words": ratio_in_words(result)})

        return await service.run(work)

    @routes.post("/report")
    async def report(form: Annotated[_Sides, File()]) -> Response:
        def work() -> Response:
            first, second = sides = faces_of(form)
            result = compared(sides, form.fmr)
            return download(
                "report.html", "text/html", lambda path: write_report(path, recognizer, result, (first, second))
            )

        return await service.run(work)

    @routes.post("/enroll")
    async def enroll_picked(form: Annotated[_Portraits, File()]) -> Answer:
        """Those `enrolled`; or else `doubts`, if a face seems to be someone else's."""

        def work() -> Answer:
            photos, faces = zip(*picked(form.photo, form.faces), strict=True)
            if not form.insist and (doubts := strangers_among(faces, form.person_id)):
                return Answer({"doubts": doubts})
            who, boxes = form.person_id or parse_name(form.name), [face.box for face in faces]
            enrolled = gallery.enroll(
                who, photos, description=form.description, new=not form.person_id, crops=service.crops, boxes=boxes
            )
            return Answer({"enrolled": enrolled})

        return await service.run(work)

    @routes.post("/preview")
    async def upright(photo: UploadFile) -> Answer:
        """The photo as the recognizer sees it, since browsers show neither TIFF nor HEIC, and its faces."""

        def work() -> Answer:
            found = recognizer.faces(file := photo_in(photo))
            whole, (width, height) = preview(file, _PREVIEW_SIDE, found[0] if found else None)
            faces = [
                {"box": face.box, "faults": faults(face.reasons), "picture": inline(face.crop)}
                | {"in_picture": (face.page, face.moment) == (found[0].page, found[0].moment)}
                for face in found
            ]
            return Answer({"picture": inline(whole), "faces": faces, "width": width, "height": height})

        return await service.run(work)
