"""The public routes. They take uploads and ids, and no URL, and no path but one within the allowed folders."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, HTTPException, Query, Request

from lineament import (
    Duplicates,
    Enrolment,
    Face,
    Identification,
    Search,
    StorageError,
    Verification,
    __version__,
)
from lineament.inputs import parse_choice, parse_name
from lineament.outputs import to_json
from lineament.server import forms
from lineament.server.answers import Answer, as_printed, model_of
from lineament.server.batch_routes import add_batch_routes
from lineament.server.face_routes import add_correction_routes, add_face_routes
from lineament.server.forms import photo_in
from lineament.server.intake import RETRY
from lineament.server.job_routes import add_job_routes
from lineament.server.life_routes import add_life_routes
from lineament.server.people_routes import add_people_routes
from lineament.server.record_routes import add_record_routes
from lineament.server.service import Service
from lineament.server.share_routes import add_share_routes

_Failure = model_of("Failure", error=str, code=str)
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": _Failure, "description": "Refused; `error` names the cause"},
    503: {"model": _Failure, "description": "Busy, or the gallery or a model is out of reach; see Retry-After"},
}


async def _no_query(request: Request) -> None:
    if request.method == "POST" and request.scope["query_string"]:
        raise HTTPException(422, "options go in the body, and not in the query string")


def api_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api", responses=_FAILURES, dependencies=[Depends(_no_query), Depends(forms.no_repeats)])
    _add_photo_routes(routes, service)
    _add_gallery_routes(routes, service)
    add_batch_routes(routes, service)
    add_people_routes(routes, service)
    add_record_routes(routes, service)
    add_job_routes(routes, service)
    add_share_routes(routes, service)
    add_life_routes(routes, service)
    add_face_routes(routes, service)
    add_correction_routes(routes, service)
    return routes


def _add_photo_routes(routes: APIRouter, service: Service) -> None:
    recognizer = service.recognizer

    async def faces_in(form: forms.OnePhoto) -> tuple[str, list[Face]]:
        def work() -> tuple[str, list[Face]]:
            photo = photo_in(form.photo)
            return photo.name, recognizer.faces(photo, face=parse_choice(form.face), aligned=form.aligned)

        return await service.run(work)

    @routes.get("/health", response_model=model_of("Health", status=str, version=str, model=str))
    async def health() -> Answer:
        """Say that the server is up. It answers at once, even under load, and needs no token."""
        return Answer({"status": "ok", "version": __version__, "model": recognizer.model})

    @routes.post("/verify", response_model=as_printed(Verification))
    async def verify(form: Annotated[forms.Pair, File()]) -> Answer:
        """Whether two photos show one person."""
        result = await service.run(
            lambda: recognizer.verify(
                photo_in(form.a),
                photo_in(form.b),
                fmr=form.fmr,
                face_a=parse_choice(form.face_a or form.face),
                face_b=parse_choice(form.face_b or form.face),
                aligned=form.aligned,
                explain=form.explain,
            )
        )
        return Answer(result)

    @routes.post("/detect", response_model=model_of("Detection", photo=str, faces=list[Face]))
    async def detect(form: Annotated[forms.OnePhoto, File()]) -> Answer:
        """A photo's faces, largest first."""
        photo, faces = await faces_in(form)
        return Answer({"photo": photo, "faces": to_json(faces)})

    arrays = {"embeddings": list[list[float]], "boxes": list[tuple[float, float, float, float]], "quality": list[float]}

    @routes.post("/embed", response_model=model_of("Embeddings", photo=str, model=str, **arrays))
    async def embed(form: Annotated[forms.OnePhoto, File()]) -> Answer:
        """A row a face, as in the file that `lineament embed` writes."""
        photo, faces = await faces_in(form)
        return Answer(
            {
                "photo": photo,
                "model": recognizer.model,
                "embeddings": [face.embedding.tolist() for face in faces],
                "boxes": [face.box for face in faces],
                "quality": [face.quality for face in faces],
            }
        )


def _add_gallery_routes(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @routes.get("/ready", response_model=model_of("Readiness", status=str))
    def ready() -> Answer:
        """Whether the model is loaded and the gallery answers. It needs no token."""
        try:
            _ = gallery.revision
        except StorageError:
            raise HTTPException(503, "the gallery does not answer", RETRY) from None
        return Answer({"status": "ready"})

    @routes.get("/revision", response_model=model_of("Revision", revision=int))
    def revision() -> Answer:
        """Send it back as X-Revision, and a change to what has changed since is refused with 409."""
        return Answer({"revision": gallery.revision})

    @routes.post("/enroll", response_model=as_printed(list[Enrolment]))
    async def enroll(form: Annotated[forms.Enrolling, File()]) -> Answer:
        """Add one face from each photo, or nothing if any fails. Give `name`, `external_id` or `person_id`."""
        if form.name if form.person_id else not (form.name or form.external_id):
            raise HTTPException(422, "enroll takes a name, an external_id or both; or a person_id, and no name")
        enrolled = await service.run(
            lambda: gallery.enroll(
                form.person_id or parse_name(form.name or form.external_id or ""),
                map(photo_in, form.photo),
                description=form.description,
                new=form.person_id is None,
                crops=service.crops,
                external_id=form.external_id,
                data=form.data,
                **form.options(),
            )
        )
        return Answer(enrolled)

    @routes.post("/identify", response_model=as_printed(list[Identification]))
    async def identify(form: Annotated[forms.Probe, File()]) -> Answer:
        """Who each face is, largest first. The words in `describe` reorder the candidates, and name nobody."""
        found = await service.run(
            lambda: gallery.identify(
                photo_in(form.photo),
                top=form.top,
                fpir=form.fpir,
                face=parse_choice(form.face),
                aligned=form.aligned,
                describe=form.describe,
            )
        )
        return Answer(found)

    @routes.post("/search", response_model=as_printed(Search))
    async def search(words: forms.Words) -> Answer:
        """The people who best fit a description. They are candidates to review, and never a match."""
        return Answer(await service.run(lambda: gallery.search(words.description, top=words.top)))

    @routes.get("/duplicates", response_model=as_printed(list[Duplicates]))
    async def duplicates(fpir: Annotated[float, Query(ge=1e-9, le=0.5)] = 0.001) -> Answer:
        """The sets of people who may be one, to review. `fpir` is how often a person may be listed by mistake."""
        return Answer(await service.run(lambda: gallery.duplicates(fpir=fpir)))
