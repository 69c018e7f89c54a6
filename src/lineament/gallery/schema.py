"""The gallery's tables, version by version. A version only adds tables, so an older file can be read as it is."""

import sqlite3

FORMAT_VERSION = 3

# AUTOINCREMENT, so that an id is never given to a second person or face.
_VERSION_1 = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, description TEXT);
CREATE INDEX people_by_name ON people (name);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB,
    sha256 BLOB NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL
);
CREATE INDEX photos_by_sha256 ON photos (sha256);
CREATE TABLE faces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo_id INTEGER NOT NULL REFERENCES photos,
    person_id INTEGER REFERENCES people,
    model TEXT NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    landmarks BLOB NOT NULL,
    confidence REAL NOT NULL,
    size REAL NOT NULL, blur REAL NOT NULL, noise REAL NOT NULL, contrast REAL NOT NULL, turn REAL NOT NULL,
    norm REAL NOT NULL,
    embedding BLOB NOT NULL
);
CREATE INDEX faces_by_photo ON faces (photo_id);
CREATE INDEX faces_by_person ON faces (person_id);
CREATE TABLE crops (
    face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
    alignment TEXT NOT NULL,
    png BLOB NOT NULL
)
"""

# docs/formats.md says what each holds.
_VERSION_2 = """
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
_VERSION_3 = """
CREATE TABLE details (face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, detector TEXT, cues BLOB)
"""
_VERSIONS = (_VERSION_1, _VERSION_2, _VERSION_3)


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def upgrade(connection: sqlite3.Connection) -> None:
    """From an empty file or any earlier version, within the caller's transaction."""
    _drop_stand_ins(connection)
    if statements := _statements_to_come(connection):
        for statement in statements:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def stand_in(connection: sqlite3.Connection) -> None:
    """Give this connection empty tables for those that the file lacks, and write nothing to the file."""
    _drop_stand_ins(connection)  # another process may have upgraded it
    for statement in _statements_to_come(connection):
        if "CREATE TABLE" in statement:
            connection.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))


def _statements_to_come(connection: sqlite3.Connection) -> list[str]:
    return [statement for script in _VERSIONS[version_of(connection) :] for statement in script.split(";")]


def _drop_stand_ins(connection: sqlite3.Connection) -> None:
    query = "SELECT name FROM temp.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid DESC"
    for (name,) in connection.execute(query).fetchall():
        connection.execute(f"DROP TABLE temp.{name}")
