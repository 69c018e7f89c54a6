"""The public routes for people. One person is reached alike by the gallery's id and by the caller's own."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Depends, File, HTTPException, Path, Query, Request
from pydantic import Field

from lineament import NoSuchRecordError, Page, Person, Remnant, Verification
from lineament.inputs import MAX_NAME_LENGTH, parse_choice
from lineament.outputs import to_json
from lineament.server import forms
from lineament.server.answers import Answer, as_printed, model_of, paged
from lineament.server.service import Service

_LEFT = {"suggested_in": list[str], "still_in": list[str], "remains": list[Remnant]}
_ERASURE = model_of(
    "Erasure",
    person=str,
    faces_erased=int,
    external_ids=(list[str], []),
    **{key: (kind, []) for key, kind in _LEFT.items()},
)


class PersonUpdate(forms.Fields):
    """What is left out stays as it is. Null removes any but the name."""

    name: str = Field(default_factory=str)
    description: forms.Description | None = None
    data: Annotated[dict[str, Any] | None, Field(description="It replaces the earlier object whole")] = None
    external_id: Annotated[str | None, Field(max_length=MAX_NAME_LENGTH)] = None

    def changes(self) -> dict[str, Any]:
        """The library's arguments, among which an empty one removes."""
        given = self.model_dump(exclude_unset=True)
        return {field: value or ({} if field == "data" else "") for field, value in given.items()}


async def _person_id(person_id: forms.PathId) -> int:
    return person_id


async def _external_id(
    external_id: Annotated[str, Path(description="Your own id for them, percent-encoded")], request: Request
) -> str:
    """Refuse a path that routing would take for another id: it mends bad UTF-8, and takes %2F for a slash."""
    raw, ending = request.scope["raw_path"], "/verify" * (request.method == "POST")
    if not (raw.endswith(ending.encode()) and unquote_to_bytes(raw).endswith(f"/{external_id}{ending}".encode())):
        raise HTTPException(
            422, "external_id: give printable text as percent-encoded UTF-8, and encode none of the route"
        )
    return external_id


def add_people_routes(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @routes.get("/people", response_model=as_printed(list[Person]))
    def people(
        name: Annotated[str, Query(max_length=MAX_NAME_LENGTH, description="Any part, in any case or accent")] = "",
        external_id: Annotated[str | None, Query(description="Only the person with this id of yours")] = None,
        offset: forms.Offset = 0,
        limit: forms.Limit = None,
    ) -> Answer:
        """The gallery's people, by name. The header X-Total-Count gives their number before `offset` and `limit`."""
        if external_id is None:
            return paged(gallery.browse.people(name, offset=offset, limit=limit))
        try:
            return paged(Page([gallery.accounts.person(external_id)], 1))
        except NoSuchRecordError:
            return paged(Page([], 0))

    _add_person_routes(routes, service, "/people/{person_id}", _person_id, gallery)
    # An id may hold slashes. Only POST has a route below it, so one that ends in /verify is still unambiguous.
    _add_person_routes(
        routes, service, "/external/{external_id:path}", _external_id, gallery.accounts, "_by_external_id"
    )


def _add_person_routes(
    routes: APIRouter, service: Service, path: str, key_in: Callable[..., Awaitable[object]], people: Any, by: str = ""
) -> None:
    """Add one person's routes. `people` is the gallery or its accounts, which have the same calls."""

    @routes.get(path, name=f"person{by}", response_model=as_printed(Person))
    def person(key: Annotated[object, Depends(key_in)]) -> Answer:
        """One person."""
        return Answer(people.person(key))

    @routes.patch(path, name=f"update{by}", response_model=as_printed(Person))
    def update(key: Annotated[object, Depends(key_in)], update: PersonUpdate) -> Answer:
        """Change any of these as one step. It never merges two people."""
        return Answer(people.update(key, **update.changes()))

    @routes.post(f"{path}/verify", name=f"verify_person{by}", response_model=as_printed(Verification))
    async def verify(key: Annotated[object, Depends(key_in)], form: Annotated[forms.Claim, File()]) -> Answer:
        """Whether a photo shows one enrolled person."""
        options = {"fmr": form.fmr, "face": parse_choice(form.face), "aligned": form.aligned}
        return Answer(await service.run(lambda: people.verify(key, forms.photo_in(form.photo), **options)))

    @routes.delete(path, name=f"forget{by}", response_model=_ERASURE)
    def forget(
        key: Annotated[object, Depends(key_in)],
        spare: Annotated[list[forms.Id], Query(default_factory=list, description="A suggested face to leave")],
        keep_suggested: Annotated[bool, Query(description="Leave all the faces that are only suggested")] = False,
    ) -> Answer:
        """Erase a person, anyone who was merged with them, and their confirmed and suggested faces, for good."""
        erased: Person = people.forget(key, keep_suggested=keep_suggested, spare=spare, within=service.folders or None)
        more = {field: value for field in _LEFT if (value := to_json(getattr(erased, field)))}
        ids = {*filter(None, [erased.external_id, *(one.external_id for one in erased.merged or ())])}
        if erased.merged and ids:
            more["external_ids"] = sorted(ids)  # the caller may not know that other accounts went too
        return Answer({"person": erased.person, "faces_erased": erased.faces, **more})
