"""Format 5: digests of forgotten names, the records of merged people, and where in a document or film a face was."""

import json

from alembic import op
from sqlalchemy import Column, ForeignKey, LargeBinary, Text

from lineament.storage.forgotten import UNKNOWN_NAME
from lineament.storage.tables import Integer

revision, down_revision = "5", "4"
_DETAILS = ("name", "description", "external_id", "data")


def upgrade() -> None:
    op.add_column("erased", Column("inset", Text))
    forgotten = op.create_table(
        "forgotten", *(Column(name, LargeBinary, primary_key=True) for name in ("key", "scope"))
    )
    op.create_index("forgotten_by_scope", "forgotten", ["scope"])
    photos = op.get_bind().exec_driver_sql("SELECT DISTINCT photo_key FROM erased").scalars()
    op.bulk_insert(forgotten, [{"key": UNKNOWN_NAME, "scope": photo} for photo in photos])
    _add_merged()


def _add_merged() -> None:
    """Fill the table of merged people from the history, so that an id that a merge dropped finds its person again."""
    merged = op.create_table(
        "merged",
        Column("step_id", Integer, ForeignKey("steps.id", ondelete="CASCADE"), primary_key=True),
        *(Column(name, Integer, nullable=False) for name in ("person_id", "kept_id")),
        *(Column(name, Text, nullable=name != "name") for name in _DETAILS),
    )
    for column in ("kept_id", "external_id"):
        op.create_index(f"merged_by_{column}", "merged", [column])
    rows = op.get_bind().exec_driver_sql(
        'SELECT step_id, "key", "before", person_id FROM changes JOIN mentions USING (step_id) '
        "WHERE target = 'people' AND \"after\" = 'null'"
    )
    found = {
        step: {"step_id": step, "person_id": gone, "kept_id": kept}
        | dict(zip(_DETAILS, [*json.loads(before), None, None], strict=False))
        for step, key, before, kept in rows
        if (gone := json.loads(key)[0]) != kept
    }
    op.bulk_insert(merged, list(found.values()))
