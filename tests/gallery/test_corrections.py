import csv

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import HOPPER, couple, face_in, retaken, saved

from lineament import GalleryError, PhotoError


def ids(gallery, *files):
    return [face_in(gallery, file).face_id for file in files]


def again(gallery, tmp_path):
    gallery.scan(tmp_path / "photos")
    gallery.group()


def test_a_suggestion_names_nobody_until_it_is_accepted(archive, tmp_path):
    archive.correct.name_faces(ids(archive, "a1.jpg"), "Grace")
    archive.group()
    assert [(face.person, face.suggested) for face in archive.sightings(suggested=True)] == [(None, "Grace")] * 2
    assert archive.people()[0].faces == 1
    archive.correct.accept(ids(archive, "a2.jpg"))
    archive.correct.reject(ids(archive, "both.jpg"))
    again(archive, tmp_path)
    assert archive.people()[0].faces == 2
    assert not archive.sightings(suggested=True)
    with pytest.raises(GalleryError, match="no name is suggested"):
        archive.correct.accept(ids(archive, "b1.jpg"))


def test_groups_keep_their_numbers_and_take_in_new_faces(archive, tmp_path):
    before = {face.face_id: face.group for face in archive.sightings()}
    saved(retaken(HOPPER, 3), tmp_path / "photos/a3.jpg")
    again(archive, tmp_path)
    assert before.items() < {face.face_id: face.group for face in archive.sightings()}.items()
    assert face_in(archive, "a3.jpg").group == face_in(archive, "a1.jpg").group


def test_corrections_outlast_regrouping_and_rescanning(archive, tmp_path):
    correct = archive.correct
    correct.take_out(ids(archive, "b1.jpg"))
    apart = correct.split(ids(archive, "a1.jpg")).group
    correct.merge([apart, face_in(archive, "b2.jpg").group])
    correct.not_a_face(ids(archive, "a2.jpg"))
    before = [(face.face_id, face.group) for face in archive.sightings()]
    saved(couple(), tmp_path / "photos/both.jpg", quality=80)
    again(archive, tmp_path)
    assert [(face.face_id, face.group) for face in archive.sightings()] == before
    assert face_in(archive, "a1.jpg").group == face_in(archive, "b2.jpg").group == apart
    assert face_in(archive, "b1.jpg").group is None
    assert len(archive.find(HOPPER)) == 5


def test_two_names_are_merged_only_as_people(archive):
    groups = [archive.correct.name_faces(ids(archive, file), file).group for file in ("a1.jpg", "a2.jpg")]
    archive.group()
    assert face_in(archive, "a1.jpg").group != face_in(archive, "a2.jpg").group
    with pytest.raises(GalleryError, match="which name stays"):
        archive.correct.merge(groups)
    with pytest.raises(GalleryError, match="rename them"):
        archive.correct.name_group(groups[0], "Someone else")
    archive.correct.merge_people("a2.jpg", "a1.jpg")
    assert [(one.person, one.faces) for one in archive.people()] == [("a2.jpg", 2)]


def test_forgetting_a_merged_person_erases_their_other_name_too(archive, tmp_path):
    archive.correct.name_faces(ids(archive, "a1.jpg"), "Miss Murray")
    archive.rename("Miss Murray", "Grace Murray")
    archive.correct.name_faces(ids(archive, "a2.jpg"), "Hopper")
    archive.correct.merge_people("Hopper", "Grace Murray")
    archive.forget("Hopper")
    assert b"Murray" not in (tmp_path / "archive.db").read_bytes()
    with pytest.raises(GalleryError, match="nothing to undo"):
        archive.correct.undo()


def test_a_face_added_by_its_box_outlasts_an_edit_of_the_photo(archive, tmp_path):
    photo = tmp_path / "photos/both.jpg"
    added = archive.correct.add_face(photo, (20, 190, 90, 255), "Hidden")
    saved(couple(), photo, quality=90)
    again(archive, tmp_path)
    assert [(face.face_id, face.missing) for face in archive.sightings(person="Hidden")] == [(*added.face_ids, False)]
    for box, cause in [(face_in(archive, "both.jpg", 2).box, "is around face"), ((9, 9, 5, 5), "a box is")]:
        with pytest.raises(PhotoError, match=cause):
            archive.correct.add_face(photo, box)
    archive.correct.undo()
    assert (archive.people(), len(archive.sightings())) == ([], 6)


def test_a_loose_box_gives_the_embedding_of_the_face_in_it(recognizer):
    (found,) = recognizer.faces(HOPPER)
    x1, y1, x2, y2 = found.box
    assert recognizer.faces(HOPPER, boxes=[(x1 - 40, y1 - 60, x2 + 20, y2)])[0].embedding @ found.embedding > 0.9


def test_undo_leaves_a_name_that_came_later(archive, tmp_path):
    archive.correct.name_faces(ids(archive, "a1.jpg"), "Grace")
    archive.enroll("Grace", HOPPER)
    archive.correct.undo(1)
    assert [(one.person, one.faces) for one in archive.people()] == [("Grace", 1)]


FACES, NAMES, GROUPS = st.lists(st.integers(1, 6), min_size=1, max_size=3), st.sampled_from("ABC"), st.integers(0, 3)
STEPS = st.one_of(
    st.tuples(st.sampled_from(["split", "take_out", "not_a_face", "accept", "reject"]), FACES),
    st.tuples(st.just("name_faces"), FACES, NAMES),
    st.tuples(st.just("name_group"), GROUPS, NAMES),
    st.tuples(st.just("merge"), st.lists(GROUPS, min_size=2, max_size=2)),
    st.tuples(st.just("merge_people"), NAMES, NAMES),
    st.tuples(st.just("regroup")),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(STEPS, max_size=8))
def test_undo_and_redo_walk_through_any_corrections(archive, steps):
    def names():
        return archive.people(), sorted((face.face_id, face.person_id) for face in archive.sightings())

    def depth():
        return sum(not step.undone and not step.about for step in archive.history())

    archive.group()
    start, states = archive.groups(), []
    for action, *arguments in steps:
        before, numbers = names(), [group.group for group in archive.groups()] + [0] * 4
        if action == "regroup":
            archive.group()
            assert names() == before
            continue
        if action in ("name_group", "merge"):
            arguments[0] = numbers[arguments[0]] if action == "name_group" else [numbers[n] for n in arguments[0]]
        try:
            getattr(archive.correct, action)(*arguments)
        except GalleryError:
            assert names() == before
        states += [before] * (depth() - len(states))
    last = names()
    for turn, walk in (("undo", states[::-1]), ("redo", [*states, last][1:]), ("undo", states[::-1])):
        for state in walk:
            getattr(archive.correct, turn)()
            assert names() == state
    assert [group.faces for group in archive.group()] == [group.faces for group in start]


def test_the_commands_from_a_group_to_a_spreadsheet(cli, archive, tmp_path):
    lines = cli("group", "--gallery", "archive.db", "--json").lines
    assert sorted(line["group"] for line in lines) == [1, 1, 1, 2, 2, 2]
    name = '=HYPERLINK("x"); Zoë'
    assert cli("name", "archive.db", name, "--group", 1).out == f"Confirmed 3 faces as {name}\n"
    other = [line["face_id"] for line in lines if line["group"] == 2]
    assert cli("split", "archive.db", other[0], "--json").json["group"] == 3
    assert cli("merge", "archive.db", 2, 3).out == "Merged 3 faces into group 2\n"
    for verb in ("take-out", "not-a-face"):
        assert cli(verb, "archive.db", other[0]).code == 0
        assert cli("undo", "archive.db", "--json").json["action"] == verb.replace("-", " ")
    assert cli("add-face", "archive.db", "photos/wall.png", 10, 10, 60, 70).out == "Added face 7\n"
    assert cli("accept", "archive.db", 99).refused("archive.db", "no face has the id 99")
    assert cli("reject", "archive.db", 10**30).refused("no face has the id")
    assert cli("name", "archive.db", "Ada", "--group", 99).refused("no group has the number 99")

    assert cli("faces", "archive.db", "-o", "who.csv").code == 0
    assert (tmp_path / "who.csv").read_bytes().startswith(b"\xef\xbb\xbfphoto,person,")
    rows = list(csv.DictReader((tmp_path / "who.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(row["person"] for row in rows) == [""] * 4 + [f"'{name}"] * 3
