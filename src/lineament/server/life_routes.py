"""The public routes for people's lives, and for photos' dates, places and notes."""

import io
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, UploadFile
from pydantic import Field, Json

from lineament import Correction, Sighting, Tree
from lineament.server import forms
from lineament.server.answers import Answer, as_printed
from lineament.server.service import Service

_Date = Annotated[str | None, Field(max_length=100, description="Such as 1923 or 1923-05-17. An empty one removes it")]


class Relationship(forms.Fields):
    person_id: forms.Id
    relation: Annotated[
        Literal["parent", "child", "spouse", "sibling"] | None, Field(description="Null unrelates them")
    ]


class Life(forms.Fields):
    """What is left out stays as it is."""

    born: _Date = None
    died: _Date = None
    other_names: Annotated[list[str] | None, Field(description="They replace the earlier")] = None
    relatives: Annotated[tuple[Relationship, ...], Field(max_length=1000)] = ()


class Annotation(forms.Fields):
    """What is left out stays as it is, and an empty text removes it."""

    date: _Date = None
    place: str | None = None
    notes: str | None = None
    caption: str | None = None
    print: Annotated[forms.Id | None, Field(description="One print of an album's page")] = None


class TreeUpload(forms.Fields):
    file: UploadFile
    links: Annotated[Json[dict[str, forms.Id]] | None, Field(description='Who records are, as in {"I12": 7}')] = None


def add_life_routes(routes: APIRouter, service: Service) -> None:
    gallery, answer = service.gallery, as_printed(Correction)

    @routes.post("/people/{person_id}/life", response_model=answer)
    def set_life(person_id: forms.PathId, life: Life) -> Answer:
        """Set their birth, death, other names and relatives."""
        relatives: dict[str | int, Any] = {one.person_id: one.relation for one in life.relatives}
        given = life.model_dump(exclude={"relatives"})
        return Answer(gallery.correct.life(person_id, **given, relatives=relatives))

    @routes.post("/photos/{photo_id}/annotate", response_model=answer)
    def annotate_photo(photo_id: forms.PathId, said: Annotation) -> Answer:
        """Set its date, place, notes and caption."""
        return Answer(gallery.correct.annotate(photo_id, **said.model_dump()))

    @routes.post("/tree", response_model=as_printed(Tree))
    def import_tree(form: Annotated[TreeUpload, File()]) -> Answer:
        """Take the lives of the gallery's people from a GEDCOM file, which is not kept."""
        file = io.BytesIO(form.file.file.read())
        file.name = forms.safe_name(form.file)
        return Answer(gallery.tree(file, links=form.links))

    @routes.get("/conflicts", response_model=as_printed(list[Sighting]))
    def conflicts() -> Answer:
        """The confirmed faces whose photo is dated outside their person's life."""
        return Answer(gallery.conflicts())
