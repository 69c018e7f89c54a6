"""What an application needs of the library: faces that travel, ids of its own, processes, and long work."""

import io
import pickle
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COLLINS, HOPPER, STRANGER, album, couple, head, retaken

import lineament
from lineament import CancelledError, Config, Face, Gallery, GalleryError, Job, LineamentError, PhotoError, Recognizer

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def grace(recognizer):
    return recognizer.faces(retaken(HOPPER))[0]


def test_a_face_travels_as_bytes_and_is_judged_as_before(recognizer, grace):
    back = Face.from_bytes(grace.to_bytes())
    assert (back.model, back.embedding_space) == ("sface", "sface-2021dec")
    np.testing.assert_equal(vars(back), vars(grace))
    assert recognizer.verify(back, HOPPER) == recognizer.verify(grace, HOPPER)
    with pytest.raises(LineamentError, match="format 2 is newer"):
        Face.from_bytes(grace.to_bytes().replace(b"\x01", b"\x02", 1))


def test_a_face_of_format_1_is_read():
    header = (
        '{"box":[1,2,3,4],"landmarks":[[0,0],[0,0],[0,0],[0,0],[0,0]],"confidence":1,"quality":0.5,"reasons":["blurred"],'
        '"measures":[9,0,0,0,0,0],"detector":null,"model":"m","embedding_space":"s","embedding":[2],"crop":[1,1,3],"cues":null}'
    )
    face = Face.from_bytes(b"LMFACE\x01" + zlib.compress(header.encode() + b"\n\0\0\x80\x3f\0\0\0\0abc"))
    assert (face.embedding.tolist(), face.crop.tolist(), face.measures.size) == ([1, 0], [[[97, 98, 99]]], 9)


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_damaged_bytes_are_refused(grace, place, cut):
    stored = bytearray(grace.to_bytes())
    at = int(place * len(stored))
    stored[at] ^= 0xFF
    with pytest.raises(LineamentError):
        Face.from_bytes(bytes(stored[:at] if cut else stored))


def test_a_face_is_accepted_wherever_a_photo_is(recognizer, gallery, grace):
    assert recognizer.faces(grace) == [grace]
    assert [len(faces) for _, faces in recognizer.faces_of_each([couple(), grace, HOPPER])] == [2, 1, 1]
    assert [found.group for found in recognizer.group([grace, COLLINS, HOPPER])] == [1, None, 1]
    assert gallery.identify(grace)[0].person == next(gallery.identify_each([grace]))[1][0].person == "Grace"
    assert (gallery.verify("Grace", grace).match, gallery.find(grace)[0].person) == (True, "Grace")
    assert [one.added for one in gallery.enroll("Grace", [grace, Face.from_bytes(grace.to_bytes())])] == [True, False]
    assert gallery.forget("Grace").faces == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda face: {"model": "afrn", "embedding_space": "afrn-1"}, "made with afrn"),
        (lambda face: {"embedding": 5 * face.embedding}, "the length 5"),
        (lambda face: {"embedding": np.nan * face.embedding}, "the length nan"),
        (lambda face: {"embedding": face.embedding[:64]}, "128 floats"),
    ],
)
def test_a_face_of_another_model_or_length_gets_no_verdict(recognizer, gallery, grace, change, cause):
    wrong = replace(grace, **change(grace))
    for call in (
        lambda: recognizer.verify(wrong, grace),
        lambda: recognizer.compare([grace], [HOPPER, COLLINS, wrong]),
        lambda: recognizer.group([grace, wrong]),
        lambda: gallery.enroll("Grace", wrong),
        lambda: gallery.identify(wrong),
        lambda: gallery.verify("Grace", wrong),
        lambda: gallery.find(wrong),
    ):
        with pytest.raises(PhotoError, match=cause):
            call()


def test_enrolling_by_an_external_id_can_be_repeated_and_never_renames(gallery):
    first, again = (
        gallery.enroll(name, STRANGER, external_id="user 7", data={"plan": [1]})[0] for name in ("Grace", "Sam")
    )
    assert (first.person_id, again.person_id, again.person, again.added) == (3, 3, "Grace", False)
    assert gallery.enroll("Sam", retaken(STRANGER), external_id="user 7")[0].person_id == 3
    person = gallery.person(external_id="user 7")
    assert (person.faces, person.data, gallery.identify(STRANGER)[0].external_id) == (2, {"plan": [1]}, "user 7")
    assert gallery.enroll("Eileen", COLLINS, external_id="user 8")[0].person_id == 2
    for key, photo, options, cause in (
        ("Ada", STRANGER, {"external_id": "user 9"}, "already enrolled as Grace"),
        (3, retaken(STRANGER, 2), {"external_id": "user 9"}, "already has the external id user 7"),
        (1, HOPPER, {"external_id": "user 7"}, "is that of id:3"),
        (1, HOPPER, {"external_id": ""}, "printable"),
        (1, HOPPER, {"data": {"a": float("nan")}}, "JSON"),
        (1, HOPPER, {"data": {"a": "b" * 20_000}}, "at most"),
    ):
        with pytest.raises(LineamentError, match=cause):
            gallery.enroll(key, photo, **options)

    gallery.correct.merge_people(1, 3)
    gallery.correct.undo()
    assert gallery.person(external_id="user 7") == person
    gallery.forget(3)
    assert not any(trace in Path(gallery.path).read_bytes() for trace in (b"user 7", b"plan"))
    with pytest.raises(GalleryError, match="nobody has the external id"):
        gallery.person(external_id="user 7")


def test_open_files_grey_arrays_bgr_and_the_callers_boxes(recognizer, gallery):
    with HOPPER.open("rb") as file:
        assert recognizer.verify(file, file).score == pytest.approx(1, abs=1e-5)
        assert [(one.photo, one.added) for one in gallery.enroll("Grace", file)] == [(str(HOPPER), False)]
    with pytest.raises(PhotoError, match="binary"):
        recognizer.faces(io.StringIO("a.jpg"))
    grey, rgb = head(HOPPER).convert("L"), np.array(head(HOPPER))
    for array in (np.array(grey), np.array(grey)[..., np.newaxis]):
        np.testing.assert_array_equal(recognizer.faces(array)[0].crop, recognizer.faces(grey)[0].crop)
    np.testing.assert_array_equal(Recognizer(bgr=True).faces(rgb[..., ::-1])[0].crop, recognizer.faces(rgb)[0].crop)

    boxed = recognizer.faces(couple(), boxes=np.array([[350, 50, 480, 190], [60, 50, 200, 210]]))
    assert [gallery.identify(face)[0].person for face in boxed] == ["Eileen", "Grace"]
    for box in ((60, 50, 40, 210), (600, 0, 700, 90), (1, 2, 3), (0, 0, np.nan, 90)):
        with pytest.raises(PhotoError, match="a box is"):
            recognizer.faces(couple(), boxes=[box])


def test_a_recognizer_is_pickled_as_its_config_and_loaded_once(recognizer):
    stored = pickle.dumps(recognizer)
    assert len(stored) < 400
    assert pickle.loads(stored) is pickle.loads(stored)
    assert {pickle.loads(stored).config} == {Config("sface")}


FORKED = """
import multiprocessing, os, sys
from lineament import Gallery, Recognizer

recognizer = Recognizer()
gallery = Gallery(sys.argv[1], recognizer)

def name(photo):
    return gallery.identify(photo)[0].person

print(name(sys.argv[2]), flush=True)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map(name, sys.argv[2:] * 2), flush=True)
if not os.fork():
    sys.exit(print(name(sys.argv[3]), flush=True))
print(os.wait()[1], name(sys.argv[2]))
"""


def test_a_recognizer_and_a_gallery_work_after_a_fork(gallery):
    ran = subprocess.run(
        [sys.executable, "-c", FORKED, gallery.path, HOPPER, COLLINS], capture_output=True, text=True, timeout=90
    )
    assert ran.stdout.splitlines() == ["Grace", "Grace Eileen Grace Eileen", "Eileen", "0 Grace"], ran.stderr


def test_long_work_reports_progress_and_can_be_cancelled(gallery, recognizer, tmp_path):
    root, seen = album(tmp_path / "photos"), []
    with pytest.raises(CancelledError, match="after 2 of 6"):
        gallery.scan(root, job=Job(lambda job: job.done == 2 and job.cancel()))
    statuses = [result.status for result in gallery.scan(root, job=Job(lambda job: seen.append((job.done, job.total))))]
    assert (statuses[:2], seen) == (["unchanged"] * 2, [(done, 6) for done in range(7)])
    for work in (gallery.group, lambda job: gallery.reembed(tmp_path / "copy.db", recognizer, job=job)):
        with pytest.raises(CancelledError):
            work(job=Job(lambda job: job.done and job.cancel()))
    assert (gallery.browse.overview().suggested, sorted(path.name for path in tmp_path.iterdir())) == (
        0,
        ["people.db", "photos"],
    )


def test_a_gallery_is_paged_and_drawn(archive, tmp_path):
    whole, page = archive.sightings(), archive.browse.faces(offset=4, limit=5)
    assert (page.items, page.total) == (whole[4:], 6)
    assert [(group.faces, len(group.samples)) for group in archive.browse.groups().items] == [(3, 3)] * 2
    photo = archive.browse.photo_of(whole[0].face_id)
    assert (len(photo.faces), archive.browse.whole_picture(photo.photo_id, 280)[0].shape) == (2, (130, 280, 3))
    archive.write_sheet(tmp_path / "sheet.png", whole)
    assert (tmp_path / "sheet.png").stat().st_size > 50_000


def test_python_evaluates_and_calibrates(people, recognizer, tmp_path):
    found = lineament.evaluate("folder", people, recognizer, aligned=True, cache=False).to_json()
    assert (found["photos"], found["auc"] > 0.9) == (64, True)
    check = lineament.calibrate(people, tmp_path / "own.json", recognizer, aligned=True, job=(job := Job()))
    assert (check.people, job.done, (tmp_path / "own.json").exists()) == (16, 64, True)


def test_every_exported_name_is_there():
    for module in (lineament, lineament.inputs, lineament.outputs):
        assert all(getattr(module, name) is not None for name in module.__all__)
    assert Gallery is lineament.Gallery
