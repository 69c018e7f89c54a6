"""Format 2: scans, groups, corrections and erasures. Only SQLite ever held this format."""

from alembic import op

revision, down_revision = "2", None

_STATEMENTS = """
CREATE INDEX photos_by_path ON photos (path);
CREATE TABLE scans (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    stamp TEXT,
    sidecars TEXT,
    missing INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE tags (
    face_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    source INTEGER NOT NULL,
    digest BLOB NOT NULL,
    PRIMARY KEY (face_id, source)
);
CREATE TABLE groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id INTEGER UNIQUE REFERENCES people ON DELETE SET NULL
);
CREATE TABLE placements (
    face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
    group_id INTEGER,
    pinned INTEGER NOT NULL DEFAULT 0,
    not_a_face INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX placements_by_group ON placements (group_id);
CREATE TABLE bars (
    face_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    group_id INTEGER NOT NULL,
    PRIMARY KEY (face_id, group_id)
);
CREATE TABLE erased (
    photo_key BLOB NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    nobody_left INTEGER NOT NULL,
    PRIMARY KEY (photo_key, x1, y1, x2, y2)
);
CREATE TABLE steps (id INTEGER PRIMARY KEY AUTOINCREMENT, action TEXT NOT NULL);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    face_id INTEGER REFERENCES faces ON DELETE CASCADE,
    target TEXT NOT NULL,
    key TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL
);
CREATE INDEX changes_by_step ON changes (step_id);
CREATE INDEX changes_by_face ON changes (face_id);
CREATE TABLE mentions (
    person_id INTEGER NOT NULL,
    step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    PRIMARY KEY (step_id, person_id)
)
"""


def upgrade() -> None:
    for statement in _STATEMENTS.split(";"):
        op.execute(statement)
