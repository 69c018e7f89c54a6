import os
import pickle
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import COLLINS, HOPPER, album, command, couple, face_in, head, in_new_process, retaken, saved

from lineament import Gallery, GalleryError
from lineament.faces.detect import FaceFinder
from lineament.ingest.analyse import analyse
from lineament.ingest.commit import commit
from lineament.ingest.plan import Planner
from lineament.media.folders import Roots
from lineament.storage.history.tracking import Step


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


def test_find_reaches_unnamed_faces_and_draws_them(cli, archive, tmp_path):
    found = cli("find", "archive.db", HOPPER, "--json", "--sheet", "sheet.png").lines
    assert [face["match"] for face in found] == [True] * 3 + [False] * 3
    assert {Path(face["photo"]).name for face in found[:3]} == {"a1.jpg", "a2.jpg", "both.jpg"}
    assert np.asarray(Image.open(tmp_path / "sheet.png"))[50:180, 20:150].std() > 20
    for target in ("photos/both.jpg", "archive.db"):
        before = (tmp_path / target).read_bytes()
        assert cli("faces", "archive.db", "--sheet", target).code == cli("faces", "archive.db", "-o", target).code == 2
        assert (tmp_path / target).read_bytes() == before


def test_a_scan_marks_as_missing_only_what_lies_under_its_own_roots(archive, tmp_path):
    saved(head(HOPPER), tmp_path / "photos/navy 2/c.jpg")
    archive.scan(tmp_path / "photos")
    for folder in ("navy 2", "space"):
        shutil.rmtree(tmp_path / "photos" / folder)
    assert statuses(archive.scan(tmp_path / "photos/navy")) == {}
    assert not any(face.missing for face in archive.sightings())
    assert statuses(archive.scan(tmp_path / "photos/space/b1.jpg")) == {"b1.jpg": "missing"}
    assert sum(face.missing for face in archive.sightings()) == 1


def test_a_task_and_its_analysis_can_cross_to_another_process(archive, recognizer, tmp_path):
    photo = str(saved(couple().resize((840, 390)), tmp_path / "photos/both.jpg"))
    task = Planner(archive.parts.database, Roots([str(tmp_path)]), 128, crops=True)(photo, may_postpone=False)
    task, recognizer = pickle.loads(pickle.dumps((task, recognizer)))
    analysis = pickle.loads(pickle.dumps(analyse(task, recognizer.engine)))
    with archive.parts.database.writing() as connection:
        assert commit(Step("import").within(connection), analysis).status == "changed"
    assert (sorted(analysis.successors.values()), len(archive.sightings())) == ([1, 2], 6)


def test_a_pattern_that_the_shell_left_alone_is_expanded_and_people_counts_the_unnamed(cli, tmp_path):
    album(tmp_path / "photos [old]")
    assert cli("scan", "new.db", "photos [old]/*/a?.jpg").out == "Scanned 2 photos (2 new) with 2 faces\n"
    assert "holds 2 faces and no names yet" in cli("people", "new.db").out
    assert cli("scan", "new.db", "*.gif").refused("*.gif", "no such file")
