"""Format 3: each face's detector and cues."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Text

revision, down_revision = "3", "2"


def upgrade() -> None:
    face_id = Column("face_id", Integer, ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True)
    op.create_table("details", face_id, Column("detector", Text), Column("cues", LargeBinary))
