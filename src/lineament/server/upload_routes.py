"""The page's routes that take photos. They are not part of the API, and may change in any release."""

import base64
from typing import Annotated, Any

from fastapi import APIRouter, File, HTTPException, Response, UploadFile
from pydantic import Field, FiniteFloat, Json

from lineament import Face, Verification
from lineament.inputs import GREATEST_RATE, LEAST_RATE, parse_name
from lineament.outputs import faults, preview, ratio_in_words, to_json, write_report
from lineament.server import forms
from lineament.server.answers import Answer, jpeg
from lineament.server.forms import photo_in
from lineament.server.record_routes import download
from lineament.server.service import Service

_PREVIEW_SIDE = 1400


class _Sides(forms.Fields):
    """Two sides to compare. Each photo comes with the number of its face."""

    a: list[UploadFile]
    b: list[UploadFile]
    faces: Json[tuple[list[forms.Id], list[forms.Id]]]
    fmr: Annotated[float, Field(ge=LEAST_RATE, le=GREATEST_RATE)]


class _Portraits(forms.Fields):
    photo: list[UploadFile]
    boxes: Json[list[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]]]
    name: str = ""
    person_id: forms.Id | None = None
    description: forms.Description | None = None


def add_upload_routes(routes: APIRouter, service: Service) -> None:
    recognizer = service.recognizer

    def compared(form: _Sides) -> tuple[Verification, list[list[tuple[Any, Face]]]]:
        if [len(form.a), len(form.b)] != [*map(len, form.faces)]:
            raise HTTPException(422, "each photo needs the number of its face")
        sides = [
            [
                (file := photo_in(upload), recognizer.faces(file, face=number)[0])
                for upload, number in zip(*side, strict=True)
            ]
            for side in zip((form.a, form.b), form.faces, strict=True)
        ]
        first, second = ([face for _, face in side] for side in sides)
        explain = recognizer.explains and not any(face.agreement for face in first + second)
        return recognizer.verify(first, second, fmr=form.fmr, explain=explain), sides

    @routes.post("/compare")
    async def compare(form: Annotated[_Sides, File()]) -> Answer:
        result, _ = await service.run(lambda: compared(form))
        pictures = [_inline(why.crop_a), _inline(why.crop_b)] if (why := result.explanation) else []
        return Answer(to_json(result) | {"pictures": pictures, "ratio_in_words": ratio_in_words(result)})

    @routes.post("/report")
    async def report(form: Annotated[_Sides, File()]) -> Response:
        def work() -> Response:
            result, (first, second) = compared(form)
            return download(
                "report.html", "text/html", lambda path: write_report(path, recognizer, result, (first, second))
            )

        return await service.run(work)

    @routes.post("/enroll")
    async def enroll_picked(form: Annotated[_Portraits, File()]) -> Answer:
        who, photos = form.person_id or parse_name(form.name), map(photo_in, form.photo)
        more = {"description": form.description, "new": not form.person_id, "crops": service.crops, "boxes": form.boxes}
        enrolled = await service.run(lambda: service.gallery.enroll(who, photos, **more))  # type: ignore[arg-type]
        return Answer(enrolled)

    @routes.post("/preview")
    async def upright(photo: UploadFile) -> Answer:
        """The photo as the recognizer sees it, since browsers show neither TIFF nor HEIC, and its faces."""

        def work() -> Answer:
            found = recognizer.faces(file := photo_in(photo))
            whole, (width, height) = preview(file, _PREVIEW_SIDE, found[0] if found else None)
            faces = [
                {"box": face.box, "faults": faults(face.reasons), "picture": _inline(face.crop)}
                | {"in_picture": (face.page, face.moment) == (found[0].page, found[0].moment)}
                for face in found
            ]
            return Answer({"picture": _inline(whole), "faces": faces, "width": width, "height": height})

        return await service.run(work)


def _inline(pixels: Any) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(pixels)).decode()}"
