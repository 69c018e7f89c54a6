"""Jobs that write an album or a sheet into the server's own folder for them, and the download of what they wrote."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from shutil import copyfile
from typing import Annotated, Literal, Self, get_args

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field, model_validator

from lineament import Job, JobRecord, LineamentError, Shared
from lineament.outputs import to_json
from lineament.server import forms
from lineament.server.answers import Answer, as_printed
from lineament.server.record_routes import download, file_answer
from lineament.server.service import Service

_Kind = Literal["album", "key", "life", "ask"]
KINDS = get_args(_Kind)
_People = Annotated[list[forms.Id], Field(max_length=1000)]


class ShareRequest(forms.Fields):
    """As in the commands `album`, `sheet` and `ask`. A key needs `photo_id`, and a life one of `people`."""

    kind: _Kind
    people: _People = Field([], description="Only the photos of the people with these ids")
    without: _People = Field([], description="Leave out the photos and the names of these")
    name: Annotated[str, Field(pattern=r"^\w([\w -]{0,58}\w)?$", description="Of the album's folder")] = "album"
    title: Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")] = ""
    photo_id: forms.Id | None = None
    page: forms.Id | None = None
    most: Annotated[int, Field(ge=1, le=500, description="How many people to ask about")] = 20

    @model_validator(mode="after")
    def _has_its_subject(self) -> Self:
        if (self.kind == "key" and not self.photo_id) or (self.kind == "life" and len(self.people) != 1):
            raise ValueError("a key needs a photo_id, and a life needs one person")
        return self

    def file_name(self) -> str:
        key = f"key-{self.photo_id}{f'-{self.page}' if self.page else ''}.html"
        life = f"life-{''.join(map(str, self.people))}.html"
        return {"album": self.name, "key": key, "life": life, "ask": "do-you-know-these-people.html"}[self.kind]


def _start(service: Service, request: ShareRequest) -> Answer:
    path, gallery = _folder(service) / request.file_name(), service.gallery

    def write(job: Job) -> Shared:
        share, people, without = gallery.share, request.people, request.without
        if request.kind == "album":
            return share.album(path, people=people, without=without, title=request.title, job=job)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LineamentError(f"{path.parent}: cannot write: {error.strerror}") from error
        if request.kind == "key":
            return share.key(path, request.photo_id or 0, page=request.page, without=without, job=job)
        if request.kind == "life":
            return share.life(path, people[0], without=without, job=job)
        return share.ask(path, most=request.most, people=people, without=without, job=job)

    def work(job: Job) -> Mapping[str, object]:
        erasure, done = gallery.browse.last_erasure(), write(job)
        return dict(to_json(done)) | {"missing": len(done.missing), "erasure": erasure}

    # One who cancels it to leave someone out must not be offered the earlier choice again.
    asked = request.model_dump(exclude_defaults=True)
    return Answer(gallery.jobs.start(request.kind, work, asked, once=True, resumable=False))


def add_share_routes(routes: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @routes.post("/jobs/share", response_model=as_printed(JobRecord))
    def start_share_job(request: ShareRequest) -> Answer:
        """Write an album or a sheet on the server. `/jobs/{job_id}/file` then gives it."""
        return _start(service, request)

    @routes.get("/jobs/{job_id}/file", **file_answer("application/octet-stream"))
    def job_file(job_id: forms.PathId) -> Response:
        """The sheet that a job wrote, or its album as a ZIP file."""
        jobs = gallery.jobs.all()
        if (name := _written_by(job := gallery.jobs.get(job_id))) is None or not job.result:
            raise HTTPException(409, "that job has written no album or sheet")
        if job.result.get("erasure") != gallery.browse.last_erasure():
            raise HTTPException(409, "someone has been forgotten since that was written; write it again")
        path, later = _folder(service) / name, [one for one in jobs if one.job_id > job_id]
        if len(later) == len(jobs) or name in map(_written_by, later) or not path.exists():
            raise HTTPException(409, "that has since been replaced or deleted; write it again")
        if job.kind == "album":
            return download("album.zip", "application/zip", lambda archive: _zip(path, archive))
        return download(name, "application/octet-stream", lambda copy: copyfile(path, copy))


def _folder(service: Service) -> Path:
    if not service.shared:
        raise HTTPException(403, "no folder was given for albums and sheets; start Lineament again with --share-to DIR")
    return Path(service.shared)


def _written_by(job: JobRecord) -> str | None:
    """The name that a job has written, or is writing."""
    if job.kind not in KINDS or job.state not in ("done", "running"):
        return None
    try:
        return ShareRequest.model_validate(job.request).file_name()
    except ValueError:  # another program started it, or its name held someone's who was forgotten
        return None


def _zip(folder: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for file in (Path(parent, name) for name in names if not name.startswith(".")):
                archive.write(file, file.relative_to(folder.parent))
