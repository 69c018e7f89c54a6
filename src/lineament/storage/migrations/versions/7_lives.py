"""Format 7: people's lives and relatives, photos' places and notes, an album's prints, and each face's neighbours."""

from alembic import op
from sqlalchemy import Column, ForeignKey, LargeBinary

from lineament.storage.tables import Integer, Text

revision, down_revision = "7", "6"
_TEXTS = {"people": ("born", "died", "other_names"), "entries": ("location", "notes", "caption"), "scans": ("prints",)}


def upgrade() -> None:
    for table, names in _TEXTS.items():
        for name in names:
            op.add_column(table, Column(name, Text))
    for table in ("details", "entries"):
        op.add_column(table, Column("print", Integer))
    pair = (_key(name, "people") for name in ("person_id", "other_id"))
    op.create_table("relatives", *pair, Column("relation", Text, nullable=False))
    op.create_index("relatives_by_other", "relatives", ["other_id"])
    op.create_table("neighbours", _key("face_id", "faces"), Column("ids", LargeBinary, nullable=False))


def _key(name: str, table: str) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=True)
