"""The routes that only the page uses. They are not part of the API, and may change in any release."""

import base64
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response, UploadFile
from pydantic import FiniteFloat

from lineament import Page
from lineament.inputs import MAX_NAME_LENGTH
from lineament.outputs import faults, preview, to_json
from lineament.server.answers import Answer, jpeg, picture
from lineament.server.engine import Engine
from lineament.server.forms import Offset, PathId, QueryId, Someone, no_repeats, photo_in

_PREVIEW_SIDE = 900
_Limit = Annotated[int, Query(ge=1, le=500)]


class _MissedFace(Someone):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


def review_routes(engine: Engine) -> APIRouter:
    routes = APIRouter(prefix="/page", dependencies=[Depends(no_repeats)])
    _add_lists(routes, engine)
    _add_photos(routes, engine)
    return routes


def _add_lists(routes: APIRouter, engine: Engine) -> None:
    browse = engine.gallery.browse

    @routes.get("/overview")
    def overview() -> Answer:
        return Answer({"gallery": engine.gallery.path, "model": engine.recognizer.model} | vars(browse.overview()))

    @routes.get("/piles/{kind}")
    def piles(kind: Literal["unnamed", "suggested"], offset: Offset, limit: _Limit) -> Answer:
        return Answer(browse.groups(suggested=kind == "suggested", offset=offset, limit=limit))

    @routes.get("/faces")
    def faces(
        offset: Offset,
        limit: _Limit,
        group: QueryId = None,
        person: QueryId = None,
        alone: bool = False,
        set_aside: bool = False,
    ) -> Answer:
        return Answer(
            browse.faces(person=person, group=group, alone=alone, set_aside=set_aside, offset=offset, limit=limit)
        )

    @routes.get("/people")
    def people(offset: Offset, limit: _Limit, name: Annotated[str, Query(max_length=MAX_NAME_LENGTH)] = "") -> Answer:
        page = browse.people(name, offset=offset, limit=limit)
        portraits = browse.portraits([one.person_id for one in page.items])
        return Answer(
            Page([{"person": to_json(one), "face_id": portraits.get(one.person_id)} for one in page.items], page.total)
        )

    @routes.get("/faceless")
    def faceless(offset: Offset, limit: _Limit) -> Answer:
        return Answer(browse.faceless(offset=offset, limit=limit))


def _add_photos(routes: APIRouter, engine: Engine) -> None:
    browse = engine.gallery.browse

    @routes.get("/faces/{face_id}/photo")
    def photo_of(face_id: PathId) -> Answer:
        return Answer(browse.photo_of(face_id))

    @routes.get("/faces/{face_id}/picture")
    async def face_picture(face_id: PathId) -> Response:
        """Empty for a face that was erased after its page was drawn."""
        return await engine.run(lambda: picture(browse.face_picture(face_id)))

    @routes.get("/photos/{photo_id}/picture")
    async def photo_picture(photo_id: PathId, side: Annotated[int, Query(ge=16, le=4000)]) -> Response:
        return await engine.run(lambda: picture(browse.photo_picture(photo_id, side)))

    @routes.post("/photos/{photo_id}/faces")
    async def add_face(photo_id: PathId, face: _MissedFace) -> Answer:
        def work() -> Answer:
            if (photo := browse.photo(photo_id).photo) is None:
                raise HTTPException(422, "this photo was uploaded, and the gallery does not keep it")
            person = face.key() if face.person_id or face.name.strip() else None
            return Answer(engine.gallery.correct.add_face(photo, face.box, person, crop=engine.crops))

        return await engine.run(work)

    @routes.post("/preview")
    async def upright(photo: UploadFile) -> Answer:
        """The photo as the recognizer sees it, since browsers show neither TIFF nor HEIC, and its faces."""

        def work() -> Answer:
            file = photo_in(photo)
            found, (pixels, (width, height)) = engine.recognizer.faces(file), preview(file, _PREVIEW_SIDE)
            faces = [{"box": face.box, "faults": faults(face.reasons), "picture": _inline(face.crop)} for face in found]
            return Answer({"picture": _inline(pixels), "faces": faces, "width": width, "height": height})

        return await engine.run(work)


def _inline(pixels: Any) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(pixels)).decode()}"
