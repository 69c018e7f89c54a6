"""The routes that only the page uses. They are not part of the API, and may change in any release."""

import os
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from pydantic import Field

from lineament import Correction, JobRecord
from lineament.server.answers import Answer
from lineament.server.forms import GREATEST_ID, Faces, Fields, Id, Offset, PathId, QueryId, SomeoneOrNew, no_repeats
from lineament.server.page_people import PageLimit, add_people_routes
from lineament.server.page_photos import add_photo_routes
from lineament.server.page_wording import for_the_page
from lineament.server.service import Service
from lineament.server.upload_routes import add_upload_routes

_RECENT_JOBS = 8


class _Skipped(Fields):
    skipped: list[Annotated[int, Field(ge=-GREATEST_ID, le=GREATEST_ID)]]


class _Answered(SomeoneOrNew):
    yes: list[Id]
    no: list[Id]


def page_routes(service: Service) -> APIRouter:
    async def give_way() -> None:
        service.gallery.browse.give_way()

    routes = APIRouter(prefix="/page", dependencies=[Depends(give_way), Depends(no_repeats)])
    for add in (_add_state, _add_questions, _add_lists, add_people_routes, add_photo_routes, add_upload_routes):
        add(routes, service)
    return routes


def _add_state(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    def worded(job: JobRecord) -> JobRecord:
        error = for_the_page(job.code, job.fields or {}) if job.code else job.error
        return replace(job, error=error and error.removeprefix(f"{gallery.path}: "))

    def recent() -> list[JobRecord]:
        jobs = enumerate(gallery.jobs.all())
        return [worded(job) for at, job in jobs if at < _RECENT_JOBS or job.state == "running" or job.resumable]

    @routes.get("/pulse")
    def pulse() -> Answer:
        """Which gallery this is, and how it stands. It is cheap enough to be asked for every second or two."""
        jobs = [replace(job, notes=(), more_notes=len(job.notes) + job.more_notes) for job in recent()]
        changes = {"revision": gallery.revision, "erasure": gallery.browse.last_erasure()}
        return Answer({"gallery": service.identity, **changes, "jobs": jobs})

    @routes.get("/overview")
    def overview() -> Answer:
        about = {"name": os.path.basename(gallery.path.partition("?")[0]), "folders": service.folders}
        return Answer(about | vars(gallery.browse.overview()))

    @routes.get("/jobs")
    def jobs() -> Answer:
        return Answer(recent())


def _add_questions(routes: APIRouter, service: Service) -> None:
    browse, correct = service.gallery.browse, service.gallery.correct

    def with_revision(done: Correction) -> Answer:
        """It saves the page a pulse before the next question."""
        return Answer(vars(done) | {"revision": service.gallery.revision})

    @routes.post("/question")
    def question(asked: _Skipped) -> Answer:
        return Answer(browse.question(asked.skipped))

    @routes.get("/faces/{face_id}/question")
    def question_about(face_id: PathId, wait: bool) -> Answer:
        return Answer(browse.question_about(face_id, wait=wait))

    @routes.post("/answer")
    def answer(answered: _Answered) -> Answer:
        return with_revision(correct.answer(answered.key(), answered.yes, answered.no, new=answered.new))

    @routes.post("/nobody")
    def nobody(faces: Faces) -> Answer:
        return with_revision(correct.nobody(faces.ids))


def _add_lists(routes: APIRouter, service: Service) -> None:
    browse = service.gallery.browse

    @routes.get("/piles/{kind}")
    def piles(kind: Literal["unnamed", "suggested"], offset: Offset, limit: PageLimit) -> Answer:
        return Answer(browse.groups(suggested=kind == "suggested", offset=offset, limit=limit))

    @routes.get("/faces")
    def faces(
        offset: Offset,
        limit: PageLimit,
        group: QueryId = None,
        person: QueryId = None,
        alone: bool = False,
        set_aside: bool = False,
    ) -> Answer:
        return Answer(
            browse.faces(person=person, group=group, alone=alone, set_aside=set_aside, offset=offset, limit=limit)
        )

    @routes.get("/faceless")
    def faceless(offset: Offset, limit: PageLimit) -> Answer:
        return Answer(browse.faceless(offset=offset, limit=limit))
