"""Format 8: the albums and sheets that were written, and the numbers that unnamed people have on a sheet."""

from alembic import op
from sqlalchemy import Column, ForeignKey, LargeBinary

from lineament.storage.tables import Integer, Text

revision, down_revision = "8", "7"


def upgrade() -> None:
    op.create_table(
        "shares",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("kind", "place")),
        *(Column(name, LargeBinary, nullable=False) for name in ("people", "faces", "captioned", "left_out")),
        sqlite_autoincrement=True,
    )
    op.create_table("numbers", Column("id", Integer, primary_key=True), sqlite_autoincrement=True)
    op.create_table(
        "asked",
        Column("face_id", Integer, ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
        Column("number", Integer, ForeignKey("numbers.id", ondelete="CASCADE"), primary_key=True),
    )
