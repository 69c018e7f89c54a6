"""The routes behind the page. They are not part of the API, and may change in any release."""

import base64
import io
import threading
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Response, UploadFile
from PIL import Image
from pydantic import Field, FiniteFloat

from lineament.arrays import Pixels
from lineament.gallery.browsing import Browser
from lineament.gallery.grouping import regroup
from lineament.gallery.people import MAX_NAME_LENGTH, PersonKey, parse_name
from lineament.gallery.pictures import crop_of, photo_of
from lineament.gallery.sightings import Selection
from lineament.matching.wording import faults
from lineament.photos import Photo
from lineament.server.answers import Answer
from lineament.server.engine import Engine
from lineament.server.forms import GREATEST_ID, Fields, Id, photo_in

_PREVIEW_SIDE = 900
_PathId = Annotated[int, Path(ge=1, le=GREATEST_ID)]
_QueryId = Annotated[int | None, Query(ge=1, le=GREATEST_ID)]
_Offset = Annotated[int, Query(ge=0, le=GREATEST_ID)]
_Limit = Annotated[int, Query(ge=1, le=500)]


class _Faces(Fields):
    ids: list[Id]


class _Someone(Fields):
    """A known person, or else a name."""

    person_id: Id | None = None
    name: str = ""

    def key(self) -> PersonKey:
        return self.person_id or parse_name(self.name)


class _NamedFaces(_Faces, _Someone):
    pass


class _Merger(Fields):
    ids: Annotated[list[Id], Field(max_length=1000)]


class _MissedFace(_Someone):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


def review_routes(engine: Engine) -> APIRouter:
    routes, browser = APIRouter(prefix="/page"), Browser(engine.gallery._database)
    _add_lists(routes, engine, browser)
    _add_pictures(routes, engine)
    _add_corrections(routes, engine, browser)
    return routes


def _add_lists(routes: APIRouter, engine: Engine, browser: Browser) -> None:
    @routes.get("/overview")
    def overview() -> Answer:
        about = {"gallery": engine.gallery._database.name, "model": engine.recognizer.model}
        return Answer(about | vars(browser.overview()))

    @routes.get("/piles/{kind}")
    def piles(kind: Literal["unnamed", "suggested"], offset: _Offset, limit: _Limit) -> Answer:
        return Answer(browser.piles(suggested=kind == "suggested", offset=offset, limit=limit))

    @routes.get("/faces")
    def faces(
        offset: _Offset,
        limit: _Limit,
        group: _QueryId = None,
        person: _QueryId = None,
        alone: bool = False,
        set_aside: bool = False,
    ) -> Answer:
        which = Selection(group=group, person_id=person, alone=alone, set_aside=set_aside, offset=offset, limit=limit)
        return Answer(browser.faces(which))

    @routes.get("/people")
    def people(offset: _Offset, limit: _Limit, name: Annotated[str, Query(max_length=MAX_NAME_LENGTH)] = "") -> Answer:
        return Answer(browser.people(name, offset=offset, limit=limit))

    @routes.get("/faceless")
    def faceless(offset: _Offset, limit: _Limit) -> Answer:
        return Answer(browser.faceless(offset=offset, limit=limit))

    @routes.get("/faces/{face_id}/photo")
    def scene_of(face_id: _PathId) -> Answer:
        return Answer(browser.scene_of(face_id))


def _add_pictures(routes: APIRouter, engine: Engine) -> None:
    database = engine.gallery._database

    @routes.get("/faces/{face_id}/picture")
    async def face_picture(face_id: _PathId) -> Response:
        return await engine.run(lambda: _picture(crop_of(database, face_id)))

    @routes.get("/photos/{photo_id}/picture")
    async def photo_picture(photo_id: _PathId, side: Annotated[int, Query(ge=16, le=4000)]) -> Response:
        def work() -> Response:
            photo = photo_of(database, photo_id)
            return _picture(None if photo is None else _fitted(photo, side))

        return await engine.run(work)

    @routes.post("/preview")
    async def preview(photo: UploadFile) -> Answer:
        """The photo as the recognizer sees it, since browsers show neither TIFF nor HEIC, and its faces."""

        def work() -> Answer:
            picture = Photo(photo_in(photo))
            faces = [
                {"box": face.box, "faults": faults(face.reasons), "picture": _inline(face.crop)}
                for face in engine.recognizer._faces(picture, "all", aligned=False)
            ]
            size = {"width": picture.width, "height": picture.height}
            return Answer({"picture": _inline(_fitted(picture, _PREVIEW_SIDE)), "faces": faces} | size)

        return await engine.run(work)


def _add_corrections(routes: APIRouter, engine: Engine, browser: Browser) -> None:
    gallery, correct, grouping = engine.gallery, engine.gallery.correct, threading.Lock()

    @routes.post("/name")
    def name_faces(faces: _NamedFaces) -> Answer:
        return Answer(correct.name_faces(faces.ids, faces.key()))

    @routes.post("/groups/{group}/name")
    def name_group(group: _PathId, someone: _Someone) -> Answer:
        return Answer(correct.name_group(group, someone.key()))

    @routes.post("/merge")
    def merge(groups: _Merger) -> Answer:
        return Answer(correct.merge(groups.ids))

    @routes.post("/people/{other}/merge")
    def merge_people(other: _PathId, kept: _Someone) -> Answer:
        return Answer(correct.merge_people(kept.key(), other))

    @routes.post("/correct/{action}")
    def correct_faces(action: Literal["accept", "reject", "split", "take_out", "not_a_face"], faces: _Faces) -> Answer:
        return Answer(getattr(correct, action)(faces.ids))

    @routes.post("/photos/{photo_id}/faces")
    async def add_face(photo_id: _PathId, face: _MissedFace) -> Answer:
        def work() -> Answer:
            if (photo := browser.scene(photo_id).photo) is None:
                raise HTTPException(422, "this photo was uploaded, and the gallery does not keep it")
            person = face.key() if face.person_id or face.name.strip() else None
            return Answer(correct.add_face(photo, face.box, person, crop=engine.crops))

        return await engine.run(work)

    @routes.post("/undo")
    def undo() -> Answer:
        return Answer(correct.undo())

    @routes.post("/regroup")
    def group_again() -> Answer:
        if not grouping.acquire(blocking=False):
            raise HTTPException(409, "the faces are being grouped already")
        try:
            regroup(gallery._database, gallery._judge, gallery._card.dimensions)
        finally:
            grouping.release()
        return Answer(browser.overview())


def _fitted(photo: Photo, side: int) -> Pixels:
    scale = min(1, side / max(photo.width, photo.height))
    return photo.resized(max(1, round(photo.width * scale)), max(1, round(photo.height * scale)))


def _jpeg(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=90)
    return file.getvalue()


def _inline(pixels: Pixels) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(_jpeg(pixels)).decode()}"


def _picture(pixels: Pixels | None) -> Response:
    return Response(status_code=204) if pixels is None else Response(_jpeg(pixels), media_type="image/jpeg")
