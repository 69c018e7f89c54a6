import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import COLLINS, HOPPER, album, command, couple, face_in, head, in_new_process, retaken, saved

from lineament import Gallery, GalleryError
from lineament.faces.detect import FaceFinder

# The schema as the first release wrote it.
FORMAT_1 = """
PRAGMA application_id = 0x4C494E45; PRAGMA user_version = 1;
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, description TEXT);
CREATE INDEX people_by_name ON people (name);
CREATE TABLE photos (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB, sha256 BLOB NOT NULL, width INTEGER NOT NULL,
    height INTEGER NOT NULL);
CREATE INDEX photos_by_sha256 ON photos (sha256);
CREATE TABLE faces (id INTEGER PRIMARY KEY AUTOINCREMENT, photo_id INTEGER NOT NULL REFERENCES photos,
    person_id INTEGER REFERENCES people, model TEXT NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL,
    y2 REAL NOT NULL, landmarks BLOB NOT NULL, confidence REAL NOT NULL, size REAL NOT NULL, blur REAL NOT NULL,
    noise REAL NOT NULL, contrast REAL NOT NULL, turn REAL NOT NULL, norm REAL NOT NULL, embedding BLOB NOT NULL);
CREATE INDEX faces_by_photo ON faces (photo_id);
CREATE INDEX faces_by_person ON faces (person_id);
CREATE TABLE crops (face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, alignment TEXT NOT NULL,
    png BLOB NOT NULL);
"""


@pytest.fixture
def searches(monkeypatch):
    """The photos that the detector is run on."""
    seen, search = [], FaceFinder.__call__
    monkeypatch.setattr(FaceFinder, "__call__", lambda self, photo: seen.append(photo.name) or search(self, photo))
    return seen


def statuses(results):
    return {Path(result.photo).name: result.status for result in results if result.status != "unchanged"}


def contents(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def test_a_scan_records_every_face_once_and_writes_to_no_photo(cli, tmp_path, searches):
    before = contents(album(tmp_path / "photos"))
    assert cli("scan", "new.db", "photos").out == "Scanned 6 photos (6 new) with 6 faces\n"
    assert cli("scan", "new.db", "photos", "photos/navy").out == "Scanned 8 photos (8 unchanged) with 8 faces\n"
    assert len(searches) == 6
    assert len(cli("faces", "new.db", "--json").lines) == 6
    assert contents(tmp_path / "photos") == before


def test_names_survive_an_unplugged_drive_and_a_renamed_root(archive, tmp_path, searches):
    archive.correct.name_group(face_in(archive, "a1.jpg").group, "Grace")
    before = archive.sightings(person="Grace")
    (tmp_path / "photos").rename(tmp_path / "elsewhere")
    assert list(statuses(archive.scan(tmp_path / "photos")).values()) == ["failed"] + ["missing"] * 6
    assert [face.missing for face in archive.sightings(person="Grace")] == [True] * 3

    assert set(statuses(archive.scan(tmp_path / "elsewhere")).values()) == {"moved"}
    after = archive.sightings(person="Grace")
    assert [face.face_id for face in after] == [face.face_id for face in before]
    assert all(Path(face.photo).exists() and not face.missing for face in after)
    assert not searches


def test_a_file_that_comes_back_is_no_longer_missing(archive, tmp_path):
    (tmp_path / "photos/navy").rename(tmp_path / "away")
    assert statuses(archive.scan(tmp_path / "photos")) == {"a1.jpg": "missing", "a2.jpg": "missing"}
    (tmp_path / "away").rename(tmp_path / "photos/navy")
    assert statuses(archive.scan(tmp_path / "photos")) == {}
    assert not any(face.missing for face in archive.sightings())


def test_swapped_and_copied_files_keep_their_own_names(archive, tmp_path, searches):
    first, second = tmp_path / "photos/navy/a1.jpg", tmp_path / "photos/space/b1.jpg"
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    shutil.copy(first, tmp_path / "photos/z.jpg")
    archive.scan(tmp_path / "photos")
    first.rename(tmp_path / "held"), second.rename(first), (tmp_path / "held").rename(second)
    archive.scan(tmp_path / "photos")
    assert [face_in(archive, name).person for name in ("a1.jpg", "b1.jpg", "z.jpg")] == [None, "Grace", "Grace"]
    assert len(archive.sightings()) == 7
    assert not searches


@pytest.mark.parametrize("edit", [lambda image: image.resize((840, 390)), lambda image: image.rotate(90, expand=True)])
def test_an_edited_photo_keeps_its_names(archive, tmp_path, edit):
    grace = face_in(archive, "both.jpg")
    archive.correct.name_faces([grace.face_id], "Grace")
    saved(edit(couple()), tmp_path / "photos/both.jpg")
    assert statuses(archive.scan(tmp_path / "photos")) == {"both.jpg": "changed"}
    (now,) = archive.sightings(person="Grace")
    assert (now.face_id, now.missing, len(archive.sightings())) == (grace.face_id, False, 6)
    assert now.box != grace.box


def test_a_photo_overwritten_by_another_passes_on_no_name_and_loses_none(archive, tmp_path):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    saved(head(COLLINS), tmp_path / "photos/navy/a1.jpg")
    (changed,) = [result for result in archive.scan(tmp_path / "photos") if result.status == "changed"]
    assert "no longer shows Grace" in changed.notes[0]
    assert face_in(archive, "a1.jpg").person is None
    assert [face.missing for face in archive.sightings(person="Grace")] == [True]
    assert statuses(archive.scan(tmp_path / "photos")) == {}


def test_bad_files_loops_and_files_that_vanish_do_not_stop_a_scan(cli, tmp_path, monkeypatch):
    root = album(tmp_path / "photos")
    (root / "torn.jpg").write_bytes((root / "both.jpg").read_bytes()[:900])
    (root / "navy/loop").symlink_to(root)
    (root / "self.jpg").symlink_to("self.jpg")
    listing = os.listdir

    def failing(folder):
        if str(folder).endswith("space"):
            raise PermissionError(13, "Permission denied")
        return listing(folder) + ["vanished.jpg"] * str(folder).endswith("navy")

    monkeypatch.setattr(os, "listdir", failing)
    ran = cli("scan", "new.db", "photos")
    assert (ran.code, ran.out) == (0, "Scanned 4 photos (4 new) with 4 faces; 3 files not used\n")
    assert all(name in ran.err for name in ("torn.jpg", "self.jpg", "vanished.jpg", "space: permission denied"))


def test_a_scan_of_nothing_leaves_no_gallery(cli, tmp_path):
    assert cli("scan", "new.db", "nowhere").refused("nowhere", "no such file")
    assert not (tmp_path / "new.db").exists()


def test_a_killed_scan_resumes(tmp_path, recognizer):
    for number in range(150):
        saved(retaken(HOPPER, number / 50), tmp_path / "photos" / f"{number}.jpg")
    with Gallery(tmp_path / "g.db", recognizer) as gallery:
        with subprocess.Popen(command("scan", tmp_path / "g.db", tmp_path / "photos", "--threads", "1")) as process:
            while not gallery.sightings() and process.poll() is None:
                time.sleep(0.02)
            process.kill()
        saved_before = len(gallery.sightings())
        results = gallery.scan(tmp_path / "photos")
        assert sum(result.status == "unchanged" for result in results) == saved_before > 0
        assert len(gallery.sightings()) == 150


def test_a_full_disk_loses_no_name(archive, tmp_path):
    archive.correct.name_group(face_in(archive, "a1.jpg").group, "Grace")
    for number in range(12):
        saved(retaken(COLLINS, 3 + number / 10), tmp_path / "more" / f"{number}.jpg")
    limit = (tmp_path / "archive.db").stat().st_size + 30_000
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    ran = in_new_process("scan", tmp_path / "archive.db", tmp_path / "more", prelude=prelude)
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert "disk is full" in ran.stderr
    assert len(archive.sightings(person="Grace")) == 3


def test_the_forgotten_stay_gone_through_rescans_moves_and_edits(archive, tmp_path, searches):
    archive.correct.name_group(face_in(archive, "b1.jpg").group, "Eileen")
    archive.correct.name_group(face_in(archive, "a1.jpg").group, "Grace")
    archive.rename("Grace", "Amazing Grace")
    archive.forget("Amazing Grace")
    archive.scan(tmp_path / "photos")
    (tmp_path / "photos").rename(tmp_path / "moved")
    archive.scan(tmp_path / "moved")
    assert not searches
    for name in ("both.jpg", "navy/a1.jpg"):
        saved(Image.open(tmp_path / "moved" / name).copy(), tmp_path / "moved" / name, quality=70)
    archive.scan(tmp_path / "moved")
    assert [face.person for face in archive.sightings()] == ["Eileen"] * 3
    assert not any(word in (tmp_path / "archive.db").read_bytes() for word in (b"Grace", b"navy"))
    assert len(archive.correct.undo().face_ids) == 3  # Eileen's step is all that is left
    with pytest.raises(GalleryError, match="nothing to undo"):
        archive.correct.undo()


def test_enrolling_a_scanned_face_names_it_and_adds_none(archive, tmp_path):
    (enrolled,) = archive.enroll("Grace", tmp_path / "photos/navy/a1.jpg")
    assert enrolled.face_id == face_in(archive, "a1.jpg").face_id
    archive.group()
    assert face_in(archive, "a2.jpg").suggested == "Grace"


def test_a_gallery_of_format_1_is_read_untouched_and_upgraded_by_its_first_change(cli, tmp_path, recognizer):
    root, old = album(tmp_path / "photos"), tmp_path / "old.db"
    with Gallery(tmp_path / "source.db", recognizer) as source:
        source.enroll("Grace", root / "both.jpg", face=1, description="glasses")
        people, faces = source.people(), source.faces()
    with closing(sqlite3.connect(old)) as connection:
        connection.executescript(FORMAT_1)
        connection.execute("ATTACH ? AS source", (str(tmp_path / "source.db"),))
        for table in ("settings", "people", "photos", "faces", "crops"):
            connection.execute(f"INSERT INTO {table} SELECT * FROM source.{table}")
        connection.commit()
    before = old.read_bytes()

    with Gallery(old, recognizer) as reader:
        assert reader.identify(HOPPER)[0].person == reader.find(HOPPER)[0].person == "Grace"
        assert cli("reembed", old, "--model", "afrn", "-o", "copy.db").code == 0
        assert old.read_bytes() == before

        assert cli("scan", old, root).code == cli("group", "--gallery", old).code == 0
        assert (reader.people(), reader.faces()) == (people, faces)
        assert (len(reader.sightings()), len(reader.sightings(suggested=True))) == (6, 2)
    with closing(sqlite3.connect(old)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (3,)
    assert len(cli("faces", "copy.db", "--json").lines) == 1


def test_find_reaches_unnamed_faces_and_draws_them(cli, archive, tmp_path):
    found = cli("find", "archive.db", HOPPER, "--json", "--sheet", "sheet.png").lines
    assert [face["match"] for face in found] == [True] * 3 + [False] * 3
    assert {Path(face["photo"]).name for face in found[:3]} == {"a1.jpg", "a2.jpg", "both.jpg"}
    assert np.asarray(Image.open(tmp_path / "sheet.png"))[50:180, 20:150].std() > 20
    for target in ("photos/both.jpg", "archive.db"):
        before = (tmp_path / target).read_bytes()
        assert cli("faces", "archive.db", "--sheet", target).code == cli("faces", "archive.db", "-o", target).code == 2
        assert (tmp_path / target).read_bytes() == before
