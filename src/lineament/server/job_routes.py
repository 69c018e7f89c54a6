"""Long work on the allowed folders: scan, group, import a catalogue, and export names."""

import io
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, File, HTTPException, UploadFile
from pydantic import Field, ValidationError

from lineament import CatalogueLayout, GalleryError, Job, JobRecord, LineamentError, StorageError
from lineament.inputs import is_within, list_photos
from lineament.outputs import to_json
from lineament.server import forms
from lineament.server.answers import Answer, as_printed
from lineament.server.page_wording import for_the_page
from lineament.server.service import Service
from lineament.server.share_routes import KINDS

_FIRST_GROUPING = 100  # faces; it is done again whenever they have doubled, so that review can begin during a scan
_Text = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]
_Folder = Annotated[_Text | None, Field(description="The allowed folder that is meant, where there are several")]


class _Layout(forms.Fields):
    """How a catalogue is laid out, as in the flags of `lineament catalogue`."""

    photo_column: _Text | None = None
    people_column: _Text | None = None
    date_column: _Text | None = None
    place_column: _Text | None = None
    caption_column: _Text | None = None
    notes_column: _Text | None = None
    sheet: _Text | None = None
    separator: _Text | None = None
    surname_first: bool = False
    dates: Literal["dmy", "mdy"] | None = None
    left_to_right: bool = False


class JobRequest(_Layout):
    kind: Literal["scan", "group", "catalogue", "export"]
    path: Annotated[_Text | None, Field(description="A folder or a catalogue within the allowed folders")] = None
    folder: _Folder = None


class CatalogueUpload(_Layout):
    file: UploadFile
    folder: _Folder = None


def add_job_routes(routes: APIRouter, service: Service) -> None:
    jobs, answer = service.gallery.jobs, as_printed(JobRecord)

    def start(request: JobRequest) -> Answer:
        folders = _chosen(service, request.folder)
        paths = [] if request.kind == "group" else _allowed(service, request, folders)
        if request.kind == "catalogue" and not (request.path and os.path.isfile(paths[0])):
            raise HTTPException(422, "path: a catalogue job needs the path of its file, within the photos' folder")
        work = {
            "scan": lambda job: _scan(service, paths, job),
            "group": lambda job: {"groups": len(service.gallery.group(job=job))},
            "catalogue": lambda job: _catalogue(service, paths[0], request, folders, job),
            "export": lambda job: _export(service, paths, job),
        }[request.kind]
        return Answer(jobs.start(request.kind, work, request.model_dump(exclude_defaults=True), once=True))

    @routes.post("/jobs", response_model=answer)
    def start_job(request: JobRequest) -> Answer:
        """Start a job. A scan also groups. If the same job is running, the answer is that one."""
        return start(request)

    @routes.post("/jobs/catalogue", response_model=answer)
    def upload_catalogue(form: Annotated[CatalogueUpload, File()]) -> Answer:
        """Import a catalogue that is not among the photos. The file is not kept."""
        table = io.BytesIO(form.file.file.read())  # in memory, so that no kill leaves it on disk
        table.name, folders = forms.safe_name(form.file), _chosen(service, form.folder)
        return Answer(jobs.start("catalogue", lambda job: _catalogue(service, table, form, folders, job)))

    @routes.get("/jobs", response_model=as_printed(list[JobRecord]))
    def list_jobs() -> Answer:
        """List the jobs, the latest first."""
        return Answer(jobs.all())

    @routes.get("/jobs/{job_id}", response_model=answer)
    def job(job_id: forms.PathId) -> Answer:
        return Answer(jobs.get(job_id))

    @routes.post("/jobs/{job_id}/cancel", response_model=answer)
    def cancel_job(job_id: forms.PathId) -> Answer:
        return Answer(jobs.cancel(job_id))

    @routes.post("/jobs/{job_id}/resume", response_model=answer)
    def resume_job(job_id: forms.PathId) -> Answer:
        """Start the same job again. A scan or an export passes over what is already done."""
        if not (earlier := jobs.get(job_id)).request and earlier.kind == "catalogue":
            raise HTTPException(409, "the catalogue was not kept; import it again")
        if earlier.kind in KINDS:
            raise HTTPException(409, "an album or a sheet is written whole or not at all; ask for it again")
        try:
            return start(JobRequest.model_validate({"kind": earlier.kind} | earlier.request))
        except ValidationError:
            raise HTTPException(409, "another program started that job, and only it can do so again") from None


def _chosen(service: Service, folder: str | None) -> list[str]:
    """The one allowed folder that a request chose, or else all."""
    if not folder:
        return service.folders
    if os.path.abspath(folder) not in service.folders:
        raise HTTPException(403, "folder: that is not one of the folders that this server may open")
    return [os.path.abspath(folder)]


def _allowed(service: Service, request: JobRequest, folders: list[str]) -> list[str]:
    """The paths that a job is to open."""
    if not service.folders:
        raise HTTPException(403, "no folder of photos was allowed when Lineament was started; start it again with one")
    if (path := request.path) is None:
        return folders
    starts = service.folders if request.kind == "catalogue" else folders  # a table may lie apart from its photos
    meant = {start: os.path.normpath(os.path.join(start, path)) for start in starts}
    if not (inside := {start: one for start, one in meant.items() if is_within(one, service.folders)}):
        raise HTTPException(403, "that path is outside the folders that this server may open")
    if not (found := {start: one for start, one in inside.items() if os.path.exists(one)}):
        raise HTTPException(422, "there is no such file or folder among the photos")
    found = {start: one for start, one in found.items() if start in folders} or found
    if len({*map(os.path.realpath, found.values())}) > 1:
        cause, advice = f"{path} is in {' and in '.join(found)}", "say which folder is meant"
        raise LineamentError(cause, code="ambiguous_folder", advice=advice, folders=[*found])
    return [*found.values()][:1]


def _scan(service: Service, paths: list[str], job: Job) -> Mapping[str, object]:
    listing, gallery = list_photos(paths, within=service.folders), service.gallery
    tally, due = Counter[str](), max(_FIRST_GROUPING, gallery.browse.overview().faces)
    for result in gallery.scan_each(listing, crops=service.crops, job=job):
        tally.update({result.status: 1, "faces": result.faces * (result.status in ("new", "changed", "copied"))})
        job.notes += result.notes
        if result.status == "missing":
            job.note(f"{result.photo}: this file is missing; its faces and names are kept")
        if tally["faces"] >= due:
            due = 2 * tally["faces"]
            _group(service, None)
    listing.other_files = [path for path in listing.other_files if not path.lower().endswith(".xmp")]
    listing.passed_over = []
    listing.report(job)
    _group(service, job)
    return tally


def _group(service: Service, job: Job | None) -> None:
    """Group the faces. If someone's corrections keep that from settling, the scan still counts as done."""
    try:
        service.gallery.group(job=job)
    except StorageError:
        raise
    except GalleryError as error:
        if job:
            job.skip(error)


def _catalogue(
    service: Service, table: str | io.BytesIO, form: _Layout, folders: list[str], job: Job
) -> Mapping[str, object]:
    given = {name.removesuffix("_column"): getattr(form, name) for name in _Layout.model_fields}
    done = service.gallery.catalogue(table, CatalogueLayout(**given), within=folders, job=job)
    folder = os.path.dirname(table) + os.sep if isinstance(table, str) else ""
    for row in done.unplaced:
        cause = for_the_page(row.error.code, row.error.fields) if row.error else row.cause
        job.note(": ".join(filter(None, [row.row.removeprefix(folder), row.photo, cause])))
    return dict(to_json(done)) | {"unplaced": len({row.row for row in done.unplaced})}


def _export(service: Service, paths: list[str], job: Job) -> Mapping[str, object]:
    results = service.gallery.write_xmp(within=paths, job=job)
    if paths != service.folders:  # only a part was asked for, so the photos outside it do not count as skipped
        results = [one for one in results if one.status != "skipped" or any(map(Path(one.photo).is_relative_to, paths))]
    job.notes += [note for result in results for note in result.notes]
    return Counter(result.status for result in results)
