import csv
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from scenes import COLLINS, HOPPER, STRANGER, face_in, head, saved

from lineament import GalleryError, acting

pytestmark = pytest.mark.quick


def name(gallery, file, person):
    return gallery.correct.name_faces([face_in(gallery, file).face_id], person).step


def people(gallery):
    return [(one.person, one.faces) for one in gallery.people()]


def test_every_name_has_who_when_and_from_what(cli, archive, tmp_path, monkeypatch):
    monkeypatch.setenv("LINEAMENT_USER", "=Mira")
    (tmp_path / "staff.csv").write_text("photo,person\nphotos/navy/a1.jpg,Grace\nphotos/space/b1.jpg,Eileen\n")
    cli("enroll", "archive.db", "--csv", "staff.csv")
    with acting("Omar", "the donor's letter"):
        name(archive, "a2.jpg", "Grace")
    lines = cli("history", "archive.db", "--json").lines
    assert [(line["step"], line["action"], line["who"], line["source"], line["faces"]) for line in lines] == [
        (2, "name", "Omar", "the donor's letter", 1),
        (1, "enroll", "=Mira", "staff.csv", 2),
    ]
    assert abs((datetime.now(UTC) - datetime.fromisoformat(lines[0]["when"])).total_seconds()) < 600
    assert [(face.step, face.who) for face in archive.sightings(person="Grace")] == [(1, "=Mira"), (2, "Omar")]
    assert [step.step for step in archive.history(person="Eileen")] == [1]
    cli("history", "archive.db", "-o", "steps.csv")
    rows = list(csv.DictReader((tmp_path / "steps.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["who"], rows[1]["people"]) == ("'=Mira", "Grace; Eileen")


def test_a_step_is_undone_by_its_number_unless_a_later_one_rests_on_it(cli, archive):
    first, other, _ = name(archive, "a1.jpg", "Grace"), name(archive, "b1.jpg", "Eileen"), archive.rename("Grace", "G")
    assert cli("undo", "archive.db", "--step", first).refused("step 1 cannot be undone", "step 3 (rename)")
    assert cli("undo", "archive.db", "--step", other).out == 'Undid "name", which touched 1 face (step 2, Eileen)\n'
    assert people(archive) == [("G", 1)]
    assert cli("undo", "archive.db", "--step", other).refused("undone already")
    assert cli("undo", "archive.db", "--step", 10**30).refused("no step has the number")
    assert cli("redo", "archive.db", "--json").json["step"] == other
    assert (people(archive), face_in(archive, "b1.jpg").step) == ([("Eileen", 1), ("G", 1)], other)
    assert cli("redo", "archive.db").refused("nothing to redo")
    archive.correct.undo()
    name(archive, "b1.jpg", "Sally")
    assert cli("redo", "archive.db").refused("cannot be redone")
    assert [(step.action, step.about, step.undone) for step in archive.history()[1:]] == [
        ("undo", 2, False),
        ("redo", 2, False),
        ("undo", 2, False),
        ("rename", None, False),
        ("name", None, True),
        ("name", None, False),
    ]


def test_a_person_outlasts_their_first_step_until_their_last_is_undone(archive):
    steps = name(archive, "a1.jpg", "Grace"), name(archive, "a2.jpg", "Grace")
    seen = []
    for turn, step in (("undo", steps[0]), ("undo", steps[1]), ("redo", None), ("redo", None)):
        getattr(archive.correct, turn)(step)
        seen.append(people(archive))
    assert seen == [[("Grace", 1)], [], [("Grace", 1)], [("Grace", 2)]]


def test_an_undone_enrolment_is_out_of_sight_until_it_is_redone_scanned_or_forgotten(gallery, tmp_path):
    photo = saved(head(STRANGER), tmp_path / "photos/1.png")
    gallery.enroll("Sam Mistake", photo, description="a camera")
    gallery.correct.undo()
    assert (len(gallery.sightings()), gallery.identify(photo)[0].person, len(gallery.photos())) == (2, None, 2)
    gallery.correct.redo()
    assert (gallery.identify(photo)[0].person, gallery.person("Sam Mistake").description) == ("Sam Mistake", "a camera")
    gallery.correct.undo()
    shutil.copy(tmp_path / "people.db", tmp_path / "copy.db")
    gallery.scan(photo)
    assert [face.person for face in gallery.sightings()] == [None, "Grace", "Eileen"]
    with type(gallery)(tmp_path / "copy.db") as copy:
        copy.forget("Sam Mistake")
    assert not any(word in (tmp_path / "copy.db").read_bytes() for word in (b"Mistake", b"camera", b"1.png"))


def test_a_copy_of_a_photo_loses_its_name_with_the_step(archive, tmp_path):
    archive.correct.name_group(face_in(archive, "a1.jpg").group, "Grace")
    shutil.copy(tmp_path / "photos/navy/a1.jpg", tmp_path / "photos/z.jpg")
    archive.scan(tmp_path / "photos")
    assert face_in(archive, "z.jpg").step == 1
    archive.correct.undo()
    assert (archive.people(), face_in(archive, "z.jpg").person) == ([], None)


def test_forget_leaves_only_that_someone_was_erased_and_keeps_the_others_part(archive, tmp_path):
    with acting(source="grace_hopper.csv"):
        list(archive.enroll_each([("Grace Hopper", HOPPER), ("Eileen", COLLINS)]))
    name(archive, "a1.jpg", "Grace Hopper")
    name(archive, "a1.jpg", "Someone")
    archive.forget("Grace Hopper")
    assert [(step.action, step.people, step.faces) for step in archive.history()] == [
        ("forget", (), 0),
        ("name", ("Someone",), 1),
        ("enroll", ("Eileen",), 1),
    ]
    assert b"hopper" not in (tmp_path / "archive.db").read_bytes().lower()
    with pytest.raises(GalleryError, match="erasure"):
        archive.correct.undo(archive.history()[0].step)
    archive.correct.undo(), archive.correct.undo()
    assert archive.people() == []


def test_a_refused_undo_says_what_rests_on_the_step(archive):
    face_id = face_in(archive, "a1.jpg").face_id
    first = archive.correct.name_faces([face_id], "Ada")
    with acting("sam"):
        second = archive.correct.name_faces([face_id], "Mary")
    words = '"name" on 1 face, for Ada, Mary, by sam'
    with pytest.raises(GalleryError, match=f"step {second.step} was {words}") as refusal:
        archive.correct.undo(first.step)
    assert [refusal.value.fields[name] for name in ("verb", "blocker", "blocker_words")] == [
        "undone",
        second.step,
        words,
    ]


def test_undoing_a_drawn_face_takes_all_of_it_back(archive, tmp_path):
    def state():
        overview = replace(archive.browse.overview(), undo=None, undo_step=None)
        return overview, archive.browse.faceless(), archive.people(), archive.browse.faces(), archive.photos()

    wall, before = tmp_path / "photos/wall.png", state()
    drawn = archive.correct.add_face(wall, (10, 10, 90, 90), "Ada")
    after = state()
    archive.correct.undo()
    assert state() == before
    archive.correct.redo()
    assert state() == after
    archive.correct.undo()
    archive.correct.add_face(wall, (12, 10, 90, 90), "Mary")
    with pytest.raises(GalleryError, match="added again"):
        archive.correct.redo(drawn.step)
