"""Run long work in the background, one job at a time, and keep its state in the gallery so that it outlasts a kill."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import Any

from lineament.errors import CancelledError, LineamentError, NoSuchRecordError, StorageError
from lineament.jobs.job import Job
from lineament.media.names import fold, telling_word
from lineament.results import JobRecord
from lineament.storage.database import Connection, Database
from lineament.storage.forgotten import erasures, struck_out
from lineament.storage.queries.jobs import add_job, change_job, read_jobs, requests_after

Work = Callable[[Job], Mapping[str, object]]

MOST_NOTES = 1000
_OUR_WORDS = ("kind", "stage", "code", "dates")
_PASSING = ("storage_failed", "download_failed")  # after any other failure, the same request would fail again
_BEAT_SECONDS, _SILENT_SECONDS = 1, 120  # a job that has been silent so long has lost its process


class _Running(Job):
    def __init__(self, *, resumable: bool) -> None:
        super().__init__()
        self._fixed: dict[str, object] = {} if resumable else {"resumable": False}
        self.stage, self.ended, self.stopping, self._since = "Waiting", threading.Event(), False, dict[str, float]()
        self._struck: tuple[int, dict[str, str]] = 0, {}  # by the count of erasures, since notes are long and many

    def update(self, stage: str, done: int, total: int) -> None:
        self._since.setdefault(stage, time.monotonic())
        super().update(stage, done, total)

    def report(self) -> dict[str, object]:
        spent = time.monotonic() - self._since.get(self.stage, 0)
        left = round(spent / self.done * (self.total - self.done)) if 5 <= self.done <= self.total else None
        progress = {"stage": self.stage, "done": self.done, "total": self.total, "seconds_left": left}
        return self._fixed | progress | {"notes": self.notes[:MOST_NOTES], "more_notes": len(self.notes[MOST_NOTES:])}

    def stored(self, connection: Connection, outcome: Mapping[str, object] | None = None) -> str:
        return json.dumps(self.without_forgotten(connection, self.report() | {**(outcome or {})}))

    def without_forgotten(self, connection: Connection, record: dict[str, object]) -> Any:
        if (count := erasures(connection)) != self._struck[0]:
            self._struck = count, {}
        done = self._struck[1]
        return (
            _each_text(record, lambda text: done.get(text) or done.setdefault(text, struck_out(connection, text)))
            if count
            else record
        )


class Jobs:
    """A gallery's background jobs, reached as `Gallery.jobs`."""

    def __init__(self, database: Database) -> None:
        self._database, self._turn, self._running = database, threading.Lock(), dict[int, _Running]()

    def start(
        self,
        kind: str,
        work: Work,
        request: Mapping[str, object] | None = None,
        *,
        once: bool = False,
        resumable: bool = True,
    ) -> JobRecord:
        """Start `work`, which gives the result. `request` is kept, to start it again. Both are JSON objects.

        With `once`, if any process is running the same request, that job is given and none is started.
        Without `resumable`, its record never says that it is.
        """
        job = _Running(resumable=resumable)
        with self._database.noting() as connection:
            asked = job.without_forgotten(connection, {**(request or {})})
            for row in read_jobs(connection) if once else ():
                is_same = (row.state, row.kind, json.loads(row.request)) == ("running", kind, asked)
                is_ending = row.cancelling or ((ours := self._running.get(row.id)) and ours.cancelled)
                if is_same and not is_ending and (other := self._record(connection, row)).state == "running":
                    return other
            state = {"state": "running", "owner": _owner(), "beat": time.time(), "report": json.dumps(job.report())}
            job_id = add_job(connection, kind=kind, request=json.dumps(asked), **state)
        self._running[job_id] = job
        threading.Thread(target=copy_context().run, args=(self._run, job_id, job, work), daemon=True).start()
        threading.Thread(target=self._beat, args=(job_id, job), daemon=True).start()
        return self.get(job_id)

    def get(self, job_id: int) -> JobRecord:
        """Read a job's state. One whose process has died is `failed`, and `interrupted`."""
        if not (found := self._read(job_id)):
            raise NoSuchRecordError(f"{self._database.name}: no job has the id {job_id}")
        return found[0]

    def all(self) -> list[JobRecord]:
        """List the latest fifty jobs, the latest first."""
        return self._read(None)

    def cancel(self, job_id: int) -> JobRecord:
        """Stop a job after its current item. A scan keeps what it has saved."""
        if job := self._running.get(job_id):
            job.cancel()
        elif self.get(job_id).state == "running":
            with self._database.noting() as connection:
                change_job(connection, job_id, cancelling=1)
        return self.get(job_id)

    def stop(self) -> None:
        """Interrupt this process's jobs, and wait for them. Closing the gallery does this."""
        running = list(self._running.values())
        for job in running:
            job.stopping = job.cancelled = True
        for job in running:
            job.ended.wait()

    def _read(self, job_id: int | None) -> list[JobRecord]:
        with self._database.reading() as connection:
            return [self._record(connection, row) for row in read_jobs(connection, job_id)]

    def _record(self, connection: Connection, row: Any) -> JobRecord:
        job, state = self._running.get(row.id), row.state
        report = (
            job.without_forgotten(connection, job.report()) if job and state == "running" else json.loads(row.report)
        )
        if state == "interrupted" or (state == "running" and not job and not _is_alive(row.owner, row.beat)):
            state = "failed"
            report |= {"interrupted": True, "error": "it was interrupted; start it again to go on where it stopped"}
        report |= {"notes": tuple(report.get("notes", ()))} | ({} if state == "running" else {"seconds_left": None})
        request = json.loads(row.request)
        stopped_short = state == "cancelled" or report.get("interrupted") or report.get("code") in _PASSING
        if request and stopped_short and "resumable" not in report:
            # A request with fewer terms covers this one, as a scan of everything does the scan of one folder.
            later = map(json.loads, requests_after(connection, row.id, row.kind))
            report["resumable"] = not any(other and other.items() <= request.items() for other in later)
        return JobRecord(job_id=row.id, kind=row.kind, state=state, request=request, **report)

    def _run(self, job_id: int, job: _Running, work: Work) -> None:
        state, outcome = "failed", dict[str, object](error="a fault in Lineament")
        try:
            with self._turn:
                job.update("Starting", 0, 0)
                state, outcome = "done", {"result": dict(work(job))}
        except CancelledError:
            state, outcome = "interrupted" if job.stopping else "cancelled", {}
        except LineamentError as error:
            outcome = {"error": str(error), "code": error.code, "fields": error.fields}
        finally:
            try:
                with suppress(StorageError), self._database.noting() as connection:
                    change_job(connection, job_id, state=state, report=job.stored(connection, outcome))
            finally:
                job.ended.set()
                del self._running[job_id]

    def _beat(self, job_id: int, job: _Running) -> None:
        while not job.ended.wait(_BEAT_SECONDS):
            with suppress(StorageError), self._database.noting() as connection:
                for row in (one for one in read_jobs(connection, job_id) if one.state == "running"):
                    job.cancelled |= bool(row.cancelling)
                    change_job(connection, job_id, beat=time.time(), report=job.stored(connection))


def strike_from_jobs(connection: Connection, names: set[str], paths: list[str]) -> None:
    """Take names that were just barred out of every job's record, with the notes about the erased photos' `paths`."""
    words, erased = [*map(telling_word, names)], {*paths}

    @cache
    def struck(text: str) -> str:
        return struck_out(connection, text) if any(word in fold(text) for word in words) else text

    for row in read_jobs(connection):
        report = json.loads(row.report)
        report["notes"] = [note for note in report.get("notes", ()) if note.partition(": ")[0] not in erased]
        both = _each_text({"report": report, "request": json.loads(row.request)}, struck)
        change_job(connection, row.id, **{column: json.dumps(value) for column, value in both.items()})


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Change each text of a JSON value that may quote a user."""
    if isinstance(value, dict):
        return {key: part if key in _OUR_WORDS else _each_text(part, change) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def _owner() -> str:
    return f"{os.getpid()} {socket.gethostname()}"


def _is_alive(owner: str, beat: float) -> bool:
    process, _, host = owner.partition(" ")
    if os.name == "posix" and host == socket.gethostname():
        try:
            os.kill(int(process), 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass
    # In a container, the restarted process has the very id of the one that was killed.
    return time.time() - beat < (5 * _BEAT_SECONDS if owner == _owner() else _SILENT_SECONDS)
