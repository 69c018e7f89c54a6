"""Copy a gallery whole, from any database to any other. The copy appears complete, or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select, update

from lineament.errors import GalleryError
from lineament.jobs.job import Job
from lineament.media.output_files import drafted, scratch_file
from lineament.storage.backends.addresses import is_address, without_passwords
from lineament.storage.database import Database
from lineament.storage.queries.embeddings import dimensions_of
from lineament.storage.statements import count, in_parts, upsert
from lineament.storage.tables import clock, faces, jobs, metadata, settings

_ROWS_AT_ONCE = 1000


def copy_gallery(source: Database, target: str, job: Job, dimensions: Callable[[], int]) -> int:
    """Copy a gallery, and give its number of faces. `dimensions` is called only if it has none yet."""
    with ExitStack() as stack:
        name = target
        if not is_address(target):
            if os.path.lexists(target):
                raise GalleryError(f"{target}: already exists, and was left alone; give a new file")
            name = os.fspath(stack.enter_context(drafted(Path(target))))
        if source.is_older and source.is_remote:
            source.upgrade()
        elif source.is_older:  # it is migrated on the way, and itself stays as it is
            source.copy_to(spare := stack.enter_context(scratch_file()))
            (source := stack.enter_context(closing(Database(spare, create_for=None)))).upgrade()
        with source.reading() as connection:
            total = count(connection, faces)

            def fill(database: Database, into: Connection) -> None:
                database.backend.create_tables(into, dimensions_of(connection) if total else dimensions())
                _copy_rows(connection, into, job)
                database.backend.continue_ids(into, source.backend.last_ids(connection))

            Database.filled(name, without_passwords(target), fill)
    return total


def _copy_rows(source: Connection, target: Connection, job: Job) -> None:
    tables = [table for table in metadata.sorted_tables if table not in (settings, clock, jobs)]
    total, done = sum(count(source, table) for table in tables), 0
    target.execute(update(clock), source.execute(select(clock)).one()._asdict())
    upsert(
        target, settings, [row._asdict() for row in source.execute(select(settings).where(settings.c.key != "format"))]
    )

    def rows_of(table: Table) -> Iterator[Any]:
        nonlocal done
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
        for some in source.execute(query).partitions():
            yield from some
            job.update("Copying", done := done + len(some), total)

    for table in tables:
        if target.dialect.name == "postgresql":
            from lineament.storage.backends.postgres import load_rows

            load_rows(target, table, rows_of(table))
        else:
            for some in in_parts(rows_of(table)):
                target.execute(table.insert(), [row._asdict() for row in some])
