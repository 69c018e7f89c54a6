"""The routes that only the page uses. They are not part of the API, and may change in any release."""

import os
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import Field, FiniteFloat

from lineament import JobRecord, Page
from lineament.inputs import MAX_NAME_LENGTH, fold
from lineament.outputs import to_json
from lineament.server.answers import Answer, picture
from lineament.server.forms import GREATEST_ID, Fields, Id, Offset, PathId, QueryId, Someone, SomeoneOrNew, no_repeats
from lineament.server.page_wording import for_the_page
from lineament.server.service import Service
from lineament.server.upload_routes import add_upload_routes

_Limit = Annotated[int, Query(ge=1, le=500)]
_Moment = Annotated[float | None, Query(ge=0, le=1e6)]


class _MissedFace(Someone):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    page: Id | None = None


class _Skipped(Fields):
    skipped: list[Annotated[int, Field(ge=-GREATEST_ID, le=GREATEST_ID)]]


class _Answered(SomeoneOrNew):
    yes: list[Id]
    no: list[Id]


def review_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/page", dependencies=[Depends(no_repeats)])
    for add in (_add_state, _add_lists, _add_photos, add_upload_routes):
        add(routes, service)
    return routes


def _add_state(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    def worded(job: JobRecord) -> JobRecord:
        error = for_the_page(job.code, job.fields or {}) if job.code else job.error
        return replace(job, error=error and error.removeprefix(f"{gallery.path}: "))

    @routes.get("/pulse")
    def pulse() -> Answer:
        """The revision and the latest jobs. It is cheap enough to be asked for every second or two."""
        jobs = [replace(job, notes=(), more_notes=len(job.notes) + job.more_notes) for job in gallery.jobs.all()[:5]]
        return Answer({"revision": gallery.revision, "jobs": to_json([*map(worded, jobs)])})

    @routes.get("/overview")
    def overview() -> Answer:
        about = {
            "gallery": os.path.basename(gallery.path.partition("?")[0]),
            "folders": service.folders,
            "revision": gallery.revision,
        }
        return Answer(about | vars(gallery.browse.overview()))

    @routes.get("/jobs")
    def jobs() -> Answer:
        return Answer([*map(worded, gallery.jobs.all()[:8])])

    @routes.post("/question")
    def question(asked: _Skipped) -> Answer:
        return Answer(gallery.browse.question(asked.skipped))

    @routes.post("/answer")
    def answer(answered: _Answered) -> Answer:
        return Answer(gallery.correct.answer(answered.key(), answered.yes, answered.no, new=answered.new))


def _add_lists(routes: APIRouter, service: Service) -> None:
    browse = service.gallery.browse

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
        page, typed = browse.people(name, offset=offset, limit=limit), fold(" ".join(name.split()))
        portraits, names = browse.portraits([one.person_id for one in page.items]), [one.person for one in page.items]
        items = [
            to_json(one)
            | {"face_id": (face_id := portraits.get(one.person_id)), "as_typed": fold(one.person) == typed}
            | {"first_photo": browse.face(face_id).photo if face_id and names.count(one.person) > 1 else None}
            for one in page.items
        ]
        return Answer(Page(items, page.total))

    @routes.get("/faceless")
    def faceless(offset: Offset, limit: _Limit) -> Answer:
        return Answer(browse.faceless(offset=offset, limit=limit))


def _add_photos(routes: APIRouter, service: Service) -> None:
    browse = service.gallery.browse

    @routes.get("/photos/{photo_id}")
    def photo(photo_id: PathId) -> Answer:
        return Answer(browse.photo(photo_id))

    @routes.get("/faces/{face_id}/photo")
    def photo_of(face_id: PathId) -> Answer:
        return Answer(browse.photo_of(face_id))

    @routes.get("/faces/{face_id}/picture")
    async def face_picture(face_id: PathId) -> Response:
        """The crop, or nothing for a face that was erased after its page was drawn."""
        return await service.run(lambda: picture(browse.face_picture(face_id)))

    @routes.get("/photos/{photo_id}/picture")
    async def photo_picture(
        photo_id: PathId, side: Annotated[int, Query(ge=16, le=4000)], page: QueryId = None, moment: _Moment = None
    ) -> Response:
        """The picture, with a header for the full size that its boxes are in."""

        def work() -> Response:
            found = browse.whole_picture(photo_id, side, page=page, moment=moment)
            response = picture(found and found[0])
            response.headers["X-Full-Size"] = "{} {}".format(*found[1]) if found else ""
            return response

        return await service.run(work)

    @routes.post("/photos/{photo_id}/faces")
    async def add_face(photo_id: PathId, face: _MissedFace) -> Answer:
        def work() -> Answer:
            if (photo := browse.photo(photo_id).photo) is None:
                raise HTTPException(422, "this photo was uploaded, and the gallery does not keep it")
            person = face.key() if face.person_id or face.name.strip() else None
            return Answer(service.gallery.correct.add_face(photo, face.box, person, crop=service.crops, page=face.page))

        return await service.run(work)
