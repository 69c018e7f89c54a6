"""Galleries that earlier releases wrote, and what can befall a file."""

import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from scenes import COLLINS, HOPPER, STRANGER, album

from lineament import Gallery, GalleryError
from lineament.models.cards import SFACE
from lineament.storage.backends import sqlite
from lineament.storage.database import Database
from lineament.storage.tables import FORMAT_VERSION, people

pytestmark = pytest.mark.quick


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def layout(path):
    """Each table's columns and foreign keys, and the names of the indexes and triggers."""
    named = sql(path, "SELECT type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
    columns = "SELECT name, type, pk > 0 OR \"notnull\", dflt_value, pk FROM pragma_table_info('{}')"
    keys = 'SELECT "from", "table", on_delete FROM pragma_foreign_key_list(\'{}\')'
    return {(kind, name): [sorted(sql(path, query.format(name))) for query in (columns, keys)] for kind, name in named}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_an_older_gallery_is_read_untouched_and_upgraded_whole_by_its_first_change(version, tmp_path, recognizer):
    old = Path(shutil.copy(Path(__file__).with_name("galleries") / f"{version}.db", tmp_path / "old.db"))
    before, other = old.read_bytes(), "Zoë" if version == 1 else "Eileen"
    with Gallery(old, recognizer) as reader, Gallery(old, recognizer) as writer:
        everyone, faces, groups = reader.people(), reader.sightings(), reader.groups()
        assert [(one.person, one.description) for one in everyone if one.person_id == 1] == [("Grace", "glasses")]
        assert (len(faces), reader.faces("Grace")[0].photo) == (2 if version == 1 else 6, "/photos/both.jpg")
        assert [reader.identify(photo)[0].person for photo in (HOPPER, COLLINS)] == ["Grace", other]
        assert writer.find(HOPPER)[0].match
        assert old.read_bytes() == before

        (added,) = writer.enroll("Sam", STRANGER, external_id="u1")
        assert (added.person_id, reader.identify(STRANGER)[0].external_id) == (4, "u1")  # 3 was forgotten
        assert (reader.people()[: -1 if version > 1 else 1], reader.sightings()[:-1]) == (
            everyone[: None if version > 1 else 1],
            faces,
        )
        assert reader.groups() == groups
        if version > 1:
            last = [step.step for step in reader.history() if step.action != "enroll"][:2]
            assert [reader.correct.undo(step).action for step in last] == ["rename", "reject"]
            assert reader.person(2).person == "Zoë"
        assert {result.status for result in reader.scan(album(tmp_path / "photos"))} <= {"moved", "new"}
        assert len(reader.sightings()) == 7
    Gallery(tmp_path / "new.db").close()
    assert (sql(old, "PRAGMA user_version"), layout(old)) == ([(FORMAT_VERSION,)], layout(tmp_path / "new.db"))


def test_a_kill_while_a_gallery_is_made_leaves_a_file_that_can_become_one(cli):
    # With a cache so small, the pages reach the file before the commit.
    script = "PRAGMA cache_size = 1; BEGIN; CREATE TABLE t AS SELECT zeroblob(900000)"
    halfway = f"c = sqlite3.connect('g.db'); c.executescript('{script}')"
    subprocess.run([sys.executable, "-c", f"import os, sqlite3; {halfway}; os._exit(1)"])
    assert os.path.getsize("g.db")
    shutil.copy("g.db", "h.db"), shutil.copy("g.db-journal", "h.db-journal")
    assert cli("people", "h.db").refused("no such gallery")
    assert cli("enroll", "g.db", "Grace", HOPPER).code == 0


@pytest.mark.parametrize("later", [("forget", "people.db", "Grace"), ("rename", "people.db", "Gracie", "Eileen")])
def test_an_erasure_that_was_cut_short_is_finished_by_any_later_command(cli, gallery, monkeypatch, later):
    gallery.rename("Eileen", "Gracie")
    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "clear_remains", lambda connection: connection.exec_driver_sql("VACUUM nowhere"))
        assert cli("forget", "people.db", "Grace").refused("traces may remain", "repeat")
    unfinished = "SELECT count(*) FROM settings WHERE key = 'erasing'"
    assert sql("people.db", unfinished) == [(1,)]
    ran = cli(*later)
    assert (ran.code, ran.err, sql("people.db", unfinished)) == (0, "", [(0,)])
    assert [one.faces for one in gallery.people()] == [1]


def test_an_open_gallery_takes_over_an_erasure_only_once_it_is_abandoned(gallery):
    for seconds, left in ((5, 1), (120, 0)):
        sql(gallery.path, f"REPLACE INTO settings VALUES ('erasing', {time.time_ns() - seconds * 10**9})")
        gallery.correct.describe("Grace", f"{seconds}")
        assert sql(gallery.path, "SELECT count(*) FROM settings WHERE key = 'erasing'") == [(left,)]


def test_a_gallery_in_memory_writes_no_file_until_it_is_copied(tmp_path, monkeypatch, recognizer):
    monkeypatch.chdir(tmp_path)
    with Gallery(":memory:", recognizer) as gallery, Gallery(":memory:", recognizer) as another:
        gallery.enroll("Grace", [HOPPER])
        gallery.enroll("Eileen", COLLINS)
        gallery.forget("Eileen")
        assert (gallery.identify(HOPPER)[0].person, another.people(), os.listdir()) == ("Grace", [], [])
        assert gallery.reembed("kept.db", recognizer) == 1
    assert sql("kept.db", "SELECT name FROM people") == [("Grace",)]
    with pytest.raises(GalleryError, match="closed"):
        gallery.people()


def test_a_windows_share_has_no_authority_in_its_uri(tmp_path):
    assert sqlite.file_uri(PureWindowsPath(r"\\nas\share\a b.db")) == "file:////nas/share/a%20b.db"
    assert sqlite.file_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    with closing(sqlite3.connect(f"file:///{tmp_path}/a.db", uri=True)):  # SQLite takes that form
        assert (tmp_path / "a.db").exists()


def test_zeroing_in_place_leaves_no_stale_copy_and_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LARGE_BYTES", 0)
    chance, database = random.Random(0), Database(path := tmp_path / "g.db", create_for=SFACE)
    words = [chance.randbytes(8).hex() for _ in range(3000)]
    with database.writing() as connection:
        for word in words:
            connection.execute(people.insert(), {"name": word, "description": word * chance.choice([1, 20, 500])})
        for row in chance.sample(range(1, 3001), 1500):
            connection.execute(people.delete().where(people.c.id == row))
    # A kill leaves what it had spilled onto free pages.
    spill = "PRAGMA cache_size = 1; BEGIN; INSERT INTO people (name) SELECT description FROM people LIMIT 300"
    subprocess.run(
        [
            sys.executable,
            "-c",
            f"import os, sqlite3; c = sqlite3.connect('{path}'); c.executescript('{spill}'); os._exit(1)",
        ]
    )
    with database.writing() as connection:
        connection.execute(people.delete().where(people.c.id % 3 == 0))
    kept, size = sql(path, "SELECT * FROM people"), path.stat().st_size
    gone = {*words} - {row[1] for row in kept}

    def stale():
        return gone & {word.decode() for word in re.findall(rb"(?=([0-9a-f]{16}))", path.read_bytes())}

    assert len(stale()) > 20
    with database.erasing():
        pass
    database.close()
    assert (stale(), sql(path, "SELECT * FROM people"), path.stat().st_size) == (set(), kept, size)
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
