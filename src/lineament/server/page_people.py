"""The page's routes for people: finding them, telling them apart, and their lives."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query

from lineament import NoSuchRecordError, Page, Person
from lineament.inputs import MAX_NAME_LENGTH
from lineament.outputs import to_json
from lineament.server.answers import Answer
from lineament.server.forms import Id, Offset, PathId
from lineament.server.service import Service

PageLimit = Annotated[int, Query(ge=1, le=500)]
_SAMPLES, _SAMPLED_FROM = 4, 200


def add_people_routes(routes: APIRouter, service: Service) -> None:
    gallery, browse = service.gallery, service.gallery.browse

    def pictured(people: Sequence[Any]) -> list[dict[str, Any]]:
        """Add a portrait to any records that have a `person_id`."""
        portraits = browse.portraits([one.person_id for one in people])
        return [to_json(one) | {"face_id": portraits.get(one.person_id)} for one in people]

    def sampled(person: Person) -> dict[str, Any]:
        """A person with a few faces from different times of their life."""
        faces = browse.story(person.person_id, limit=_SAMPLED_FROM).faces
        places = sorted({at * len(faces) // _SAMPLES for at in range(_SAMPLES)}) if faces else []
        return dict(to_json(person)) | {"samples": [faces[at].face.face_id for at in places]}

    @routes.get("/people")
    def people(
        offset: Offset, limit: PageLimit, name: Annotated[str, Query(max_length=MAX_NAME_LENGTH)] = ""
    ) -> Answer:
        page = browse.people(name, offset=offset, limit=limit)
        return Answer(Page(pictured(page.items), page.total))

    @routes.get("/likenesses")
    def likenesses(person_id: Annotated[list[Id], Query(max_length=50)]) -> Answer:
        """Those of these people who are still there."""
        found = []
        for one in person_id:
            with suppress(NoSuchRecordError):
                found.append(sampled(gallery.person(one)))
        return Answer(found)

    @routes.get("/people/{person_id}/story")
    def story(person_id: PathId, offset: Offset, limit: PageLimit) -> Answer:
        """A page of their confirmed faces, and the first of those that are suggested."""
        found = browse.story(person_id, offset=offset, limit=limit)
        return Answer(
            {
                "items": found.faces,
                "total": found.person.faces,
                "person": pictured([found.person])[0],
                "gaps": found.gaps,
                "relatives": pictured(found.person.relatives or ()),
                "companions": pictured(found.companions),
                "suggested": found.suggested,
                "suggestions": found.suggestions,
            }
        )

    @routes.get("/people/{person_id}/likely")
    def likely(person_id: PathId) -> Answer:
        return Answer(browse.dated(browse.likely_faces(person_id), person_id))
