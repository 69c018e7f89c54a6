"""The page's routes for photos and pictures."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import FiniteFloat

from lineament import Page, Sighting
from lineament.outputs import to_json
from lineament.server.answers import Answer, jpeg, picture
from lineament.server.forms import Id, Offset, PathId, QueryId, SomeoneOrNew
from lineament.server.page_people import PageLimit
from lineament.server.record_routes import People, When
from lineament.server.service import Service

_GROUP_PHOTOS = 12
_Moment = Annotated[float | None, Query(ge=0, le=1e6)]


class _MissedFace(SomeoneOrNew):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    page: Id | None = None


def inline(pixels: Any) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(pixels)).decode()}"


def _places(faces: Sequence[Sighting], people: set[int], unconfirmed: bool) -> list[Sighting]:
    """A face on each page that shows all these people, or each of their tracks. With no people, anyone's."""

    def whose(face: Sighting) -> int | None:
        return face.person_id or (face.suggested_id if unconfirmed else None)

    theirs = [face for face in faces if not people or whose(face) in people]
    pages = defaultdict[int, list[Sighting]](list)
    for face in theirs:
        if face.page:
            pages[face.page].append(face)
    on_pages = [its[0] for _, its in sorted(pages.items()) if people <= {*map(whose, its)}]
    return on_pages + sorted((face for face in theirs if face.start is not None), key=lambda face: face.start or 0)


def add_photo_routes(routes: APIRouter, service: Service) -> None:
    browse = service.gallery.browse

    def crop(face_id: int) -> str | None:
        return None if (pixels := browse.face_picture(face_id)) is None else inline(pixels)

    @routes.get("/photos")
    def photos(
        person_id: People,
        offset: Offset,
        limit: PageLimit,
        start: When = None,
        end: When = None,
        unconfirmed: bool = False,
    ) -> Answer:
        """As the API's, and each document or video with the `places` in it that show the people."""
        page = browse.photos(person_id, start=start, end=end, unconfirmed=unconfirmed, offset=offset, limit=limit)
        within = browse.places([one.photo_id for one in page.items])
        places = (_places(within.get(one.photo_id, []), {*person_id}, unconfirmed) for one in page.items)
        return Answer(
            Page([to_json(one) | {"places": its} for one, its in zip(page.items, places, strict=True)], page.total)
        )

    @routes.get("/group-photos")
    def group_photos() -> Answer:
        return Answer([vars(one) | {"faces": len(one.faces)} for one in browse.group_photos(limit=_GROUP_PHOTOS)])

    @routes.get("/photos/{photo_id}")
    def photo(photo_id: PathId) -> Answer:
        more = {"details": browse.details(photo_id), "rows": browse.rows(photo_id), "pages": browse.pages(photo_id)}
        return Answer(vars(browse.photo(photo_id)) | more)

    @routes.get("/faces/{face_id}/photo")
    def photo_of(face_id: PathId) -> Answer:
        return Answer({"photo_id": browse.photo_of(face_id).photo_id, "face": browse.face(face_id)})

    @routes.get("/crops")
    async def crops(face_id: Annotated[list[Id], Query(max_length=50)]) -> Answer:
        """Each face's picture, or null for one that has none or was erased after its page was drawn."""
        return Answer(await service.run(lambda: [*map(crop, face_id)]))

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
            add = service.gallery.correct.add_face
            return Answer(add(photo, face.box, person, crop=service.crops, page=face.page, new=face.new))

        return await service.run(work)
