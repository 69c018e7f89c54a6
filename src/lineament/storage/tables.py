"""The gallery's tables as they are now. docs/formats.md says what each holds, and migrations/ how they came to be."""

from typing import Any

import sqlalchemy
from sqlalchemy import REAL, BigInteger, Column, Double, ForeignKey, Index, LargeBinary, MetaData, Table, text

from lineament.media.boxes import CORNERS
from lineament.results import Measures

FORMAT_VERSION = 8
SET_ASIDE, WITHDRAWN = 1, 2  # in placements.not_a_face; the second is for a face whose adding was undone
ANSWERED = "answered for number "  # how a placement's reason begins if it quotes an answer to a sheet
ANYONE = 0  # in bars.group_id, for a face that is of nobody whom the user knows
metadata = MetaData()
Integer: Any = BigInteger().with_variant(sqlalchemy.Integer(), "sqlite")
Text: Any = sqlalchemy.Text().with_variant(sqlalchemy.Text(collation="C"), "postgresql")  # ordered as in SQLite
_REAL: Any = Double().with_variant(REAL(), "sqlite")


def _numbered(name: str, *parts: Column[Any] | Index) -> Table:
    """A table in which an id is never given to a second row, even after the first is erased."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts, sqlite_autoincrement=True)


def _required(kind: Any, *names: str, **options: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, **options) for name in names]


def _part_of(table: str, column: str, **options: Any) -> Column[int]:
    return Column(column, ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


_OFF = {"server_default": text("0")}

settings = Table("settings", metadata, Column("key", Text, primary_key=True), *_required(Text, "value"))
# One row. Triggers count each change to a person or their faces here, and stamp that person's `revision` with it.
# `writes` counts every transaction that may have changed what a user sees, and `removals` the people deleted.
clock = Table("clock", metadata, *_required(Integer, "tick", "writes", "removals"))
people = _numbered(
    "people",
    *_required(Text, "name"),
    Column("description", Text),
    Column("external_id", Text),
    Column("data", Text),
    Column("revision", Integer),
    *(Column(name, Text) for name in ("born", "died", "other_names")),  # EDTF, and a list in JSON
    Index("people_by_name", "name"),
    Index("people_by_external_id", "external_id", unique=True),
    Index("people_by_revision", "revision"),
)
relatives = Table(  # each pair once, with the lower id first
    "relatives",
    metadata,
    *(_part_of("people", name, primary_key=True) for name in ("person_id", "other_id")),
    *_required(Text, "relation"),  # what the other is to the person
    Index("relatives_by_other", "other_id"),
)
roots = _numbered("roots", *_required(LargeBinary, "path"))  # each ends in a separator
photos = _numbered(
    "photos",
    Column("path", LargeBinary),  # within its root; absolute if it has none; null if the photo was not a file
    *_required(LargeBinary, "sha256"),
    *_required(Integer, "width", "height"),
    Column("root_id", Integer),
    Column("taken", Text),  # by its own metadata
    Index("photos_by_sha256", "sha256"),
    Index("photos_by_path", "path"),
    Index("photos_by_root", "root_id"),
)
faces = _numbered(
    "faces",
    Column("photo_id", ForeignKey("photos.id"), nullable=False),
    Column("person_id", ForeignKey("people.id")),
    *_required(Text, "model"),
    *_required(_REAL, *CORNERS),
    *_required(LargeBinary, "landmarks"),
    *_required(_REAL, "confidence", *Measures._fields),
    *_required(LargeBinary, "embedding"),
    Index("faces_by_photo", "photo_id"),
    Index("faces_by_person", "person_id"),
)
crops = Table(
    "crops",
    metadata,
    _part_of("faces", "face_id", primary_key=True),
    *_required(Text, "alignment"),
    *_required(LargeBinary, "png"),
)
details = Table(
    "details",
    metadata,
    _part_of("faces", "face_id", primary_key=True),
    Column("detector", Text),
    Column("cues", LargeBinary),
    Column("page", Integer),
    *(Column(name, _REAL) for name in ("start", "end", "moment", "agreement")),  # of a track
    Column("print", Integer),  # on an album's page
)
neighbours = Table(
    "neighbours", metadata, _part_of("faces", "face_id", primary_key=True), *_required(LargeBinary, "ids")
)
scans = Table(
    "scans",
    metadata,
    _part_of("photos", "photo_id", primary_key=True),
    Column("stamp", Text),
    Column("sidecars", Text),
    *_required(Integer, "missing", **_OFF),
    Column("unread", Text),  # what of the file could not be read
    Column("prints", Text),  # as JSON; null until they are looked for
)
tags = Table(
    "tags",
    metadata,
    _part_of("faces", "face_id", primary_key=True),
    Column("source", Integer, primary_key=True),
    *_required(LargeBinary, "digest"),
    Column("file", LargeBinary),  # a digest of its path
)
regions = Table(
    "regions",
    metadata,
    _part_of("faces", "face_id", primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    Index("regions_by_key", "key"),
)
groups = _numbered("groups", Column("person_id", ForeignKey("people.id", ondelete="SET NULL"), unique=True))
placements = Table(
    "placements",
    metadata,
    _part_of("faces", "face_id", primary_key=True),
    Column("group_id", Integer),
    *_required(Integer, "pinned", "not_a_face", **_OFF),
    Column("reason", Text),  # of a suggestion that comes from a listed name, or from an answer to a sheet
    Column("since", Integer),  # the count of writes when grouping put it there
    Index("placements_by_group", "group_id"),
)
cannot_links = Table(
    "bars", metadata, _part_of("faces", "face_id", primary_key=True), Column("group_id", Integer, primary_key=True)
)
erased = Table(
    "erased",
    metadata,
    Column("photo_key", LargeBinary, primary_key=True),
    *_required(_REAL, *CORNERS, primary_key=True),
    *_required(Integer, "nobody_left"),
    Column("print", LargeBinary),
    Column("inset", Text),  # as JSON, for a face in a document or a video
)
forgotten = Table(
    "forgotten",
    metadata,
    *(Column(name, LargeBinary, primary_key=True) for name in ("key", "scope")),
    Index("forgotten_by_scope", "scope"),
)
steps = _numbered(
    "steps",
    *_required(Text, "action"),
    *(Column(name, Text) for name in ("at", "who", "source")),
    # Other steps: the one that this undid or redid, the one that undid this, and the one that redid it.
    *(Column(name, Integer) for name in ("about", "undone_in", "turn")),
    Column("revision", Integer),  # the count of writes when it was last made or undone
)
changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("steps", "step_id", nullable=False),
    _part_of("faces", "face_id"),
    *_required(Text, "target", "key", "before", "after"),
    Index("changes_by_step", "step_id"),
    Index("changes_by_face", "face_id"),
)
mentions = Table(
    "mentions", metadata, _part_of("steps", "step_id", primary_key=True), Column("person_id", Integer, primary_key=True)
)
merged = Table(  # a person as they were when they were merged into another; it counts while its step stands
    "merged",
    metadata,
    _part_of("steps", "step_id", primary_key=True),
    *_required(Integer, "person_id", "kept_id"),
    *_required(Text, "name"),
    *(Column(name, Text) for name in ("description", "external_id", "data")),
    Index("merged_by_kept_id", "kept_id"),
    Index("merged_by_external_id", "external_id"),
)
entries = _numbered(
    "entries",
    _part_of("photos", "photo_id", nullable=False),
    _part_of("steps", "step_id"),  # null for the photo's own metadata
    *(Column(name, Text) for name in ("place", "date")),
    *_required(Integer, "ordered"),
    *(Column(name, Text) for name in ("location", "notes", "caption")),  # empty where a user has cleared one
    Column("print", Integer),
    Index("entries_by_photo", "photo_id"),
    Index("entries_by_step", "step_id"),
)
listed = _numbered(
    "listed",
    _part_of("entries", "entry_id", nullable=False),
    Column("name", Text),
    *(Column(name, Integer) for name in ("person_id", "face_id")),
    Column("years", Text),  # of their life, as a library's heading writes them
    Index("listed_by_entry", "entry_id"),
)
hints = Table(
    "hints",
    metadata,
    _part_of("faces", "face_id", primary_key=True),
    *_required(Integer, "group_id"),
    Index("hints_by_group", "group_id"),
)
jobs = _numbered(
    "jobs",
    *_required(Text, "kind", "request", "state", "owner", "report"),
    *_required(_REAL, "beat"),
    Column("cancelling", Integer),
)
shares = _numbered(  # albums and sheets; each holds ids as little-endian int64
    "shares", *_required(Text, "kind", "place"), *_required(LargeBinary, "people", "faces", "captioned", "left_out")
)
numbers = _numbered("numbers")  # of the unnamed people on sheets
asked = Table(
    "asked", metadata, _part_of("faces", "face_id", primary_key=True), _part_of("numbers", "number", primary_key=True)
)

box = tuple(faces.c[name] for name in CORNERS)
