"""Format 4: photos within roots, the caller's own id and data for a person, and a count of changes."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, Text

from lineament.storage.sqlite import start_clock

revision, down_revision = "4", "3"


def upgrade() -> None:
    path = Column("path", LargeBinary, nullable=False)
    op.create_table("roots", Column("id", Integer, primary_key=True), path, sqlite_autoincrement=True)
    with op.batch_alter_table("photos") as photos:
        photos.add_column(Column("root_id", Integer))
        photos.create_index("photos_by_root", ["root_id"])
    with op.batch_alter_table("people") as people:
        people.add_column(Column("external_id", Text))
        people.add_column(Column("data", Text))
        people.add_column(Column("revision", Integer))
        people.create_index("people_by_external_id", ["external_id"], unique=True)
        people.create_index("people_by_revision", ["revision"])
    op.create_table("clock", Column("tick", Integer, nullable=False))
    start_clock(op.get_bind())
