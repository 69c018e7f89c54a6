"""The queue of questions, as it works in a small gallery and in a large one."""

import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image
from scenes import HOPPER, album, face_in, retaken, saved

from lineament import Gallery, NoSuchRecordError
from lineament.clustering.stopping import Stoppable, stop_if_asked
from lineament.gallery import planning, shortlisting


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Grace in four photos and Eileen in three, of which they share one."""
    root = album(tmp_path_factory.mktemp("queue"))
    saved(retaken(HOPPER, 3), root / "navy/a3.jpg", quality=95)
    return root


@pytest.fixture(params=["small", "large", "large, postgres"])
def address(request, tmp_path, monkeypatch):
    """A large gallery keeps its first plan while that has a question, however far behind it falls."""
    if "large" in request.param:
        monkeypatch.setattr(planning, "SMALL", 0)
        monkeypatch.setattr(planning, "REST_SECONDS", float("inf"))
    return request.getfixturevalue("postgres") if "postgres" in request.param else tmp_path / "g.db"


@pytest.fixture
def asked(address, photos, recognizer):
    with Gallery(address, recognizer) as gallery:
        gallery.scan(photos)
        gallery.group()
        gallery.browse.question_about(1)
        yield gallery


def ids(question):
    return [face.face_id for face in question.faces]


def files(question):
    return sorted(Path(face.photo).name for face in question.faces)


def planners():
    return [thread for thread in threading.enumerate() if thread.name == "lineament-queue"]


def test_the_largest_heap_comes_first_and_can_be_skipped_answered_and_undone(asked):
    first = asked.browse.question()
    second = asked.browse.question([first.key])
    assert (files(first), files(second)) == (
        ["a1.jpg", "a2.jpg", "a3.jpg", "both.jpg"],
        ["b1.jpg", "b2.jpg", "both.jpg"],
    )
    assert (first.person, first.choices, first.pending, first.ahead) == (None, (), False, tuple(ids(second)))
    assert asked.browse.question([first.key, second.key]) is None
    asked.correct.answer("Grace", ids(first))
    following = asked.browse.question()
    assert (ids(following), following.ahead) == (ids(second), ())
    assert all(one.probability < 0.1 for one in following.choices)
    asked.correct.undo()
    assert ids(asked.browse.question()) == ids(first)


def test_a_new_name_is_a_choice_at_once_beside_their_face_of_the_nearest_age(asked):
    a1, a2, a3 = (face_in(asked, f"a{take}.jpg") for take in (1, 2, 3))
    asked.correct.answer("Grace", [a1.face_id, a2.face_id])
    asked.correct.life("Grace", born="1906-12-09")
    for face, date in ((a1, "1940-01-01"), (a2, "1980-01-01")):
        asked.correct.annotate(face.photo, date=date)
    for date, age, example, its_age in (("1950-01-01", 43, a1, 33), ("1970-01-01", 63, a2, 73)):
        asked.correct.annotate(a3.photo, date=date)
        question = asked.browse.question_about(a3.face_id)
        (choice,) = question.choices
        assert (question.date, choice.person, choice.age) == (date, "Grace", (age, age))
        assert (choice.example, choice.example_age) == (example.face_id, (its_age, its_age))
        assert choice.reasons[1] == f"they would be {age}"
        assert choice.probability == pytest.approx(face_in(asked, "a3.jpg").shortlist[0].probability, abs=0.05)
    likely = asked.browse.likely_faces("Grace")
    assert {face.face_id for face in likely[:2]} == {a3.face_id, face_in(asked, "both.jpg").face_id}
    assert asked.browse.likely_faces("Grace", limit=1) == likely[:1]
    assert asked.browse.question_about(a1.face_id).person == "Grace"
    with pytest.raises(NoSuchRecordError):
        asked.browse.question_about(999)


def test_a_face_that_is_refused_or_of_nobody_known_does_not_come_back_so(asked):
    *yes, no = ids(asked.browse.question())
    asked.correct.answer("Grace", yes, [no])
    others = ids(asked.browse.question())
    asked.correct.nobody(others)
    last = asked.browse.question()
    assert (ids(last), last.person, last.choices) == ([no], None, ())
    assert not {no, *others} & {face.face_id for face in asked.browse.likely_faces("Grace")}
    asked.correct.not_a_face([no])
    asked.group()
    assert asked.browse.question() is None


def test_nothing_is_shown_that_another_process_settled_or_erased(asked, address, recognizer):
    first = asked.browse.question()
    graces, eileens = ids(first), first.ahead
    asked.correct.answer("Eileen", eileens[:1])
    asked.parts.queue.forget()
    assert asked.browse.question_about(eileens[1]).choices[0].person == "Eileen"
    with Gallery(address, recognizer) as other:
        other.remove_face(graces[0])
        other.forget("Eileen")
    question = asked.browse.question()
    assert (sorted(ids(question)), question.choices, question.nearest) == (sorted(graces[1:]), (), None)
    following = asked.browse.question([question.key])
    assert (sorted(ids(following)), following.person, following.choices) == (sorted(eileens[1:]), None, ())


def test_likely_faces_name_nobody_whom_another_process_has_erased(asked, address, recognizer):
    graces = ids(asked.browse.question())
    asked.correct.answer("Grace", graces[:1]), asked.correct.answer("Her twin", graces[1:2])
    assert "Her twin" in repr(asked.browse.likely_faces("Grace"))
    with Gallery(address, recognizer) as other:
        other.forget("Her twin")
    assert {one.person for face in asked.browse.likely_faces("Grace") for one in face.shortlist} == {"Grace"}


def test_a_doubtful_face_that_is_left_alone_comes_back_once_as_a_question_of_its_own(asked, photos, tmp_path):
    rows = {"navy/a1.jpg": "Grace", "navy/a2.jpg": "Grace", "both.jpg": "Grace; Eileen"}
    lines = ["photo,people", *(f"{photos / file},{names}" for file, names in rows.items())]
    (table := tmp_path / "names.csv").write_text("\n".join(lines))
    asked.catalogue(table)
    asked.parts.queue.forget()
    doubted = face_in(asked, "both.jpg", 1)
    assert doubted.reason.startswith("by elimination")
    asked.correct.answer("Eileen", [face_in(asked, "b1.jpg").face_id])
    asked.browse.question_about(doubted.face_id)
    seen = []
    while len(seen) < 4 and (question := asked.browse.question()):
        seen.append((question.person, len(question.faces), question.doubtful))
        asked.correct.answer(question.person_id, {*ids(question)} - {*question.doubtful})
    assert seen == [("Grace", 4, ()), ("Eileen", 2, (doubted.face_id,)), ("Eileen", 1, ())]


def test_a_group_that_was_split_off_is_not_gathered_again(archive):
    apart = face_in(archive, "a1.jpg").face_id
    archive.correct.split([apart])
    skipped, heaps = [], []
    while question := archive.browse.question(skipped):
        skipped.append(question.key)
        heaps.append(ids(question))
    assert [*map(len, heaps)] == [3, 2, 1]
    assert heaps[-1] == [apart]


def test_a_large_gallery_asks_at_once_and_plans_in_the_background(archive, monkeypatch):
    monkeypatch.setattr(planning, "SMALL", 0)
    monkeypatch.setattr(planning, "REST_SECONDS", 0)
    archive.correct.answer("Grace", [face_in(archive, "a1.jpg").face_id])
    assert archive.browse.question_about(face_in(archive, "b1.jpg").face_id, wait=False).pending
    first = archive.browse.question()
    assert (files(first), first.pending, first.choices) == (["b1.jpg", "b2.jpg", "both.jpg"], True, ())
    assert not archive.browse.question_about(ids(first)[0]).pending
    grace = archive.browse.question([first.key])
    assert (grace.person, grace.choices[0].person, grace.pending) == ("Grace", "Grace", False)

    for thread in planners():
        thread.join()
    archive.correct.answer("Eileen", ids(first)[:1])
    behind = archive.browse.question()
    assert (behind.person, behind.choices[0].person, behind.nearest.person) == (None, "Eileen", "Eileen")
    for thread in planners():
        thread.join()
    assert archive.browse.question([grace.key]).person == "Eileen"


def test_work_in_the_background_rests_once_for_each_pause(monkeypatch):
    def work():
        stop_if_asked()
        thread.pause(1000), stop_if_asked()
        thread.pause(0), stop_if_asked()

    monkeypatch.setattr(time, "sleep", (rests := []).append)
    (thread := Stoppable(work, "resting")).start(), thread.join()
    assert [round(rest, -2) for rest in rests] == [1000]


def test_closing_stops_the_plan_that_is_being_made(archive, monkeypatch):
    def endless(*_):
        started.set()
        while True:
            time.sleep(0.01)
            stop_if_asked()

    started = threading.Event()
    monkeypatch.setattr(planning, "SMALL", 0)
    monkeypatch.setattr(shortlisting, "rank", endless)
    archive.correct.answer("Grace", [1])
    assert archive.browse.question().pending
    assert started.wait(30)
    assert archive.browse.question().pending
    archive.close()
    assert not planners()


def test_the_queue_needs_fewer_decisions_than_the_groups(shared, tmp_path, recognizer):
    """Each person's last two photos are too poor for grouping to place unasked."""
    for folder in sorted((shared / "photos/people").iterdir())[:12]:
        for at, photo in enumerate(sorted(folder.iterdir())):
            head = Image.open(photo).crop((45, 35, 205, 215))
            saved(head.resize((20, 22)).resize(head.size) if at > 1 else head, tmp_path / folder.name / f"{at}.png")
    with Gallery(tmp_path / "g.db", recognizer) as gallery:
        gallery.scan(tmp_path)
        gallery.group()
        by_groups, decisions = len({face.group or -face.face_id for face in gallery.sightings()}), 0
        while question := gallery.browse.question():
            whose = {face.face_id: Path(face.photo).parent.name for face in question.faces}
            name = Counter(whose.values()).most_common(1)[0][0]
            no = [face_id for face_id in whose if whose[face_id] != name]
            gallery.correct.answer(name, whose.keys() - no, no)
            decisions += 1 + len(no)
    assert decisions <= 0.75 * by_groups
