import json
import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import ImageFilter
from scenes import COLLINS, HOPPER, STRANGER, command, couple, head, in_new_process, page, retaken, saved

from lineament import Gallery, GalleryError, NoFaceError, PhotoError


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def counts(gallery):
    return [(person.person, person.faces) for person in gallery.people()]


def test_people_are_named_and_a_stranger_is_not(gallery):
    assert [found.person for found in gallery.identify(couple())] == ["Grace", "Eileen"]
    (stranger,) = gallery.identify(STRANGER)
    first, second = stranger.candidates
    assert stranger.person is None
    assert second.score <= first.score < stranger.threshold


def test_a_candidate_is_scored_by_their_best_face(gallery):
    (added,) = gallery.enroll("Grace", retaken(HOPPER))
    (best,) = gallery.identify(retaken(HOPPER), top=1)[0].candidates
    assert (best.face_id, best.score) == (added.face_id, pytest.approx(1))


def test_an_empty_gallery_names_nobody(tmp_path):
    with Gallery(tmp_path / "new.db") as gallery:
        (found,) = gallery.identify(HOPPER)
    assert (found.person, found.candidates) == (None, ())


def test_one_name_on_two_faces_is_flagged(gallery):
    photo = page((800, 250), (head(HOPPER), (0, 0)), (retaken(HOPPER), (270, 0)), (head(COLLINS), (540, 0)))
    flags = sorted((found.person, found.duplicate) for found in gallery.identify(photo))
    assert flags == [("Eileen", False), ("Grace", True), ("Grace", True)]


def test_a_photo_is_verified_against_one_person(gallery):
    assert gallery.verify("Grace", retaken(HOPPER)).match
    assert not gallery.verify("Eileen", retaken(HOPPER)).match
    with pytest.raises(GalleryError, match="did you mean Grace"):
        gallery.verify("grace", HOPPER)


def test_more_faces_of_anyone_raise_the_threshold(gallery):
    before = gallery.identify(COLLINS)[0].threshold
    gallery.enroll("Grace", [retaken(HOPPER, take) for take in range(6)])
    assert gallery.identify(COLLINS)[0].threshold > before + 0.02


def test_enrolling_again_adds_nothing_and_never_moves_a_face(gallery):
    assert [enrolment.added for enrolment in gallery.enroll("Grace", [HOPPER, HOPPER.read_bytes()])] == [False, False]
    with pytest.raises(PhotoError, match="already enrolled as Grace"):
        gallery.enroll("Ada", HOPPER)
    assert counts(gallery) == [("Eileen", 1), ("Grace", 1)]


def test_enroll_adds_all_of_its_photos_or_none(gallery):
    with pytest.raises(NoFaceError):
        gallery.enroll("Sam", [STRANGER, page((200, 200))])
    assert counts(gallery) == [("Eileen", 1), ("Grace", 1)]


def test_a_poor_face_is_enrolled_with_reasons_unless_a_least_quality_is_set(gallery):
    blurred = head(HOPPER).filter(ImageFilter.GaussianBlur(6))
    with pytest.raises(PhotoError, match=r"quality is .*blurred"):
        gallery.enroll("Grace", blurred, min_quality=0.5)
    assert gallery.enroll("Grace", blurred)[0].reasons == ("blurred",)


def test_namesakes_stay_apart(gallery):
    (other,) = gallery.enroll("Grace", STRANGER, new=True)
    with pytest.raises(GalleryError, match=f"id:1 or id:{other.person_id}"):
        gallery.forget("Grace")
    gallery.forget(f"id:{other.person_id}")
    gallery.rename("Eileen", "Grace")
    assert [(found.person, found.person_id) for found in gallery.identify(couple())] == [("Grace", 1), ("Grace", 2)]


def test_ids_are_never_given_twice(gallery):
    gallery.forget("Eileen")
    (again,) = gallery.enroll("Eileen", COLLINS)
    assert (again.person_id, again.face_id) == (3, 3)


def test_one_face_can_be_removed(gallery):
    (wrong,) = gallery.enroll("Grace", STRANGER)
    assert gallery.identify(STRANGER)[0].person == "Grace"
    gallery.remove_face(wrong.face_id)
    assert gallery.identify(STRANGER)[0].person is None
    assert [face.photo for face in gallery.faces("Grace")] == [str(HOPPER)]


@pytest.mark.parametrize("name", ["Robert'); DROP TABLE people;--", "李 100%", "007", "=1+1"])
def test_a_name_stays_text(gallery, name):
    gallery.rename("Grace", name)
    assert gallery.identify(HOPPER)[0].person == name
    assert gallery.forget(name).faces == 1


def test_two_spellings_of_an_accent_are_one_name(gallery):
    gallery.rename("Grace", "Zoe\u0308")
    assert gallery.enroll("Zo\u00eb", retaken(HOPPER))[0].person_id == 1


def test_the_file_is_private_alone_and_keeps_crops_unless_told(gallery, tmp_path):
    gallery.enroll("Sam", STRANGER, crops=False)
    assert os.listdir(tmp_path) == ["people.db"]
    assert (tmp_path / "people.db").stat().st_mode & 0o777 == 0o600
    assert sql(tmp_path / "people.db", "SELECT face_id FROM crops") == [(1,), (2,)]


def test_forget_leaves_no_byte(gallery, tmp_path, recognizer):
    path, both = tmp_path / "people.db", saved(couple(), tmp_path / "photos/wedding.png")
    own = [saved(retaken(HOPPER, take), tmp_path / f"photos/secret-{take}.png") for take in range(8)]
    gallery.enroll("Grace", own, description="naval cap, spectacles")
    gallery.enroll("Grace", both, face=1)
    gallery.enroll("Eileen", both, face=2)
    gallery.rename("Grace", "Amazing")
    held = sql(path, "SELECT embedding, png FROM faces JOIN crops ON face_id = id WHERE person_id = 1")
    traces = [
        b"Amazing",
        b"naval cap",
        b"secret-",
        *(part for vector, png in held for part in (vector[:32], png[90:122])),
    ]
    assert all(trace in path.read_bytes() for trace in traces[:4])

    gallery.forget("Amazing")
    left = b"".join(file.read_bytes() for file in tmp_path.glob("people.db*"))
    assert [trace for trace in [*traces, b"Grace", b"grace_hopper"] if trace in left] == []
    assert b"wedding.png" in left
    assert [found.person for found in gallery.identify(both)] == [None, "Eileen"]


def test_a_reader_works_during_a_write_and_sees_it_afterwards(gallery, tmp_path, recognizer):
    with Gallery(tmp_path / "people.db", recognizer) as reader, ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [gallery.enroll("Sam", retaken(STRANGER, take)) for take in range(6)])
        seen = {reader.identify(HOPPER)[0].person for _ in range(10)}
        writing.result()
        assert seen == {"Grace"}
        assert reader.identify(STRANGER)[0].person == "Sam"


def test_a_killed_run_is_finished_by_repeating_it(cli, tmp_path):
    for number in range(300):
        saved(head(HOPPER, 100 + number // 3).rotate(number % 3 * 2), f"people/{number % 3}/{number}.jpg")
    line = command("enroll", "g.db", "--folder", "people", "--json", "--threads", 1)
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as process:
        assert json.loads(process.stdout.readline())["added"]
        process.kill()
    assert sum(line["faces"] for line in cli("people", "g.db", "--json").lines) >= 1
    assert cli("enroll", "g.db", "--folder", "people").code == 0
    assert [line["faces"] for line in cli("people", "g.db", "--json").lines] == [100, 100, 100]


def test_a_full_disk_changes_nothing(gallery, tmp_path):
    path = tmp_path / "people.db"
    before = path.read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before)}, {len(before)}))"
    failed = in_new_process("enroll", path, "Sam", STRANGER, prelude=limit)
    (line,) = failed.stderr.splitlines()
    assert failed.returncode == 2
    assert "people.db: cannot write: the disk is full" in line
    assert counts(gallery) == [("Eileen", 1), ("Grace", 1)]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version = 99", "format 99 is newer"),
        ("PRAGMA application_id = 7", "not a Lineament gallery"),
        ("UPDATE settings SET value = 'other-space' WHERE key = 'embedding_space'", "other-space"),
    ],
)
def test_a_foreign_gallery_is_refused_and_left_alone(gallery, cli, tmp_path, change, cause):
    sql("people.db", change)
    before = (tmp_path / "people.db").read_bytes()
    assert cli("enroll", "people.db", "Sam", STRANGER).refused("people.db", cause)
    assert cli("identify", "people.db", HOPPER).refused("people.db", cause)
    assert (tmp_path / "people.db").read_bytes() == before


def test_a_photo_or_a_cut_file_is_not_taken_for_a_gallery(gallery, cli, tmp_path):
    photo = saved(head(HOPPER), "a.jpg")
    before = photo.read_bytes()
    assert cli("enroll", "a.jpg", "Sam", STRANGER).refused("a.jpg", "not a Lineament gallery")
    assert photo.read_bytes() == before
    (tmp_path / "cut.db").write_bytes((tmp_path / "people.db").read_bytes()[:10000])
    assert cli("people", "cut.db").refused("cut.db", "truncated")


@pytest.mark.parametrize(
    "arguments", [("identify", HOPPER), ("people",), ("rename", "A", "B"), ("forget", "A"), ("enroll", "A", "gone.jpg")]
)
def test_a_mistyped_path_or_a_failed_first_enrolment_creates_nothing(cli, arguments):
    assert cli(arguments[0], "typo.db", *arguments[1:]).refused("no such")
    assert os.listdir() == []


def test_a_damaged_embedding_is_named_by_every_search_and_the_rest_go_on(gallery, cli):
    for take in (1, 2):
        gallery.enroll("Grace", retaken(HOPPER, take))
    sql("people.db", f"UPDATE faces SET embedding = x'{'0000c07f' * 128}' WHERE id = 1")
    for arguments in (
        ("identify", "people.db", HOPPER),
        ("find", "people.db", HOPPER),
        ("group", "--gallery", "people.db"),
    ):
        ran = cli(*arguments, "--json")
        assert (ran.code, ran.err.count("the embedding of face 1 "), ran.lines[0]["person"]) == (0, 1, "Grace")
    assert cli("verify", HOPPER, "--gallery", "people.db", "--person", "Grace").code == 0
