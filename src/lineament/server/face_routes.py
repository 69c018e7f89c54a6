"""The public routes for single faces, groups and corrections."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, HTTPException, Response

from lineament import Correction, Group, Page, Sighting
from lineament.inputs import parse_choice
from lineament.server import forms
from lineament.server.answers import BINARY, Answer, as_printed, model_of, paged, picture
from lineament.server.service import Service

_PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/jpeg": BINARY}},
    204: {"description": "The gallery has neither its crop nor its photo"},
}


def add_face_routes(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @routes.get("/faces", response_model=as_printed(list[Sighting]))
    def faces(
        person_id: forms.QueryId = None,
        group: forms.QueryId = None,
        offset: forms.Offset = 0,
        limit: forms.Limit = None,
    ) -> Answer:
        """List faces, the unconfirmed first, and a person's with their suggestions. X-Total-Count is their number."""
        page = gallery.browse.faces(person=person_id, group=group, offset=offset, limit=limit)
        return paged(Page(gallery.shortlisted(page.items), page.total))

    @routes.get("/faces/{face_id}", response_model=as_printed(Sighting))
    def face(face_id: forms.PathId) -> Answer:
        """One face. If it has no name, its shortlist says who it could be."""
        return Answer(gallery.shortlisted([gallery.browse.face(face_id)])[0])

    @routes.get("/faces/{face_id}/picture", response_class=Response, responses=_PICTURE)
    async def face_picture(face_id: forms.PathId) -> Response:
        """The aligned crop."""
        return await service.run(lambda: picture(gallery.browse.face_picture(gallery.browse.face(face_id).face_id)))

    @routes.delete("/faces/{face_id}", response_model=model_of("FaceErasure", face_id=int, faces_erased=int))
    def remove_face(face_id: forms.PathId) -> Answer:
        """Erase one face for good. Its person stays."""
        gallery.remove_face(face_id, within=service.folders or None)
        return Answer({"face_id": face_id, "faces_erased": 1})

    @routes.post("/find", response_model=as_printed(list[Sighting]))
    async def find(form: Annotated[forms.Finding, File()]) -> Answer:
        """Find where else a face appears, among named and unnamed faces alike."""
        choice = parse_choice(form.face)
        return Answer(
            await service.run(
                lambda: gallery.find(
                    forms.photo_in(form.photo), top=form.top, fpir=form.fpir, face=choice, aligned=form.aligned
                )
            )
        )

    @routes.get("/groups", response_model=as_printed(list[Group]))
    def groups() -> Answer:
        """The groups as they were last made or corrected, the largest first."""
        return Answer(gallery.groups())

    @routes.post("/groups", response_model=as_printed(list[Group]))
    def regroup() -> Answer:
        """Group all the faces again. Names and corrections stay."""
        if not service.grouping.acquire(blocking=False):
            raise HTTPException(409, "the faces are being grouped already")
        try:
            return Answer(gallery.group())
        finally:
            service.grouping.release()


def add_correction_routes(routes: APIRouter, service: Service) -> None:
    correct, answer = service.gallery.correct, as_printed(Correction)

    @routes.post("/corrections/name", response_model=answer)
    def name_faces(faces: forms.NamedFaces) -> Answer:
        """Confirm faces as one person."""
        return Answer(correct.name_faces(faces.ids, faces.key()))

    @routes.post("/corrections/merge", response_model=answer)
    def merge_groups(groups: forms.Groups) -> Answer:
        """Make one group of several."""
        return Answer(correct.merge(groups.ids))

    @routes.post("/corrections/undo", response_model=answer)
    def undo() -> Answer:
        """Take back the latest step."""
        return Answer(correct.undo())

    @routes.post("/corrections/redo", response_model=answer)
    def redo() -> Answer:
        """Make the step that was undone last again."""
        return Answer(correct.redo())

    @routes.post("/people/{person_id}/rename", response_model=answer)
    def rename_person(person_id: forms.PathId, renaming: forms.Renaming) -> Answer:
        """Change a name. Unlike PATCH on the person, it answers with the step."""
        return Answer(correct.rename(person_id, renaming.name))

    @routes.post("/people/{person_id}/describe", response_model=answer)
    def describe_person(person_id: forms.PathId, words: forms.Describing) -> Answer:
        """Change their description. An empty one removes it."""
        return Answer(correct.describe(person_id, words.description))

    @routes.post("/corrections/{action}", response_model=answer)
    def correct_faces(
        action: Literal["accept", "reject", "split", "take_out", "not_a_face"], faces: forms.Faces
    ) -> Answer:
        """Correct faces, as the command of the action's name does."""
        return Answer(getattr(correct, action)(faces.ids))

    @routes.post("/groups/{group}/name", response_model=answer)
    def name_group(group: forms.PathId, someone: forms.SomeoneOrNew) -> Answer:
        """Confirm every face of a group as one person."""
        return Answer(correct.name_group(group, someone.key(), new=someone.new))

    @routes.post("/people/{person_id}/merge", response_model=answer)
    def merge_people(person_id: forms.PathId, kept: forms.Someone) -> Answer:
        """Give all this person's faces to the one in the body."""
        return Answer(correct.merge_people(kept.key(), person_id))
