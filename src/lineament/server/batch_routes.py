"""Many photos in a request. Each has a result or an error of its own, and is decoded on the pool that all share."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from types import GenericAlias
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, File, Request, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import BeforeValidator, Field, Json
from starlette.exceptions import HTTPException

from lineament import Enrolment, EnrolmentEntry, Identification, PhotoError, sharing
from lineament.inputs import parse_choice
from lineament.outputs import to_json
from lineament.server import forms
from lineament.server.answers import Answer, as_printed, model_of
from lineament.server.service import Service

MOST_PHOTOS = 256
_AT_ONCE = 2  # batches: one keeps the pool busy while the other is ranked or stored
_FAILURE = model_of("PhotoFailure", photo=str, error=str, code=str)
_IDENTIFIED = model_of("IdentifiedPhoto", photo=str, faces=list[Identification])
_ENROLLED = as_printed(Enrolment)
_EACH = "One for all the photos, or one for each in their order, which may be empty"
_Photos = Annotated[list[UploadFile], Field(description=f"Up to {MOST_PHOTOS}")]
_Data = Annotated[Json[dict[str, Any] | None], BeforeValidator(lambda text: text or "null")]
Value = TypeVar("Value")


class BatchProbe(forms.Identifying):
    photo: _Photos
    describe: Annotated[list[forms.Description], Field(default_factory=list, description=_EACH)]


class BatchEnrolling(forms.EnrolmentOptions):
    photo: _Photos
    name: Annotated[list[str], Field(default_factory=list, description=_EACH)]
    external_id: Annotated[list[str], Field(default_factory=list, description=_EACH)]
    description: Annotated[list[str], Field(default_factory=list, description=_EACH)]
    data: Annotated[list[_Data], Field(default_factory=list, description=f"A JSON object. {_EACH}")]


class _Limited(APIRoute):
    """Refuses a batch as soon as one photo too many begins to arrive."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def limited(request: Request) -> Response:
            try:
                await request.form(max_files=MOST_PHOTOS, max_fields=5 * MOST_PHOTOS)  # the request keeps it
            except HTTPException as error:
                if error.detail.startswith("Too many"):
                    raise HTTPException(413, f"the batch is over the limit of {MOST_PHOTOS} photos") from None
                raise
            return await handle(request)

        return limited


def add_batch_routes(routes: APIRouter, service: Service) -> None:
    gallery, turn = service.gallery, asyncio.Semaphore(_AT_ONCE)

    async def answer(outcomes: Callable[[], Iterable[object]]) -> Answer:
        """Run a batch from a thread outside the pool, where it would wait for its own photos."""
        async with turn:
            with sharing(service.pool):
                return await asyncio.to_thread(lambda: Answer([*map(_or_failure, outcomes())]))

    async def batch_identify(form: Annotated[BatchProbe, File()]) -> Answer:
        """Who each face is in each photo, in the photos' order. One that cannot be used has `error` and `code`."""
        texts = _for_each("describe", form.describe, form.photo)

        def outcomes() -> Iterable[object]:
            for photo, faces in gallery.identify_each(
                map(forms.photo_in, form.photo),
                top=form.top,
                fpir=form.fpir,
                face=parse_choice(form.face),
                aligned=form.aligned,
                describe=[text or None for text in texts],
            ):
                yield faces if isinstance(faces, PhotoError) else {"photo": photo.name, "faces": to_json(faces)}

        return await answer(outcomes)

    async def batch_enroll(form: Annotated[BatchEnrolling, File()]) -> Answer:
        """Add one face from each photo. Photos are one person's if they share an `external_id`, or the only `name`."""
        if not (form.name or form.external_id):
            raise HTTPException(422, "enroll takes a name, an external_id or both, for all the photos or for each")
        fields = ("name", "external_id", "description", "data")
        columns = [_for_each(field, getattr(form, field), form.photo) for field in fields]
        entries = (
            EnrolmentEntry(
                name or external_id or "",
                forms.photo_in(photo),
                description,
                external_id=external_id or None,
                data=data,
                namesake=len(form.name) > 1,
            )
            for photo, name, external_id, description, data in zip(form.photo, *columns, strict=True)
        )
        return await answer(lambda: gallery.enroll_each(entries, new=True, crops=service.crops, **form.options()))

    for action, endpoint, result in (("identify", batch_identify, _IDENTIFIED), ("enroll", batch_enroll, _ENROLLED)):
        model = GenericAlias(list, result | _FAILURE)
        routes.add_api_route(
            f"/batch/{action}", endpoint, methods=["POST"], response_model=model, route_class_override=_Limited
        )


def _for_each(field: str, values: list[Value], photos: list[UploadFile]) -> list[Value | None]:
    if len(values) not in (0, 1, len(photos)):
        raise HTTPException(422, f"{field}: give one, or one for each of the {len(photos)} photos, not {len(values)}")
    return [*values] * (len(photos) // len(values)) if values else [None] * len(photos)


def _or_failure(outcome: object) -> object:
    if isinstance(outcome, PhotoError):
        return {"photo": outcome.photo, "error": str(outcome), "code": outcome.code}
    return outcome
