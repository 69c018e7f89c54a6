"""Format 6: the years that a catalogue's heading gives beside a name."""

from alembic import op
from sqlalchemy import Column

from lineament.storage.tables import Text

revision, down_revision = "6", "5"


def upgrade() -> None:
    op.add_column("listed", Column("years", Text))
