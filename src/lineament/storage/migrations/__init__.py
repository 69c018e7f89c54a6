"""Bring a gallery to the current format, with Alembic. A revision's name is the format that it leads to."""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

_FIRST_FORMAT = 1
_migrating = threading.Lock()  # Alembic's `op` is one for the whole process


def upgrade(connection: Connection, version: int) -> None:
    """Run the migrations, within the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _migrating:
        command.stamp(config, "base" if version == _FIRST_FORMAT else str(version))
        command.upgrade(config, "head")
    # The gallery itself holds the format, which every release reads.
    connection.exec_driver_sql("DROP TABLE alembic_version")
