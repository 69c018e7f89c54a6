"""The public routes for whole photos, the history, and files to download."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from lineament import Correction, FoundPhoto, HistoryStep
from lineament.outputs import scratch_file
from lineament.server import forms
from lineament.server.answers import BINARY, Answer, Refusal, as_printed, paged
from lineament.server.service import Service

When = Annotated[str | None, Query(max_length=100, description="Such as 1923 or 1923-05-17")]
People = Annotated[
    list[forms.Id], Query(default_factory=list, max_length=50, description="Repeat it for people together")
]


def download(name: str, media_type: str, write: Callable[[Path], object]) -> Response:
    """Stream the file that `write` makes. `name` is ours, and never a user's text."""
    with ExitStack() as unless_written:
        write(path := unless_written.enter_context(scratch_file()))
        stack = unless_written.pop_all()

    def parts() -> Iterator[bytes]:
        with stack, path.open("rb") as file:
            while part := file.read(2**20):
                yield part

    return StreamingResponse(parts(), 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def file_answer(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: BINARY}}}}


def add_record_routes(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @routes.get("/photos", response_model=as_printed(list[FoundPhoto]))
    def photos(
        person_id: People,
        start: When = None,
        end: When = None,
        unconfirmed: bool = False,
        offset: forms.Offset = 0,
        limit: forms.Limit = None,
    ) -> Answer:
        """The photos that show all the people, by date. X-Total-Count gives their number."""
        span = {"start": start or None, "end": end or None}
        return paged(gallery.browse.photos(person_id, **span, unconfirmed=unconfirmed, offset=offset, limit=limit))

    @routes.get("/photos.zip", **file_answer("application/zip"))
    def photos_zip(person_id: People, start: When = None, end: When = None, unconfirmed: bool = False) -> Response:
        """The same photos' files. Any that are missing are listed in it, and with none it is refused."""
        found = gallery.photos(person_id, start=start or None, end=end or None, unconfirmed=unconfirmed)

        def write(path: Path) -> None:
            if not gallery.write_zip(path, found):
                cause = "the files of these photos are missing, changed or not kept" if found else "no photo fits"
                raise Refusal(422, f"there is nothing to download: {cause}", "nothing_to_download")

        return download("photos.zip", "application/zip", write)

    @routes.get("/faces.csv", **file_answer("text/csv"))
    def faces_csv() -> Response:
        return download("faces.csv", "text/csv", gallery.write_csv)

    @routes.get("/history.csv", **file_answer("text/csv"))
    def history_csv() -> Response:
        return download("history.csv", "text/csv", gallery.write_history)

    @routes.get("/history", response_model=as_printed(list[HistoryStep]))
    def history(
        person_id: forms.QueryId = None,
        face_id: forms.QueryId = None,
        offset: forms.Offset = 0,
        limit: forms.Limit = None,
    ) -> Answer:
        """List the steps, the latest first. X-Total-Count gives their number."""
        return paged(gallery.browse.history(person=person_id, face_id=face_id, offset=offset, limit=limit))

    @routes.post("/history/{step}/undo", response_model=as_printed(Correction))
    def undo_step(step: forms.PathId) -> Answer:
        """Take a step back, unless a later one rests on it."""
        return Answer(gallery.correct.undo(step))

    @routes.post("/history/{step}/redo", response_model=as_printed(Correction))
    def redo_step(step: forms.PathId) -> Answer:
        return Answer(gallery.correct.redo(step))
