"""Run a scan, on threads or on Ray. Each photo is stored whole or not at all, so a killed scan can resume."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from lineament.errors import CancelledError, PhotoError
from lineament.ingest.analyse import analyse, completed
from lineament.ingest.cleaning import clean_beside, try_to_clean
from lineament.ingest.commit import commit_each
from lineament.ingest.plan import AGAIN, Planner
from lineament.ingest.records import Analysis, MovedAfterErasure, Postponed, Task
from lineament.jobs.job import Job
from lineament.jobs.parallel import Workers, in_batches, or_error
from lineament.media.folders import Listing, Roots, lone_sidecars
from lineament.pipeline.batches import embed_together
from lineament.pipeline.engine import Engine
from lineament.recognizer import Recognizer
from lineament.results import Face, Scanned
from lineament.storage.database import Database
from lineament.storage.forgotten import erasures
from lineament.storage.history.tracking import Step
from lineament.storage.queries import photos

_COMMIT_EVERY_SECONDS = 0.5
_Analyser = Callable[[Task, Callable[[], None]], Analysis]
_Outcome = Analysis | Scanned | Postponed | MovedAfterErasure | PhotoError


def scan(
    database: Database, recognizer: Recognizer, listing: Listing, job: Job, *, crops: bool, ray: str | None = None
) -> Iterator[Scanned]:
    """Scan files, and yield a result for each once it is saved, and then for each photo that is missing."""
    roots = Roots(listing.paths)
    yield from map(_failure, listing.passed_over)
    planner = Planner(database, roots, recognizer.engine.card.dimensions, crops=crops)
    with ExitStack() as stack:
        analyser: _Analyser = lambda task, check: analyse(task, recognizer.engine, check)  # noqa: E731
        threads = recognizer.workers
        if ray is not None:
            from lineament.ingest.ray_cluster import connected

            cluster = stack.enter_context(connected(ray, recognizer.config))
            analyser, threads = cluster.analyse, cluster.threads
        results = stack.enter_context(
            closing(_record(database, recognizer.engine, analyser, threads, planner, listing, job))
        )
        yield from job.progress(results, len(listing.photos), "Scanning")
    yield from _sweep(database, roots)


def _record(
    database: Database, engine: Engine, analyser: _Analyser, threads: int, plan: Planner, listing: Listing, job: Job
) -> Generator[Scanned, None, None]:
    """Plan, analyse and commit each file. Those whose content changed come last."""
    with database.reading() as connection:
        anyone_forgotten = erasures(connection)
    for path in lone_sidecars(listing) if anyone_forgotten else ():
        for note in try_to_clean(database, path, None)[0]:
            job.note(note)

    def check() -> None:
        if job.cancelled:
            raise CancelledError("scanning was cancelled")

    def work(photo: str, *, may_postpone: bool) -> _Outcome:
        if known := plan.unchanged(photo):
            return known
        is_clean = True
        if anyone_forgotten:
            notes, is_clean = clean_beside(database, photo)
            cleaning[photo] = cleaning.get(photo, ()) + tuple(notes)
        planned = plan(photo, may_postpone=may_postpone)
        if isinstance(planned, Task) and not is_clean:
            planned = replace(planned, sidecars=AGAIN)
        return analyser(planned, check) if isinstance(planned, Task) else planned

    postponed, cleaning, step = list[str](), dict[str, tuple[str, ...]](), Step("import", "XMP regions")
    for some, may_postpone in ((listing.photos, True), (postponed, False)):
        results = _worked(partial(work, may_postpone=may_postpone), some, engine, threads)
        for batch in in_batches(results, _COMMIT_EVERY_SECONDS):
            stored = {}
            if news := [result for result in batch if isinstance(result, Analysis | MovedAfterErasure)]:
                with database.writing() as connection:
                    stored = commit_each(step.within(connection), news, plan.known)
            for result in batch:
                if isinstance(result, Postponed):
                    postponed.append(result.photo)
                elif isinstance(result, PhotoError):
                    yield _failure(result)
                else:
                    done = result if isinstance(result, Scanned) else stored[result]
                    yield replace(done, notes=cleaning.pop(done.photo, ()) + done.notes)


def _worked(work: Callable[[str], _Outcome], files: list[str], engine: Engine, threads: int) -> Iterator[_Outcome]:
    """Do the `work` on each file, and then embed the faces that it found."""

    def finish(outcome: _Outcome, faces: list[Face]) -> _Outcome:
        return completed(outcome, faces, engine) if isinstance(outcome, Analysis) else outcome

    with Workers(threads) as workers:
        begun = (outcome for _, outcome in workers.map(or_error(work), files))
        items = ((outcome, outcome.waiting if isinstance(outcome, Analysis) else ()) for outcome in begun)
        yield from embed_together(workers, engine.embed, items, finish)


def _sweep(database: Database, roots: Roots) -> list[Scanned]:
    """Mark what is gone from under these roots, and delete nothing. A photo with no root yet is given its own."""
    with database.reading() as connection:
        rows, counts = (
            [row for row in photos.all_photos(connection) if row.path in roots],
            photos.face_counts(connection),
        )
    gone = [row for row in rows if _is_gone(row.path)]
    lost = [row for row in gone if not row.missing]
    rootless = [row for row in rows if not row.has_root and roots.folder_of(row.path)]
    if lost or rootless:
        with database.writing() as connection:
            for row in lost:
                photos.mark_missing(connection, row.id)
            for row in rootless:
                photos.move_photo(connection, row.id, row.path, roots.folder_of(row.path))
            photos.drop_empty_roots(connection)
    return [Scanned(photo=os.fsdecode(row.path), status="missing", faces=counts.get(row.id, 0)) for row in gone]


def _failure(error: PhotoError) -> Scanned:
    return Scanned(photo=error.photo, status="failed", faces=0, notes=(str(error),))


def _is_gone(path: bytes) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False
