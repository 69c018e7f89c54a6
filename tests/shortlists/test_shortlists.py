"""Shortlists on real faces."""

import shutil
from pathlib import Path

import pytest
from PIL import Image
from scenes import face_in, saved

from lineament import Gallery


@pytest.fixture(scope="module")
def scanned(shared, tmp_path_factory, recognizer):
    """Forty people, of whom thirty are named in one photo. Their last two photos are as poor as 28 px faces."""
    root = tmp_path_factory.mktemp("shortlists")
    for folder in sorted((shared / "photos/people").iterdir()):
        for at, photo in enumerate(sorted(folder.iterdir())):
            head = Image.open(photo).crop((45, 35, 205, 215))
            saved(head.resize((40, 45)).resize(head.size) if at > 1 else head, root / folder.name / f"{at}.png")
    with Gallery(root / "g.db", recognizer) as gallery:
        gallery.scan(root)
        firsts = {whose(face): face.face_id for face in reversed(gallery.sightings()) if face.photo.endswith("0.png")}
        for name in sorted(firsts)[:30]:
            gallery.correct.name_faces([firsts[name]], name)
        gallery.group()
    return root / "g.db"


@pytest.fixture
def town(scanned, tmp_path, recognizer):
    with Gallery(shutil.copy(scanned, tmp_path), recognizer) as gallery:
        yield gallery


def whose(face):
    return Path(face.photo).parent.name


def unnamed(gallery):
    return [face for face in gallery.sightings() if not face.person]


def chances(gallery):
    return {face.face_id: {one.person: one.probability for one in face.shortlist} for face in unnamed(gallery)}


def test_the_right_name_is_first_and_nobody_known_has_room(town):
    names, faces = {one.person for one in town.people()}, unnamed(town)
    known, strangers = ([face for face in faces if (whose(face) in names) == wanted] for wanted in (True, False))
    assert sum(face.shortlist[0].person == whose(face) for face in known) >= 0.93 * len(known) > 80
    assert sum(face.suggested == whose(face) for face in known) >= 0.8 * len(known)
    assert [face.photo for face in faces if face.suggested not in (None, whose(face))] == []
    assert sum(one.probability for face in strangers for one in face.shortlist) < 0.15 * len(strangers)
    assert len(town.faces()) == 30
    for theirs in chances(town).values():
        assert sum(theirs.values()) <= 1
        assert [*theirs.values()] == sorted(theirs.values(), reverse=True)


def test_a_new_name_is_on_the_shortlists_at_once_and_undo_takes_it_off(town):
    before = chances(town)
    stranger = min({*map(whose, unnamed(town))} - {one.person for one in town.people()})
    first, *others = [face for face in unnamed(town) if whose(face) == stranger]
    town.correct.name_faces([first.face_id], "New")
    assert min(chances(town)[face.face_id]["New"] for face in others) > 0.5
    town.correct.undo()
    assert chances(town) == before


def test_another_process_has_the_same_shortlists(town, cli):
    lines = cli("faces", town.path, "--json").lines
    printed = {
        line["face_id"]: {one["person"]: one["probability"] for one in line["shortlist"]}
        for line in lines
        if "shortlist" in line
    }
    assert printed == chances(town)


def test_a_name_that_was_refused_leaves_the_shortlist(town):
    face = next(face for face in unnamed(town) if face.suggested)
    town.correct.take_out([face.face_id])
    assert face.suggested not in chances(town)[face.face_id]


def test_forgetting_leaves_nothing_of_what_a_person_taught(town, recognizer):
    gone = town.people()[0].person
    erased = {face.face_id for face in town.sightings() if gone in (face.person, face.suggested)}
    town.forget(gone)
    with town.parts.database.reading() as connection:
        assert not erased & {*connection.exec_driver_sql("SELECT face_id FROM neighbours").scalars()}
    with Gallery(town.path, recognizer) as reopened:
        assert chances(town) == chances(reopened)
    assert not any(gone in theirs for theirs in chances(town).values())
    assert not erased & {*town.parts.shortlister.current().taught.nearest.ravel()}


def test_an_entry_gives_its_reasons(archive):
    grace = face_in(archive, "a1.jpg").face_id
    archive.correct.name_faces([grace], "Grace")
    archive.correct.name_faces([face_in(archive, "both.jpg", 1).face_id], "Eileen")
    archive.correct.life("Grace", born="1906-12-09", relatives={"Eileen": "child"})
    archive.correct.annotate(face_in(archive, "both.jpg").photo, date="1984")
    (entry,) = face_in(archive, "both.jpg").shortlist
    assert (entry.person, entry.face_id, entry.age, entry.together) == ("Grace", grace, (77, 78), ("Eileen",))
    assert entry.reasons[1:] == ("they would be 77 or 78", "their child Eileen is in the photo")
    assert entry.score > 0.6
