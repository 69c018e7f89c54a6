"""Format 4: roots, the caller's own ids, a count of changes, a full history, catalogues, pages and tracks."""

from alembic import op
from sqlalchemy import REAL, Column, ForeignKey, Integer, LargeBinary, Text

from lineament.media.regions import region_key
from lineament.storage.backends.sqlite import start_clock

revision, down_revision = "4", "3"
_MORE_COLUMNS = (
    ("photos", Text, ["taken"]),
    ("details", Integer, ["page"]),
    ("details", REAL, ["start", "end", "moment", "agreement"]),
    ("scans", Text, ["unread"]),
    ("tags", LargeBinary, ["file"]),
    ("placements", Text, ["reason"]),
    ("erased", LargeBinary, ["print"]),
    ("steps", Text, ["at", "who", "source"]),
    ("steps", Integer, ["about", "undone_in", "turn", "revision"]),
    ("placements", Integer, ["since"]),
)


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
    op.create_table("clock", *(Column(name, Integer, nullable=False) for name in ("tick", "writes", "removals")))
    start_clock(op.get_bind())
    for table, kind, names in _MORE_COLUMNS:
        for name in names:
            op.add_column(table, Column(name, kind))
    _add_entries()
    _add_regions()
    op.create_table(
        "hints", _part_of("faces", "face_id", primary_key=True), Column("group_id", Integer, nullable=False)
    )
    op.create_index("hints_by_group", "hints", ["group_id"])
    op.create_table(
        "jobs",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("kind", "request", "state", "owner", "report")),
        Column("beat", REAL, nullable=False),
        Column("cancelling", Integer),
        sqlite_autoincrement=True,
    )


def _part_of(table: str, column: str, *, nullable: bool = False, primary_key: bool = False) -> Column[int]:
    return Column(
        column, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=nullable, primary_key=primary_key
    )


def _add_entries() -> None:
    op.create_table(
        "entries",
        Column("id", Integer, primary_key=True),
        _part_of("photos", "photo_id"),
        _part_of("steps", "step_id", nullable=True),
        *(Column(name, Text) for name in ("place", "date")),
        Column("ordered", Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "listed",
        Column("id", Integer, primary_key=True),
        _part_of("entries", "entry_id"),
        Column("name", Text),
        *(Column(name, Integer) for name in ("person_id", "face_id")),
        sqlite_autoincrement=True,
    )
    for table, part in (("entries", "photo"), ("entries", "step"), ("listed", "entry")):
        op.create_index(f"{table}_by_{part}", table, [f"{part}_id"])


def _add_regions() -> None:
    """Fill the table of regions. One that an earlier release wrote for an upright photo is its face's box."""
    key = Column("key", LargeBinary, primary_key=True)
    regions = op.create_table("regions", _part_of("faces", "face_id", primary_key=True), key)
    op.create_index("regions_by_key", "regions", ["key"])
    rows = op.get_bind().exec_driver_sql(
        "SELECT DISTINCT face_id, digest, x1 / width, y1 / height, x2 / width, y2 / height "
        "FROM tags JOIN faces ON faces.id = face_id JOIN photos ON photos.id = photo_id"
    )
    op.bulk_insert(regions, [{"face_id": row[0], "key": region_key(row[1], row[2:])} for row in rows])
