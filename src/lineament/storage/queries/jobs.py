"""The record of background jobs, which every process that serves a gallery can read."""

from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from lineament.storage.statements import among, insert
from lineament.storage.tables import jobs

_KEPT = 50


def add_job(connection: Connection, **columns: object) -> int:
    job_id = insert(connection, jobs, **columns)
    connection.execute(delete(jobs).where(jobs.c.id <= job_id - _KEPT, jobs.c.state != "running"))
    return job_id


def change_job(connection: Connection, job_id: int, **columns: object) -> None:
    connection.execute(update(jobs).where(among(jobs.c.id, [job_id])), columns)


def requests_after(connection: Connection, job_id: int, kind: str) -> list[str]:
    """The requests of the later jobs of this kind, as JSON."""
    return list(connection.scalars(select(jobs.c.request).where(jobs.c.id > job_id, jobs.c.kind == kind)))


def read_jobs(connection: Connection, job_id: int | None = None) -> list[Row[*tuple[Any, ...]]]:
    """Read one job or all, the latest first."""
    query = select(jobs).order_by(jobs.c.id.desc())
    return list(connection.execute(query if job_id is None else query.where(among(jobs.c.id, [job_id]))))
